package mapping_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
)

func TestValues(t *testing.T) {
	objects := repository + holder("ConfigMap", "c", `data: {values.yaml: "db: {host: h}", big: "1000000", text: x, list: "a,b", bad: "- a"}`) +
		holder("Secret", "s", `data: {values.yaml: cDogaHVudGVyMg==}, stringData: {bad: "[hunter2", commas: "hunter2,hunter2", sops: "ENC[AES256_GCM,data:x]"}`)
	for spec, test := range map[string]struct {
		want  string
		codes []string
	}{
		"values: {big: 9007199254740993}": {want: `values: "big: 9007199254740993\n", parameters: null`},
		"valuesFrom: [{kind: ConfigMap, name: c, valuesKey: big, targetPath: 'a\\.b[0]'}]": {
			want: `values: "a.b:\n- 1000000\n", parameters: [{name: 'a\.b[0]', value: "1000000"}]`,
		},
		"values: {a: inline}, valuesFrom: [{kind: ConfigMap, name: c, valuesKey: text, targetPath: a}]":               {want: `values: "a: inline\n"`},
		"values: {a: [{p: inline}]}, valuesFrom: [{kind: ConfigMap, name: c, valuesKey: text, targetPath: 'a[0].p'}]": {want: `values: "a:\n- p: x\n"`},
		"valuesFrom: [{kind: ConfigMap, name: c, valuesKey: list, targetPath: a, literal: true}]":                     {want: `values: "a: a,b\n"`},
		"valuesFrom: [{kind: ConfigMap, name: c, valuesKey: gone, optional: true}]":                                   {want: "values: null", codes: []string{"optional-values"}},
		"valuesFrom: [{kind: Secret, name: s}]":                                                                       {want: `values: "p: hunter2\n"`},
		"valuesFrom: [{kind: ConfigMap, name: c, valuesKey: gone}]":                                                   {codes: []string{"error:missing-values"}},
		"valuesFrom: [{kind: ConfigMap, name: c, valuesKey: bad}]":                                                    {codes: []string{"error:invalid-values"}},
		"valuesFrom: [{kind: Secret, name: s, valuesKey: bad}]":                                                       {codes: []string{"error:invalid-values"}},
		"valuesFrom: [{kind: Secret, name: s, valuesKey: commas, targetPath: a}]":                                     {codes: []string{"error:invalid-values"}},
		"valuesFrom: [{kind: Secret, name: s, valuesKey: sops, targetPath: a}]":                                       {codes: []string{"error:missing-values"}},
		"values: 'a: b'": {codes: []string{"error:invalid-values"}},
	} {
		t.Run(spec, func(t *testing.T) {
			input := read(release("web", fromRepository+", "+spec) + objects)
			before := input.HelmReleases[0].DeepCopy()
			r := testkit.Must(mapping.Project(t.Context(), input.HelmReleases[0], input.Objects, mapping.Options{AllowSecretValues: true}))
			r.Attach(mapping.Rendered{})
			testkit.Equal(t, "the input", before, input.HelmReleases[0])
			testkit.Equal(t, "codes", test.codes, testkit.Codes(r.Findings))
			testkit.Equal(t, "leaked", false, strings.Contains(string(testkit.Must(json.Marshal(r.Findings))), "hunter2"))
			if test.want != "" {
				check(t, r.Application.Spec.Source.Helm, test.want)
			}
		})
	}
}

// FuzzLiteralValue checks that a literal value reaches the chart as it is.
func FuzzLiteralValue(f *testing.F) {
	for _, seed := range []string{"", "true", `"a"`, `a\`, "{a,b}", "a=b,c[0]", "'", "null", "007", "a\nb"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if !utf8.ValidString(value) || strings.Contains(value, "ENC[") {
			t.Skip()
		}
		r := project(release("web", fromRepository+", valuesFrom: [{kind: Secret, name: s, valuesKey: k, targetPath: a.b, literal: true}]")+
			repository+holder("Secret", "s", "data: {k: "+string(testkit.Must(json.Marshal([]byte(value))))+"}"), mapping.Options{AllowSecretValues: true})[0]
		testkit.Equal(t, "values", map[string]any{"a": map[string]any{"b": value}}, r.Chart.Values)
	})
}
