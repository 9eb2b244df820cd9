package render

import (
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func withTemplate(text string) files { return files{"templates/a": text} }

func functionCases() []helmCase {
	return []helmCase{{
		reason: "mustToYaml",
		chart:  withTemplate(`{{ dict "a" 1 | mustToYaml }}`),
		want3:  "fails", want4: "a: 1",
	}, {
		reason: "mustToToml",
		chart:  withTemplate(`{{ dict "a" 1 | mustToToml | trim }}`),
		want3:  "fails", want4: "a = 1",
	}, {
		reason: "a new function within tpl",
		chart:  withTemplate(`{{ tpl .Values.t . }}`), given: `t: '{{ mustToYaml 1 }}'`,
		want3: "fails", want4: "1",
	}, {
		reason: "a new function in a definition that nothing calls",
		chart:  files{"templates/_h": `{{ define "idle" }}{{ mustToYaml . }}{{ end }}`, "templates/a": "a"},
		want3:  "fails", want4: "a",
	}, {
		reason: "a large number in TOML",
		chart:  withTemplate(`{{ toToml .Values | trim }}`), given: "a: 1000000",
		want3: "a = 1000000.0", want4: "a = 1e+06",
	}, {
		reason: "the version of Helm",
		chart:  withTemplate(`{{ trunc 2 .Capabilities.HelmVersion.Version }}`),
		want3:  "v3", want4: "v4",
	}, {
		reason: "an API that only Helm 3 assumes",
		chart:  withTemplate(`{{ .Capabilities.APIVersions.Has "autoscaling/v2beta2" }}`),
		want3:  "true", want4: "false",
	}, {
		reason: "an API that only our own library has, beside one of Helm 4",
		chart:  withTemplate(`{{ range list "v1" "v1beta1" }}{{ $.Capabilities.APIVersions.Has (print "storagemigration.k8s.io/" .) }}{{ end }}`),
		want3:  "falsefalse", want4: "falsetrue", want43: "truetrue",
	}, {
		reason: "durations",
		chart: withTemplate(`{{ range list "90m" " 1.5 " 60 1e6 "soon" nil true 1e30 (mustToDuration "1h") }}` +
			`{{ durationSeconds . }},{{ durationMilliseconds . }},{{ durationRoundTo . "1h" }},{{ durationTruncateTo . "x" }};{{ end }}`),
		want3: "fails", want43: "5400,5400000,2h0m0s,1h30m0s;1.5,1500,0s,1.5s;60,60000,0s,1m0s;1e+06,1000000000,278h0m0s,277h46m40s;" +
			strings.Repeat("0,0,0s,0s;", 4) + "3600,3600000,1h0m0s,1h0m0s;",
	}, {
		reason: "the other units of a duration",
		chart: withTemplate(`{{ $d := "336h" }}{{ durationWeeks $d }} {{ durationDays $d }} {{ durationHours $d }} {{ durationMinutes $d }}` +
			` {{ durationMicroseconds "1ms" }} {{ durationNanoseconds "1us" }}`),
		want3: "fails", want43: "2 14 336 20160 1000 1000",
	}, {
		reason: "what is no duration",
		chart:  withTemplate(`{{ mustToDuration "soon" }}`),
		want3:  "fails",
	}, {
		reason: ".Chart is a map",
		chart:  withTemplate(`{{ kindOf .Chart }} {{ .Chart.Name }}`),
		want3:  "struct top", want4: "map top",
	}, {
		reason: "a field that .Chart lacks",
		chart:  withTemplate(`{{ .Chart.Nothing | default "none" }}`),
		want3:  "fails", want4: "none",
	}, {
		reason: "the .Chart of a subchart without templates",
		chart:  files{"charts/db/Chart.yaml": "", "templates/a": `{{ kindOf .Subcharts.db.Chart }}`},
		want3:  "struct", want4: "map",
	}}
}

func TestTemplatesSeeWhatEachHelmGives(t *testing.T) {
	for _, c := range functionCases() {
		c.check(t)
		values := testkit.Must(Helm3.ReadValues([]byte(c.given)))
		r := testkit.Must(Steered(c.chart.load(), Options{ReleaseName: "rel", Values: values}))
		output, err := r.Render(t.Context(), Variant{})
		if err == nil && !output.Trace.HelmSpecific {
			t.Errorf("%s: the trace does not show that the Helm matters", c.reason)
		}
	}
}

func TestHelmSpecificTrace(t *testing.T) {
	for template, want := range map[string]bool{
		`{{ .Chart.Name }} {{ $.Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "v1" }}`: false,
		`{{ define "idle" }}{{ .Capabilities.HelmVersion }}{{ end }}`:                                       true,
		`{{ tpl "{{ .Capabilities.HelmVersion }}" . }}`:                                                     true,
		`{{ toYaml . }}`: true,
	} {
		r := testkit.Must(Steered(withTemplate(template).load(), Options{ReleaseName: "rel"}))
		testkit.Equal(t, template, want, testkit.Must(r.Render(t.Context(), Variant{})).Trace.HelmSpecific)
	}
}

func TestVendorSuffix(t *testing.T) {
	chart := files{"Chart.yaml": "kubeVersion: '>=1.30.0'", "templates/a": "{{ .Capabilities.KubeVersion.Version }}"}
	for keep, want := range map[bool]string{false: "v1.33.4", true: "v1.33.4-gke.1"} {
		opts := Options{KubeVersion: "1.33.4-gke.1", KeepVendorSuffix: keep}
		testkit.Equal(t, "version", want, testkit.Must(renderText(t, Steered, chart, opts)))
	}
}
