package fetch_test

import (
	"cmp"
	"crypto/tls"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chartserver"
	"github.com/argobridge/argobridge/internal/testkit"
)

func web(versions ...string) []chartserver.Chart {
	var charts []chartserver.Chart
	for _, version := range versions {
		charts = append(charts, chartserver.Chart{Name: "web", Version: version, Files: map[string]string{"prod.yaml": "a: 1"}})
	}
	return charts
}

func serve(t *testing.T, handler http.Handler) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// eachKind runs a test against a Helm repository and an OCI registry, each behind wrap.
func eachKind(t *testing.T, charts []chartserver.Chart, wrap func(http.Handler) http.Handler, test func(*testing.T, fetch.Source)) {
	t.Helper()
	t.Run("repository", func(t *testing.T) {
		test(t, fetch.Source{Kind: fetch.HelmRepository, URL: serve(t, wrap(chartserver.Repository("", charts...))), Chart: "web"})
	})
	t.Run("registry", func(t *testing.T) {
		registry, _ := chartserver.Registry(charts...)
		test(t, inRegistry(serve(t, wrap(registry))))
	})
}

func inRegistry(url string) fetch.Source {
	return fetch.Source{Kind: fetch.OCI, URL: strings.Replace(url, "http", "oci", 1) + "/charts", Chart: "web", PlainHTTP: true}
}

func asIs(handler http.Handler) http.Handler { return handler }

// expect fails unless the fetch gives a chart of that version, or an error with that text.
func expect(t *testing.T, f *fetch.Fetcher, source fetch.Source, want string) {
	t.Helper()
	result, err := cmp.Or(f, fetch.New(fetch.Options{})).Fetch(t.Context(), source)
	switch isVersion := want[1] == '.'; {
	case err != nil && (isVersion || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2")):
		t.Errorf("%q: got %v, want %s", source.Version, err, want)
	case err == nil && result.Chart.Metadata.Version != want:
		t.Errorf("%q: got version %s, want %s", source.Version, result.Chart.Metadata.Version, want)
	}
}

func TestVersions(t *testing.T) {
	eachKind(t, web("1.2.0", "1.2.10", "1.2.9", "1.3.0+b1", "2.0.0-rc.1"), asIs, func(t *testing.T, source fetch.Source) {
		for version, want := range map[string]string{
			"": "1.3.0+b1", "*": "1.3.0+b1", "1.2.9": "1.2.9", "1.2.x": "1.2.10", "~1.2": "1.2.10", "1.3.0+b1": "1.3.0+b1",
			">=2.0.0-0": "2.0.0-rc.1", "3.x": `none of the 5 versions matches "3.x"`,
		} {
			source.Version = version
			expect(t, nil, source, want)
		}
		source.Version, source.Files = "1.2.0", []string{"./prod.yaml", "absent.yaml"}
		result := testkit.Must(fetch.New(fetch.Options{}).Fetch(t.Context(), source))
		testkit.Equal(t, "files", map[string][]byte{"./prod.yaml": []byte("a: 1")}, result.Files)
		source.Digest = result.Digest
		expect(t, nil, source, "1.2.0")
		source.Digest = chartserver.Digest(nil)
		expect(t, nil, source, source.Digest)
		expect(t, fetch.New(fetch.Options{Offline: true}), source, "network is switched off")
	})
}

func isArchive(r *http.Request) bool {
	return strings.HasSuffix(r.URL.Path, ".tgz") || strings.Contains(r.URL.Path, "/blobs/")
}

func TestCache(t *testing.T) {
	var downloads atomic.Int64
	count := func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if isArchive(r) {
				downloads.Add(1)
			}
			next.ServeHTTP(w, r)
		})
	}
	eachKind(t, web("1.0.0"), count, func(t *testing.T, source fetch.Source) {
		downloads.Store(0)
		f := fetch.New(fetch.Options{})
		var callers sync.WaitGroup
		for range 8 {
			callers.Go(func() { expect(t, f, source, "1.0.0") })
		}
		callers.Wait()
		testkit.Equal(t, "downloads for eight callers", 1, downloads.Swap(0))
		source.Credentials.Username = "another tenant"
		expect(t, f, source, "1.0.0")
		testkit.Equal(t, "downloads with other credentials", 1, downloads.Swap(0))
		tiny := fetch.New(fetch.Options{CacheBytes: 300})
		expect(t, tiny, source, "1.0.0")
		expect(t, tiny, source, "1.0.0")
		testkit.Equal(t, "downloads past the bound", 2, downloads.Swap(0))
	})
}

