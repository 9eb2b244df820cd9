package ignoregen_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestSubchartsAndOptions(t *testing.T) {
	const dependencies = `dependencies:
- {name: sub, version: 1.0.0, alias: one}
- {name: sub, version: 1.0.0, alias: two, condition: two.enabled}
`
	const template = `
{{ if and (.Capabilities.APIVersions.Has "x/v1") (eq .Capabilities.KubeVersion.Minor "30") }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-{{ .Chart.Name }}
data:
  v: {{ uuidv4 }}
{{ end }}`
	load := func() *chart.Chart {
		return chartOf(
			"Chart.yaml", chartYAML+dependencies,
			"charts/sub/Chart.yaml", "apiVersion: v2\nname: sub\nversion: 1.0.0\n",
			"charts/sub/templates/a.yaml", template,
		)
	}
	twoOff := func() map[string]any { return map[string]any{"two": map[string]any{"enabled": false}} }

	c := load()
	opts := ignoregen.ChartOptions{ReleaseName: "r", KubeVersion: "1.30", APIVersions: []string{"x/v1"},
		Values: twoOff()}
	testkit.Equal(t, "with one subchart off", []string{"r-one /data/v"}, outcomeOf(analyze(t, c, opts)).Ignored)
	testkit.Equal(t, "the values afterwards", twoOff(), opts.Values)
	testkit.Equal(t, "the chart afterwards", testkit.Must(json.Marshal(load())), testkit.Must(json.Marshal(c)))

	opts.Values = nil
	testkit.Equal(t, "with both", []string{"r-one /data/v", "r-two /data/v"}, outcomeOf(analyze(t, c, opts)).Ignored)
}

func TestAbsentAPIsAreNamed(t *testing.T) {
	// Kubernetes has this kind from version 1.30 on. "hunter2" is no API, so it must not be quoted.
	const policy = "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy"
	c := chartOf("templates/a.yaml", `{{ range list "x.io/v1" "v1/Pod" "hunter2" "`+policy+`" }}`+
		`{{ if $.Capabilities.APIVersions.Has . }}{{ end }}{{ end }}`)
	for _, test := range []struct{ kubeVersion, absent string }{
		{"1.29", policy + ", x.io/v1"},
		{"1.30", "x.io/v1"},
	} {
		found := analyze(t, c, ignoregen.ChartOptions{KubeVersion: test.kubeVersion}).Findings[0]
		if found.Code != "absent-api" || !strings.Contains(found.Message, "asks for "+test.absent+", and") {
			t.Errorf("for Kubernetes %s, got %s", test.kubeVersion, found)
		}
	}
}

func TestChartErrors(t *testing.T) {
	for _, test := range []struct {
		chart *chart.Chart
		want  string
	}{
		{nil, "no Chart.yaml"},
		{
			chartOf("templates/a.yaml", "# {{ uuidv4 }}\n{{ required \"set x\" .Values.x }}"),
			"execution error at (c/templates/a.yaml:2:3): set x",
		},
		{chartOf("templates/a.yaml", "{{ now "), "parse error at (c/templates/a.yaml:1)"},
		{chartOf("templates/a.yaml", "a: [\n"), "output of c/templates/a.yaml: line"},
		{chartOf("Chart.yaml", chartYAML+"kubeVersion: <1.20"), "needs Kubernetes <1.20"},
		{chartOf("Chart.yaml", chartYAML+"dependencies: [{name: db}]"), "subchart db is in Chart.yaml"},
		{chartOf("Chart.yaml", chartYAML+"type: library"), "is a library chart"},
		{chartOf("values.schema.json", `{"required": ["x"]}`), "break the chart's schema"},
	} {
		expectError(t, test.chart, test.want)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := ignoregen.FromChart(ctx, chartOf(), ignoregen.ChartOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v for a cancelled context", err)
	}
}
