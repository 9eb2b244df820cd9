// Package charts fetches one chart and analyses it, as a [Request] describes.
// It serves every package that renders, whether the request comes from a
// HelmRelease or from an Application, and it knows neither.
package charts

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/analysis"
	"github.com/argobridge/argobridge/internal/job"
	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/render"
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
}

// Request is a chart, and how Argo CD will render it.
type Request struct {
	// Source has the values files as its Files. They come before Values.
	Source                   fetch.Source
	IgnoreMissingValuesFiles bool
	Values                   map[string]any
	// Folder is a local copy of a Git source, if there is one.
	Folder string
	// SubchartCredentials, if set, reports whether there are credentials for a subchart's URL.
	SubchartCredentials func(ctx context.Context, url string) (fetch.Credentials, bool, error)

	ReleaseName, Namespace string
	SkipCRDs               bool
	SkipSchemaValidation   bool
	// Helm is the one that Argo CD renders with.
	Helm render.Helm
	// Apply decides the form of the rules. The zero value gives plain ones.
	Apply analysis.Apply
	// PostRender is what a Kustomize wrapper does to the objects, or nil if there is none.
	PostRender func([]map[string]any) ([]map[string]any, error)

	// Confidential is set if the request may hold a Secret's value.
	Confidential bool
	// FromFlux asks what changes because Argo CD renders the chart in Flux's place.
	// VersionSuffixed is set if Flux added build metadata to the chart's version.
	FromFlux, VersionSuffixed bool
}

// Renderer is safe for concurrent use.
type Renderer struct {
	opts        Options
	localCharts []os.DirEntry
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
	r := &Renderer{opts: opts}
	var err error
	if opts.ChartsDir != "" {
		r.localCharts, err = os.ReadDir(opts.ChartsDir)
	}
	return r, err
}

// Lookup answers a chart's calls of `lookup`.
type Lookup = render.LookupFunc

// Work is what is wanted of a chart. Its fields are those of [job.Job] and [job.Host].
type Work struct {
	Tasks       job.Tasks
	Previous    *analysis.Previous
	SecretPaths [][]string
	Lookup      Lookup
	// Deployed returns a nil chart if what was deployed cannot be had.
	Deployed func(context.Context) (Request, *fetch.Result)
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
			KubeVersion:          r.opts.KubeVersion,
			APIVersions:          r.opts.APIVersions,
			SkipCRDs:             request.SkipCRDs,
			SkipSchemaValidation: request.SkipSchemaValidation,
			Limits:               render.Limits(r.opts.Limits),
		},
		RuleOptions:     analysis.RuleOptions{ClusterDrift: !r.opts.SkipClusterDrift, Apply: request.Apply},
		VersionSuffixed: request.VersionSuffixed,
		// A wrapper passes the render through kustomize, as Flux does, so nothing is read differently.
		FindRetyped: request.FromFlux && !isWrapped,
	}
	return &job.Job{Chart: fetched.Chart, Options: opts, Host: job.Host{PostRender: request.PostRender}}, nil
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

// mergedValues merges as Argo CD will: the files in order, then the values.
func (r Request) mergedValues(files map[string][]byte) (map[string]any, error) {
	var merged map[string]any
	for _, name := range r.Source.Files {
		data, found := files[name]
		if !found && !r.IgnoreMissingValuesFiles {
			return nil, fmt.Errorf("the values file %s does not exist", name)
		}
		values, err := r.Helm.ReadValues(data)
		if err != nil {
			return nil, fmt.Errorf("the values file %s is not a YAML map, or its aliases expand to too much", name)
		}
		merged = jsontree.Merge(merged, values)
	}
	return jsontree.Merge(merged, r.Values), nil
}

// templatePlace matches the file and line that Helm puts at the start of its errors.
var templatePlace = regexp.MustCompile(`^(?:template: |(?:execution|parse) error at \(|output of )([\w./-]+(?::\d+)?)`)

// redactError keeps only the place of an error that may quote a Secret's value:
// templates and schemas quote the values that they refuse, in any encoding.
func (r Request) redactError(err error) error {
	const withheld = "the cause is withheld, since it may quote a Secret's value"
	if err == nil || !r.Confidential {
		return err
	}
	if errors.Is(err, render.ErrLimit) || errors.Is(err, job.ErrWorker) {
		return err
	}
	for _, harmless := range []error{fetch.ErrNotFound, fetch.ErrUnauthorized, fetch.ErrLimit} {
		if errors.Is(err, harmless) {
			return fmt.Errorf("%w; %s", harmless, withheld)
		}
	}
	if place := templatePlace.FindStringSubmatch(err.Error()); place != nil {
		return errors.New(place[1] + " fails; " + withheld)
	}
	return errors.New(withheld)
}
