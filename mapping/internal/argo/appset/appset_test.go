package appset

import (
	"context"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

func testWorld() World {
	files := fstest.MapFS{
		"apps/A_1/x":                {},
		"apps/b/x":                  {},
		"apps/.hidden/x":            {},
		"envs/eu/prod/config.json":  {Data: []byte(`{"size": {"cpu": 2}}`)},
		"envs/us/config.json":       {Data: []byte(`[{"size": {"cpu": 3}}, {"size": {"cpu": 4}}]`)},
		"envs/us/notes/config.yaml": {Data: []byte(`text`)},
	}
	cluster := func(name, tier string) *corev1.Secret {
		return &corev1.Secret{
			Labels:      map[string]string{"tier": tier},
			Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: "token"},
			StringData:  map[string]string{"name": name, "server": "https://" + name},
		}
	}
	return World{
		Clusters: []*corev1.Secret{cluster("east", "prod"), cluster("west", "test")},
		Open:     func(context.Context, Repository) (fs.FS, error) { return files, nil },
	}
}

const twoElements = "{list: {elements: [{n: a, k: '1'}, {n: b, k: '2'}]}}"

// expansions have the names that a set gives, or how its problem starts.
var expansions = []struct {
	isGo                  bool
	generator, name, want string
}{
	{false, twoElements, "{{ n }}-{{other}}", "a-{{other}} b-{{other}}"},
	{false, "{list: {elements: [{values: {n: a}}]}}", "{{values.n}}", "a"},
	{false, "{list: {elements: [{n: 1}]}}", "x", "problem: element 0 of the list: n has a type"},
	{true, "{list: {elementsYaml: '[{name: {x: a}}]'}}", "{{ .name.x | upper }}", "A"},
	{true, "{list: {elements: [{n: a}, {n: b}]}, selector: {matchExpressions: [{key: n, operator: NotIn, values: [a]}]}}", "{{.n}}", "b"},
	{true, "{list: {elements: [{n: a}], template: {metadata: {name: 'own-{{.n}}'}}}}", "{{.n}}", "own-a"},
	{true, "{list: {elements: [{n: a}], template: {metadata: {name: ''}}}}", "{{.n}}", "a"},
	{false, "{git: {directories: [{path: 'apps/*'}]}}", "{{path[0]}}.{{path.basenameNormalized}}", "apps.a-1 apps.b"},
	{true, "{git: {directories: [{path: 'apps/*'}, {path: apps/b, exclude: true}], pathParamPrefix: p}}", "{{.p.path.path}}", "apps/A_1"},
	{false, "{git: {files: [{path: 'envs/*/config.json'}]}}", "{{path.basename}}{{size.cpu}}", "prod2 us3 us4"},
	{true, "{git: {files: [{path: 'envs/us/*.json'}], values: {v: '{{.path.filename}}'}}}", "{{.size.cpu}}{{.values.v}}",
		"3config.json 4config.json"},
	{true, "{git: {files: [{path: '*.yaml'}]}}", "x", "problem: envs/us/notes/config.yaml: it is neither"},
	{false, "{clusters: {}}", "{{name}}", "east west in-cluster"},
	{true, "{clusters: {selector: {matchLabels: {tier: prod}}}}", `{{.server}}{{index .metadata.labels "no"}}{{len .metadata}}`,
		"https://east1"},
	{true, "{clusters: {flatList: true}}", "{{len .clusters}}", "3"},
	{true, "{matrix: {generators: [" + twoElements + ", {list: {elements: [{m: 'of-{{.n}}', k: lost}]}}]}}", "{{.m}}{{.k}}", "of-a1 of-b2"},
	{false, "{matrix: {generators: [" + twoElements + ", {list: {elements: [{k: other}]}}]}}", "x", "problem: found duplicate key k"},
	{false, "{merge: {mergeKeys: [n], generators: [" + twoElements + ", {list: {elements: [{n: b, k: '9'}, {n: c}]}}]}}",
		"{{n}}{{k}}", "a1 b9"},
	{true, "{matrix: {generators: [" + twoElements + ", {pullRequest: {}}]}}", "x", "not expanded: the generator asks"},
	{true, "{lists: {}}", "x", `problem: it is of no kind`},
	{true, twoElements, `{{ slugify 12 "Feature/a.very_long name" }}`, "feature-a feature-a"},
	{true, twoElements, `{{ env "HOME" }}`, "problem: template"},
	{true, "{list: {elements: [{n: 1000000, t: '{{ .n }}'}]}}", "{{ tpl .t . }}", "1e+06"},
	{true, "{oci: {files: [{path: 'envs/*/config.json'}]}}", "{{.size.cpu}}", "3 4"},
	{true, "{matrix: {generators: [" + twoElements + ", {git: {directories: [{path: apps/b}], values: {v: '{{.path.basename}}'}}}]}}",
		"{{.n}}{{.values.v}}", "ab bb"},
}

