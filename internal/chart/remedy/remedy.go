package remedy

import (
	"context"
	"errors"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/chart/sampler"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

// DefaultMaxTrials bounds a search unless the options say otherwise.
const DefaultMaxTrials = 400

// ErrNoRender is returned for a chart that fails before any setting is tried.
// The cause is left out, because it may quote a value.
var ErrNoRender = errors.New("the chart does not render with these values")

// Options say how to render the chart. Their Lookup is not used, since Argo CD has none.
type Options struct {
	sampler.Options
	// MaxTrials bounds how many sets of settings are tried; zero means [DefaultMaxTrials].
	MaxTrials int
}

// Setting is one value to give the chart.
type Setting struct {
	// Path has the keys that lead to the value.
	Path []string
	// Value is the name of a Secret, a boolean, or a word such as "cert-manager".
	Value any
	// NamesSecret is set if Value is the name of a Secret. The user may choose another.
	NamesSecret bool
}

// Key returns the path as in "auth.existingSecret".
func (s Setting) Key() string { return strings.Join(s.Path, ".") }

// Values returns the settings as a tree, to be merged over the release's values.
func Values(settings []Setting) map[string]any {
	values := map[string]any{}
	for _, setting := range settings {
		nested := setting.Value
		for _, key := range slices.Backward(setting.Path) {
			nested = map[string]any{key: nested}
		}
		values = jsontree.Merge(values, jsontree.Get[map[string]any](nested))
	}
	return values
}

// Secret is a Secret that has to exist before the settings are used.
type Secret struct {
	Namespace, Name string
	// Keys are those that it needs, in order.
	Keys []string
	// KeysInferred is set if the Secret is read as a whole, so that the keys are
	// taken from the Secret that it replaces, and from the file names that the Pod mentions.
	KeysInferred bool
	// Replaces names the chart's Secrets whose place it takes, and from which a running release
	// has to get its values. If Name is among them, the live Secret can stay, but must be kept from being pruned.
	Replaces []string
}

// Remedy is a set of settings, and what they need.
type Remedy struct {
	// Settings are in the order of their paths. There are none if nothing was found.
	Settings []Setting
	// Secrets are for the user to make. Those that cert-manager makes are not among them.
	Secrets []Secret
	// NeedsCertManager is set if the settings make the chart rely on cert-manager.
	NeedsCertManager bool
}

// Field is a place in the chart's output.
type Field struct {
	Object finding.Object
	// Path is a JSON pointer or, as in an ignore rule, a jq path. It is empty for the whole object.
	Path string
}

// Result is the outcome of [Find].
type Result struct {
	Remedy
	// Before are the fields that vary without the settings, and Remaining those that vary with them.
	// Each either needs an ignore rule, or varies in a way that no rule can fix.
	Before, Remaining []Field
	// GaveUp is set if the search ended at MaxTrials, and so may have missed something.
	GaveUp bool
}

// Find searches for the settings that make a chart's generated fields go away.
// It renders the chart dozens of times, so it is for use on request.
func Find(ctx context.Context, c *chart.Chart, opts Options) (*Result, error) {
	opts.Lookup = nil
	before, err := varyingFields(ctx, c, opts, nil)
	if err != nil {
		return nil, err
	}
	result := &Result{Before: before, Remaining: before}
	if len(before) == 0 {
		return result, nil
	}
	s := &search{lab: newLab(c, opts)}
	found, err := s.run(ctx)
	if err != nil {
		return nil, err
	}
	result.GaveUp = s.gaveUp
	if len(found.Settings) == 0 {
		return result, nil
	}
	// A trial takes two renders. The analysis takes as many as the chart calls for, and has the last word.
	remaining, err := varyingFields(ctx, c, opts, found.Settings)
	if err != nil && !errors.Is(err, ErrNoRender) {
		return nil, err
	}
	if err == nil && len(remaining) < len(before) {
		result.Remedy = found
		result.Remaining = remaining
	}
	return result, nil
}

// varyingFields analyses the chart with the settings.
func varyingFields(ctx context.Context, c *chart.Chart, opts Options, settings []Setting) ([]Field, error) {
	opts.Values = jsontree.Merge(opts.Values, Values(settings))
	chartOpts := analysis.ChartOptions{Options: opts.Options, SkipSchemas: true}
	analysed, err := analysis.Chart(ctx, c, chartOpts)
	if err != nil {
		return nil, withoutValues(ctx, err)
	}
	var fields []Field
	for _, rule := range analysed.Rules {
		object := finding.Object{Kind: rule.Kind, Namespace: rule.Namespace, Name: rule.Name}
		for _, path := range slices.Concat(rule.JSONPointers, rule.JQPathExpressions) {
			fields = append(fields, Field{Object: object, Path: path})
		}
	}
	unfixable := []string{finding.UnstableName, finding.UnstableOrder, finding.UnstableShape, finding.UnstableHook}
	for _, f := range analysed.Findings {
		if f.Severity != finding.Info && slices.Contains(unfixable, f.Code) {
			fields = append(fields, Field{Object: f.Object, Path: f.Field})
		}
	}
	return fields, nil
}

// withoutValues returns an error that cannot quote a value, in place of one from a render.
func withoutValues(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, render.ErrLimit):
		return err
	}
	return ErrNoRender
}
