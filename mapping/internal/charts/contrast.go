package charts

import (
	"context"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/contrast"
	"github.com/argobridge/argobridge/internal/render"
)

// Lookup answers a chart's calls of `lookup`.
type Lookup = render.LookupFunc

// ContrastHelms says where Helm 3 and Helm 4 render a chart differently.
func (r *Renderer) ContrastHelms(
	ctx context.Context, request Request, fetched *fetch.Result,
) (*contrast.Result, error) {
	opts, err := r.contrastOptions(request, fetched)
	if err != nil {
		return nil, request.redactError(err)
	}
	return contrast.Helms(ctx, fetched.Chart, opts)
}

// ContrastLookups says what changes in a render when `lookup` is answered.
func (r *Renderer) ContrastLookups(
	ctx context.Context, request Request, fetched *fetch.Result, lookup Lookup,
) (*contrast.Result, error) {
	opts, err := r.contrastOptions(request, fetched)
	if err != nil {
		return nil, request.redactError(err)
	}
	opts.Lookup = lookup
	return contrast.Lookups(ctx, fetched.Chart, opts)
}

func (r *Renderer) contrastOptions(request Request, fetched *fetch.Result) (contrast.Options, error) {
	renderOptions, err := r.renderOptions(request, fetched)
	opts := contrast.Options{Options: renderOptions}
	if request.PostRender != nil {
		opts.PostRender = request.postRender
	}
	return opts, err
}
