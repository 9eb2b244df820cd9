package kustomize_test

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/kustomize"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"

func plugin(kind, fields string) string {
	return "{apiVersion: builtin, kind: " + kind + ", metadata: {name: p}, " + fields + "}"
}

func TestNoBuildMakesARequest(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	transformer := func(kind, fields string) map[string]string {
		return map[string]string{"kustomization.yaml": "transformers: [p.yaml]", "p.yaml": plugin(kind, fields)}
	}
	only := func(kustomization string) map[string]string {
		return map[string]string{"kustomization.yaml": kustomization}
	}
	for name, files := range map[string]map[string]string{
		"a resource":                        only("resources: ['URL/a.yaml']"),
		"a base":                            only("bases: ['URL/org/repo.git//base']"),
		"a component":                       only("components: ['URL/org/repo.git']"),
		"a URL that looks like inline text": only(`resources: ["URL/a.yaml#\n"]`),
		"a strategic merge patch":           only("patchesStrategicMerge: ['URL/{']"),
		"a schema":                          only("openapi: {path: 'URL/a'}"),
		"a generator's old field":           only("configMapGenerator: [{name: a, env: 'URL/a'}]"),
		"a remote plugin":                   only("validators: ['URL/a']"),
		"an inline plugin":                  only(`transformers: ["` + plugin("PatchTransformer", "path: 'URL/a'") + `"]`),
		"a later item of a flow list": {
			"kustomization.yaml": "generators: [p.yaml]", "p.yaml": plugin("ConfigMapGenerator", "files: [a=p.yaml, 'b=URL/a']"),
		},
		"a key in another case": transformer("PatchTransformer", "PATH: 'URL/a'"),
		"an alias":              transformer("PatchTransformer", "x: &u 'URL/a', path: *u"),
		"a list of patches":     transformer("PatchStrategicMergeTransformer", "paths: ['URL/a']"),
		"replacements":          transformer("ReplacementTransformer", "replacements: [{path: 'URL/a'}]"),
		"a file of targets":     transformer("ValueAddTransformer", "targetFilePath: 'URL/a'"),
		"a URL that a patch puts into local configuration": {
			"kustomization.yaml": "transformers: [dir]",
			"dir/kustomization.yaml": "{resources: [p.yaml], commonAnnotations: {config.kubernetes.io/local-config: 'true'}, " +
				`patches: [{target: {name: p}, patch: '[{"op": "add", "path": "/path", "value": "URL/a"}]'}]}`,
			"dir/p.yaml": plugin("PatchTransformer", "target: {name: a}"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			memory := fstest.MapFS{}
			for name, text := range files {
				memory[name] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(text, "URL", server.URL))}
			}
			if _, err := (kustomize.Folder{Files: memory, Dir: "."}).Build(); err == nil {
				t.Error("the build succeeds")
			}
			testkit.Equal(t, "requests", 0, requests.Swap(0))
		})
	}
}

func TestLocalPluginsAndOddNamesStillWork(t *testing.T) {
	files := fstest.MapFS{
		"kustomization.yaml":     {Data: []byte("{resources: ['me@home:a.yaml'], transformers: [prefix.yaml, dir]}")},
		"me@home:a.yaml":         {Data: []byte(configMap)},
		"prefix.yaml":            {Data: []byte(plugin("PrefixTransformer", "prefix: my-, fieldSpecs: [{path: metadata/name}]"))},
		"dir/kustomization.yaml": {Data: []byte("{resources: [p.yaml], commonAnnotations: {config.kubernetes.io/local-config: 'true'}}")},
		"dir/p.yaml":             {Data: []byte(plugin("PatchTransformer", "target: {kind: ConfigMap}, path: patch.yaml"))},
		"patch.yaml":             {Data: []byte("- {op: add, path: /data, value: {url: 'https://example.com'}}")},
	}
	objects := testkit.Must(kustomize.Folder{Files: files, Dir: "."}.Build())
	testkit.Equal(t, "the objects",
		`{"apiVersion":"v1","data":{"url":"https://example.com"},"kind":"ConfigMap","metadata":{"name":"my-a"}}`, jsontree.Canonical(objects[0].Content))
}

func TestAPluginDirectoryThatNamesItselfEnds(t *testing.T) {
	files := fstest.MapFS{"a/kustomization.yaml": {Data: []byte("generators: [../b]")}, "b/kustomization.yaml": {Data: []byte("generators: [../a]")}}
	if _, err := (kustomize.Folder{Files: files, Dir: "a"}).Build(); err == nil {
		t.Error("the build succeeds")
	}
}

func TestParseRemote(t *testing.T) {
	for entry, want := range map[string]kustomize.Remote{
		"https://example.com/a/b/install.yaml":             {URL: "https://example.com/a/b/install.yaml"},
		"https://github.com/o/r/releases/download/v1/crds": {URL: "https://github.com/o/r/releases/download/v1/crds"},
		"https://github.com/o/r/config/default?ref=v1":     {URL: "https://github.com/o/r", Revision: "v1", Dir: "config/default"},
		"github.com/o/r": {URL: "https://github.com/o/r", Dir: "."},
		"https://example.com/group/sub/r//base/?version=2&a=b": {URL: "https://example.com/group/sub/r", Revision: "2", Dir: "base"},
		"git::https://example.com/r.git/base":                  {URL: "https://example.com/r.git", Dir: "base"},
		"git@example.com:o/r/base":                             {URL: "git@example.com:o/r", Dir: "base"},
		"ssh://git@example.com:2222/o/r.git":                   {URL: "ssh://git@example.com:2222/o/r.git", Dir: "."},
		"https://example.com/org/project/_git/r/base":          {URL: "https://example.com/org/project/_git/r", Dir: "base"},
	} {
		testkit.Equal(t, entry, want, kustomize.ParseRemote(entry, true))
	}
}

func FuzzParseRemote(f *testing.F) {
	f.Add("https://github.com/o/r//base?ref=v1")
	f.Fuzz(func(t *testing.T, entry string) {
		if remote := kustomize.ParseRemote(entry, false); remote != (kustomize.Remote{URL: entry}) {
			t.Errorf("a file is taken for %v", remote)
		}
		kustomize.ParseRemote(entry, true)
	})
}

func TestARemoteBaseCannotReadTheRepositoryOrNameItselfWithoutEnd(t *testing.T) {
	for _, remote := range []string{"resources: [../../a.yaml]", "resources: ['https://example.com/r.git']"} {
		folder := kustomize.Folder{
			Files: fstest.MapFS{"kustomization.yaml": {Data: []byte("resources: ['https://example.com/r.git']")}, "a.yaml": {Data: []byte(configMap)}},
			Dir:   ".",
			Fetch: func(kustomize.Remote) (fs.FS, error) {
				return fstest.MapFS{"kustomization.yaml": {Data: []byte(remote)}}, nil
			},
		}
		if _, err := folder.Build(); err == nil {
			t.Errorf("%s is built", remote)
		}
	}
}
