package bridge_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/bridge"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

// convertFromGit converts a release of the chart in a repository's directory c, beside further objects of its namespace.
func convertFromGit(t *testing.T, files map[string]string, objects string) *mapping.Release {
	t.Helper()
	git := chartserver.NewGit(t.TempDir())
	git.Commit(chartserver.Chart{Name: "c", Version: "1.0.0", Files: files}.Under("c/"))
	server := httptest.NewServer(git)
	t.Cleanup(server.Close)
	text := document("source.toolkit.fluxcd.io/v1", "GitRepository", "s", "spec: {url: '"+server.URL+"/r.git'}") + objects +
		document("helm.toolkit.fluxcd.io/v2", "HelmRelease", "r",
			"spec: {chart: {spec: {chart: c, reconcileStrategy: Revision, sourceRef: {kind: GitRepository, name: s}}}}")
	set := testkit.Must(fluxrepo.Read(t.Context(), []string{"-"}, fluxrepo.Options{Stdin: strings.NewReader(text), Namespace: "ns"}))
	return testkit.Must(bridge.ConvertAll(t.Context(), set.Input(), bridge.Options{}))[0]
}

func TestWhatArgoCDWouldRenderOtherwiseThanFluxHolds(t *testing.T) {
	settings := document("v1", "ConfigMap", "settings", "data: {size: '{{ .Values.size }}'}")
	const failsIfFound = `{{ if lookup "v1" "ConfigMap" "ns" "found" }}{{ fail "no" }}{{ end }}`
	for name, test := range map[string]struct {
		files   map[string]string
		objects string
		heldBy  []string
	}{
		"nothing": {files: map[string]string{"templates/a.yaml": settings}},
		"a file of overrides": {
			files:  map[string]string{"templates/a.yaml": settings, ".argocd-source.yaml": "helm: {parameters: [{name: size, value: large}]}"},
			heldBy: []string{finding.ManifestDiffers},
		},
		"a chart that fails on what it looks up": {
			files:   map[string]string{"templates/a.yaml": failsIfFound + settings},
			objects: document("v1", "ConfigMap", "found", "data: {a: b}"), heldBy: []string{finding.Lookup},
		},
	} {
		testkit.Equal(t, name, test.heldBy, lifeOutcomeOf(t, convertFromGit(t, test.files, test.objects)).HeldBy)
	}
}

func TestFluxsVersionSuffixInAFieldThatCannotChangeIsAnError(t *testing.T) {
	const labelled = `{matchLabels: {chart: '{{ .Chart.Version | replace "+" "_" }}'} }`
	template := document("apps/v1", "Deployment", "web", "spec: {selector: "+labelled+", template: {spec: {containers: []} } }")
	release := convertFromGit(t, map[string]string{"templates/a.yaml": template}, "")
	testkit.Equal(t, "the findings", []string{"error:" + finding.PodsRestart, finding.FloatingVersion}, testkit.Codes(release.Findings))
}
