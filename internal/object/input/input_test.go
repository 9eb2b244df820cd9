package input

import (
	"regexp"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestParse(t *testing.T) {
	const service = "apiVersion: v1\nkind: Service\nmetadata: {name: a}\n"
	for name, test := range map[string]struct {
		file    File
		opts    Options
		objects int
		codes   []string
	}{
		"a list":                         {file: File{Text: "kind: List\napiVersion: v1\nitems: [{kind: Pod}, {kind: Pod}]"}, objects: 2},
		"a broken document among others": {file: File{Text: service + "---\na: [", Named: true}, objects: 1, codes: []string{"error:invalid-input"}},
		"another tool's broken file":     {file: File{Text: "a: ["}, opts: Options{Wanted: regexp.MustCompile("kind: Service")}},
		"a repeated key under Flux":      {file: File{Text: service + "kind: Pod", Named: true}, codes: []string{"error:invalid-input"}},
		"a repeated key under kubectl":   {file: File{Text: service + "kind: Pod"}, opts: AsKubectl(), objects: 1, codes: []string{"invalid-input"}},
		"a chart's template":             {file: File{Text: service + "spec: {a: '{{ .Values.a }}'}", InChart: true}, opts: AsKubectl()},
		"a misspelled group": {
			file: File{Text: "apiVersion: argoproj.oi/v1alpha1\nkind: Application\nmetadata: {name: a}"}, objects: 1, codes: []string{"error:invalid-input"},
		},
		"a version that Argo CD lacks": {
			file: File{Text: "apiVersion: argoproj.io/v1\nkind: Application\nmetadata: {name: a}"}, objects: 1, codes: []string{"error:invalid-input"},
		},
	} {
		objects, findings, err := Parse(t.Context(), []File{test.file}, test.opts)
		testkit.Check(err)
		testkit.Equal(t, name, test.objects, len(objects))
		testkit.Equal(t, name, test.codes, testkit.Codes(findings))
	}
}
