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
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/analysis"
	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/manifest"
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
}

// Request is a chart, and how Argo CD will render it.
type Request struct {
	// Source has the values files as its Files. They come before Values.
	Source                   fetch.Source
	IgnoreMissingValuesFiles bool
	Values                   map[string]any
	// Folder is a local copy of a Git source, if there is one.
	Folder string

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

// Analyse renders a fetched chart. Its error quotes no confidential value.
func (r *Renderer) Analyse(ctx context.Context, request Request, fetched *fetch.Result) (*analysis.Result, error) {
	result, err := r.analyse(ctx, request, fetched)
	return result, request.redactError(err)
}

func (r *Renderer) analyse(ctx context.Context, request Request, fetched *fetch.Result) (*analysis.Result, error) {
	renderOptions, err := r.renderOptions(request, fetched)
	if err != nil {
		return nil, err
	}
	opts := analysis.ChartOptions{
		Options:         renderOptions,
		RuleOptions:     analysis.RuleOptions{ClusterDrift: !r.opts.SkipClusterDrift, Apply: request.Apply},
		VersionSuffixed: request.VersionSuffixed,
		// A wrapper passes the render through kustomize, as Flux does, so nothing is read differently.
		FindRetyped: request.FromFlux && request.PostRender == nil,
	}
	if request.PostRender != nil {
		opts.PostRender = request.postRender
		if name := uncommittedSubchart(fetched.Chart); name != "" && request.Source.Kind == fetch.Git {
			return nil, fmt.Errorf("subchart %s is not committed under charts/, and a Kustomize wrapper does not fetch it", name)
		}
	}
	return analysis.Chart(ctx, fetched.Chart, opts)
}

func (r *Renderer) renderOptions(request Request, fetched *fetch.Result) (render.Options, error) {
	values, err := request.mergedValues(fetched.Files)
	return render.Options{
		Helm:                 request.Helm,
		Values:               values,
		ReleaseName:          request.ReleaseName,
		Namespace:            request.Namespace,
		KubeVersion:          r.opts.KubeVersion,
		APIVersions:          r.opts.APIVersions,
		SkipCRDs:             request.SkipCRDs,
		SkipSchemaValidation: request.SkipSchemaValidation,
	}, err
}

// HelmOf returns the Helm that a version of Argo CD has. Without a version, that is Helm 3.
func HelmOf(argoVersion string) render.Helm {
	argo, err := version.ParseGeneric(argoVersion)
	if err == nil && argo.AtLeast(version.MajorMinor(3, 5)) {
		return render.Helm4
	}
	return render.Helm3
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
			return nil, fmt.Errorf("the values file %s is not a YAML map", name)
		}
		merged = jsontree.Merge(merged, values)
	}
	return jsontree.Merge(merged, r.Values), nil
}

func (r Request) postRender(objects []*manifest.Object) ([]*manifest.Object, error) {
	contents, templates := make([]map[string]any, len(objects)), map[manifest.Key]string{}
	for i, object := range objects {
		contents[i] = object.Content
		templates[object.Key] = object.Template
	}
	contents, err := r.PostRender(contents)
	if err != nil {
		return nil, err
	}
	patched := make([]*manifest.Object, len(contents))
	for i, content := range contents {
		patched[i] = manifest.New(content, "", r.Namespace)
		patched[i].Template = templates[patched[i].Key]
	}
	return patched, nil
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
