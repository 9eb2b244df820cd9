package fetch_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

// failure is a fetch that has to fail.
type failure struct {
	source  fetch.Source
	offline bool
	// reason is the only one of the three sentinel errors that may match. It is nil if none may.
	reason error
	// message is a part of the error's text.
	message string
}

func (want failure) check(t *testing.T) {
	t.Helper()
	_, err := fetch.New(fetch.Options{Offline: want.offline}).Fetch(t.Context(), want.source)
	if err == nil || !strings.Contains(err.Error(), want.message) {
		t.Fatalf("got %v, want an error with %q", err, want.message)
	}
	for _, reason := range []error{fetch.ErrNotFound, fetch.ErrUnauthorized, fetch.ErrLimit} {
		if got := errors.Is(err, reason); got != errors.Is(want.reason, reason) {
			t.Errorf("errors.Is(%q, %q) is %t", err, reason, got)
		}
	}
}

func checkFailures(t *testing.T, failures map[string]failure) {
	t.Helper()
	for name, want := range failures {
		t.Run(name, want.check)
	}
}

// override answers the requests whose path contains part, and leaves the others to next.
func override(next http.Handler, part string, answer http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, part) {
			answer(w, r)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func answerStatus(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}

func answerText(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(text)))
		fmt.Fprint(w, text)
	}
}

// announceGigabyte promises a body that is past every limit, and so does not have to send it.
func announceGigabyte(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", strconv.Itoa(1<<30))
}

func redirectToItself(w http.ResponseWriter, r *http.Request) {
	http.Redirect(w, r, r.URL.RequestURI(), http.StatusFound)
}

// chartWithLargeFile packs small, but has a file that Helm's loader refuses to unpack.
func chartWithLargeFile() chartserver.Chart {
	files := map[string]string{"large.txt": strings.Repeat("x", 6<<20)}
	return chartserver.Chart{Name: "web", Version: "1.0.0", Files: files}
}

func TestHelmRepositoryErrors(t *testing.T) {
	repository := chartserver.Repository("", web("1.0.0")...)
	from := func(handler http.Handler) fetch.Source { return inRepository(serve(t, handler)) }
	checkFailures(t, map[string]failure{
		"no index": {
			source: from(http.NotFoundHandler()),
			reason: fetch.ErrNotFound, message: "index.yaml: ",
		},
		"no chart": {
			source: withChart(from(repository), "shop"),
			reason: fetch.ErrNotFound, message: "no such chart",
		},
		"no version": {
			source: withVersion(from(repository), "2.x"),
			reason: fetch.ErrNotFound, message: `none of the 1 versions matches "2.x"`,
		},
		"no URL in the index": {
			source: from(answerText("entries: {web: [{version: 1.0.0}]}")),
			reason: fetch.ErrNotFound, message: "no URL for version 1.0.0",
		},
		"archive removed": {
			source: from(override(repository, ".tgz", answerStatus(http.StatusGone))),
			reason: fetch.ErrNotFound, message: "410 Gone",
		},
		"offline": {
			source: from(repository), offline: true,
			reason: fetch.ErrNotFound, message: "the network is switched off",
		},
		"no credentials": {
			source: from(requireLogin(repository)),
			reason: fetch.ErrUnauthorized, message: "401",
		},
		"archive forbidden": {
			source: from(override(repository, ".tgz", answerStatus(http.StatusForbidden))),
			reason: fetch.ErrUnauthorized, message: "403",
		},
		"large index": {
			source: from(http.HandlerFunc(announceGigabyte)),
			reason: fetch.ErrLimit, message: "200 MiB",
		},
		"large archive": {
			source: from(override(repository, ".tgz", announceGigabyte)),
			reason: fetch.ErrLimit, message: "100 MiB",
		},
		"large file in the archive": {
			source: from(chartserver.Repository("", chartWithLargeFile())),
			reason: fetch.ErrLimit, message: "large.txt",
		},
		"endless redirects": {
			source: from(http.HandlerFunc(redirectToItself)),
			reason: fetch.ErrLimit, message: "more than 10 redirects",
		},
		"another status": {source: from(answerStatus(http.StatusBadRequest)), message: "400"},
		"not an index":   {source: from(answerText("<html>")), message: "not the index"},
		"wrong digest":   {source: from(override(repository, ".tgz", answerText("x"))), message: "no chart archive"},
	})
}

