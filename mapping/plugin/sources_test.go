package plugin_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	fluxvalues "github.com/fluxcd/pkg/chartutil"
	"github.com/opencontainers/go-digest"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/plugin"
)

// private wants the password hunter2.
func private(handler http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}
}

const credentials = "apiVersion: v1, kind: Secret, metadata: {namespace: flux-system, name: git}, data: {username: bWU=, password: aHVudGVyMg==}"

// teamSource returns a Kustomization, with its GitRepository, whose ConfigMap shop/team has a variable.
func teamSource(url, fields string) string {
	return fmt.Sprintf("{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {namespace: flux-system, name: team}, "+
		"spec: {url: %q, ref: {branch: master}, %s}}\n", url, fields) +
		strings.Replace(kustomization("flux-system", "team", "postBuild: {substitute: {WHO: fleet}}"), "name: flux-system,", "name: team,", 1)
}

func teamFiles(version string) map[string]string {
	return map[string]string{"a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: team}, data: {says: '${WHO} " + version + "'}}"}
}

func TestAnotherSourceIsFetchedWithFluxsCredentials(t *testing.T) {
	t.Parallel()
	team := chartserver.NewGit(t.TempDir())
	team.Commit(teamFiles("one"))
	server := httptest.NewServer(private(team))
	defer server.Close()
	w := newWorld(t, map[string]string{"cluster/team.yaml": teamSource(server.URL+"/team", "secretRef: {name: git}")})
	w.sync("root")
	w.expectError("team", "Secret git does not exist")
	w.create(credentials)
	w.sync("root", "team")
	testkit.Equal(t, "the object", "fleet one", w.live("v1", "ConfigMap", "shop", "team", "/data/says"))
}

func TestAChildPointsAtASourceThatArgoCDCanRead(t *testing.T) {
	t.Parallel()
	team, fleet := chartserver.NewGit(t.TempDir()), chartserver.NewGit(t.TempDir())
	team.Commit(teamFiles("one"))
	teamServer, fleetServer := httptest.NewServer(team), httptest.NewServer(private(fleet))
	defer teamServer.Close()
	defer fleetServer.Close()
	w := newWorld(t, map[string]string{"cluster/team.yaml": teamSource(teamServer.URL+"/team", "")})
	w.config.RepoURL, w.config.Revision, w.config.GitSecret = fleetServer.URL+"/fleet", "master", "flux-system/git"
	w.config.Sources = []string{teamServer.URL + "/team"}
	w.files["cluster/flux.yaml"] = strings.NewReplacer(fleetURL, w.config.RepoURL, "branch: main", "branch: master").Replace(w.files["cluster/flux.yaml"])
	fleet.Commit(w.files)
	w.create(credentials)
	w.sync("root")
	testkit.Equal(t, "the child's source", teamServer.URL+"/team", w.application("team").Spec.Source.RepoURL)

	// Argo CD gives the plugin the commit that it renders, which the server need not have as its newest.
	given := plugin.Revision{Files: os.DirFS(testkit.Folder(t, teamFiles("two"))), ID: strings.Repeat("2", 40)}
	rendering := testkit.Must(w.plugin().Render(t.Context(), w.application("team"), given, apprender.Capabilities{}))
	testkit.Equal[any](t, "the object", map[string]any{"says": "fleet two"}, rendering.Objects[0].Object["data"])
}

func TestAPrivateChartIsNotTakenFromTheCacheWithoutCredentials(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.charts = private(w.charts)
	public := w.files["cluster/flux.yaml"]
	w.files["cluster/flux.yaml"] = strings.Replace(public, "name: charts}, spec: {", "name: charts}, spec: {secretRef: {name: git}, ", 1)
	w.create(credentials)
	w.deliver("")
	w.files["cluster/flux.yaml"] = public
	w.expectError("web", "cannot be fetched")
}

func TestTheRevisionThatFluxHasDeployedIsAdoptedWithoutHooks(t *testing.T) {
	t.Parallel()
	for deployed, wantsHook := range map[string]bool{"one": false, "older": true} {
		w := newWorld(t, nil)
		w.create("apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: app}, data: {password: aHVudGVyMg==}")
		w.create(fmt.Sprintf("apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: shop, name: web}, status: {history: "+
			"[{name: web, namespace: shop, version: 3, status: deployed, chartName: shop, chartVersion: 1.0.0, configDigest: %q}]}",
			fluxvalues.DigestValues(digest.SHA256, map[string]any{"hooks": deployed})))
		applied := w.deliver("values: {hooks: one}")
		testkit.Equal(t, deployed+": the hooks and the password", []any{wantsHook, false, "hunter2"},
			[]any{slices.Contains(applied, "Job/migrate"), slices.Contains(applied, "Job/seed"), w.secret("password")})
	}
}

func TestCRDsFollowFluxsPolicy(t *testing.T) {
	t.Parallel()
	const crd = "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s.example.com}"
	w, chart := newWorld(t, nil), shop("1.0.0")
	chart.Files["crds/all.yaml"] = "{" + fmt.Sprintf(crd, "news") + "}\n---\n{" + fmt.Sprintf(crd, "olds") + "}"
	w.charts = chartserver.Repository("", chart)
	w.create(fmt.Sprintf(crd, "olds"))
	for _, step := range []struct {
		when, fields string
		want         int
	}{{"at the install", "", 1}, {"at an upgrade", "values: {key: two}", 0}, {"with CreateReplace", "upgrade: {crds: CreateReplace}", 2}} {
		testkit.Equal(t, "the CRDs "+step.when, step.want, strings.Count(strings.Join(w.deliver(step.fields), " "), "CustomResourceDefinition/"))
	}
	testkit.Equal(t, "the protection", "Prune=false,Delete=false", w.live("apiextensions.k8s.io/v1", "CustomResourceDefinition", "",
		"news.example.com", "/metadata/annotations/argocd.argoproj.io~1sync-options"))
}
