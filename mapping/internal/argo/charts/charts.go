// Package charts fetches one chart and does some [Work] on it, through a cache.
// Package reposerver makes the [Request] from an Application.
package charts

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/chart/sampler"
	"github.com/argobridge/argobridge/internal/diskcache"
	"github.com/argobridge/argobridge/internal/object/wrapper"
	"github.com/argobridge/argobridge/internal/worker"
)

// Tools is what apprender.Tools converts to.
type Tools struct {
	Fetcher      *fetch.Fetcher
	ChartsDir    string
	CacheDir     string
	DockerConfig []byte
	Limits       ignoregen.Limits
	Workers      *ignoregen.Workers
}

// Request is a chart, and how Argo CD will render it.
type Request struct {
	// Source needs no Files. Those follow from ValuesFiles and Parameters.
	Source fetch.Source `cbor:"-"`
	// ValuesFiles, Options.Values and Parameters are merged in this order.
	ValuesFiles              []File
	IgnoreMissingValuesFiles bool
	Parameters               []Parameter
	render.Options
	// Checkout has the files of the source's repository, if those are at hand.
	Checkout fs.FS `cbor:"-"`
	// CompleteSubchart, if set, gives the source of a subchart its credentials, or its URL in place of an alias.
	CompleteSubchart func(ctx context.Context, subchart *fetch.Source) error `cbor:"-"`

	// Wrapper is what a Kustomize wrapper does to the objects, or nil if there is none.
	Wrapper *wrapper.Wrapper
	// PostRender, if set, stands for what another kustomization does to them. Such a request is not cached.
	PostRender func(context.Context, []map[string]any) ([]map[string]any, error) `cbor:"-"`
	// Confidential is set if the request may hold a Secret's value.
	Confidential bool
}

// Renderer is safe for concurrent use.
type Renderer struct {
	Tools
	localCharts localCharts
	cache       *diskcache.Cache
}

// NewRenderer returns an error if the directory of charts cannot be read.
func NewRenderer(tools Tools) (*Renderer, error) {
	if tools.Fetcher == nil {
		tools.Fetcher = fetch.New(fetch.Options{})
	}
	local, err := listLocalCharts(tools.ChartsDir)
	return &Renderer{Tools: tools, localCharts: local, cache: diskcache.New(tools.CacheDir, "results", diskcache.DefaultBytes)}, err
}

// Work is what is wanted of a chart. Its fields are those of [job.Job], [job.Host] and [analysis.ChartOptions].
type Work struct {
	Tasks job.Tasks
	analysis.RuleOptions
	OnlyUsedSchemas, FindRetyped, VersionSuffixed bool

	Previous    *analysis.Previous
	SecretPaths [][]string
	Lookup      render.LookupFunc `cbor:"-"`
	// Deployed returns a nil chart if what was deployed cannot be had.
	Deployed func(context.Context) (Request, *fetch.Result) `cbor:"-"`
}

// Run does the work on a fetched chart. Its error quotes no confidential value.
func (r *Renderer) Run(ctx context.Context, request Request, fetched *fetch.Result, work Work) (*job.Result, error) {
	j, err := r.jobOf(request, fetched)
	if err != nil {
		return nil, request.Redact(err)
	}

	j.Tasks, j.Previous, j.SecretPaths, j.Host.Lookup = work.Tasks, work.Previous, work.SecretPaths, work.Lookup
	j.Options.RuleOptions, j.Options.VersionSuffixed = work.RuleOptions, work.VersionSuffixed
	// A patch may reach into a schema. And a wrapper passes the render through kustomize, as Flux does, so nothing is read differently.
	if request.Wrapper == nil && request.PostRender == nil {
		j.Options.OnlyUsedSchemas, j.Options.FindRetyped = work.OnlyUsedSchemas, work.FindRetyped
	}
	if work.Deployed != nil {
		j.Host.Deployed = func(ctx context.Context) *job.Job {
			request, fetched := work.Deployed(ctx)
			if fetched == nil {
				return nil
			}
			deployed, _ := r.jobOf(request, fetched) // Without a job, what was deployed counts as not known.
			return deployed
		}
	}

	result, err := j.Run(ctx, (*worker.Pool)(r.Workers))
	return result, request.Redact(err)
}

// jobOf returns a job without tasks.
func (r *Renderer) jobOf(request Request, fetched *fetch.Result) (*job.Job, error) {
	if name := uncommittedSubchart(fetched.Chart); name != "" && request.Wrapper != nil && request.Source.Kind == fetch.Git {
		return nil, fmt.Errorf("subchart %s is not committed under charts/, and a Kustomize wrapper does not fetch it", name)
	}
	values, err := request.mergedValues(fetched.Files)
	if err != nil {
		return nil, err
	}

	j := &job.Job{Chart: fetched.Chart, Options: analysis.ChartOptions{Options: sampler.Options{Options: request.Options}}}
	j.Options.Values, j.Options.Limits = values, render.Limits(r.Limits)
	j.Wrapper, j.Host.PostRender = request.Wrapper, request.PostRender
	return j, nil
}

func uncommittedSubchart(c *chart.Chart) string {
	for _, need := range c.Metadata.Dependencies {
		isPartOfIt := func(file *chart.File) bool { return strings.HasPrefix(file.Name, "charts/"+need.Name) }
		if !slices.ContainsFunc(c.Raw, isPartOfIt) {
			return need.Name
		}
	}
	return ""
}

// Runner runs other work than a chart's in the same workers, and within the same limits.
func (r *Renderer) Runner() worker.Runner {
	if r == nil {
		return worker.Runner{}
	}
	return worker.Runner{Pool: (*worker.Pool)(r.Workers), Limits: render.Limits(r.Limits).OfProcess()}
}
