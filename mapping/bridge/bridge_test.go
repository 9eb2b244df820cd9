package bridge_test

import (
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/bridge"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

var web = chartserver.Chart{Name: "web", Version: "1.2.0", Files: map[string]string{
	"values.yaml": "key: password", "prod.yaml": "key: token",
	"templates/all.yaml": `{{ with .Values.refuse }}{{ fail (b64enc .) }}{{ end }}
{{ with .Values.ssl }}{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: { {{ . }} } }{{ end }}
---
{apiVersion: v1, kind: Secret, metadata: {name: s}, data: { {{ .Values.key }}: {{ randAlpha 9 | b64enc }} } }
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: d},
 spec: {template: {metadata: {labels: {chart: {{ .Chart.Version | replace "+" "_" }} } }, spec: {containers: [{name: c, image: a}]} } } }`,
}}

func TestConvertAll(t *testing.T) {
	git := chartserver.NewGit(t.TempDir())
	commit := git.Commit(web.Under("charts/web/"))
	registry, _ := chartserver.Registry(web)
	servers := []*httptest.Server{httptest.NewServer(chartserver.Repository("", web)), httptest.NewServer(registry),
		httptest.NewServer(git)}
	for _, server := range servers {
		defer server.Close()
	}
	input := fmt.Sprintf(`
{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: s}, spec: {url: %q}}
---
{apiVersion: source.toolkit.fluxcd.io/v1beta2, kind: OCIRepository, metadata: {name: s}, spec: {url: "oci://%s/charts/web", insecure: true, ref: {semver: 1.x}}}
---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: s}, spec: {url: %q}}
---
{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {values.yaml: "refuse: hunter2"}}
`, servers[0].URL, servers[1].Listener.Addr(), servers[2].URL)
	const http = "chart: {spec: {chart: web, version: 1.x, sourceRef: {kind: HelmRepository, name: s}}}"
	type outcome struct {
		Revision       string
		Automated      bool
		Ignored, Codes []string
	}
	tests := []struct {
		spec string
		want outcome
	}{
		{
			http,
			outcome{Revision: "1.2.0", Automated: true, Ignored: []string{"/data/password"}},
		},
		{
			"chartRef: {kind: OCIRepository, name: s}",
			outcome{Revision: "1.2.0", Automated: true, Ignored: []string{"/data/password"}, Codes: []string{"pods-restart"}},
		},
		{
			"chart: {spec: {chart: charts/web, valuesFiles: [charts/web/values.yaml, charts/web/prod.yaml], sourceRef: " +
				"{kind: GitRepository, name: s}}}",
			outcome{Revision: commit, Automated: true, Ignored: []string{"/data/token"}, Codes: []string{"approximate", "pods-restart"}},
		},
		{
			http + `, postRenderers: [{kustomize: {patches: [{target: {kind: Secret}, patch: '[{"op": "move", "from": "/data/password", "path": "/data/moved"}]'}]}}]`,
			outcome{Revision: "HEAD", Automated: true, Ignored: []string{"/data/moved"}, Codes: []string{"enable-helm"}},
		},
		{
			http + `, postRenderers: [{kustomize: {patches: [{patch: '{kind: Secret, data: hunter2'}]}}]`,
			outcome{Revision: "HEAD", Codes: []string{"error:render-failed", "enable-helm"}},
		},
		{
			http + `, values: {ssl: 'a: off, "y": "on"'}`,
			outcome{Revision: "1.2.0", Ignored: []string{"/data/password"}, Codes: []string{"error:ambiguous-value"}},
		},
		{
			http + `, values: {ssl: 'y: a'}`,
			outcome{Revision: "1.2.0", Ignored: []string{"/data/password"}, Codes: []string{"error:ambiguous-value"}},
		},
		{
			http + `, values: {ssl: 'a: "b, off, c"'}`,
			outcome{Revision: "1.2.0", Automated: true, Ignored: []string{"/data/password"}},
		},
		{
			http + `, values: {ssl: 'a: off'}, commonMetadata: {labels: {a: b}}`,
			outcome{Revision: "HEAD", Automated: true, Ignored: []string{"/data/password"}, Codes: []string{"enable-helm"}},
		},
		{
			strings.Replace(http, "1.x", "9.x", 1),
			outcome{Revision: "9.x", Codes: []string{"error:render-failed"}},
		},
		{
			http + ", valuesFrom: [{kind: Secret, name: s}]",
			outcome{Revision: "1.x", Codes: []string{"error:render-failed"}},
		},
	}
	for i, test := range tests {
		input += fmt.Sprintf("---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: r%d}, "+
			"spec: {targetNamespace: r%[1]d, releaseName: r%[1]d, %s}}\n", i, test.spec)
	}
	set := testkit.Must(fluxrepo.Read(t.Context(), []string{"-"}, fluxrepo.Options{Stdin: strings.NewReader(input), Namespace: "ns"}))
	var progress []int
	releases := testkit.Must(bridge.ConvertAll(t.Context(), set.Input(), bridge.Options{
		PinVersions: true, AllowSecretValues: true, Git: mapping.GitLocation{URL: "https://git.example.com/r"},
		Progress: func(done, _ int) { progress = append(progress, done) },
	}))
	for i, release := range releases {
		spec, pointers := release.Application.Spec, []string{}
		for _, rule := range spec.IgnoreDifferences {
			pointers = append(pointers, rule.JSONPointers...)
		}
		got := outcome{spec.Source.TargetRevision, spec.SyncPolicy.IsAutomatedSyncEnabled(), pointers, testkit.Codes(release.Findings)}
		testkit.Equal(t, tests[i].spec, tests[i].want, got)
		if text := fmt.Sprint(release.Findings); strings.Contains(text, "hunter2") || strings.Contains(text, "aHVudGVy") {
			t.Errorf("a Secret's value is in %s", text)
		}
	}
	testkit.Equal(t, "the pin in the wrapper", true,
		strings.Contains(string(releases[3].Files["wrappers/r3/kustomization.yaml"]), "version: 1.2.0"))
	testkit.Equal(t, "progress", true, len(progress) == len(tests) && slices.IsSorted(progress))
}
