package bridge_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/bridge"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

// keyedBy returns a chart whose generated field is named by a template expression,
// so that its rule shows what the chart saw.
func keyedBy(version, expression string) chartserver.Chart {
	template := `{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {"{{ ` + expression +
		` }}": {{ uuidv4 }} } }`
	return chartserver.Chart{Name: "web", Version: version, Files: map[string]string{"templates/a.yaml": template}}
}

// ignoredField converts one release of the chart web, and returns the pointer of its rule or else its findings' codes.
func ignoredField(t *testing.T, sourceSpec, version string, opts bridge.Options) string {
	t.Helper()
	input := fmt.Sprintf(`
{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: s}, spec: {%s}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {username: me, password: right}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web},
 spec: {chart: {spec: {chart: web, version: %q, sourceRef: {kind: HelmRepository, name: s}}}}}`, sourceSpec, version)
	set := testkit.Must(fluxrepo.Read(t.Context(), []string{"-"}, fluxrepo.Options{
		Stdin: strings.NewReader(input), Namespace: "ns",
	}))
	release := testkit.Must(bridge.Convert(t.Context(), set.Input().HelmReleases[0], set, opts))
	if rules := release.Application.Spec.IgnoreDifferences; len(rules) > 0 {
		return rules[0].JSONPointers[0]
	}
	return strings.Join(testkit.Codes(release.Findings), " ")
}

func TestChartSeesTheClustersVersions(t *testing.T) {
	chart := keyedBy("1.0.0",
		`print .Capabilities.KubeVersion.Minor "-" (.Capabilities.APIVersions.Has "example.com/v1")`)
	opts := bridge.Options{
		ChartsDir:   testkit.Folder(t, chart.Under("web/")),
		KubeVersion: "1.29.3",
		APIVersions: []string{"example.com/v1"},
	}
	testkit.Equal(t, "the rule", "/data/29-true", ignoredField(t, "url: https://c.example.com", "1.0.0", opts))
}

func TestSourceGetsItsCredentials(t *testing.T) {
	registry, _ := chartserver.Registry(keyedBy("1.0.0", `"key"`))
	guarded := func(next http.Handler) *httptest.Server {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if user, password, _ := r.BasicAuth(); user != "me" || password != "right" {
				w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			next.ServeHTTP(w, r)
		}))
		t.Cleanup(server.Close)
		return server
	}
	url, host := guarded(chartserver.Repository("", keyedBy("1.0.0", `"key"`))).URL, guarded(registry).Listener.Addr().String()
	writing := bridge.Options{WriteCredentials: true}
	docker := bridge.Options{
		DockerConfig: fmt.Appendf(nil, `{"auths": {%q: {"username": "me", "password": "right"}}}`, host),
	}

	testkit.Equal(t, "without a Secret", "error:render-failed", ignoredField(t, "url: "+url, "1.0.0", writing))
	testkit.Equal(t, "with the Secret", "/data/key",
		ignoredField(t, "secretRef: {name: login}, url: "+url, "1.0.0", writing))
	testkit.Equal(t, "with the caller's docker config, where the input asks for plain HTTP", "error:render-failed",
		ignoredField(t, "type: oci, insecure: true, url: 'oci://"+host+"/charts'", "1.0.0", docker))
}

func TestLocalChartIsUsedOnlyIfItsVersionFits(t *testing.T) {
	dir := t.TempDir()
	for _, version := range []string{"1.0.0", "1.5.0", "2.0.0"} {
		testkit.Write(dir, keyedBy(version, ".Chart.Version").Under("web-"+version+"/"))
	}
	testkit.Write(dir, keyedBy("1.9.0", `"another chart"`).Under("web-proxy/"))
	opts := bridge.Options{ChartsDir: dir, Fetcher: fetch.New(fetch.Options{Offline: true})}
	for version, want := range map[string]string{
		"1.0.0": "/data/1.0.0", "1.x": "/data/1.5.0", "3.0.0": "error:render-failed",
	} {
		testkit.Equal(t, version, want, ignoredField(t, "url: https://c.example.com", version, opts))
	}
}
