// Package render renders a chart with Helm's engine as Argo CD's `helm template`
// does, with every source of variation under the caller's control.
//
// Helm 3 takes no custom template functions, but it does take a cluster client
// for `lookup`. So a copy of the templates is rewritten: a call such as
// `randAlphaNum 8` becomes a method call on an object that `lookup` returns.
// The output holds stand-ins for keys and passwords and must never be deployed.
package render

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/argobridge/argobridge/internal/jsontree"
)

// DefaultKubeVersion is the Kubernetes version that is rendered for unless another is given.
const DefaultKubeVersion = "1.34.0"

// Options are the inputs of `helm template`.
type Options struct {
	Values               map[string]any
	ReleaseName          string
	Namespace            string
	KubeVersion          string
	APIVersions          []string
	SkipCRDs             bool
	SkipSchemaValidation bool
}

// prepared is a private copy of a chart, with its subcharts and values settled.
type prepared struct {
	chart        *chart.Chart
	values       map[string]any
	capabilities *chartutil.Capabilities
}

func prepare(source *chart.Chart, opts Options) (*prepared, error) {
	if source == nil || source.Metadata == nil {
		return nil, errors.New("the chart has no Chart.yaml")
	}
	if err := checkInstallable(source); err != nil {
		return nil, err
	}
	if err := chartutil.ValidateReleaseName(opts.ReleaseName); err != nil {
		return nil, fmt.Errorf("release name %q: %w", opts.ReleaseName, err)
	}
	capabilities, err := capabilitiesFor(opts)
	if err != nil {
		return nil, err
	}
	if need := source.Metadata.KubeVersion; need != "" && !chartutil.IsCompatibleRange(need, capabilities.KubeVersion.Version) {
		return nil, fmt.Errorf("the chart needs Kubernetes %s, not %s", need, capabilities.KubeVersion.Version)
	}
	copied, given := cloneChart(source), jsontree.Clone(opts.Values)
	if err := chartutil.ProcessDependenciesWithMerge(copied, given); err != nil {
		return nil, fmt.Errorf("choosing subcharts: %w", err)
	}
	values, err := chartutil.CoalesceValues(copied, given)
	if err != nil {
		return nil, fmt.Errorf("merging values: %w", err)
	}
	if !opts.SkipSchemaValidation {
		if err := chartutil.ValidateAgainstSchema(copied, values); err != nil {
			return nil, fmt.Errorf("the values break the chart's schema: %s", strings.TrimSpace(err.Error()))
		}
	}
	return &prepared{chart: copied, values: values, capabilities: capabilities}, nil
}

func checkInstallable(c *chart.Chart) error {
	if kind := c.Metadata.Type; kind != "" && kind != "application" {
		return fmt.Errorf("%s is a %s chart, which cannot be installed", c.Name(), kind)
	}
	for _, need := range c.Metadata.Dependencies {
		if need != nil && !slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == need.Name }) {
			return fmt.Errorf("subchart %s is in Chart.yaml but not in charts/; run `helm dependency build`", need.Name)
		}
	}
	return nil
}

func capabilitiesFor(opts Options) (*chartutil.Capabilities, error) {
	version, err := chartutil.ParseKubeVersion(cmp.Or(opts.KubeVersion, DefaultKubeVersion))
	if err != nil {
		return nil, fmt.Errorf("invalid Kubernetes version: %w", err)
	}
	capabilities := chartutil.DefaultCapabilities.Copy()
	capabilities.KubeVersion = *version
	capabilities.APIVersions = slices.Concat(capabilities.APIVersions, builtInKinds(*version), opts.APIVersions)
	return capabilities, nil
}

// externalReference finds a schema that would make Helm read a URL or a local file.
var externalReference = regexp.MustCompile(`"\$(?:ref|dynamicRef|recursiveRef)"\s*:\s*"[^#]`)

// cloneChart copies what Helm or this package will change. It leaves out a
// schema that refers to other documents: an analysis reads only the chart.
func cloneChart(source *chart.Chart) *chart.Chart {
	metadata := *source.Metadata
	metadata.Dependencies = nil
	for _, dependency := range source.Metadata.Dependencies {
		if dependency != nil {
			copied := *dependency
			metadata.Dependencies = append(metadata.Dependencies, &copied)
		}
	}
	copied := &chart.Chart{
		Metadata: &metadata, Lock: source.Lock, Templates: source.Templates,
		Values: source.Values, Files: source.Files,
	}
	if !externalReference.Match(source.Schema) {
		copied.Schema = source.Schema
	}
	for _, sub := range source.Dependencies() {
		copied.AddDependency(cloneChart(sub))
	}
	return copied
}

// eachChart calls visit once for c and for each of its subcharts; aliases can share them.
func eachChart(c *chart.Chart, seen map[*chart.Chart]bool, visit func(*chart.Chart)) {
	if seen[c] {
		return
	}
	seen[c] = true
	visit(c)
	for _, sub := range c.Dependencies() {
		eachChart(sub, seen, visit)
	}
}

func isPartial(template string) bool { return strings.HasPrefix(path.Base(template), "_") }

func isNotes(template string) bool { return strings.HasSuffix(template, "NOTES.txt") }
