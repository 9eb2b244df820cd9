package ignoregen_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/internal/testkit"
)

func TestCasesGiveTheSameResultOnEveryRun(t *testing.T) {
	for _, dir := range testkit.Must(filepath.Glob("testdata/charts/*")) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			loaded := testkit.Must(loader.Load(dir))
			for range 20 {
				result := testkit.Must(ignoregen.FromChart(t.Context(), loaded, ignoregen.ChartOptions{ReleaseName: "rel", Namespace: "ns"}))
				testkit.Golden(t, "testdata/results/"+filepath.Base(dir)+".json", string(testkit.Must(json.MarshalIndent(result, "", " ")))+"\n")
			}
		})
	}
}

// chartOf loads a chart from pairs of file name and content.
func chartOf(files ...string) *chart.Chart {
	buffered := []*loader.BufferedFile{{Name: "Chart.yaml", Data: []byte("apiVersion: v2\nname: c\nversion: 1.0.0\n")}}
	for pair := range slices.Chunk(files, 2) {
		if pair[0] == "Chart.yaml" {
			buffered = buffered[1:]
		}
		buffered = append(buffered, &loader.BufferedFile{Name: pair[0], Data: []byte(pair[1])})
	}
	return testkit.Must(loader.LoadFiles(buffered))
}

func ignored(result *ignoregen.Result) []string {
	var fields []string
	for _, rule := range result.Rules {
		for _, field := range slices.Concat(rule.JSONPointers, rule.JQPathExpressions) {
			fields = append(fields, rule.Name+" "+field)
		}
	}
	return fields
}

const (
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: cm}\ndata:\n  v: "
	values    = "m: {a: 1, b: 2, c: 3}\nodd: {a: 1, b: 1, c: 2, d: 1, e: 1}\nuser: admin\nnested: '{{ tpl .Values.inner . }}'\ninner: '{{ now.Year }}'\n"
)

func TestEverySourceOfVariationIsSteered(t *testing.T) {
	for expression, codes := range map[string]string{
		`randAlphaNum 1`: "", `randAlpha 8 | lower | trunc 1`: "", `randNumeric 4`: "", `randAscii 12`: "", `randBytes 8`: "",
		`mod (randNumeric 6 | atoi) 7`: "", `mod (uuidv4 | adler32sum | atoi) 2`: "", `uuidv4`: "", `shuffle "abc"`: "", `mod (randInt 0 100) 3`: "", `sub (randInt 0 9) (randInt 0 9)`: "",
		`regexReplaceAll "[^0-9]" (randAlphaNum 8) ""`: "", `genPrivateKey "rsa"`: "", `genPrivateKey "dsa"`: "",
		`(genCA "x" 1).Key`: "", `(genSelfSignedCert "x" nil nil 1).Cert`: "", `(genCAWithKey "x" 1 (genPrivateKey "rsa")).Cert`: "",
		`(genSignedCert "x" nil nil 1 (buildCustomCert (b64enc $ca.Cert) (b64enc $ca.Key))).Cert`: "",
		`bcrypt (randAlpha 9)`: "", `randAlpha 9 | sha256sum`: "", `printf "--token=%s" (randAlpha 9)`: "",
		`now | date "2006"`: "clock", `now | date "Monday"`: "clock", `now | date "PM"`: "clock", `now | date "03"`: "clock",
		`now`: "clock", `now.Month`: "clock", `now | unixEpoch`: "clock", `date "01" "no time"`: "clock", `htmlDate .Values.absent`: "clock",
		`date_in_zone "02" (now) "UTC"`: "clock", `ago (toDate "2006" "2020")`: "clock", `durationRound (toDate "2006" "2020")`: "clock",
		`tpl .Values.nested .`: "clock", `. | tpl (print "{{ now" "}}")`: "clock", `include "helper" .`: "",
		`bcrypt "fixed"`: "hidden-text", `encryptAES "key" "fixed"`: "hidden-text", `htpasswd .Values.user (randAlpha 9)`: "hidden-text",
		`printf "%s:%s" .Values.user (randAlpha 9) | sha256sum`: "hidden-text", `first (keys .Values.m)`: "hidden-text",
		`print .Values.user (randAlpha 9) | sha256sum`: "hidden-text", `print (randAlpha 9) .Values.user (randInt 1 999)`: "hidden-text",
		`print (toYaml .Values | sha256sum) (randAlpha 9) | sha256sum`: "hidden-text", `print (toYaml .Values | sha256sum | trunc 8) "-" (randAlpha 5)`: "hidden-text",
		`first (values .Values.odd)`: "hidden-text", `last (values .Values.odd)`: "hidden-text",
		`ternary (uuidv4) "" (.Capabilities.APIVersions.Has "apps/v1/Deployment")`: "",
		`ternary "" (uuidv4) ("x.io/v1" | $.Capabilities.APIVersions.Has)`:         "",
		`printf "db://app:%s@host/name" (randAlpha 9) | b64enc`:                    "hidden-text",
	} {
		t.Run(expression, func(t *testing.T) {
			result := testkit.Must(ignoregen.FromChart(t.Context(), chartOf(
				"values.yaml", values, "templates/_h.tpl", `{{ define "helper" }}{{ uuidv4 }}{{ end }}`,
				"templates/a.yaml", `{{ $ca := genCA "ca" 1 }}`+configMap+"{{ "+expression+" | quote }}"), ignoregen.ChartOptions{}))
			testkit.Equal(t, "ignored", []string{"cm /data/v"}, ignored(result))
			testkit.Equal(t, "codes", strings.Fields(codes), testkit.Codes(result.Findings))
		})
	}
}