func TestRegistryErrors(t *testing.T) {
	registry, _ := chartserver.Registry(web("1.0.0")...)
	withLargeFile, _ := chartserver.Registry(chartWithLargeFile())
	from := func(handler http.Handler) fetch.Source { return inRegistry(serve(t, handler)) }
	withManifest := func(manifest string) fetch.Source {
		return from(override(registry, "/manifests/", answerText(manifest)))
	}
	withTags := func(tag string, count int) fetch.Source {
		page := testkit.Must(json.Marshal(map[string]any{"tags": slices.Repeat([]string{tag}, count)}))
		return from(answerText(string(page)))
	}
	const largeLayer = `{"layers": [{"mediaType": "application/tar+gzip", "size": 1000000000}]}`

	checkFailures(t, map[string]failure{
		"no chart": {
			source: withChart(from(registry), "shop"),
			reason: fetch.ErrNotFound, message: "listing tags",
		},
		"no version": {
			source: withVersion(from(registry), "2.0.0"),
			reason: fetch.ErrNotFound, message: `none of the 1 versions matches "2.0.0"`,
		},
		"no tag": {
			source: withVersion(from(registry), "nightly"),
			reason: fetch.ErrNotFound, message: "nightly",
		},
		"no digest": {
			source: withVersion(from(registry), chartserver.Digest(nil)),
			reason: fetch.ErrNotFound, message: chartserver.Digest(nil),
		},
		"layer removed": {
			source: from(override(registry, "/blobs/", answerStatus(http.StatusNotFound))),
			reason: fetch.ErrNotFound, message: "version 1.0.0",
		},
		"not a chart": {
			source: withManifest(`{"layers": []}`),
			reason: fetch.ErrNotFound, message: "no layer with a Helm chart",
		},
		"offline": {
			source: from(registry), offline: true,
			reason: fetch.ErrNotFound, message: "the network is switched off",
		},
		"no credentials": {
			source: from(requireLogin(registry)),
			reason: fetch.ErrUnauthorized, message: "credential not found",
		},
		"no password": {
			source: withLogin(from(requireLogin(registry)), "me", ""),
			reason: fetch.ErrUnauthorized, message: "missing username or password",
		},
		"wrong password": {
			source: withLogin(from(requireLogin(registry)), "me", "wrong"),
			reason: fetch.ErrUnauthorized, message: "401",
		},
		"layer forbidden": {
			source: from(override(registry, "/blobs/", answerStatus(http.StatusForbidden))),
			reason: fetch.ErrUnauthorized, message: "403",
		},
		"large manifest": {
			source: withManifest(strings.Repeat(" ", 5<<20)),
			reason: fetch.ErrLimit, message: "the manifest is larger than the limit of 4 MiB",
		},
		"large layer": {
			source: withManifest(largeLayer),
			reason: fetch.ErrLimit, message: "100 MiB",
		},
		"large file in the layer": {
			source: from(withLargeFile),
			reason: fetch.ErrLimit, message: "large.txt",
		},
		"too many tags": {
			source: withTags("a", 100_001),
			reason: fetch.ErrLimit, message: "more than 100000",
		},
		"large page of tags": {
			source: withTags(strings.Repeat("a", 100), 50_000),
			reason: fetch.ErrLimit, message: "a page is larger than the limit of 4 MiB",
		},
		"endless redirects": {
			source: from(http.HandlerFunc(redirectToItself)),
			reason: fetch.ErrLimit, message: "more than 10 redirects",
		},
		"another status":   {source: from(answerStatus(http.StatusBadRequest)), message: "400"},
		"invalid manifest": {source: withManifest("{"), message: "the manifest is not valid"},
	})
}

// deepFile is a path with more levels of directories than a chart may have.
var deepFile = strings.Repeat("d/", 40) + "file"

func TestGitErrors(t *testing.T) {
	git := chartserver.NewGit(t.TempDir())
	git.Commit(web("1.0.0")[0].Under("web/"))
	git.Commit(chartserver.Chart{Name: "deep", Version: "1.0.0", Files: map[string]string{deepFile: ""}}.Under("deep/"))
	from := func(handler http.Handler) fetch.Source {
		return fetch.Source{Kind: fetch.Git, URL: serve(t, handler) + "/mono.git", Chart: "web"}
	}
	checkFailures(t, map[string]failure{
		"no repository": {
			source: from(http.NotFoundHandler()),
			reason: fetch.ErrNotFound, message: "repository not found",
		},
		"empty repository": {
			source: from(chartserver.NewGit(t.TempDir())),
			reason: fetch.ErrNotFound, message: "empty",
		},
		"no branch": {
			source: withVersion(from(git), "main"),
			reason: fetch.ErrNotFound, message: `no branch or tag matches "main"`,
		},
		"no commit": {
			source: withVersion(from(git), strings.Repeat("a", 40)),
			reason: fetch.ErrNotFound, message: "commit aaaaaaa",
		},
		"no chart": {
			source: withChart(from(git), "shop"),
			reason: fetch.ErrNotFound, message: "no such chart",
		},
		"offline": {
			source: from(git), offline: true,
			reason: fetch.ErrNotFound, message: "the network is switched off",
		},
		"no credentials": {
			source: from(requireLogin(git)),
			reason: fetch.ErrUnauthorized, message: "authentication required",
		},
		"forbidden": {
			source: from(answerStatus(http.StatusForbidden)),
			reason: fetch.ErrUnauthorized, message: "authorization failed",
		},
		"deep directories": {
			source: withChart(from(git), "deep"),
			reason: fetch.ErrLimit, message: "nested more than 32 deep",
		},
		"endless redirects": {
			source: from(http.HandlerFunc(redirectToItself)),
			reason: fetch.ErrLimit, message: "redirects",
		},
		"another status": {source: from(answerStatus(http.StatusBadRequest)), message: "400"},
	})
}