func requireLogin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "me" || password != "hunter2" {
			w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func TestLogins(t *testing.T) {
	eachKind(t, web("1.0.0"), requireLogin, func(t *testing.T, source fetch.Source) {
		source.Credentials = fetch.Credentials{Username: "wrong", Password: "hunter2"}
		expect(t, nil, source, "401")
		source.Credentials.Username = "me"
		expect(t, nil, source, "1.0.0")
		if source.Kind == fetch.OCI {
			source.Credentials = fetch.Credentials{DockerConfig: fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`,
				strings.Split(source.URL, "/")[2], base64.StdEncoding.EncodeToString([]byte("me:hunter2")))}
			expect(t, nil, source, "1.0.0")
		}
		source.Credentials, source.URL, source.Version = fetch.Credentials{}, strings.Replace(source.URL, "//", "//me:hunter2@", 1), "9.x"
		expect(t, nil, source, "none of the 1 versions")
	})
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	var leaked atomic.Bool
	elsewhere := func(next http.Handler) string {
		return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "" {
				leaked.Store(true)
			}
			next.ServeHTTP(w, r)
		}))
	}
	login := fetch.Credentials{Username: "me", Password: "hunter2"}
	redirect := func(next http.Handler) http.Handler {
		mirror := elsewhere(next)
		return requireLogin(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if isArchive(r) {
				http.Redirect(w, r, mirror+r.URL.Path, http.StatusTemporaryRedirect)
				return
			}
			next.ServeHTTP(w, r)
		}))
	}
	eachKind(t, web("1.0.0"), redirect, func(t *testing.T, source fetch.Source) {
		source.Credentials = login
		expect(t, nil, source, "1.0.0")
	})
	index := serve(t, chartserver.Repository(elsewhere(chartserver.Repository("", web("1.0.0")...))+"/", web("1.0.0")...))
	source := fetch.Source{Kind: fetch.HelmRepository, URL: index, Chart: "web", Credentials: login}
	expect(t, nil, source, "1.0.0")
	testkit.Equal(t, "leaked", false, leaked.Load())
	source.Credentials.PassToOtherHosts = true
	expect(t, nil, source, "1.0.0")
	testkit.Equal(t, "passed on request", true, leaked.Load())
}

func TestMutualTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(chartserver.Repository("", web("1.0.0")...))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert, MinVersion: tls.VersionTLS13}
	server.StartTLS()
	defer server.Close()
	source := fetch.Source{Kind: fetch.HelmRepository, URL: server.URL, Chart: "web"}
	expect(t, nil, source, "certificate")
	source.Credentials.CA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	expect(t, nil, source, "index.yaml")
	var err error
	source.Credentials.ClientCert, source.Credentials.ClientKey, err = cert.GenerateSelfSignedCertKey("client", nil, nil)
	testkit.Check(err)
	expect(t, nil, source, "1.0.0")
}

func TestMisbehavingServersDoNotPoisonTheCache(t *testing.T) {
	size := len(web("1.0.0")[0].Archive())
	for name, fault := range map[string]struct {
		answer http.HandlerFunc
		want   string
	}{
		"stall":      {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, "deadline exceeded"},
		"rate limit": {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) }, "1.0.0"},
		"other data": {func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, size)) }, "digest"},
		"cut short": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(size))
			_, _ = w.Write([]byte("x"))
		}, "unexpected EOF"},
	} {
		once := func(next http.Handler) http.Handler {
			var failed atomic.Bool
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if isArchive(r) && !failed.Swap(true) {
					fault.answer(w, r)
					return
				}
				next.ServeHTTP(w, r)
			})
		}
		t.Run(name, func(t *testing.T) {
			eachKind(t, web("1.0.0"), once, func(t *testing.T, source fetch.Source) {
				t.Parallel()
				f := fetch.New(fetch.Options{Timeout: 3 * time.Second})
				expect(t, f, source, fault.want)
				expect(t, f, source, "1.0.0")
			})
		})
	}
}

func TestPagedTags(t *testing.T) {
	registry, _ := chartserver.Registry(web("1.0.0", "1.1.0")...)
	expect(t, nil, inRegistry(serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/tags/list") && r.URL.RawQuery == "" {
			w.Header().Set("Link", `<?n=1&last=1.0.0>; rel="next"`)
			r.URL.RawQuery = "n=1"
		}
		registry.ServeHTTP(w, r)
	}))), "1.1.0")
}

func TestFolders(t *testing.T) {
	repository := serve(t, chartserver.Repository("", web("1.0.0", "1.1.0")...))
	files := map[string]string{
		"root/app/Chart.yaml": "apiVersion: v2\nname: app\nversion: 3.0.0\ndependencies:\n" +
			"- {name: lib, version: 1.0.0, repository: 'file://../lib'}\n- {name: web, version: 1.x, repository: '" + repository + "'}",
		"root/app/Chart.lock":  "dependencies: [{name: web, version: 1.0.0, repository: '" + repository + "'}]",
		"root/app/.helmignore": "*.bak", "root/app/templates/a.bak": "x",
		"root/web.tgz": string(web("1.0.0")[0].Archive()),
	}
	maps.Copy(files, chartserver.Chart{Name: "lib", Version: "1.0.0"}.Under("root/lib/"))
	maps.Copy(files, web("1.0.0")[0].Under("outside/"))
	root := filepath.Join(testkit.Folder(t, files), "root")
	testkit.Check(os.Symlink("../outside", filepath.Join(root, "link")))

	app := testkit.Must(fetch.New(fetch.Options{}).Fetch(t.Context(), fetch.Source{Kind: fetch.Local, URL: filepath.Join(root, "app")})).Chart
	var subcharts []string
	for _, sub := range app.Dependencies() {
		subcharts = append(subcharts, sub.Name()+" "+sub.Metadata.Version)
	}
	testkit.Equal(t, "subcharts", []string{"lib 1.0.0", "web 1.0.0"}, subcharts)
	testkit.Equal(t, "templates", 0, len(app.Templates))
	for path, want := range map[string]string{"./app": "3.0.0", "web.tgz": "1.0.0", "link": "no such chart", "../outside": "leads out", ".": "no Chart.yaml"} {
		expect(t, nil, fetch.Source{Kind: fetch.Local, URL: root, Chart: path}, want)
	}
}
