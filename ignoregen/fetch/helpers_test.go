package fetch_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/test/chartserver"
)

// password is that of the user "me" on the servers that want credentials. No error may ever show it.
const password = "hunter2"

// web returns the chart "web" in each of the versions.
func web(versions ...string) []chartserver.Chart {
	var charts []chartserver.Chart
	for _, version := range versions {
		files := map[string]string{"prod.yaml": "a: 1"}
		charts = append(charts, chartserver.Chart{Name: "web", Version: version, Files: files})
	}
	return charts
}

// serve starts a server on the loopback interface for the rest of the test, and returns its URL.
func serve(t *testing.T, handler http.Handler) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func inRepository(url string) fetch.Source {
	return fetch.Source{Kind: fetch.HelmRepository, URL: url, Chart: "web"}
}

func inRegistry(url string) fetch.Source {
	url = strings.Replace(url, "http", "oci", 1)
	return fetch.Source{Kind: fetch.OCI, URL: url + "/charts", Chart: "web", PlainHTTP: true}
}

// middleware changes how a server answers.
type middleware func(next http.Handler) http.Handler

func unchanged(next http.Handler) http.Handler { return next }

func requireLogin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, given, _ := r.BasicAuth()
		if user != "me" || given != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// isArchive reports whether the request is for the chart itself, and not for an index, a manifest or tags.
func isArchive(r *http.Request) bool {
	return strings.HasSuffix(r.URL.Path, ".tgz") || strings.Contains(r.URL.Path, "/blobs/")
}

// inRepositoryAndRegistry runs a test against a Helm repository and an OCI registry, each behind wrap.
func inRepositoryAndRegistry(
	t *testing.T, charts []chartserver.Chart, wrap middleware, test func(*testing.T, fetch.Source),
) {
	t.Helper()
	t.Run("repository", func(t *testing.T) {
		repository := chartserver.Repository("", charts...)
		test(t, inRepository(serve(t, wrap(repository))))
	})
	t.Run("registry", func(t *testing.T) {
		registry, _ := chartserver.Registry(charts...)
		test(t, inRegistry(serve(t, wrap(registry))))
	})
}

func newFetcher() *fetch.Fetcher { return fetch.New(fetch.Options{}) }

// expectVersion fails the test unless the fetch gives a chart of that version.
func expectVersion(t *testing.T, f *fetch.Fetcher, source fetch.Source, want string) {
	t.Helper()
	result, err := f.Fetch(t.Context(), source)
	if err != nil {
		t.Errorf("%q: got %v, want version %s", source.Version, err, want)
		return
	}
	if got := result.Chart.Metadata.Version; got != want {
		t.Errorf("%q: got version %s, want %s", source.Version, got, want)
	}
}

// expectError fails the test unless the fetch gives an error that has the wanted text, and not the password.
func expectError(t *testing.T, f *fetch.Fetcher, source fetch.Source, want string) {
	t.Helper()
	_, err := f.Fetch(t.Context(), source)
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), password) {
		t.Errorf("%q: got %v, want an error with %q", source.Version, err, want)
	}
}

func withChart(source fetch.Source, chart string) fetch.Source {
	source.Chart = chart
	return source
}

func withVersion(source fetch.Source, version string) fetch.Source {
	source.Version = version
	return source
}

func withLogin(source fetch.Source, username, password string) fetch.Source {
	source.Credentials = fetch.Credentials{Username: username, Password: password}
	return source
}
