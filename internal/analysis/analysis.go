package analysis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/argobridge/argobridge/internal/manifest"
	"github.com/argobridge/argobridge/internal/report"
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
	// Objects is the base render. That of a chart has stand-ins in place of random
	// values and keys, so it must never leave the library.
	Objects []*manifest.Object
}

// Manifests analyses renders that were made elsewhere. With clusterDrift it
// also gives rules for the fields that the cluster will change.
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
	// values are the chart's values. They are nil if the chart is not known.
	values map[string]any
	// valueTexts is the set of scalars in values. It is built when it is first needed.
	valueTexts  map[string]bool
	differences []*difference
	rules       []Rule
	findings    report.List
}

func newAnalyzer(samples []sample, values map[string]any) *analyzer {
	return &analyzer{samples: samples, values: values, differences: compare(samples)}
}

// base returns the sample that the others are held against.
func (a *analyzer) base() *sample { return &a.samples[0] }

// isSteered reports whether it is known why each sample differs from the base.
func (a *analyzer) isSteered() bool { return a.base().isSteered() }

// run turns the differences into rules and findings.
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
	a.rules = buildRules(ignored, a.base().objects)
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

func (a *analyzer) result() *Result {
	return &Result{
		Rules:    a.rules,
		Findings: finding.Sorted(a.findings),
		Objects:  slices.Concat(a.base().objects, a.base().idleHooks),
	}
}
