package ignoregen_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
)

// FuzzManifests checks that the rules for any two renders pass their own proof, and that a
// render held against itself needs none. FuzzRules in examples/internal/conformance asks Argo CD's normalizer.
func FuzzManifests(f *testing.F) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: p}, " +
		"spec: {containers: [{name: c, args: [--a=1, x], env: [{name: A, value: x}]}]}}"
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: x}, data: {b: x}}"
	const list = "{kind: List, items: [" + pod + ", " + secret + "]}"
	for _, seed := range []string{pod, secret, configMap + "[x, {x: x}]", list} {
		f.Add(seed, "x", "z")
	}
	f.Fuzz(func(t *testing.T, render, old, replacement string) {
		if len(render)*(1+len(replacement)) > 1<<16 {
			t.Skip()
		}
		opts := ignoregen.ManifestOptions{SkipClusterDrift: true}
		same, err := ignoregen.FromManifests(t.Context(), [][]byte{[]byte(render), []byte(render)}, opts)
		if err != nil {
			return
		}
		testkit.Equal(t, "rules without a difference", []ignoregen.Rule{}, same.Rules)
		changed := strings.ReplaceAll(render, old, replacement)
		_, err = ignoregen.FromManifests(t.Context(), [][]byte{[]byte(render), []byte(changed)}, opts)
		// The replacement may have broken the second render, but nothing else may fail.
		if err != nil && !strings.HasPrefix(err.Error(), "render 2:") {
			t.Error(err)
		}
	})
}

// FuzzTemplate checks that the rules for any template pass their own proof, and are the same on every run.
func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{
		`{{ randAlpha 9 | sha256sum }}`,
		`{{ keys .Values.m | toJson }}`,
		`[a, {{ uuidv4 }}, {name: {{ randInt 0 3 }} }]`,
		`{{ tpl .Values.nested . }}`,
		`{ {{ shuffle "abc" }}: {{ .Release.IsInstall }} }`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, template string) {
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		c := chartOf("values.yaml", values, "templates/a.yaml", configMap+template)
		first, err := ignoregen.FromChart(ctx, c, ignoregen.ChartOptions{})
		if err != nil {
			failedProof := strings.Contains(err.Error(), "a bug in argobridge")
			if failedProof && ctx.Err() == nil {
				t.Fatal(err)
			}
			return
		}
		second, err := ignoregen.FromChart(ctx, c, ignoregen.ChartOptions{})
		if err == nil && !finding.Has(first.Findings, finding.Unsteered) {
			testkit.Equal(t, "a second run", first.Rules, second.Rules)
		}
	})
}
