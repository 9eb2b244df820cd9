package ignoregen_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestCasesGiveTheSameResultOnEveryRun(t *testing.T) {
	for _, dir := range testkit.Must(filepath.Glob("testdata/charts/*")) {
		name := filepath.Base(dir)
		t.Run(name, func(t *testing.T) {
			loaded := testkit.Must(loader.Load(dir))
			for range 20 {
				result := analyze(t, loaded, ignoregen.ChartOptions{ReleaseName: "rel", Namespace: "ns"})
				text := testkit.Must(json.MarshalIndent(result, "", " "))
				testkit.Golden(t, "testdata/results/"+name+".json", string(text)+"\n")
			}
		})
	}
}

// TestEverySourceOfVariationIsSteered puts each expression into one field, which then has to get a rule.
func TestEverySourceOfVariationIsSteered(t *testing.T) {
	for _, group := range []struct {
		warning     string
		expressions []string
	}{
		{expressions: []string{
			`randAlphaNum 1`,
			`randAlpha 8 | lower | trunc 1`,
			`randNumeric 4`,
			`randAscii 12`,
			`randBytes 8`,
			`uuidv4`,
			`shuffle "abc"`,
			`mod (randNumeric 6 | atoi) 7`,
			`mod (uuidv4 | adler32sum | atoi) 2`,
			`mod (randInt 0 100) 3`,
			`sub (randInt 0 9) (randInt 0 9)`,
			`regexReplaceAll "[^0-9]" (randAlphaNum 8) ""`,
			`genPrivateKey "rsa"`,
			`genPrivateKey "dsa"`,
			`(genCA "x" 1).Key`,
			`(genSelfSignedCert "x" nil nil 1).Cert`,
			`(genCAWithKey "x" 1 (genPrivateKey "rsa")).Cert`,
			`(genSignedCert "x" nil nil 1 (buildCustomCert (b64enc $ca.Cert) (b64enc $ca.Key))).Cert`,
			`bcrypt (randAlpha 9)`,
			`randAlpha 9 | sha256sum`,
			`printf "--token=%s" (randAlpha 9)`,
			`include "helper" .`,
			`ternary (uuidv4) "" (.Capabilities.APIVersions.Has "apps/v1/Deployment")`,
			`ternary "" (uuidv4) ("x.io/v1" | $.Capabilities.APIVersions.Has)`,
		}},
		{warning: "clock", expressions: []string{
			`now`,
			`now.Month`,
			`now | date "2006"`,
			`now | date "Monday"`,
			`now | date "PM"`,
			`now | date "03"`,
			`now | unixEpoch`,
			`date "01" "no time"`,
			`htmlDate .Values.absent`,
			`date_in_zone "02" (now) "UTC"`,
			`ago (toDate "2006" "2020")`,
			`durationRound (toDate "2006" "2020")`,
			`tpl .Values.nested .`,
			`. | tpl (print "{{ now" "}}")`,
		}},
		{warning: "hidden-text", expressions: []string{
			`bcrypt "fixed"`,
			`encryptAES "key" "fixed"`,
			`htpasswd .Values.user (randAlpha 9)`,
			`printf "%s:%s" .Values.user (randAlpha 9) | sha256sum`,
			`printf "db://app:%s@host/name" (randAlpha 9) | b64enc`,
			`print .Values.user (randAlpha 9) | sha256sum`,
			`print (randAlpha 9) .Values.user (randInt 1 999)`,
			`print (toYaml .Values | sha256sum) (randAlpha 9) | sha256sum`,
			`print (toYaml .Values | sha256sum | trunc 8) "-" (randAlpha 5)`,
			`first (keys .Values.m)`,
			`first (values .Values.odd)`,
			`last (values .Values.odd)`,
		}},
	} {
		want := outcome{Ignored: []string{"cm /data/v"}, Warning: group.warning}
		for _, expression := range group.expressions {
			t.Run(expression, func(t *testing.T) {
				c := chartOf(
					"values.yaml", values,
					"templates/_h.tpl", `{{ define "helper" }}{{ uuidv4 }}{{ end }}`,
					"templates/a.yaml", `{{ $ca := genCA "ca" 1 }}`+configMap+"{{ "+expression+" | quote }}",
				)
				testkit.Equal(t, "outcome", want, outcomeOf(analyze(t, c, ignoregen.ChartOptions{})))
			})
		}
	}
}

