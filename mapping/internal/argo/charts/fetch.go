package charts

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/argobridge/argobridge/ignoregen/fetch"
)

// Fetch gets the chart, and prefers a local copy. The result's Revision is empty if that
// copy cannot say which revision it is. The error quotes no confidential value.
func (r *Renderer) Fetch(ctx context.Context, request Request) (*fetch.Result, error) {
	source := request.Source
	source.Files = request.filesToFetch()
	// These are the caller's own credentials, and it is the input that asks for plain HTTP.
	if source.Credentials.DockerConfig == nil && !source.PlainHTTP {
		source.Credentials.DockerConfig = r.DockerConfig
	}
	source.FetchSubchart = r.subchartFetcher(request)
	var fetched *fetch.Result
	var err error
	if request.Checkout != nil {
		fetched, err = r.fromCheckout(ctx, request.Checkout, source)
	} else {
		fetched, err = r.fromChartsDirOrSource(ctx, source)
	}
	return fetched, request.Redact(err)
}

// subchartFetcher returns a function that treats a subchart like a release's own chart: a local copy comes first.
func (r *Renderer) subchartFetcher(request Request) func(context.Context, fetch.Source) (*fetch.Result, error) {
	return func(ctx context.Context, subchart fetch.Source) (*fetch.Result, error) {
		if request.CompleteSubchart != nil {
			if err := request.CompleteSubchart(ctx, &subchart); err != nil {
				return nil, err
			}
		}
		// A local copy gets its own subcharts in the usual way, so that two cannot ask for each other without end.
		return r.fromChartsDirOrSource(ctx, subchart)
	}
}

func (r *Renderer) fromCheckout(ctx context.Context, checkout fs.FS, source fetch.Source) (*fetch.Result, error) {
	source.Kind, source.URL, source.Tree, source.Chart = fetch.Local, "", checkout, cmp.Or(source.Chart, ".")
	fetched, err := r.Fetcher.Fetch(ctx, source)
	if err != nil {
		return nil, err
	}
	fetched.Revision = ""
	return fetched, nil
}

func (r *Renderer) fromChartsDirOrSource(ctx context.Context, source fetch.Source) (*fetch.Result, error) {
	local, passedOver, err := r.fromChartsDir(ctx, source)
	if local != nil || err != nil {
		return local, err
	}
	fetched, err := r.Fetcher.Fetch(ctx, source)
	if err != nil && len(passedOver) > 0 {
		err = fmt.Errorf("%w (the local chart is version %s, not %s)", err, strings.Join(passedOver, " or "), source.Version)
	}
	return fetched, err
}
