package fetch_test

import (
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestVersions(t *testing.T) {
	charts := web("1.2.0", "1.2.10", "1.2.9", "1.3.0+b1", "2.0.0-rc.1")
	inRepositoryAndRegistry(t, charts, unchanged, func(t *testing.T, source fetch.Source) {
		for asked, want := range map[string]string{
			"":          "1.3.0+b1",
			"*":         "1.3.0+b1",
			"1.2.9":     "1.2.9",
			"1.2.x":     "1.2.10",
			"~1.2":      "1.2.10",
			"1.3.0+b1":  "1.3.0+b1",
			">=2.0.0-0": "2.0.0-rc.1",
		} {
			expectVersion(t, newFetcher(), withVersion(source, asked), want)
		}
		expectError(t, newFetcher(), withVersion(source, "3.x"), `none of the 5 versions matches "3.x"`)
	})
}

func TestFilesAndDigest(t *testing.T) {
	inRepositoryAndRegistry(t, web("1.2.0", "1.3.0"), unchanged, func(t *testing.T, source fetch.Source) {
		source.Version = "1.2.0"
		source.Files = []string{"./prod.yaml", "absent.yaml"}
		result := testkit.Must(newFetcher().Fetch(t.Context(), source))
		testkit.Equal(t, "files", map[string][]byte{"./prod.yaml": []byte("a: 1")}, result.Files)

		source.Digest = result.Digest
		expectVersion(t, newFetcher(), source, "1.2.0")
		source.Digest = chartserver.Digest(nil)
		expectError(t, newFetcher(), source, source.Digest)
	})
}

func TestPagedTags(t *testing.T) {
	registry, _ := chartserver.Registry(web("1.0.0", "1.1.0")...)
	oneTagToAPage := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isFirstPage := strings.HasSuffix(r.URL.Path, "/tags/list") && r.URL.RawQuery == ""
		if isFirstPage {
			w.Header().Set("Link", `<?n=1&last=1.0.0>; rel="next"`)
			r.URL.RawQuery = "n=1"
		}
		registry.ServeHTTP(w, r)
	})
	expectVersion(t, newFetcher(), inRegistry(serve(t, oneTagToAPage)), "1.1.0")
}

func TestFolders(t *testing.T) {
	repository := serve(t, chartserver.Repository("", web("1.0.0", "1.1.0")...))
	files := map[string]string{
		"root/app/Chart.yaml": "apiVersion: v2\nname: app\nversion: 3.0.0\ndependencies:\n" +
			"- {name: lib, version: 1.0.0, repository: 'file://../lib'}\n" +
			"- {name: web, version: 1.x, repository: '" + repository + "'}",
		"root/app/Chart.lock":      "dependencies: [{name: web, version: 1.0.0, repository: '" + repository + "'}]",
		"root/app/.helmignore":     "*.bak",
		"root/app/templates/a.bak": "x",
		"root/web.tgz":             string(web("1.0.0")[0].Archive()),
	}
	maps.Copy(files, chartserver.Chart{Name: "lib", Version: "1.0.0"}.Under("root/lib/"))
	maps.Copy(files, web("1.0.0")[0].Under("outside/"))
	root := filepath.Join(testkit.Folder(t, files), "root")
	testkit.Check(os.Symlink("../outside", filepath.Join(root, "link")))

	source := fetch.Source{Kind: fetch.Local, URL: filepath.Join(root, "app")}
	app := testkit.Must(newFetcher().Fetch(t.Context(), source)).Chart
	var subcharts []string
	for _, sub := range app.Dependencies() {
		subcharts = append(subcharts, sub.Name()+" "+sub.Metadata.Version)
	}
	testkit.Equal(t, "subcharts", []string{"lib 1.0.0", "web 1.0.0"}, subcharts)
	testkit.Equal(t, "templates that .helmignore leaves", 0, len(app.Templates))

	source.URL = root
	expectVersion(t, newFetcher(), withChart(source, "./app"), "3.0.0")
	expectVersion(t, newFetcher(), withChart(source, "web.tgz"), "1.0.0")
	expectError(t, newFetcher(), withChart(source, "link"), "path escapes")
	expectError(t, newFetcher(), withChart(source, "../outside"), "leads out")
	expectError(t, newFetcher(), withChart(source, "."), "no Chart.yaml")
}

func TestAliasesInAChart(t *testing.T) {
	bomb := chartserver.Chart{Name: "web", Version: "1.0.0", Files: map[string]string{"values.yaml": testkit.AliasBomb()}}
	parent := chartserver.Chart{Name: "web", Version: "1.0.0", Files: map[string]string{"charts/a.tgz": string(bomb.Archive())}}
	for _, chart := range []chartserver.Chart{bomb, parent} {
		const want = "values.yaml: line 2: aliases expand"
		expectError(t, newFetcher(), inRepository(serve(t, chartserver.Repository("", chart))), want)
		expectError(t, newFetcher(), fetch.Source{Kind: fetch.Local, URL: testkit.Folder(t, chart.Under(""))}, want)
	}
}
