package bridge_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/bridge"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

func TestSubchartsOfAChartInGit(t *testing.T) {
	base := chartserver.Chart{Name: "base", Version: "1.2.0", Files: map[string]string{
		"templates/a.yaml": secretDocument("base", "data: {p: "+randomData+" }"),
	}}
	repository := chartserver.Repository("", base)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		repository.ServeHTTP(w, r)
	}))
	defer server.Close()
	checkout := testkit.Folder(t, map[string]string{"web/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0, " +
		"dependencies: [{name: base, version: 1.x, repository: '" + server.URL + "'}]}"})
	release := document("source.toolkit.fluxcd.io/v1", "GitRepository", "team", "spec: {url: 'http://127.0.0.1:1/r.git'}") +
		document("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web",
			"spec: {chart: {spec: {chart: web, sourceRef: {kind: GitRepository, name: team}}}}")
	loginIn := func(namespace string) string {
		return document("source.toolkit.fluxcd.io/v1", "HelmRepository", "private, namespace: "+namespace,
			"spec: {secretRef: {name: login}, url: '"+server.URL+"/'}") +
			secretDocument("login, namespace: "+namespace, "stringData: {username: me, password: hunter2}")
	}
	local := bridge.Options{
		ChartsDir: testkit.Folder(t, base.Under("base/")), Fetcher: fetch.New(fetch.Options{Offline: true}),
	}
	for name, test := range map[string]struct {
		more  string
		opts  bridge.Options
		rules int
		want  string
	}{
		"a local copy":                    {opts: local, rules: 1},
		"the credentials beside it":       {more: loginIn("ns"), rules: 1, want: "repository-credentials"},
		"another namespace's credentials": {more: loginIn("other"), want: "render-failed"},
	} {
		reading := fluxrepo.Options{Stdin: strings.NewReader(release + test.more), Namespace: "ns"}
		input := testkit.Must(fluxrepo.Read(t.Context(), []string{"-"}, reading)).Input()
		projected := testkit.Must(bridge.ConvertAll(t.Context(), input, bridge.Options{NoRender: true}))[0]
		projected.Chart.Folder = checkout
		test.opts.HelmRepositories, _ = input.Objects.(client.Reader)
		testkit.Check(bridge.Render(t.Context(), projected, test.opts))
		testkit.Equal(t, name, test.rules, len(projected.Application.Spec.IgnoreDifferences))
		for _, code := range []string{finding.RepositoryCredentials, finding.RenderFailed} {
			testkit.Equal(t, name+": "+code, code == test.want, finding.Has(projected.Findings, code))
		}
	}
}
