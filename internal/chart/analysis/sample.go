package analysis

import (
	"context"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/chart/sampler"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

const (
	// extraDraws is how many more random draws a chart gets whose random values have few outcomes.
	extraDraws = 8
	// maxRotations is how many orders of a map are tried, besides the sorted and the reversed one.
	maxRotations = 7
	// plainRenders is how often a chart is rendered that cannot be steered.
	plainRenders = 5
)

// sample is one render.
type sample struct {
	// objects are those that take part in a sync.
	objects []*manifest.Object
	// idleHooks are those that do not, such as tests.
	idleHooks []*manifest.Object
	// replaced are those that a later one of the same name takes the place of.
	replaced []*manifest.Object
	retyped  []manifest.Retyped
	// variant says why the sample differs from the base. It is nil if that is unknown.
	variant *render.Variant
	trace   render.Trace
}

// setObjects sorts the rendered objects by the part that they take in a sync.
func (s *sample) setObjects(rendered []*manifest.Object) {
	s.objects = manifest.Distinct(rendered)
	last := map[manifest.Key]*manifest.Object{}
	for _, object := range rendered {
		switch {
		case object.Role() == manifest.IdleHook:
			s.idleHooks = append(s.idleHooks, object)
		case object.Role() == manifest.Resource && object.Name != "":
			if earlier := last[object.Key]; earlier != nil {
				s.replaced = append(s.replaced, earlier)
			}
			last[object.Key] = object
		}
	}
}

func (s *sample) isSteered() bool { return s.variant != nil }

// hasCause reports whether the sample is known to differ from the base for the given cause.
func (s *sample) hasCause(cause func(render.Variant) bool) bool {
	return s.isSteered() && cause(*s.variant)
}

// These are the causes for which a steered sample can differ from the base.
func anotherDraw(v render.Variant) bool     { return v.Draw != 0 }
func laterClock(v render.Variant) bool      { return v.Later }
func anotherMapOrder(v render.Variant) bool { return v.Order != 0 }

func sampleChart(ctx context.Context, c *chart.Chart, opts sampler.Options, parser *manifest.Parser) (*sampler.Sampler, []sample, error) {
	var samples []sample
	s, err := sampler.SteeredOrPlain(ctx, c, opts, parser, func(s *sampler.Sampler, isSteered bool) (err error) {
		if isSteered {
			samples, err = steeredSamples(ctx, s)
		} else {
			samples, err = plainSamples(ctx, s, plainRenders)
		}
		return err
	})
	return s, samples, err
}

// takeSample renders one variant.
func takeSample(ctx context.Context, s *sampler.Sampler, variant render.Variant) (sample, error) {
	rendered, err := s.Sample(ctx, variant)
	result := sample{variant: &variant, trace: rendered.Trace, retyped: rendered.Retyped}
	result.setObjects(rendered.Objects)
	return result, err
}

// steeredSamples renders the base, and then one variant for each source of variation that any render has used.
func steeredSamples(ctx context.Context, s *sampler.Sampler) ([]sample, error) {
	var samples []sample
	queue := []render.Variant{{}}
	queued := map[render.Variant]bool{}
	// The queue grows, because a variant can reach a branch of a template that the base did not.
	for i := 0; i < len(queue); i++ {
		next, err := takeSample(ctx, s, queue[i])
		if err != nil {
			return nil, err
		}
		samples = append(samples, next)
		for _, variant := range variantsFor(next.trace) {
			if !queued[variant] {
				queued[variant] = true
				queue = append(queue, variant)
			}
		}
	}
	return samples, nil
}

// variantsFor returns the variants that change what a render is traced to have used.
func variantsFor(trace render.Trace) []render.Variant {
	var variants []render.Variant
	if trace.Has(render.Random) {
		variants = append(variants, render.Variant{Draw: 1})
	}
	if trace.Has(render.Clock) {
		variants = append(variants, render.Variant{Later: true})
	}
	if trace.Has(render.Order) {
		// Order 1 is the reversal, which swaps every pair of entries.
		variants = append(variants, render.Variant{Order: 1})
		// A map of two entries has no further order. In a larger one, rotations bring each entry to either end.
		if trace.LargestMap > 2 {
			for order := 2; order <= min(trace.LargestMap, 1+maxRotations); order++ {
				variants = append(variants, render.Variant{Order: order})
			}
		}
	}
	if trace.Has(render.FewOutcomes) {
		for i := range extraDraws {
			variants = append(variants, render.Variant{Draw: 2 + i})
		}
	}
	return variants
}

// plainSamples renders the chart a few times over, and leaves it to chance what differs.
func plainSamples(ctx context.Context, s *sampler.Sampler, count int) ([]sample, error) {
	samples := make([]sample, count)
	for i := range samples {
		next, err := takeSample(ctx, s, render.Variant{})
		if err != nil {
			return nil, err
		}
		next.variant = nil
		samples[i] = next
	}
	return samples, nil
}
