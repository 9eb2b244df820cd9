package bridge_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/bridge"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

const (
	liveOnly = "select(.metadata.uid != null) | "
	// randomText and randomData are a generated value, as it is and in base64.
	randomText = "{{ randAlpha 12 }}"
	randomData = "{{ randAlpha 12 | b64enc }}"
)

// lifeChart is a chart with one template, and the releases that are made of it.
type lifeChart struct {
	accept   []string
	template string
	// spec is more of each HelmRelease's spec, as the inside of a flow map.
	spec string
	opts mapping.Options
}

// convertAll converts one release for each of the values, which are the inside of a flow map.
func (c lifeChart) convertAll(t *testing.T, existing *argov1.Application, values ...string) []*mapping.Release {
	t.Helper()
	text := "{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: s}, " +
		"spec: {url: 'http://127.0.0.1:1'}}\n"
	for i, own := range values {
		text += fmt.Sprintf("---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: r%d}, "+
			"spec: {chart: {spec: {chart: c, version: 1.0.0, sourceRef: {kind: HelmRepository, name: s}}}, "+
			"values: {%s}, %s}}\n", i, own, c.spec)
	}
	reading := fluxrepo.Options{Stdin: strings.NewReader(text), Namespace: "ns"}
	input := testkit.Must(fluxrepo.Read(t.Context(), []string{"-"}, reading)).Input()
	if existing != nil {
		manifest := testkit.Must(mapping.Manifest(existing))
		manifest.Object["status"] = testkit.Must(runtime.DefaultUnstructuredConverter.ToUnstructured(&existing.Status))
		input.Applications = append(input.Applications, manifest)
	}
	chart := chartserver.Chart{Name: "c", Version: "1.0.0", Files: map[string]string{"templates/all.yaml": c.template}}
	opts := bridge.Options{Options: c.opts, Accept: c.accept, ChartsDir: testkit.Folder(t, chart.Under("c/"))}
	// Later patches drop stringData under a rule.
	opts.ArgoVersion = cmp.Or(opts.ArgoVersion, "3.4.4")
	return testkit.Must(bridge.ConvertAll(t.Context(), input, opts))
}

func (c lifeChart) convert(t *testing.T, existing *argov1.Application, values string) *mapping.Release {
	t.Helper()
	return c.convertAll(t, existing, values)[0]
}

// lifeOutcome is what the tests compare of a release.
type lifeOutcome struct {
	// HeldBy has the codes of the findings that hold. Without any, automated sync is on.
	HeldBy []string
	// Ignored has "NAME FIELD" for each pointer and expression of each rule.
	Ignored []string
}

func lifeOutcomeOf(t *testing.T, release *mapping.Release) lifeOutcome {
	t.Helper()
	var outcome lifeOutcome
	for _, f := range release.Findings {
		if f.Effect != finding.Informs && !slices.Contains(outcome.HeldBy, f.Code) {
			outcome.HeldBy = append(outcome.HeldBy, f.Code)
		}
	}
	spec := release.Application.Spec
	testkit.Equal(t, "automated sync", len(outcome.HeldBy) == 0, spec.SyncPolicy.IsAutomatedSyncEnabled())
	for _, rule := range spec.IgnoreDifferences {
		for _, field := range slices.Concat(rule.JSONPointers, rule.JQPathExpressions) {
			// TestLiveOnlyRuleAlsoMatchesAMaskedSecret is about those.
			if !strings.Contains(field, "++++++++") {
				outcome.Ignored = append(outcome.Ignored, rule.Name+" "+field)
			}
		}
	}
	return outcome
}

// document returns one YAML document, given the rest of the inside of its flow map.
func document(apiVersion, kind, name, rest string) string {
	return fmt.Sprintf("\n---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, %s }\n", apiVersion, kind, name, rest)
}

func secretDocument(name, rest string) string { return document("v1", "Secret", name, rest) }

// workloadDocument returns a workload "w", given the inside of its Pods' spec.
func workloadDocument(apiVersion, kind, podSpec string) string {
	return document(apiVersion, kind, "w", "spec: {template: {spec: { "+podSpec+" } } }")
}

// ifMore returns a part of a template that only the value "more" switches on.
func ifMore(text string) string { return "{{ if .Values.more }}" + text + "{{ end }}" }
