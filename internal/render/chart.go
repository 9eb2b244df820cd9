package render

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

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

// prepared is a private copy of a chart, with its subcharts chosen and its values merged.
type prepared struct {
	chart        *chart.Chart
	values       map[string]any
	capabilities *chartutil.Capabilities
}

// prepare does what `helm template` does before it renders, and leaves its arguments as they are.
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
	need, have := source.Metadata.KubeVersion, capabilities.KubeVersion.Version
	if need != "" && !chartutil.IsCompatibleRange(need, have) {
		return nil, fmt.Errorf("the chart needs Kubernetes %s, not %s", need, have)
	}
	copied := cloneChart(source)
	given := jsontree.Clone(opts.Values)
	if err := chartutil.ProcessDependenciesWithMerge(copied, given); err != nil {
		return nil, fmt.Errorf("choosing subcharts: %w", err)
	}
	values, err := chartutil.CoalesceValues(copied, given)
	if err != nil {
		return nil, fmt.Errorf("merging values: %w", err)
	}
	if !opts.SkipSchemaValidation {
		if err := checkSchemas(copied, values); err != nil {
			return nil, fmt.Errorf("the values break the chart's schema: %w", err)
		}
	}
	return &prepared{chart: copied, values: values, capabilities: capabilities}, nil
}

func checkInstallable(c *chart.Chart) error {
	if kind := c.Metadata.Type; kind != "" && kind != "application" {
		return fmt.Errorf("%s is a %s chart, which cannot be installed", c.Name(), kind)
	}
	for _, need := range c.Metadata.Dependencies {
		if need != nil && !hasSubchart(c, need.Name) {
			return fmt.Errorf("subchart %s is in Chart.yaml but not in charts/; run `helm dependency build`", need.Name)
		}
	}
	return nil
}

func hasSubchart(c *chart.Chart, name string) bool {
	return slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == name })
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

// cloneChart copies what Helm or this package will change.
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
		Metadata:  &metadata,
		Lock:      source.Lock,
		Templates: source.Templates,
		Values:    source.Values,
		Files:     source.Files,
		Schema:    source.Schema,
	}
	for _, sub := range source.Dependencies() {
		copied.AddDependency(cloneChart(sub))
	}
	return copied
}

// eachChart calls visit once for c and for each of its subcharts, even if several aliases share one.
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
