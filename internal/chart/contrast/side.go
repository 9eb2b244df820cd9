package contrast

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// side is one way of rendering the chart.
type side struct {
	chart    *chart.Chart
	opts     Options
	parser   *manifest.Parser
	renderer *render.Renderer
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

// start renders the base, with the stand-ins of the other renderer if there is one.
// A chart that fails is a result; the error is for what ends the whole contrast.
func (s *side) start(ctx context.Context, other *render.Renderer) error {
	var err error
	// A chart may fail only for the stand-ins, so Helm's own functions get a turn too.
	for _, construct := range []func(*chart.Chart, render.Options) (*render.Renderer, error){
		render.Steered, render.Plain,
	} {
		s.renderer, err = construct(s.chart, s.opts.Options)
		if err != nil {
			break
		}
		if other != nil {
			s.renderer.ShareStandIns(other)
		}
		s.base, err = s.render(ctx, render.Variant{})
		if err == nil || isFatal(ctx, err) {
			break
		}
	}
	switch {
	case err == nil:
		s.samples = map[render.Variant]*sample{{}: s.base}
	case isFatal(ctx, err):
		return err
	default:
		s.failure = failureOf(err)
	}
	return nil
}

// isFatal reports whether an error says nothing about how the sides differ. Such an error quotes no template.
func isFatal(ctx context.Context, err error) bool {
	wasCancelled := ctx.Err() != nil && errors.Is(err, context.Cause(ctx))
	return wasCancelled || errors.Is(err, render.ErrLimit) || errors.Is(err, render.ErrLookup)
}

// templatePlace matches the file and the line at the start of an error.
var templatePlace = regexp.MustCompile(`^(?:template: |(?:execution|parse) error at \(|output of )([\w./-]+(?::\d+)?)`)

func failureOf(err error) *Failure {
	if match := templatePlace.FindStringSubmatch(err.Error()); match != nil {
		return &Failure{Place: match[1]}
	}
	return &Failure{}
}

// tryVariant returns the render of a variant, or nil if the chart fails in it.
func (s *side) tryVariant(ctx context.Context, variant render.Variant) (*sample, error) {
	known, wasTried := s.samples[variant]
	if wasTried || s.failure != nil {
		return known, nil
	}
	rendered, err := s.render(ctx, variant)
	if err != nil && isFatal(ctx, err) {
		return nil, err
	}
	s.samples[variant] = rendered
	return rendered, nil
}

func (s *side) render(ctx context.Context, variant render.Variant) (*sample, error) {
	output, err := s.renderer.Render(ctx, variant)
	if err != nil {
		return nil, err
	}
	objects, err := Parse(s.parser, output, s.opts)
	if err != nil {
		return nil, err
	}
	return &sample{objects: objects, trace: output.Trace}, nil
}

// Parse returns the objects of a render that take part in a sync, after opts.PostRender.
// Unlike the other errors of this package, its error may quote a value.
func Parse(parser *manifest.Parser, output *render.Output, opts Options) ([]*manifest.Object, error) {
	var objects []*manifest.Object
	for _, file := range output.Files {
		parsed, err := parser.Parse(file.Name, file.Text)
		if err != nil {
			return nil, fmt.Errorf("output of %s: %w", file.Name, err)
		}
		objects = append(objects, parsed...)
	}
	if opts.PostRender == nil {
		return manifest.Distinct(objects), nil
	}
	objects, err := opts.PostRender(objects)
	if err != nil {
		return nil, fmt.Errorf("post-rendering: %w", err)
	}
	return manifest.Distinct(objects), nil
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