func TestTemplates(t *testing.T) {
	const (
		hook   = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: hook, annotations: {helm.sh/hook: pre-install}}\ndata:\n  v: "
		secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata:\n  v: "
		certs  = `{{ $ca := genCA "ca" 9999 }}{{ $leaf := genSignedCert "x" nil nil 9999 $ca }}` + "\n"
	)
	for name, test := range map[string]struct {
		template, codes string
		ignored         []string
	}{
		"a fixed date":             {template: configMap + `{{ date "2006" (toDate "2006" "2020") | quote }}`},
		"names in text":            {template: configMap + `{{/* now }} */}}{{ $now := "uuidv4 }}" }}{{ cat $now .Values.keys | quote }}`},
		"keys that are counted":    {template: configMap + `{{ len (keys .Values.m) | quote }}`},
		"joined keys":              {template: configMap + `{{ keys .Values.m | join "," | b64enc }}`, codes: "!unstable-order"},
		"filtered keys":            {template: configMap + `a{{ range keys .Values.m }}{{ if ne . "a" }},{{ . }}{{ end }}{{ end }}`, codes: "!unstable-order"},
		"a kind that has gone":     {template: configMap + `a{{ if .Capabilities.APIVersions.Has "policy/v1beta1/PodSecurityPolicy" }}{{ uuidv4 }}{{ end }}`},
		"listed values":            {template: configMap + `{{ values .Values.m | toJson }}`, codes: "!unstable-order"},
		"a list's length":          {template: configMap + `{{ until (randInt 1 3) | toJson }}`, codes: "!unstable-shape"},
		"an object by chance":      {template: `{{ if eq (randInt 0 2) 1 }}` + configMap + "x\n{{ end }}", codes: "!unstable-shape"},
		"no kind":                  {template: "a: b", codes: "!invalid-manifest"},
		"state by index":           {template: configMap + `{{ index .Release "Revision" | quote }}`, codes: "release-state"},
		"state in a dump":          {template: configMap + `{{ toJson .Release | quote }}`, codes: "release-state"},
		"state behind a fail":      {template: `{{ if .Release.IsUpgrade }}{{ fail "no" }}{{ end }}` + configMap + `{{ .Release.IsUpgrade | quote }}`, codes: "release-state"},
		"state without an effect":  {template: `{{ if .Release.IsUpgrade }}{{ required "no" "" }}{{ end }}` + configMap + "x"},
		"a lookup that is skipped": {template: configMap + `{{ if false }}{{ lookup "v1" "Secret" "" "x" }}{{ end }}x`},
		"a lookup of a list":       {template: configMap + `{{ lookup "v1" "Node" "" "" | len | quote }}`, codes: "lookup"},
		"changed values":           {template: `{{ $_ := set .Values "user" (print .Values.user "x") }}{{ $_ := uuidv4 }}` + configMap + "{{ .Values.user }}"},
		"the last duplicate wins":  {template: configMap + "{{ uuidv4 }}\n---\n" + configMap + "fixed"},
		"a trimmed marker":         {template: "---\n{{- if true -}}\n" + configMap + "{{ uuidv4 }}{{ end }}", ignored: []string{"cm /data/v"}},
		"a chart that needs the real key": {
			template: `{{ $k := genPrivateKey "ecdsa" }}{{ if not (contains "EC PRIVATE" $k) }}{{ fail "no" }}{{ end }}` + configMap + "{{ quote $k }}",
			ignored:  []string{"cm /data/v"}, codes: "unsteered",
		},
		"a CA whose leaf is in a hook": {
			template: certs + hook + "{{ b64enc $leaf.Cert }}\n" + secret + "{{ b64enc $ca.Cert }}\n  key: {{ b64enc $ca.Key }}\n  own: {{ randAlpha 9 | b64enc }}",
			ignored:  []string{"s /data/own"}, codes: "!unstable-hook",
		},
		"a hook's password in a text": {
			template: `{{ $p := randAlpha 9 }}` + "\n" + hook + "{{ b64enc $p }}\n---\n" + configMap + "db://u:{{ $p }}@h", codes: "!unstable-hook",
		},
		"a delete hook": {
			template: `{{ $p := uuidv4 }}` + "\n" + strings.Replace(hook, "pre-install", "pre-delete", 1) + "{{ $p }}\n" + secret + "{{ $p }}",
			ignored:  []string{"s /data/v"},
		},
		"a hook's password from the clock": {template: hook + "{{ now | toString | sha256sum }}", codes: "!unstable-hook"},
		"a hook with a random name":        {template: strings.Replace(hook, "name: hook", "name: hook-{{ uuidv4 }} ", 1) + "x"},
		"a reference to a random name": {
			template: `{{ $n := uuidv4 }}` + "\n" + strings.Replace(secret, "name: s", "name: {{ $n }} ", 1) + "x\n---\n" + configMap + "{{ $n }}",
			codes:    "!unstable-name",
		},
		"a short-lived certificate": {template: secret + `{{ (genCA "x" 365).Cert | b64enc }}`, ignored: []string{"s /data/v"}, codes: "frozen-certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			result := testkit.Must(ignoregen.FromChart(t.Context(), chartOf("values.yaml", values, "templates/a.yaml", test.template), ignoregen.ChartOptions{}))
			testkit.Equal(t, "ignored", test.ignored, ignored(result))
			testkit.Equal(t, "codes", strings.Fields(test.codes), testkit.Codes(result.Findings))
		})
	}
}

