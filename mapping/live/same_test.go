package live

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/appcheck"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

// The chart names its object after all that it is told, so two renders agree on the name only if they agree on all of that.
func TestConvertCheckAndVerifyGetTheSameObjects(t *testing.T) {
	const seen = "list .Values .Release .Chart .Capabilities.KubeVersion .Capabilities.HelmVersion | toJson | adler32sum"
	w := newWorld(t, worldOptions{
		chart:    `{apiVersion: v1, kind: Secret, metadata: {name: "s-{{ ` + seen + ` }}"}, data: {password: "{{ randAlpha 8 | b64enc }}"}}`,
		recorded: settingsChart,
		spec:     "releaseName: web, values: {big: 1000000, text: '1.10', none: null, list: [{a: 1}]}",
	})
	file := filepath.Join(w.cutover.Dir, outdir.ApplicationFile("web"))
	var application argov1.Application
	testkit.Check(outdir.ReadYAML(os.DirFS(w.cutover.Dir), outdir.ApplicationFile("web"), &application))
	converted := application.Spec.IgnoreDifferences[0].Name

	application.Spec.IgnoreDifferences = nil
	testkit.Check(os.WriteFile(file, []byte(jsontree.Canonical(application)), 0o600))
	checked := testkit.Must(appcheck.Check(t.Context(), []string{file}, appcheck.Options{ChartsDir: w.cutover.ChartsDir, KubeVersion: "1.34.0"}))
	verified := testkit.Must(w.cutover.Verify(t.Context()))[0]
	for command, findings := range map[string][]finding.Finding{"check": checked.AllFindings(), "verify": verified.Findings} {
		i := slices.IndexFunc(findings, func(f finding.Finding) bool { return f.Code == finding.MissingRule })
		if i < 0 {
			t.Fatalf("%s: %v", command, findings)
		}
		testkit.Equal(t, command, converted, findings[i].Object.Name)
	}
}