func TestLocalErrors(t *testing.T) {
	const chartYAML = "apiVersion: v2\nname: app\nversion: 1.0.0\n"
	needing := func(repository string) string {
		return chartYAML + "dependencies: [{name: web, version: 1.0.0, repository: '" + repository + "'}]"
	}
	private := serve(t, requireLogin(chartserver.Repository("", web("1.0.0")...)))
	root := testkit.Folder(t, map[string]string{
		"no-url/Chart.yaml":        needing(""),
		"no-folder/Chart.yaml":     needing("file://../absent"),
		"private/Chart.yaml":       needing(private),
		"cycle/Chart.yaml":         needing("file://../cycle"),
		"deep/Chart.yaml":          chartYAML,
		"deep/" + deepFile:         "",
		"link-loop/Chart.yaml":     chartYAML,
		"large-sub/Chart.yaml":     chartYAML,
		"large-sub/charts/web.tgz": string(chartWithLargeFile().Archive()),
		"invalid/Chart.yaml":       "name: [",
		"large.tgz":                "",
	})
	testkit.Check(os.Truncate(filepath.Join(root, "large.tgz"), 101<<20))
	testkit.Check(os.Symlink(".", filepath.Join(root, "link-loop", "again")))
	at := func(chart string) fetch.Source { return fetch.Source{Kind: fetch.Local, URL: root, Chart: chart} }
	absent := fetch.Source{Kind: fetch.Local, URL: filepath.Join(root, "absent")}

	checkFailures(t, map[string]failure{
		"no directory":          {source: absent, reason: fetch.ErrNotFound, message: "no such chart"},
		"no root":               {source: withChart(absent, "web"), reason: fetch.ErrNotFound, message: "absent"},
		"no chart in the root":  {source: at("absent"), reason: fetch.ErrNotFound, message: "no such chart"},
		"no Chart.yaml":         {source: at("."), reason: fetch.ErrNotFound, message: "no Chart.yaml"},
		"subchart with no URL":  {source: at("no-url"), reason: fetch.ErrNotFound, message: "gives no URL"},
		"no subchart directory": {source: at("no-folder"), reason: fetch.ErrNotFound, message: "subchart web"},
		"subchart when offline": {source: at("private"), offline: true, reason: fetch.ErrNotFound, message: "network"},
		"private subchart":      {source: at("private"), reason: fetch.ErrUnauthorized, message: "subchart web"},
		"cycle of subcharts":    {source: at("cycle"), reason: fetch.ErrLimit, message: "depend on each other"},
		"deep directories":      {source: at("deep"), reason: fetch.ErrLimit, message: "nested more than 32 deep"},
		"loop of links":         {source: at("link-loop"), reason: fetch.ErrLimit, message: "symbolic links"},
		"large archive":         {source: at("large.tgz"), reason: fetch.ErrLimit, message: "100 MiB"},
		"large packed subchart": {source: at("large-sub"), reason: fetch.ErrLimit, message: "large.txt"},
		"invalid Chart.yaml":    {source: at("invalid"), message: "Chart.yaml"},
		"path out of the root":  {source: at("../other"), message: "leads out"},
	})
}

func TestUnreadableFolderIsUnauthorized(t *testing.T) {
	root := testkit.Folder(t, web("1.0.0")[0].Under("web/"))
	folder := filepath.Join(root, "web")
	testkit.Check(os.Chmod(folder, 0))
	t.Cleanup(func() { testkit.Check(os.Chmod(folder, 0o700)) })
	if _, err := os.ReadDir(folder); err == nil {
		t.Skip("this user can read every directory")
	}
	failure{
		source: fetch.Source{Kind: fetch.Local, URL: folder},
		reason: fetch.ErrUnauthorized, message: "permission denied",
	}.check(t)
}