// TestTemplatesThatDependOnEachOther covers what must keep a render from leaving files or definitions out.
func TestTemplatesThatDependOnEachOther(t *testing.T) {
	const crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: cm}\ndata:\n  openAPIV3Schema:\n    a: b\n    v: "
	for _, test := range []struct{ first, second, want string }{
		{first: `{{ $_ := set .Values "p" (uuidv4) }}`, second: configMap + "{{ .Values.p }}"},
		{first: `{{ $_ := set $ "p" (uuidv4) }}`, second: configMap + "{{ .p }}"},
		{first: `{{ if eq (randInt 0 2) 1 }}{{ $_ := set .Values "p" "x" }}{{ end }}`, second: configMap + "a{{ .Values.p }}"},
		{first: `{{ define "ab" }}{{ uuidv4 }}{{ end }}`, second: configMap + `{{ include (print "a" "b") . }}`},
		{first: `# text`, second: configMap + `a{{ if eq (randInt 0 2) 1 }}{{ include "c/templates/z.yaml" . | len }}{{ else }}0{{ end }}`},
		{second: crd + "{{ uuidv4 }}", want: "cm /data/openAPIV3Schema/v"},
	} {
		// Helm executes z.yaml first.
		result := testkit.Must(ignoregen.FromChart(t.Context(), chartOf("templates/z.yaml", test.first, "templates/a.yaml", test.second), ignoregen.ChartOptions{}))
		testkit.Equal(t, test.first+test.second, []string{cmp.Or(test.want, "cm /data/v")}, ignored(result))
		testkit.Equal(t, "codes", nil, testkit.Codes(result.Findings))
	}
}

func TestLimits(t *testing.T) {
	for template, want := range map[string]string{
		`{{ until 9999999999 }}`: "more than 5000000 elements", `{{ repeat 99999 (repeat 99999 "x") }}`: "more than 5000000 elements",
		`{{ randAlpha 9999999999 }}`: "more than 5000000 elements", `{{ untilStep 0 9223372036854775807 9223372036854775806 }}`: "more than 5000000 elements",
		`{{ $s := repeat 4000000 "x" }}{{ range until 27 }}{{ $s }}{{ end }}`: "renders more than 100 MiB",
		`{{ $m := dict }}{{ $_ := set $m "m" $m }}{{ deepCopy $m }}`:          "holds itself",
		`{{ $s := "x" }}{{ range until 60 }}{{ $s = print $s $s }}{{ end }}`:  "more than 512 MiB",
	} {
		if _, err := ignoregen.FromChart(t.Context(), chartOf("templates/a.yaml", template), ignoregen.ChartOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", template, err, want)
		}
		runtime.GC()
	}
}