func TestTemplates(t *testing.T) {
	// Like configMap, these two end just before the value of /data/v.
	const (
		secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata:\n  v: "
		hook   = "---\napiVersion: v1\nkind: Secret\n" +
			"metadata: {name: hook, annotations: {helm.sh/hook: pre-install}}\ndata:\n  v: "
	)
	// A case without a want expects no rule, no error and no warning.
	for name, test := range map[string]struct {
		template string
		want     outcome
	}{
		"a fixed date": {
			template: configMap + `{{ date "2006" (toDate "2006" "2020") | quote }}`,
		},
		"names of functions in text": {
			template: configMap + `{{/* now }} */}}{{ $now := "uuidv4 }}" }}{{ cat $now .Values.keys | quote }}`,
		},
		"keys that are counted": {
			template: configMap + `{{ len (keys .Values.m) | quote }}`,
		},
		"joined keys": {
			template: configMap + `{{ keys .Values.m | join "," | b64enc }}`,
			want:     outcome{Error: "unstable-order"},
		},
		"filtered keys": {
			template: configMap + `a{{ range keys .Values.m }}{{ if ne . "a" }},{{ . }}{{ end }}{{ end }}`,
			want:     outcome{Error: "unstable-order"},
		},
		"a kind that has gone": {
			template: configMap +
				`a{{ if .Capabilities.APIVersions.Has "policy/v1beta1/PodSecurityPolicy" }}{{ uuidv4 }}{{ end }}`,
		},
		"listed values": {
			template: configMap + `{{ values .Values.m | toJson }}`,
			want:     outcome{Error: "unstable-order"},
		},
		"a list's length": {
			template: configMap + `{{ until (randInt 1 3) | toJson }}`,
			want:     outcome{Error: "unstable-shape"},
		},
		"an object by chance": {
			template: `{{ if eq (randInt 0 2) 1 }}` + configMap + "x\n{{ end }}",
			want:     outcome{Error: "unstable-shape"},
		},
		"no kind": {
			template: "a: b",
			want:     outcome{Error: "invalid-manifest"},
		},
		"state by index": {
			template: configMap + `{{ index .Release "Revision" | quote }}`,
			want:     outcome{Warning: "release-state"},
		},
		"state in a dump": {
			template: configMap + `{{ toJson .Release | quote }}`,
			want:     outcome{Warning: "release-state"},
		},
		"state behind a fail": {
			template: `{{ if .Release.IsUpgrade }}{{ fail "no" }}{{ end }}` +
				configMap + `{{ .Release.IsUpgrade | quote }}`,
			want: outcome{Warning: "release-state"},
		},
		"state without an effect": {
			template: `{{ if .Release.IsUpgrade }}{{ required "no" "" }}{{ end }}` + configMap + "x",
		},
		"a lookup that is skipped": {
			template: configMap + `{{ if false }}{{ lookup "v1" "Secret" "" "x" }}{{ end }}x`,
		},
		"a lookup of a list": {
			template: configMap + `{{ lookup "v1" "Node" "" "" | len | quote }}`,
			want:     outcome{Warning: "lookup"},
		},
		"changed values": {
			template: `{{ $_ := set .Values "user" (print .Values.user "x") }}{{ $_ := uuidv4 }}` +
				configMap + "{{ .Values.user }}",
		},
		"the last duplicate wins": {
			template: configMap + "{{ uuidv4 }}\n---\n" + configMap + "fixed",
			want:     outcome{Warning: "repeated-object"},
		},
		"a trimmed document marker": {
			template: "---\n{{- if true -}}\n" + configMap + "{{ uuidv4 }}{{ end }}",
			want:     outcome{Ignored: []string{"cm /data/v"}},
		},
		"a chart that needs the real key": {
			template: `{{ $k := genPrivateKey "ecdsa" }}` +
				`{{ if not (contains "EC PRIVATE" $k) }}{{ fail "no" }}{{ end }}` +
				configMap + "{{ quote $k }}",
			want: outcome{Ignored: []string{"cm /data/v"}, Warning: "unsteered"},
		},
		"a CA whose leaf is in a hook": {
			template: `{{ $ca := genCA "ca" 9999 }}{{ $leaf := genSignedCert "x" nil nil 9999 $ca }}` + "\n" +
				hook + "{{ b64enc $leaf.Cert }}\n" +
				secret + "{{ b64enc $ca.Cert }}\n  key: {{ b64enc $ca.Key }}\n  own: {{ randAlpha 9 | b64enc }}",
			want: outcome{Ignored: []string{"s /data/own"}, Error: "unstable-hook"},
		},
		"a hook's password in a text": {
			template: "{{ $p := randAlpha 9 }}\n" +
				hook + "{{ b64enc $p }}\n---\n" +
				configMap + "db://u:{{ $p }}@h",
			want: outcome{Error: "unstable-hook"},
		},
		"a delete hook": {
			template: "{{ $p := uuidv4 }}\n" +
				strings.Replace(hook, "pre-install", "pre-delete", 1) + "{{ $p }}\n" +
				secret + "{{ $p }}",
			want: outcome{Ignored: []string{"s /data/v"}},
		},
		"a hook's password from the clock": {
			template: hook + "{{ now | toString | sha256sum }}",
			want:     outcome{Error: "unstable-hook"},
		},
		"a hook with a random name": {
			template: strings.Replace(hook, "name: hook", "name: hook-{{ uuidv4 }} ", 1) + "x",
		},
		"a reference to a random name": {
			template: "{{ $n := uuidv4 }}\n" +
				strings.Replace(secret, "name: s", "name: {{ $n }} ", 1) + "x\n---\n" +
				configMap + "{{ $n }}",
			want: outcome{Error: "unstable-name"},
		},
		"a short-lived certificate": {
			template: secret + `{{ (genCA "x" 365).Cert | b64enc }}`,
			want:     outcome{Ignored: []string{"s /data/v"}, Warning: "frozen-certificate"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := chartOf("values.yaml", values, "templates/a.yaml", test.template)
			testkit.Equal(t, "outcome", test.want, outcomeOf(analyze(t, c, ignoregen.ChartOptions{})))
		})
	}
}

