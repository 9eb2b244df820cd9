package appcheck_test

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/appcheck"
)

// TestCacheIsKeyedOnAllThatCounts uses workers that cannot start, under which only a kept result gives an answer.
func TestCacheIsKeyedOnAllThatCounts(t *testing.T) {
	broken := ignoregen.NewWorkers(ignoregen.WorkerOptions{Command: []string{filepath.Join(t.TempDir(), "absent")}})
	defer broken.Close()
	file := func(name, content string) func(fleet, *appcheck.Options) {
		return func(f fleet, _ *appcheck.Options) { testkit.Write(f.Dir, map[string]string{name: content}) }
	}
	edit := func(old, replacement string) func(fleet, *appcheck.Options) {
		return func(f fleet, _ *appcheck.Options) { f.edit(old, replacement) }
	}
	for name, change := range map[string]func(fleet, *appcheck.Options){
		"nothing":        nil,
		"a template":     file("charts/till/templates/more.yaml", "#"),
		"the defaults":   file("charts/till/values.yaml", "keys: [x]"),
		"a subchart":     file("charts/sub/values.yaml", "a: 1"),
		"a values file":  file("own.yaml", "a: 2"),
		"a lent file":    file("lent.yaml", "a: 2"),
		"the values":     edit("v: 1", "v: 2"),
		"a parameter":    edit("value: x", "value: z"),
		"the name":       edit("name: shop", "name: other"),
		"the namespace":  edit("namespace: ns", "namespace: other"),
		"the apply mode": edit("Validate=false", "ServerSideApply=true"),
		"Kubernetes":     func(_ fleet, o *appcheck.Options) { o.KubeVersion = "1.30.0" },
		"the APIs":       func(_ fleet, o *appcheck.Options) { o.APIVersions = []string{"a/v1"} },
		"Helm":           func(_ fleet, o *appcheck.Options) { o.ArgoVersion = "3.5" },
	} {
		t.Run(name, func(t *testing.T) {
			f, opts := newFleet(t), appcheck.Options{CacheDir: t.TempDir()}
			testkit.Write(f.Dir, chartserver.Chart{Name: "sub", Version: "1.0.0"}.Under("charts/sub/"))
			testkit.Write(f.Dir, map[string]string{
				"own.yaml": "a: 1", "lent.yaml": "a: 1",
				"charts/till/Chart.yaml": "{apiVersion: v2, name: till, version: 1.0.0, dependencies: [{name: sub, " +
					"repository: 'file://../sub'}]}",
			})
			f.write(application("sources: [{repoURL: '"+ownURL+"', path: charts/till, helm: {valueFiles: [/own.yaml, $v/lent.yaml], "+
				"valuesObject: {v: 1}, parameters: [{name: p, value: x}]}}, {repoURL: '"+ownURL+"', ref: v}]",
				"syncPolicy: {syncOptions: [Validate=false]}"))
			cold := f.expect(opts, missingPassword)
			opts.Workers = broken
			if change == nil {
				testkit.Equal(t, "the report from the cache", cold, f.check(opts))
				return
			}
			change(f, &opts)
			f.expect(opts, "error:render-failed /spec/sources/0")
		})
	}
}

func TestCacheKeepsChartsAndShowsNoValue(t *testing.T) {
	const value = "hunter2hunter2"
	chart := chartserver.Chart{Name: "till", Version: "1.0.0", Files: map[string]string{"templates/a.yaml": login}}
	var downloads atomic.Int32
	repository := chartserver.Repository("", chart)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			downloads.Add(1)
		}
		repository.ServeHTTP(w, r)
	}))
	defer server.Close()
	dir := t.TempDir()
	check := func() {
		source := strings.Replace(withValues("under: stringData, keys: [k], fixed: "+value), "https://charts.example.com", server.URL, 1)
		report, err := appcheck.Check(t.Context(), []string{"-"},
			appcheck.Options{Stdin: strings.NewReader(application(source)), CacheDir: dir})
		if err != nil || !report.Applications[0].Rendered {
			t.Error(report, err)
		}
	}
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(check)
	}
	runs.Wait()
	before := downloads.Load()
	check()
	testkit.Equal(t, "downloads", before, downloads.Load())

	files := 0
	testkit.Check(filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files++
			content := string(testkit.Must(os.ReadFile(name)))
			testkit.Equal(t, name+" shows the value", false, strings.Contains(content, value) || strings.Contains(content, "aHVudGVy"))
		}
		return err
	}))
	testkit.Equal(t, "the archive, the result and its marker", 3, files)
}