func TestEndlessTemplatesStopWhenCancelled(t *testing.T) {
	for _, template := range []string{
		`{{ $l := until 99999 }}{{ range $l }}{{ range $l }}{{ range $l }}{{ end }}{{ end }}{{ end }}`,
		`{{ define "x" }}{{ if lt . 99 }}{{ include "x" (add1 .) }}{{ include "x" (add1 .) }}{{ end }}{{ end }}{{ include "x" 0 }}`,
	} {
		before := runtime.NumGoroutine()
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		if _, err := ignoregen.FromChart(ctx, chartOf("templates/a.yaml", template), ignoregen.ChartOptions{}); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", template, err)
		}
		for cancel(); runtime.NumGoroutine() > before; { // a render that ran on would time the test out
			time.Sleep(10 * time.Millisecond)
		}
	}
}

func TestSubchartsAndOptions(t *testing.T) {
	load := func() *chart.Chart {
		return chartOf(
			"Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\ndependencies:\n"+
				"- {name: sub, version: 1.0.0, alias: one}\n- {name: sub, version: 1.0.0, alias: two, condition: two.enabled}\n",
			"charts/sub/Chart.yaml", "apiVersion: v2\nname: sub\nversion: 1.0.0\n",
			"charts/sub/templates/a.yaml", `{{ if and (.Capabilities.APIVersions.Has "x/v1") (eq .Capabilities.KubeVersion.Minor "30") }}`+
				strings.Replace(configMap, "cm", "{{ .Release.Name }}-{{ .Chart.Name }} ", 1)+"{{ uuidv4 }}{{ end }}")
	}
	c := load()
	opts := ignoregen.ChartOptions{ReleaseName: "r", KubeVersion: "1.30", APIVersions: []string{"x/v1"}}
	opts.Values = map[string]any{"two": map[string]any{"enabled": false}}
	testkit.Equal(t, "with one off", []string{"r-one /data/v"}, ignored(testkit.Must(ignoregen.FromChart(t.Context(), c, opts))))
	testkit.Equal(t, "the values", map[string]any{"two": map[string]any{"enabled": false}}, opts.Values)
	testkit.Equal(t, "the chart", testkit.Must(json.Marshal(load())), testkit.Must(json.Marshal(c)))
	opts.Values = nil
	testkit.Equal(t, "with both", []string{"r-one /data/v", "r-two /data/v"}, ignored(testkit.Must(ignoregen.FromChart(t.Context(), c, opts))))
}

func TestAbsentAPIsAreNamed(t *testing.T) {
	const policy = "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy"
	c := chartOf("templates/a.yaml", `{{ range list "x.io/v1" "v1/Pod" "hunter2" "`+policy+`" }}{{ if $.Capabilities.APIVersions.Has . }}{{ end }}{{ end }}`)
	for version, want := range map[string]string{"1.29": policy + ", x.io/v1", "1.30": "x.io/v1"} {
		found := testkit.Must(ignoregen.FromChart(t.Context(), c, ignoregen.ChartOptions{KubeVersion: version})).Findings[0]
		testkit.Equal(t, found.String(), true, found.Code == "absent-api" && strings.Contains(found.Message, "asks for "+want+", and"))
	}
}

func TestChartErrors(t *testing.T) {
	for want, c := range map[string]*chart.Chart{
		"no Chart.yaml": nil,
		"execution error at (c/templates/a.yaml:2:3): set x": chartOf("templates/a.yaml", "# {{ uuidv4 }}\n{{ required \"set x\" .Values.x }}"),
		"parse error at (c/templates/a.yaml:1)":              chartOf("templates/a.yaml", "{{ now "),
		"output of c/templates/a.yaml: line":                 chartOf("templates/a.yaml", "a: [\n"),
		"needs Kubernetes <1.20":                             chartOf("Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\nkubeVersion: <1.20"),
		"subchart db is in Chart.yaml":                       chartOf("Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\ndependencies: [{name: db}]"),
		"is a library chart":                                 chartOf("Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\ntype: library"),
		"break the chart's schema":                           chartOf("values.schema.json", `{"required": ["x"]}`),
	} {
		if _, err := ignoregen.FromChart(t.Context(), c, ignoregen.ChartOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := ignoregen.FromChart(ctx, chartOf(), ignoregen.ChartOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v for a cancelled context", err)
	}
}
