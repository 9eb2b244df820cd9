package analysis

import (
	"context"
	"slices"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/chart/sampler"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// ChartOptions are the inputs of [Chart].
type ChartOptions struct {
	sampler.Options
	RuleOptions
	// VersionSuffixed asks what changes when the build metadata that Flux added to the chart's version goes.
	VersionSuffixed bool
	// Observe is for a caller who gets no objects, and who may or may not be taking the chart over from Flux.
	// It adds the findings that stand in for the objects, and makes those of FindRetyped infos.
	Observe bool
	// SkipSchemas saves parsing the schemas of CRDs unless they vary. The result's Objects then lack them.
	SkipSchemas bool
	// OnlyUsedSchemas is a SkipSchemas that keeps the schemas which a finding may depend on, and still tells which objects are too large.
	OnlyUsedSchemas bool
}

func (o ChartOptions) newParser() *manifest.Parser {
	parser := manifest.NewParser(o.ObjectNamespace())
	parser.HashSchemas = o.SkipSchemas || o.OnlyUsedSchemas
	return parser
}

// RenderBase returns the objects that [Chart] would, for a caller who needs no analysis. It restores no schema.
func RenderBase(ctx context.Context, c *chart.Chart, opts ChartOptions) ([]*manifest.Object, error) {
	var base sample
	_, err := sampler.SteeredOrPlain(ctx, c, opts.Options, opts.newParser(), func(s *sampler.Sampler, _ bool) (err error) {
		base, err = takeSample(ctx, s, render.Variant{})
		return err
	})
	return slices.Concat(base.objects, base.idleHooks), err
}

// Chart renders a chart as often as its templates call for, and analyses the renders.
func Chart(ctx context.Context, c *chart.Chart, opts ChartOptions) (*Result, error) {
	parser := opts.newParser()
	s, samples, err := sampleChart(ctx, c, opts.Options, parser)
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(samples) && opts.OnlyUsedSchemas; i++ {
		if err := parser.RestoreSchemas(slices.Concat(samples[i].objects, samples[i].idleHooks)); err != nil {
			return nil, err
		}
	}
	a := newAnalyzer(samples, s.Values())
	if parser.HashSchemas && a.schemaVaries() || opts.SkipSchemas && a.schemaDecidesNull() {
		// A rule depends on what is inside a schema, so the schemas must be parsed after all.
		opts.SkipSchemas, opts.OnlyUsedSchemas = false, false
		return Chart(ctx, c, opts)
	}
	if err := a.run(ctx, opts.RuleOptions); err != nil {
		return nil, err
	}

	wholeChart := report.Place{Object: finding.Object{Kind: "Chart", Name: c.Name()}}
	a.reportRefusals(opts.KubeVersion)
	a.reportLookups()
	a.reportAbsentAPIs(wholeChart)
	if opts.Observe {
		a.reportRetyped(finding.Info)
		a.observeForTakeover(c.Metadata.Version)
	} else {
		a.reportRetyped(finding.Error)
	}
	if !a.isSteered() {
		a.findings.Warn(finding.Unsteered, wholeChart,
			"The chart does not render with stand-ins for its random values, so the rules come from %d plain renders. "+
				"A field that changes rarely, such as a date, may have been missed: watch for OutOfSync.", plainRenders)
	}
	if a.base().trace.Has(render.ReleaseState) {
		if err := a.compareWithUpgrade(ctx, s, wholeChart); err != nil {
			return nil, err
		}
	}
	a.reportYAMLOrder(ctx, c, opts.Options, parser)
	if opts.VersionSuffixed {
		a.compareWithSuffixedVersion(ctx, s)
	}
	return a.result(), ctx.Err()
}

// schemaVaries reports whether the samples disagree on the schema of a CRD.
func (e *evidence) schemaVaries() bool {
	return slices.ContainsFunc(e.differences, func(d *difference) bool { return d.path.hasKey(manifest.SchemaKey) })
}

// schemaDecidesNull reports whether a custom resource has a null in a list, and the chart has its CRD.
func (e *evidence) schemaDecidesNull() bool {
	schemas := schemasIn(e.base().objects)
	isNullInList := func(n schemaNode) bool { return n.value == nil && n.inList }
	return slices.ContainsFunc(e.base().objects, func(o *manifest.Object) bool {
		_, hasCRD := schemas[o.GVK()]
		return hasCRD && slices.ContainsFunc(schemas.nodes(o), isNullInList)
	})
}
