// Package sampler renders a chart into objects, once for each variant that is asked for.
// The analysis, the contrasts and the search for remedies all get their renders from it.
package sampler

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// Options say how to render a chart, and what to do with its output.
type Options struct {
	render.Options
	// PostRender, if set, changes each render before it is compared. It must not modify its argument.
	PostRender func([]*manifest.Object) ([]*manifest.Object, error) `cbor:"-"`
	// FindRetyped asks what Argo CD reads differently from kustomize, through which Flux passes every render.
	FindRetyped bool
}

// Sample is one render.
type Sample struct {
	// Objects are all that it has, with repeats and with the hooks that never run.
	Objects []*manifest.Object
	Trace   render.Trace
	// Retyped is set only for the base render.
	Retyped []manifest.Retyped
}

// Sampler renders one chart with one set of options. It is not safe for concurrent use.
type Sampler struct {
	*render.Renderer
	opts   Options
	parser *manifest.Parser
}

// Constructor is [render.Steered] or [render.Plain].
type Constructor func(*chart.Chart, render.Options) (*render.Renderer, error)

// New takes a parser so that samplers can share one. Equal documents then give the very same objects.
func New(construct Constructor, c *chart.Chart, opts Options, parser *manifest.Parser) (*Sampler, error) {
	renderer, err := construct(c, opts.Options)
	return &Sampler{Renderer: renderer, opts: opts, parser: parser}, err
}

// SteeredOrPlain calls use with a steered sampler and, if that fails, with a plain one. A chart may fail only for
// the stand-ins. With Helm's own functions it either renders, or fails with the error that its user would see.
func SteeredOrPlain(
	ctx context.Context, c *chart.Chart, opts Options, parser *manifest.Parser, use func(s *Sampler, isSteered bool) error,
) (s *Sampler, err error) {
	var steeredErr error
	for i, construct := range []Constructor{render.Steered, render.Plain} {
		if s, err = New(construct, c, opts, parser); err != nil {
			break
		}
		steeredFailure, _ := errors.AsType[*render.TemplateError](steeredErr)
		err = use(s, i == 0)
		// Only a steered render knows which template has called lookup.
		if failure, isTemplates := errors.AsType[*render.TemplateError](err); isTemplates && steeredFailure != nil {
			failure.Lookups = steeredFailure.Lookups
		}
		if steeredErr = err; err == nil || IsFatal(ctx, err) {
			break
		}
	}
	return s, err
}

// IsFatal reports whether an error says nothing about the chart's templates, and so ends all work on it.
func IsFatal(ctx context.Context, err error) bool {
	return ctx.Err() != nil || errors.Is(err, render.ErrLimit) || errors.Is(err, render.ErrLookup)
}

// Once returns the objects of one render with Helm's own functions.
func Once(ctx context.Context, c *chart.Chart, opts Options) ([]*manifest.Object, error) {
	s, err := New(render.Plain, c, opts, manifest.NewParser(opts.ObjectNamespace()))
	if err != nil {
		return nil, err
	}
	sample, err := s.Sample(ctx, render.Variant{})
	return sample.Objects, err
}

// Sample renders one variant. Its error may quote a value.
func (s *Sampler) Sample(ctx context.Context, variant render.Variant) (sample Sample, err error) {
	output, err := s.Render(ctx, variant)
	if err != nil {
		return Sample{}, err
	}

	sample.Trace = output.Trace
	for _, file := range output.Files {
		parsed, err := s.parser.Parse(file.Name, file.Text)
		if err != nil {
			return Sample{}, fmt.Errorf("output of %s: %w", file.Name, err)
		}
		sample.Objects = append(sample.Objects, parsed...)
		if s.opts.FindRetyped && variant == (render.Variant{}) && !file.IsCRD {
			sample.Retyped = append(sample.Retyped, s.parser.FindRetyped(file.Name, file.Text)...)
		}
	}
	if s.opts.SkipTests {
		sample.Objects = slices.DeleteFunc(sample.Objects, (*manifest.Object).IsTest)
	}
	if s.opts.PostRender != nil {
		sample.Objects, err = s.opts.PostRender(sample.Objects)
	}
	return sample, err
}
