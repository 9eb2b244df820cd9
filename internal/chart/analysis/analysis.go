package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Result is the outcome of an analysis.
type Result struct {
	Rules    rule.Set
	Findings []finding.Finding
	// Objects is the base render. That of a chart has stand-ins in place of random
	// values and keys, so it must never leave the library.
	Objects []*manifest.Object
	// Mode is the one that the rules are for. It is nil if none was asked for, and they suit any without a server-side diff.
	Mode *rule.Mode

	// The rest is kept for the methods.
	analyzer *analyzer
	ignored  []ignoredField
	isNew    map[fieldKey]bool
}

// RuleOptions say which rules are wanted, and in which form.
type RuleOptions struct {
	// ClusterDrift asks for rules also for the fields that the cluster will change.
	ClusterDrift bool
	// Apply is how the Application will be applied.
	Apply Apply
	// RulesAreGiven is for an Application that has its own rules. It leaves out the
	// findings which only say that a field gets one; [Result.Ignored] has their facts.
	RulesAreGiven bool
}

// Manifests analyses renders that were made elsewhere.
func Manifests(ctx context.Context, renders []string, namespace string, opts RuleOptions) (*Result, error) {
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
		samples[i].setObjects(objects)
	}
	return ofSamples(ctx, samples, opts)
}

// Objects analyses objects that are the same every time, such as those of a directory.
func Objects(ctx context.Context, objects []*manifest.Object, opts RuleOptions) (*Result, error) {
	samples := make([]sample, 1)
	samples[0].setObjects(objects)
	return ofSamples(ctx, samples, opts)
}

func ofSamples(ctx context.Context, samples []sample, opts RuleOptions) (*Result, error) {
	a := newAnalyzer(samples, nil)
	if err := a.run(ctx, opts); err != nil {
		return nil, err
	}
	a.reportRefusals("")
	return a.result(), nil
}

// evidence is what the renders of one chart show. It answers questions, and decides nothing.
type evidence struct {
	samples []sample
	// values are the chart's values. They are nil if the chart is not known.
	values map[string]any
	// valueTexts is the set of scalars in values. It is built when it is first needed.
	valueTexts  map[string]bool
	differences []*difference
}

// reporter turns the evidence into the findings that hold whichever rules are chosen.
type reporter struct {
	evidence
	opts     RuleOptions
	findings report.List
}

// analyzer chooses the apply mode and the rules.
type analyzer struct {
	reporter
	// mode is the one that was chosen. It is zero if none was asked for.
	mode rule.Mode
	// generated are the differences that get a rule, and drifting the fields that get one for cluster drift.
	generated []*difference
	drifting  []drift
}

func newAnalyzer(samples []sample, values map[string]any) *analyzer {
	return &analyzer{samples: samples, values: values, differences: compare(samples)}
}

// base returns the sample that the others are held against.
func (e *evidence) base() *sample { return &e.samples[0] }

// isSteered reports whether it is known why each sample differs from the base.
func (e *evidence) isSteered() bool { return e.base().isSteered() }

// run turns the differences into rules and findings.
func (a *analyzer) run(ctx context.Context, opts RuleOptions) error {
	a.opts = opts
	a.reportInvalidObjects()
	a.reportUnfixable()
	a.generated = a.withholdUnsafe(a.varyingValues())
	for _, d := range a.generated {
		a.reportCosts(d)
	}
	a.chooseMode()
	if err := cmp.Or(ctx.Err(), a.prove(a.inUsualForm(a.generatedFields()))); err != nil {
		return err
	}
	if opts.ClusterDrift {
		a.drifting = a.clusterDrift()
	}
	return nil
}

func (a *analyzer) generatedFields() []field {
	return mapSlice(a.generated, func(d *difference) field { return d.field })
}

// resources returns the objects of the base render that Argo CD compares, and that a rule can name.
func (e *evidence) resources() []*manifest.Object {
	return slices.DeleteFunc(slices.Clone(e.base().objects), func(o *manifest.Object) bool {
		return o.Role() != manifest.Resource || o.Name == ""
	})
}

// varyingValues returns the differences that a rule could hide.
func (e *evidence) varyingValues() []*difference {
	var values []*difference
	for _, d := range e.differences {
		if d.kind == valueVaries && d.object.Role() == manifest.Resource {
			values = append(values, d)
		}
	}
	return values
}

func (a *analyzer) result() *Result {
	ignored := a.inUsualForm(slices.Concat(a.generatedFields(), a.driftingFields()))
	result := &Result{
		Rules:    buildRules(ignored, a.base().objects),
		Findings: finding.Sorted(a.findings),
		Objects:  slices.Concat(a.base().objects, a.base().idleHooks),
		analyzer: a,
		ignored:  ignored,
	}
	if a.opts.Apply.Choice != AnyMode {
		result.Mode = &a.mode
	}
	return result
}
