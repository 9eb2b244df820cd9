package contrast

import (
	"cmp"
	"context"
	"slices"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/chart/sampler"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// side is one way of rendering the chart.
type side struct {
	chart   *chart.Chart
	opts    sampler.Options
	parser  *manifest.Parser
	sampler *sampler.Sampler
	// Once the side is started, either base or failure is set.
	base    *sample
	failure *Failure
	// samples has each variant that was tried. It has nil for one that failed.
	samples map[render.Variant]*sample
}

// sample is one render.
type sample struct {
	objects []*manifest.Object
	trace   render.Trace
	// generated is what changes with other random values and a later clock. It is worked out when first needed.
	generated      []Difference
	knowsGenerated bool
}

// start renders the base, with the stand-ins of the other sampler if there is one.
// A chart that fails is a result; the error is for what ends the whole contrast.
func (s *side) start(ctx context.Context, other *sampler.Sampler) error {
	_, err := sampler.SteeredOrPlain(ctx, s.chart, s.opts, s.parser, func(next *sampler.Sampler, _ bool) (err error) {
		if s.sampler = next; other != nil {
			next.ShareStandIns(other.Renderer)
		}
		s.base, err = s.render(ctx, render.Variant{})
		return err
	})

	switch {
	case err == nil:
		s.samples = map[render.Variant]*sample{{}: s.base}
	case sampler.IsFatal(ctx, err):
		// The template's own error could quote a value.
		return cmp.Or(context.Cause(ctx), err)
	default:
		s.failure = &Failure{Place: render.PlaceOf(err)}
	}
	return nil
}

// tryVariant returns the render of a variant, or nil if the chart fails in it.
func (s *side) tryVariant(ctx context.Context, variant render.Variant) (*sample, error) {
	known, wasTried := s.samples[variant]
	if wasTried || s.failure != nil {
		return known, nil
	}
	rendered, err := s.render(ctx, variant)
	if err != nil && sampler.IsFatal(ctx, err) {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	s.samples[variant] = rendered
	return rendered, nil
}

func (s *side) render(ctx context.Context, variant render.Variant) (*sample, error) {
	rendered, err := s.sampler.Sample(ctx, variant)
	if err != nil {
		return nil, err
	}
	return &sample{objects: manifest.Distinct(rendered.Objects), trace: rendered.Trace}, nil
}

// generates reports whether the place of a difference gets a new value in each render of a variant that was tried.
func (s *side) generates(ctx context.Context, variant render.Variant, d Difference) (bool, error) {
	known := s.samples[variant]
	if !known.knowsGenerated {
		variant.Draw = 1
		variant.Later = true
		redrawn, err := s.tryVariant(ctx, variant)
		if err != nil {
			return false, err
		}
		if redrawn != nil {
			known.generated = Objects(known.objects, redrawn.objects)
		}
		known.knowsGenerated = true
	}
	return slices.ContainsFunc(known.generated, func(g Difference) bool {
		return g.Object == d.Object && g.Hook == d.Hook && jsontree.Within(d.Field, g.Field)
	}), nil
}
