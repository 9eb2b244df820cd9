package ignoregen_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/mapping/finding"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

const (
	// chartYAML is the Chart.yaml of a chart that has none of its own.
	chartYAML = "apiVersion: v2\nname: c\nversion: 1.0.0\n"
	// configMap is the ConfigMap "cm" up to the value of its one field, /data/v.
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: cm}\ndata:\n  v: "
	// values is the values.yaml of the charts that need one.
	values = `m: {a: 1, b: 2, c: 3}
odd: {a: 1, b: 1, c: 2, d: 1, e: 1}
user: admin
nested: '{{ tpl .Values.inner . }}'
inner: '{{ now.Year }}'
`
)

// chartOf loads a chart from pairs of file name and content.
func chartOf(files ...string) *chart.Chart {
	var buffered []*loader.BufferedFile
	if !slices.Contains(files, "Chart.yaml") {
		buffered = append(buffered, &loader.BufferedFile{Name: "Chart.yaml", Data: []byte(chartYAML)})
	}
	for pair := range slices.Chunk(files, 2) {
		buffered = append(buffered, &loader.BufferedFile{Name: pair[0], Data: []byte(pair[1])})
	}
	return testkit.Must(loader.LoadFiles(buffered))
}

// analyze is FromChart for a chart that has to render.
func analyze(t testing.TB, c *chart.Chart, opts ignoregen.ChartOptions) *ignoregen.Result {
	t.Helper()
	result, err := ignoregen.FromChart(t.Context(), c, opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// expectError fails the test unless FromChart gives an error with the wanted text in it.
func expectError(t *testing.T, c *chart.Chart, want string) {
	t.Helper()
	_, err := ignoregen.FromChart(t.Context(), c, ignoregen.ChartOptions{})
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

// outcome is what the tests compare of a result.
type outcome struct {
	// Ignored has "NAME FIELD" for each pointer and expression of each rule.
	Ignored []string
	// Error and Warning are the codes of the findings of that severity, with spaces between them if there are several.
	Error, Warning string
}

func outcomeOf(result *ignoregen.Result) outcome {
	var ignored []string
	for _, rule := range result.Rules {
		for _, field := range slices.Concat(rule.JSONPointers, rule.JQPathExpressions) {
			ignored = append(ignored, rule.Name+" "+field)
		}
	}
	codesOf := func(severity finding.Severity) string {
		var codes []string
		for _, f := range result.Findings {
			if f.Severity == severity && !slices.Contains(codes, f.Code) {
				codes = append(codes, f.Code)
			}
		}
		return strings.Join(codes, " ")
	}
	return outcome{
		Ignored: ignored,
		Error:   codesOf(finding.Error),
		Warning: codesOf(finding.Warning),
	}
}
