// Package analysis compares renders of one chart and works out which fields
// Argo CD must ignore, and what no rule can mend. Package ignoregen is its public face.
package analysis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/argobridge/argobridge/internal/manifest"
	"github.com/argobridge/argobridge/internal/render"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Rule has the fields of Argo CD's ResourceIgnoreDifferences.
type Rule struct {
	Group                 string
	Kind                  string
	Name                  string
	Namespace             string
	JSONPointers          []string
	JQPathExpressions     []string
	ManagedFieldsManagers []string
}

// Result is the outcome of an analysis.
type Result struct {
	Rules    []Rule
	Findings []finding.Finding
	// Objects is the base render. From a chart it holds stand-ins, so it must never leave the library.
	Objects []*manifest.Object
}

// sample is one render. The first of a list is the base that the others are held against.
type sample struct {
	objects []*manifest.Object
	// idle are the hooks that take no part in a sync.
	idle    []*manifest.Object
	retyped []manifest.Retyped
	// variant says why the sample differs from the base; it is nil if that is unknown.
	variant *render.Variant
	trace   render.Trace
}

// Manifests analyses renders that were made elsewhere.
func Manifests(ctx context.Context, renders []string, namespace string, clusterDrift bool) (*Result, error) {
	if len(renders) == 0 {
		return nil, errors.New("no manifests were given")
	}
	parser := manifest.NewParser(namespace)
	samples := make([]sample, len(renders))
	for i, text := range renders {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		objects, err := parser.Parse("", text)
		if err != nil {
			return nil, fmt.Errorf("render %d: %w", i+1, err)
		}
		samples[i].objects = manifest.Distinct(objects)
	}
	a := newAnalyzer(samples, nil)
	if err := a.run(ctx, clusterDrift); err != nil {
		return nil, err
	}
	return a.result(), nil
}

// analyzer accumulates the rules and findings for one list of samples.
type analyzer struct {
	samples []sample
	// values are the chart's values, if it is known.
	values map[string]any
	// valueTexts are their scalars, once those are needed.
	valueTexts  map[string]bool
	differences []*difference
	rules       []Rule
	findings    []finding.Finding
}

func newAnalyzer(samples []sample, values map[string]any) *analyzer {
	return &analyzer{samples: samples, values: values, differences: compare(samples)}
}

func (a *analyzer) run(ctx context.Context, clusterDrift bool) error {
	a.reportInvalidObjects()
	a.reportUnfixable()
	var ignored []field
	for _, d := range a.withholdUnsafe(a.varyingValues()) {
		a.reportCosts(d)
		ignored = append(ignored, d.field)
	}
	if err := a.prove(ctx, ignored); err != nil {
		return err
	}
	if clusterDrift {
		ignored = append(ignored, a.clusterDrift()...)
	}
	a.rules = buildRules(ignored, a.samples[0].objects)
	return nil
}

// varyingValues returns the differences that a rule could hide.
func (a *analyzer) varyingValues() []*difference {
	var values []*difference
	for _, d := range a.differences {
		if d.kind == valueVaries && d.object.Role() == manifest.Resource {
			values = append(values, d)
		}
	}
	return values
}

func (a *analyzer) report(code string, severity finding.Severity, at field, format string, args ...any) {
	a.findings = append(a.findings, finding.Finding{
		Code: code, Severity: severity, Object: at.object.Ref(), Field: at.path.pointer(),
		File: at.object.Template, Message: fmt.Sprintf(format, args...),
	})
}

func (a *analyzer) result() *Result {
	return &Result{Rules: a.rules, Findings: finding.Sorted(a.findings), Objects: slices.Concat(a.samples[0].objects, a.samples[0].idle)}
}