func setOf(isGo bool, generator, name string) *unstructured.Unstructured {
	set := testkit.Object("spec: {generators: [" + generator + "]}")
	spec := jsontree.Get[map[string]any](set.Object, "spec")
	spec["goTemplate"], spec["template"] = isGo, map[string]any{"metadata": map[string]any{"name": name}}
	return set
}

func TestExpand(t *testing.T) {
	for _, test := range expansions {
		expansion := Expand(t.Context(), setOf(test.isGo, test.generator, test.name), testWorld())
		var got []string
		for _, application := range expansion.Applications {
			got = append(got, application.GetName())
		}
		for _, problem := range expansion.Problems {
			text := "problem: " + problem.Reason
			if problem.LacksInput {
				text = "not expanded: " + problem.Reason
			}
			got = append(got, text[:min(len(text), len(test.want))])
		}
		testkit.Equal(t, test.generator+" "+test.name, test.want, strings.Join(got, " "))
	}
}

func TestTemplatePatch(t *testing.T) {
	set := testkit.Object(`metadata: {namespace: argocd}, spec: {goTemplate: true, generators: [{list: {elements: [{on: true}]}}],
 template: {spec: {project: fixed, info: [{name: a}], source: {chart: web}}},
 templatePatch: 'spec: {project: other, info: null, source: {helm: {skipCrds: {{ .on }} }}}'}`)
	want := `{"apiVersion":"","kind":"Application",` +
		`"metadata":{"finalizers":["resources-finalizer.argocd.argoproj.io"],"namespace":"argocd"},` +
		`"spec":{"destination":{},"project":"fixed","source":{"chart":"web","helm":{"skipCrds":true},"repoURL":""}}}`
	testkit.Equal(t, "Application", want, jsontree.Canonical(Expand(t.Context(), set, World{}).Applications[0].Object))
}

// FuzzExpand checks that no generator and no template makes an expansion panic, or change its set.
func FuzzExpand(f *testing.F) {
	for _, test := range expansions {
		f.Add(test.isGo, test.generator, test.name)
	}
	f.Fuzz(func(t *testing.T, isGo bool, generator, name string) {
		documents, err := yamlstream.Chunk{Text: generator}.Decode()
		if err != nil || len(documents) != 1 {
			return
		}
		set := setOf(isGo, "", name)
		jsontree.Get[map[string]any](set.Object, "spec")["generators"] = []any{documents[0].Value}
		before := jsontree.Canonical(set.Object)
		Expand(t.Context(), set, testWorld())
		testkit.Equal(t, "the set", before, jsontree.Canonical(set.Object))
	})
}

func TestWhatAnOlderArgoCDLacks(t *testing.T) {
	world := testWorld()
	world.Version = testkit.Must(argocd.ParseVersion("3.5"))
	for _, test := range []struct{ generator, name, want string }{
		{twoElements, `{{ tpl .n . }}`, "the function tpl needs Argo CD 3.6"},
		{twoElements, `{{ "{{ tpl .Values.a . }}" }} tpl`, ""},
		{"{oci: {directories: [{path: '*'}]}}", "x", "the generator oci needs Argo CD 3.6"},
	} {
		got := ""
		for _, problem := range Expand(t.Context(), setOf(true, test.generator, test.name), world).Problems {
			got += problem.Reason
		}
		testkit.Equal(t, test.name, test.want, got)
	}
}

func TestProblemQuotesNoValues(t *testing.T) {
	for _, broken := range []string{"{{ fail `no` }}", "{{ unknown }}"} {
		set := setOf(true, twoElements, "password: hunter2\nname: "+broken)
		if reason := Expand(t.Context(), set, World{}).Problems[0].Reason; strings.Contains(reason, "hunter2") {
			t.Error(reason)
		}
	}
}
