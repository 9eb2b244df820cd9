package render

import (
	"cmp"
	"errors"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

const (
	printValues = "{{ toJson .Values }}"
	listsDB     = "dependencies: [{name: db, version: 1.0.0}]"
)

// helmCase is a chart, and what `helm template` 3.19.0 and 4.2.0 print for it.
type helmCase struct {
	reason string
	chart  files
	given  string
	want3  string
	// Each of these is empty if it is the same as the one before, and "fails" if that Helm refuses the chart.
	want4, want43 string
}

func (c helmCase) want(helm Helm) string {
	return [...]string{c.want3, cmp.Or(c.want4, c.want3), cmp.Or(c.want43, c.want4, c.want3)}[helm]
}

func (c helmCase) check(t *testing.T) {
	t.Helper()
	for _, helm := range []Helm{Helm3, Helm4, Helm43} {
		want := c.want(helm)
		for _, construct := range []constructor{Steered, Plain} {
			opts := Options{Helm: helm, Values: testkit.Must(helm.ReadValues([]byte(c.given)))}
			got, err := renderText(t, construct, c.chart, opts)
			if err != nil {
				got = "fails"
			}
			testkit.Equal(t, c.reason+", "+helm.String(), want, strings.ReplaceAll(got, `"`, ""))
		}
	}
}

func withDefaults(defaults string) files {
	return files{"values.yaml": defaults, "templates/a": printValues}
}

func withDB(chartYAML, defaults, dbDefaults string) files {
	return files{
		"Chart.yaml":            chartYAML,
		"values.yaml":           defaults,
		"charts/db/Chart.yaml":  "",
		"charts/db/values.yaml": dbDefaults,
		"charts/db/templates/a": printValues,
	}
}

func valueCases() []helmCase {
	return []helmCase{{
		reason: "a null for a key that the defaults lack stays",
		chart:  withDefaults("m: {a: 1}"), given: "m: {b: null}",
		want3: "{m:{a:1,b:null}}",
	}, {
		reason: "a null erases a default",
		chart:  withDefaults("{m: {a: 1}, t: 1}"), given: "{m: {a: null}, t: null}",
		want3: "{m:{}}",
	}, {
		reason: "a null meets a null",
		chart:  withDefaults("{m: {a: null}, t: null}"), given: "{m: {a: null}, t: null}",
		want3: "{m:{}}", want4: "{m:{a:null}}",
	}, {
		reason: "a default is null, at the top, in a map and in a list",
		chart:  withDefaults("{l: [{a: null}], m: {a: null}, t: null}"),
		want3:  "{l:[{a:null}],m:{a:null},t:null}", want4: "{l:[{a:null}],m:{}}",
	}, {
		reason: "a default is null beside a given key",
		chart:  withDefaults("m: {a: null}"), given: "m: {b: 1}",
		want3: "{m:{a:null,b:1}}", want4: "{m:{b:1}}",
	}, {
		reason: "values.yaml has two documents",
		chart:  withDefaults("m: {a: 1}\n---\nm: {b: 2}"),
		want3:  "{m:{a:1}}", want4: "{m:{a:1,b:2}}",
	}, {
		reason: "a null reaches the defaults of a subchart",
		chart:  withDB(listsDB, "db: {a: 2}", "{a: 1, b: 1}"), given: "db: {a: null}",
		want3: "{b:1,global:{}}",
	}, {
		reason: "a listed subchart loses its own nulls even in Helm 3",
		chart:  withDB(listsDB, "", "{m: {a: null}}"),
		want3:  "{global:{},m:{}}",
	}, {
		reason: "the values of a subchart are not a map",
		chart:  withDB(listsDB, "", ""), given: "db: 1",
		want3: "fails",
	}, {
		reason: "the parent's globals win, and maps merge",
		chart:  withDB("", "global: {a: 1, m: {a: 1}}", "global: {a: 2, m: {a: 2, b: 2}}"),
		want3:  "{global:{a:1,m:{a:1,b:2}}}",
	}, {
		reason: "the first condition that is a boolean beats the tags",
		chart:  withDB("dependencies: [{name: db, version: 1.0.0, condition: 'a,b,c', tags: [t]}]", "", ""),
		given:  "{a: text, b: true, c: false, tags: {t: false}}",
		want3:  "{global:{}}",
	}, {
		reason: "a false tag switches a subchart off",
		chart:  withDB("dependencies: [{name: db, version: 1.0.0, tags: [t, u]}]", "", ""),
		given:  "tags: {t: false}",
		want3:  "",
	}, {
		reason: "imported values are weaker than the parent's own",
		chart: files{
			"Chart.yaml":            "dependencies: [{name: db, version: 1.0.0, import-values: [e]}]",
			"values.yaml":           "a: 1",
			"templates/a":           "{{ .Values.a }} {{ .Values.b }}",
			"charts/db/Chart.yaml":  "",
			"charts/db/values.yaml": "exports: {e: {a: 2, b: 2}}",
		},
		want3: "1 2",
	}, {
		reason: "a null that was imported first reaches the map that is imported next",
		chart: withDB("dependencies: [{name: db, version: 1.0.0, import-values: "+
			"[{child: a, parent: p}, {child: b, parent: p}]}]", "", "{a: {k: null}, b: {k: 1}}"),
		given: "db: {}",
		want3: "{a:{},b:{k:1},global:{}}", want4: "{a:{k:null},b:{},global:{}}",
	}, {
		reason: "a later import does not reach an empty map that was imported",
		chart: withDB("dependencies: [{name: db, version: 1.0.0, import-values: "+
			"[{child: a, parent: p}, {child: b, parent: p}]}]", "", "{a: {}, b: {k: 1}}"),
		want3: "{a:{},b:{k:1},global:{}}",
	}, {
		reason: "two aliases of a chart that has a subchart",
		chart: files{
			"Chart.yaml": "dependencies: [{name: db, version: 1.0.0, alias: a}, " +
				"{name: db, version: 1.0.0, alias: b}]",
			"charts/db/Chart.yaml":             "dependencies: [{name: log, version: 1.0.0, alias: l}]",
			"charts/db/charts/log/Chart.yaml":  "",
			"charts/db/charts/log/templates/a": "{{ .Template.BasePath }}",
		},
		want3: "top/charts/a/charts/l/templates top/charts/b/charts/log/templates",
		want4: "top/charts/a/charts/l/templates top/charts/b/charts/l/templates",
	}}
}

func TestValuesMergeAsInEachHelm(t *testing.T) {
	for _, c := range valueCases() {
		c.check(t)
		given := testkit.Must(Helm3.ReadValues([]byte(c.given)))
		if c.want4 != "" && MergesAlike(c.chart.load(), given) {
			t.Errorf("%s: MergesAlike misses the difference", c.reason)
		}
	}
}

func TestImportOfAMapIntoItself(t *testing.T) {
	const imports = "[{child: a, parent: p}, {child: a, parent: p.x}]"
	chart := withDB("dependencies: [{name: db, version: 1.0.0, import-values: "+imports+"}]", "", "a: {k: 1}")
	if _, err := renderText(t, Steered, chart, Options{}); !errors.Is(err, ErrLimit) {
		t.Errorf("got %v", err)
	}
}

func TestMergesAlike(t *testing.T) {
	testkit.Equal(t, "without nulls", true, MergesAlike(withDB(listsDB, "a: 1", "b: 1").load(), nil))
	testkit.Equal(t, "without a chart", false, MergesAlike(nil, nil))
}

func TestDefaultsThatTheCallerReplacedAreKept(t *testing.T) {
	c := withDefaults("a: 1\n---\nb: 1").load()
	c.Values = map[string]any{"c": true}
	r := testkit.Must(Steered(c, Options{ReleaseName: "rel", Helm: Helm4}))
	testkit.Equal(t, "values", c.Values, r.Values())
}
