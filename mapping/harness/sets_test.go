package harness_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/harness"
)

func setOf(isGo bool, generator, service string) string {
	return fmt.Sprintf("apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: s}, "+
		"spec: {goTemplate: %t, generators: [%s], "+
		"template: {metadata: {name: '{{.n}}{{.path.basename}}', labels: {harness.io/serviceRef: %s}}, spec: {project: p}}}",
		isGo, generator, service)
}

const (
	folders   = "{git: {repoURL: 'https://git.example.com/r.git', directories: [{path: 'apps/*'}]}}"
	generated = "apiVersion: argoproj.io/v1alpha1, kind: Application, spec: {project: p}, " +
		"metadata: {name: g, labels: {harness.io/serviceRef: a-b}, ownerReferences: [{kind: ApplicationSet, name: s}]}"
)

func gitSet(isGo bool, service string) string { return setOf(isGo, folders, service) }

func listSet(isGo bool, service string, names ...string) string {
	return setOf(isGo, "{list: {elements: [{'n': '"+strings.Join(names, "', path: x}, {'n': '")+"', path: x}]}}", service)
}

func TestLabelsOfSets(t *testing.T) {
	patched := strings.Replace(setOf(true, "{list: {elements: [{e: eu-1}]}}", "a"), "goTemplate",
		`templatePatch: 'metadata: {labels: {harness.io/envRef: {{ .e }} }}', goTemplate`, 1)
	runCases(t, map[string]importCase{
		"a directory's name": {
			objects:     []string{gitSet(true, "'{{.path.basename}}'")},
			wantWarning: "invalid-label", wantText: `replace "-" "_"`,
		},
		"in the older syntax": {objects: []string{gitSet(false, "'{{path.basename}}'")}, wantWarning: "invalid-label"},
		"made safe":           {objects: []string{gitSet(true, `'{{.path.basename | replace "-" "_"}}'`)}},
		"the local cluster":   {objects: []string{setOf(false, "{clusters: {}}", "'{{name}}'")}, wantWarning: "invalid-label"},
		"a registered cluster": {
			objects:   []string{setOf(false, "{clusters: {}}", "'{{name}}'"), secret("cluster", "stringData: {name: eu-1, project: p}")},
			wantError: "invalid-label", wantText: "Do not change one that names Applications",
		},
		"a pull request":        {objects: []string{setOf(false, "{pullRequest: {}}", "'{{branch}}'")}, wantText: "asks another system"},
		"a patch":               {objects: []string{patched}, wantError: "invalid-label", wantText: `"eu-1"`},
		"what a set made":       {objects: []string{generated}, wantError: "invalid-label", wantText: "Have ApplicationSet s yield a_b"},
		"what a fixed set made": {objects: []string{generated, gitSet(true, "a_b")}, wantText: "when ApplicationSet s is applied"},
	})
}

func TestGitGeneratorReadsASource(t *testing.T) {
	result := testkit.Must(harness.Check(parseObjects(gitSet(true, "'{{.path.basename}}'")), harness.Options{
		Mappings: []harness.Mapping{{ArgoProject: "p", Org: "o", Project: "x"}},
		Sources:  map[string]fs.FS{"git@git.example.com:r": fstest.MapFS{"apps/till/a": {}, "apps/web-till/a": {}}},
	}))
	testkit.Equal(t, "services", []harness.Link{{Org: "o", Project: "x", ID: "till"}}, result.Plan.Services)
	if first := result.Findings[0]; first.Severity != "error" || !strings.Contains(first.Message, `yields "web-till"`) {
		t.Errorf("the first finding is %v", first)
	}
}

