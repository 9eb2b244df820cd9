package outdir_test

import (
	"os"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

// FuzzFinish takes any text for an Application's file and its record. If the directory can be read and the release finished,
// the directory can be read afterwards too, and has the same release with its new powers.
func FuzzFinish(f *testing.F) {
	const application = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: web
  annotations: {argobridge.github.io/helmrelease: shop/web}
spec:
  project: default # A note.
  syncPolicy: {automated: {enabled: false}, syncOptions: [CreateNamespace=true]}
`
	const record = "{format: 1, namespace: shop, name: web, application: web, repository: charts, holds: [{code: lookup}], adopted: {}}"
	f.Add(application, record)
	f.Add(string(outdir.Stamped("web.yaml", []byte(application))), record)
	f.Fuzz(func(t *testing.T, application, record string) {
		dir := testkit.Folder(t, map[string]string{outdir.ApplicationFile("web"): application, outdir.RecordFile("web"): record})
		folder := outdir.Folder{Root: testkit.Must(os.OpenRoot(dir))}
		defer folder.Root.Close()
		before, err := folder.Entries()
		if err != nil || len(before) == 0 || before[0].Record == nil {
			return
		}
		powers := outdir.Powers{Automated: &argov1.SyncPolicyAutomated{}, Finalizers: []string{argov1.ResourcesFinalizerName}}
		if folder.Finish(before[0].Record, powers) != nil {
			return
		}

		after := testkit.Must(folder.Entries())[0]
		testkit.Equal(t, "finished", true, after.Record != nil && after.Record.Finished)
		testkit.Equal(t, "the powers", powers, outdir.PowersOf(after.Application))
		testkit.Equal(t, "the source", before[0].Application.Spec.GetSources(), after.Application.Spec.GetSources())
	})
}
