package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/manifest"
	"github.com/argobridge/argobridge/internal/render"
	"github.com/argobridge/argobridge/mapping/finding"
)

const (
	// extraDraws is how many more random draws a chart gets whose values have few outcomes.
	extraDraws = 8
	// maxRotations is how many orders of a map are tried, besides the sorted and the reversed one.
	maxRotations = 7
	// plainRenders is how often a chart is rendered that cannot be steered.
	plainRenders = 5
)

// ChartOptions are the inputs of Chart.
type ChartOptions struct {
	render.Options
	ClusterDrift bool
	// VersionSuffixed asks what changes when the build metadata that Flux added to the chart's version goes.
	VersionSuffixed bool
	// FindRetyped asks what Argo CD reads differently from kustomize, through which Flux passes every render.
	FindRetyped bool
	// SkipSchemas saves parsing the schemas of CRDs unless they vary. The result's Objects then lack them.
	SkipSchemas bool
	// PostRender, if set, changes each render before it is compared. It must not modify its argument.
	PostRender func([]*manifest.Object) ([]*manifest.Object, error)
}

// Chart renders a chart as often as its templates call for, and analyses the renders.
func Chart(ctx context.Context, c *chart.Chart, opts ChartOptions) (*Result, error) {
	s := sampler{opts: opts, parser: manifest.NewParser(opts.Namespace)}
	s.parser.HashSchemas = opts.SkipSchemas
	var err error
	if s.renderer, err = render.Steered(c, opts.Options); err != nil {
		return nil, err
	}
	samples, steeredErr := s.steered(ctx)
	if errors.Is(steeredErr, render.ErrLimit) || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), steeredErr)
	} else if steeredErr != nil {
		// Helm's own functions either do better, or give the error in the chart's own words.
		if s.renderer, err = render.Plain(c, opts.Options); err != nil {
			return nil, err
		}
		if samples, err = s.plain(ctx); err != nil {
			return nil, err
		}
	}
	a := newAnalyzer(samples, s.renderer.Values())
	if opts.SkipSchemas && slices.ContainsFunc(a.differences, func(d *difference) bool { return d.path.hasKey(manifest.SchemaKey) }) {
		opts.SkipSchemas = false
		return Chart(ctx, c, opts)
	}
	if err := a.run(ctx, opts.ClusterDrift); err != nil {
		return nil, err
	}
	a.reportLookups()
	a.reportAbsentAPIs(c)
	a.reportRetyped()
	if steeredErr != nil {
		a.reportChart(c, finding.Unsteered, finding.Warning, fmt.Sprintf(
			"The chart does not render with stand-ins for its random values, so the rules come from %d plain renders. "+
				"A field that changes rarely, such as a date, may have been missed: watch for OutOfSync.", plainRenders))
	}
	if samples[0].trace.Has(render.ReleaseState) {
		upgrade, err := s.sample(ctx, render.Variant{Upgrade: true})
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			a.reportChart(c, finding.ReleaseState, finding.Warning,
				"The chart does not render as an upgrade without a cluster, so what an upgrade changes is unknown. "+
					"Argo CD always renders a first install: review the diff before the first sync.")
		default:
			a.reportReleaseState(upgrade)
		}
	}
	if opts.VersionSuffixed {
		// A chart that does not render with the suffix was never deployed with one.
		if suffixed, err := s.sample(ctx, render.Variant{Suffixed: true}); err == nil {
			a.reportVersionSuffix(suffixed)
		}
	}
	return a.result(), ctx.Err()
}

func (a *analyzer) reportChart(c *chart.Chart, code string, severity finding.Severity, message string) {
	a.findings = append(a.findings, finding.Finding{
		Code: code, Severity: severity, Object: finding.Object{Kind: "Chart", Name: c.Name()}, Message: message,
	})
}

type sampler struct {
	opts     ChartOptions
	parser   *manifest.Parser
	renderer *render.Renderer
}

func (s *sampler) sample(ctx context.Context, variant render.Variant) (sample, error) {
	output, err := s.renderer.Render(ctx, variant)
	if err != nil {
		return sample{}, err
	}
	var (
		objects []*manifest.Object
		retyped []manifest.Retyped
	)
	for _, file := range output.Files {
		found, err := s.parser.Parse(file.Name, file.Text)
		if err != nil {
			return sample{}, fmt.Errorf("output of %s: %w", file.Name, err)
		}
		objects = append(objects, found...)
		if s.opts.FindRetyped && variant == (render.Variant{}) && !file.IsCRD {
			retyped = append(retyped, s.parser.FindRetyped(file.Name, file.Text)...)
		}
	}
	if s.opts.PostRender != nil {
		if objects, err = s.opts.PostRender(objects); err != nil {
			return sample{}, err
		}
	}
	idle := slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool { return o.Role() != manifest.IdleHook })
	return sample{objects: manifest.Distinct(objects), idle: idle, retyped: retyped, variant: &variant, trace: output.Trace}, nil
}

// steered renders the base, and then one variant for each source of variation
// that any render has used.
func (s *sampler) steered(ctx context.Context) ([]sample, error) {
	var samples []sample
	queue, queued := []render.Variant{{}}, map[render.Variant]bool{}
	for i := 0; i < len(queue); i++ {
		next, err := s.sample(ctx, queue[i])
		if err != nil {
			return nil, err
		}
		samples = append(samples, next)
		for _, variant := range variantsFor(next) {
			if !queued[variant] {
				queued[variant] = true
				queue = append(queue, variant)
			}
		}
	}
	return samples, nil
}

func variantsFor(s sample) []render.Variant {
	var variants []render.Variant
	if s.trace.Has(render.Random) {
		variants = append(variants, render.Variant{Draw: 1})
	}
	if s.trace.Has(render.Clock) {
		variants = append(variants, render.Variant{Later: true})
	}
	if s.trace.Has(render.Order) {
		variants = append(variants, render.Variant{Order: 1})
		// Reversal swaps every pair of entries; the rotations bring each to either end.
		for order := 2; s.trace.LargestMap > 2 && order <= min(s.trace.LargestMap, 1+maxRotations); order++ {
			variants = append(variants, render.Variant{Order: order})
		}
	}
	for draw := 2; s.trace.Has(render.FewOutcomes) && draw < 2+extraDraws; draw++ {
		variants = append(variants, render.Variant{Draw: draw})
	}
	return variants
}

func (s *sampler) plain(ctx context.Context) ([]sample, error) {
	samples := make([]sample, plainRenders)
	for i := range samples {
		var err error
		if samples[i], err = s.sample(ctx, render.Variant{}); err != nil {
			return nil, err
		}
		samples[i].variant = nil
	}
	return samples, nil
}
