// Package charts fetches one chart and analyses it, as a [Request] describes.
// It serves every package that renders, whether the request comes from a
// HelmRelease or from an Application, and it knows neither.
package charts

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/diskcache"
)

// Options are those of bridge.Options that bear on fetching and rendering.
type Options struct {
	KubeVersion      string
	APIVersions      []string
	SkipClusterDrift bool
	Fetcher          *fetch.Fetcher
	ChartsDir        string
	DockerConfig     []byte
	Limits           ignoregen.Limits
	Workers          *ignoregen.Workers
	CacheDir         string
}

// Request is a chart, and how Argo CD will render it.
type Request struct {
	// Source needs no Files. Those follow from ValuesFiles and Parameters.
	Source fetch.Source `cbor:"-"`
	// ValuesFiles, Values and Parameters are merged in this order.
	ValuesFiles              []File
	IgnoreMissingValuesFiles bool
	Values                   map[string]any
	Parameters               []Parameter
	// Checkout is a local copy of a Git source, if there is one.
	Checkout fs.FS `cbor:"-"`
	// ForbidsSubchart, if set, reports whether the Application may not use a subchart's URL, which then gets no credentials.
	ForbidsSubchart func(url string) bool `cbor:"-"`
	// SubchartCredentials, if set, reports whether there are credentials for a subchart's URL.
	SubchartCredentials func(ctx context.Context, url string) (fetch.Credentials, bool, error) `cbor:"-"`

	ReleaseName, Namespace string
	SkipCRDs               bool
	SkipSchemaValidation   bool
	// KubeVersion and APIVersions, if set, replace those of the renderer.
	KubeVersion string
	APIVersions []string
	// Helm is the one that Argo CD renders with.
	Helm render.Helm
	// Apply decides the form of the rules. The zero value gives plain ones.
	Apply analysis.Apply
	// PostRender is what a Kustomize wrapper does to the objects, or nil if there is none.
	PostRender func([]map[string]any) ([]map[string]any, error) `cbor:"-"`
	// PostRenderInput is all that PostRender depends on, as plain data. It is what the cache knows the function by.
	PostRenderInput any

	// OnlyUsedSchemas saves time. The CRDs in the result may then lack their schemas.
	OnlyUsedSchemas bool

	// Confidential is set if the request may hold a Secret's value.
	Confidential bool
	// FromFlux asks what changes because Argo CD renders the chart in Flux's place.
	// VersionSuffixed is set if Flux added build metadata to the chart's version.
	FromFlux, VersionSuffixed bool
}

// Renderer is safe for concurrent use.
type Renderer struct {
	opts        Options
	localCharts localCharts
	cache       *diskcache.Cache
}

// NewRenderer returns an error if an option is not valid.
func NewRenderer(opts Options) (*Renderer, error) {
	if opts.Fetcher == nil {
		opts.Fetcher = fetch.New(fetch.Options{})
	}
	if opts.KubeVersion != "" {
		if _, err := chartutil.ParseKubeVersion(opts.KubeVersion); err != nil {
			return nil, fmt.Errorf("invalid Kubernetes version: %w", err)
		}
	}
	r := &Renderer{opts: opts, cache: diskcache.New(opts.CacheDir, "results", diskcache.DefaultBytes)}
	var err error
	r.localCharts, err = listLocalCharts(opts.ChartsDir)
	return r, err
}

// Lookup answers a chart's calls of `lookup`.
type Lookup = render.LookupFunc

// Work is what is wanted of a chart. Its fields are those of [job.Job] and [job.Host].
type Work struct {
	Tasks       job.Tasks
	Previous    *analysis.Previous
	SecretPaths [][]string
	Lookup      Lookup `cbor:"-"`
	// Deployed returns a nil chart if what was deployed cannot be had.
	Deployed func(context.Context) (Request, *fetch.Result) `cbor:"-"`
}

// Run does the work on a fetched chart. Its error quotes no confidential value.
func (r *Renderer) Run(ctx context.Context, request Request, fetched *fetch.Result, work Work) (*job.Result, error) {
	j, err := r.jobOf(request, fetched)
	if err != nil {
		return nil, request.redactError(err)
	}
	j.Tasks, j.Previous, j.SecretPaths, j.Host.Lookup = work.Tasks, work.Previous, work.SecretPaths, work.Lookup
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
	result, err := j.Run(ctx, (*job.Pool)(r.opts.Workers))
	return result, request.redactError(err)
}

// jobOf returns a job without tasks.
func (r *Renderer) jobOf(request Request, fetched *fetch.Result) (*job.Job, error) {
	isWrapped := request.PostRender != nil
	if name := uncommittedSubchart(fetched.Chart); name != "" && isWrapped && request.Source.Kind == fetch.Git {
		return nil, fmt.Errorf("subchart %s is not committed under charts/, and a Kustomize wrapper does not fetch it", name)
	}
	values, err := request.mergedValues(fetched.Files)
	if err != nil {
		return nil, err
	}
	opts := analysis.ChartOptions{
		Options: render.Options{
			Helm:                 request.Helm,
			Values:               values,
			ReleaseName:          request.ReleaseName,
			Namespace:            request.Namespace,
			KubeVersion:          cmp.Or(request.KubeVersion, r.opts.KubeVersion),
			APIVersions:          r.APIVersionsOf(request),
			SkipCRDs:             request.SkipCRDs,
			SkipSchemaValidation: request.SkipSchemaValidation,
			Limits:               render.Limits(r.opts.Limits),
		},
		RuleOptions:     analysis.RuleOptions{ClusterDrift: !r.opts.SkipClusterDrift, Apply: request.Apply},
		VersionSuffixed: request.VersionSuffixed,
		// A patch may reach into a schema.
		OnlyUsedSchemas: request.OnlyUsedSchemas && !isWrapped,
		// A wrapper passes the render through kustomize, as Flux does, so nothing is read differently.
		FindRetyped: request.FromFlux && !isWrapped,
	}
	return &job.Job{Chart: fetched.Chart, Options: opts, Host: job.Host{PostRender: request.PostRender}}, nil
}

// APIVersionsOf returns the further APIs that a request is rendered for.
func (r *Renderer) APIVersionsOf(request Request) []string {
	if len(request.APIVersions) > 0 {
		return request.APIVersions
	}
	return r.opts.APIVersions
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
