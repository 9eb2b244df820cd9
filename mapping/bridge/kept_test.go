package bridge_test

import (
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/bridge"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

const keptAnnotation = "argobridge.github.io/kept-objects"

func claim(annotations string) string {
	return document("v1", "PersistentVolumeClaim", "data, namespace: ns, annotations: {"+annotations+"} ", "")
}

func TestAnApplicationDoesNotPruneWhatHelmKeeps(t *testing.T) {
	const keep = "helm.sh/resource-policy: keep"
	crd := func(metadata string) string {
		return document("apiextensions.k8s.io/v1", "CustomResourceDefinition", "as.example.com, "+metadata, "")
	}
	const keptCRD, instanceLabel = "CustomResourceDefinition//as.example.com", "labels: {app.kubernetes.io/instance: r} "
	for name, test := range map[string]struct {
		files map[string]string
		// inCluster are further objects of the input.
		inCluster string
		opts      mapping.Options
		wantKept  string
	}{
		"an ordinary claim":       {files: map[string]string{"templates/a.yaml": claim("")}},
		"a claim that Helm keeps": {files: map[string]string{"templates/a.yaml": claim(keep)}, wantKept: "PersistentVolumeClaim/ns/data"},
		"a claim that only the cluster marks": {
			files: map[string]string{"templates/a.yaml": claim("")}, inCluster: claim(keep), wantKept: "PersistentVolumeClaim/ns/data",
		},
		"a claim that Argo CD keeps too": {
			files: map[string]string{"templates/a.yaml": claim(keep + ", argocd.argoproj.io/sync-options: Prune=false")},
		},
		"a CRD of crds/ that Argo CD does not track": {files: map[string]string{"crds/a.yaml": crd(instanceLabel)}},
		"a CRD of crds/ that names a namespace":      {files: map[string]string{"crds/a.yaml": crd("namespace: ns")}, wantKept: keptCRD},
		"a CRD of crds/ that has the tracking label": {
			files: map[string]string{"crds/a.yaml": crd(instanceLabel)}, opts: mapping.Options{Tracking: "label"}, wantKept: keptCRD,
		},
		"a CRD from a template": {files: map[string]string{"templates/crds/a.yaml": crd("namespace: ns")}},
		"the caller protects it": {
			files: map[string]string{"templates/a.yaml": claim(keep)}, opts: mapping.Options{KeptObjectsProtected: true},
		},
		"the cut-over protects it": {
			files: map[string]string{"templates/a.yaml": claim(keep)}, opts: mapping.Options{Sync: mapping.SyncAdopt},
		},
	} {
		t.Run(name, func(t *testing.T) {
			text := document("source.toolkit.fluxcd.io/v1", "HelmRepository", "s", "spec: {url: 'http://127.0.0.1:1'}") + test.inCluster +
				document("helm.toolkit.fluxcd.io/v2", "HelmRelease", "r",
					"spec: {chart: {spec: {chart: c, version: 1.0.0, sourceRef: {kind: HelmRepository, name: s}}}}")
			set := testkit.Must(fluxrepo.Read(t.Context(), []string{"-"}, fluxrepo.Options{Stdin: strings.NewReader(text), Namespace: "ns"}))
			charts := testkit.Folder(t, chartserver.Chart{Name: "c", Version: "1.0.0", Files: test.files}.Under("c/"))
			application := testkit.Must(bridge.ConvertAll(t.Context(), set.Input(), bridge.Options{Options: test.opts, ChartsDir: charts}))[0].Adopted()
			testkit.Equal(t, "it syncs by itself", true, application.Spec.SyncPolicy.IsAutomatedSyncEnabled())
			testkit.Equal(t, "it prunes", test.wantKept == "", application.Spec.SyncPolicy.Automated.GetPrune())
			testkit.Equal(t, "the annotation", test.wantKept, application.Annotations[keptAnnotation])
		})
	}
}

func TestPruningStaysOffOnceAKeptObjectHasLeftTheChart(t *testing.T) {
	chart := lifeChart{template: secretDocument("s", "") + ifMore(claim("helm.sh/resource-policy: keep"))}
	application := chart.convert(t, nil, "more: true").Application
	chart.opts.Sync = mapping.SyncAdopt
	application = chart.convert(t, application, "").Application
	chart.opts.Sync = mapping.SyncAutomated
	for range 2 {
		application = chart.convert(t, application, "").Application
		testkit.Equal(t, "it prunes", false, application.Spec.SyncPolicy.Automated.GetPrune())
	}
	chart.opts.KeptObjectsProtected = true
	testkit.Equal(t, "it prunes, once the object is protected", true, chart.convert(t, application, "").Application.Spec.SyncPolicy.Automated.GetPrune())
}