// TestTemplatesThatDependOnEachOther covers what must keep a render from leaving files, definitions or schemas out.
func TestTemplatesThatDependOnEachOther(t *testing.T) {
	const crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: cm}\n" +
		"data:\n  openAPIV3Schema:\n    a: b\n    v: "
	for name, test := range map[string]struct{ first, second, ignored string }{
		"a value is set": {
			first:   `{{ $_ := set .Values "p" (uuidv4) }}`,
			second:  configMap + "{{ .Values.p }}",
			ignored: "cm /data/v",
		},
		"the dot is changed": {
			first:   `{{ $_ := set $ "p" (uuidv4) }}`,
			second:  configMap + "{{ .p }}",
			ignored: "cm /data/v",
		},
		"a value is set, but not in the base render": {
			first:   `{{ if eq (randInt 0 2) 1 }}{{ $_ := set .Values "p" "x" }}{{ end }}`,
			second:  configMap + "a{{ .Values.p }}",
			ignored: "cm /data/v",
		},
		"the name of a definition is computed": {
			first:   `{{ define "ab" }}{{ uuidv4 }}{{ end }}`,
			second:  configMap + `{{ include (print "a" "b") . }}`,
			ignored: "cm /data/v",
		},
		"a file is included, but not in the base render": {
			first: `# text`,
			second: configMap +
				`a{{ if eq (randInt 0 2) 1 }}{{ include "c/templates/z.yaml" . | len }}{{ else }}0{{ end }}`,
			ignored: "cm /data/v",
		},
		"the schema of a CRD varies": {
			second:  crd + "{{ uuidv4 }}",
			ignored: "cm /data/openAPIV3Schema/v",
		},
	} {
		t.Run(name, func(t *testing.T) {
			// Helm executes z.yaml first.
			c := chartOf("templates/z.yaml", test.first, "templates/a.yaml", test.second)
			want := outcome{Ignored: []string{test.ignored}}
			testkit.Equal(t, "outcome", want, outcomeOf(analyze(t, c, ignoregen.ChartOptions{})))
		})
	}
}