func TestFixOfSets(t *testing.T) {
	list := func(service string, names ...string) string {
		return strings.ReplaceAll(listSet(true, service, names...), "{{.path.basename}}", "")
	}
	rolling := strings.Replace(gitSet(true, "a-b"), "goTemplate",
		"strategy: {rollingSync: {steps: [{matchExpressions: [{key: harness.io/serviceRef, values: [a-b]}]}]}}, goTemplate", 1)
	for name, test := range map[string]struct{ manifest, from, to string }{
		"a directory":                {gitSet(true, "'{{ .path.basename }}'"), "{{ .path.basename }}", `{{ .path.basename | replace "-" "_" }}`},
		"fixed text":                 {list("'web-{{.n}}'", "a"), "web-{{", "web_{{"},
		"a scope":                    {list("'org.web-{{.n}}'", "a"), "web-{{", "web_{{"},
		"a dot":                      {list("'{{- .n -}}'", "a.b"), "{{- .n -}}", `{{- .n | replace "." "_" -}}`},
		"only what prints a dash":    {gitSet(true, `'{{ .path.basename }}_{{ .shard | default "a" }}'`), "name }}", `name | replace "-" "_" }}`},
		"the value of another label": {manifest: list("'{{ .n}}'", "a-b") + "}\n---\n{" + application("harness.io/serviceRef: a_b", "")},
		"a branch":                   {list("'{{if .n}}{{ .n}}{{end}}'", "a-b"), "{{ .n}}", `{{ .n | replace "-" "_"}}`},
		"valid":                      {manifest: list("'{{ .n}}'", "a")},
		"two would become one":       {manifest: list("'{{ .n}}'", "a-b", "a_b")},
		"two directories would": {
			manifest: strings.Replace(gitSet(true, "'{{ .path.basename }}'"), "{path: 'apps/*'}", "{path: a-b}, {path: a_b}", 1),
		},
		"no repair helps":  {manifest: list("'{{ .n}}'", "1-a")},
		"the older syntax": {manifest: gitSet(false, "'{{path.basename}}'")},
		"a rolling sync":   {manifest: rolling},
		"what a set made":  {manifest: generated},
	} {
		manifest := "{" + test.manifest + "}"
		fixed := testkit.Must(harness.Fix([]byte(manifest), harness.FixOptions{Templates: true}))
		testkit.Equal(t, name, strings.Replace(manifest, test.from, test.to, 1), string(fixed))
	}
}

func TestFixAddsLabels(t *testing.T) {
	const manifests = `kind: List
items:
- kind: Application
  metadata:
    name: web-shop # kept
- kind: Application
  metadata:
    name: has-one
    labels:
      harness.io/envRef: dev
- kind: Application
  metadata:
    name: empty
    labels: {}
- kind: Application
  metadata: {name: misspelled, labels: {harness.io/serviceref: a, harness.io/environmentRef: b}}
- kind: Application
  metadata: {name: anchored, labels: {harness.io/serviceRef: &a a-b, harness.io/envRef: a-c, other: *a}}
- kind: Application
  metadata: {name: generated, ownerReferences: [{kind: ApplicationSet, name: s}]}
---
kind: ApplicationSet
metadata: {name: one-source}
spec:
  template:
    metadata:
      name: 'web-{{name}}'
    spec: {source: {path: web}}
---
kind: ApplicationSet
metadata: {name: many-sources}
spec:
  goTemplate: true
  generators: [{list: {elements: [{app: web-till}]}}]
  template:
    metadata:
      name: '{{.app}}'
    spec: {source: {path: '{{.app}}'}}
---
kind: ApplicationSet
metadata: {name: unknown-names}
spec:
  goTemplate: true
  generators: [{scmProvider: {}}]
  strategy: {rollingSync: {steps: [{matchExpressions: [{key: harness.io/envRef, operator: NotIn, values: [eu_prod]}]}]}}
  template: {metadata: {name: '{{.repository}}'}, spec: {source: {repoURL: '{{.url}}'}}}
---
{"kind": "Application", "metadata": {"name": "json"}}
`
	opts := harness.FixOptions{AddService: true, AddEnvironment: "eu-prod"}
	fixed := testkit.Must(harness.Fix([]byte(manifests), opts))
	testkit.Golden(t, "testdata/labelled.yaml", string(fixed))
	testkit.Equal(t, "fixed again", string(fixed), string(testkit.Must(harness.Fix(fixed, opts))))

	windows := strings.NewReplacer("\n", "\r\n")
	fixedOnWindows := testkit.Must(harness.Fix([]byte(windows.Replace(manifests)), opts))
	testkit.Equal(t, "with CRLF", windows.Replace(string(fixed)), string(fixedOnWindows))
}
