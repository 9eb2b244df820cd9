package render

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
)

// DefaultKubeVersion is the Kubernetes version that is rendered for unless another is given.
const DefaultKubeVersion = "1.34.0"

// Options are the inputs of `helm template`.
type Options struct {
	Values      map[string]any
	ReleaseName string
	Namespace   string
	// Destination is the namespace of the objects that name none, if that is not the release's.
	Destination          string
	KubeVersion          string
	APIVersions          []string
	SkipCRDs, SkipTests  bool
	SkipSchemaValidation bool

	// Helm is the program to imitate.
	Helm Helm
	// Lookup answers `lookup`. If it is nil, nothing is found, as under Argo CD.
	// What it finds can be a Secret, and can show in the output and in the errors of a render.
	Lookup LookupFunc `cbor:"-"`
	State  State      `cbor:"-"`
	// KeepVendorSuffix lets templates see an ending of KubeVersion such as "-gke.1". Flux does, and Argo CD does not.
	KeepVendorSuffix bool
	Limits           Limits
	// MemoryIsWatched is set if something else ends a render that takes too much memory.
	MemoryIsWatched bool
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
	need := source.Metadata.KubeVersion
	have, _, _ := strings.Cut(capabilities.KubeVersion.Version, "-") // A range would take a suffix for a pre-release.
	if need != "" && !chartutil.IsCompatibleRange(need, have) {
		return nil, fmt.Errorf("the chart needs Kubernetes %s, not %s", need, have)
	}
	copied, values, err := opts.Helm.resolve(source, opts.Values)
	if err != nil {
		return nil, err
	}
	if !opts.SkipSchemaValidation {
		if err := opts.Helm.checkSchemas(copied, values); err != nil {
			return nil, fmt.Errorf("the values break the chart's schema: %w", err)
		}
	}
	return &prepared{chart: copied, values: values, capabilities: capabilities}, nil
}

// resolve returns a copy of a chart with the subcharts that the given values switch on, and the merged values.
func (h Helm) resolve(source *chart.Chart, given map[string]any) (*chart.Chart, map[string]any, error) {
	copied := cloneChart(source)
	var err error
	eachChart(copied, map[*chart.Chart]bool{}, func(c *chart.Chart) {
		if err == nil {
			c.Values, err = h.defaultsOf(c)
		}
	})
	if err != nil {
		return nil, nil, err
	}
	if err := h.chooseSubcharts(copied, given, ""); err != nil {
		return nil, nil, fmt.Errorf("choosing subcharts: %w", err)
	}
	if err := h.importValues(copied); err != nil {
		return nil, nil, fmt.Errorf("importing values: %w", err)
	}
	values, err := h.mergeValues(copied, given, nullsErase)
	if err != nil {
		return nil, nil, fmt.Errorf("merging values: %w", err)
	}
	return copied, values, nil
}

// MergesAlike reports whether Helm 3 and 4 come to the same subcharts and the same values. It renders nothing.
func MergesAlike(source *chart.Chart, given map[string]any) bool {
	if source == nil || source.Metadata == nil {
		return false
	}
	chart3, values3, err3 := Helm3.resolve(source, given)
	chart4, values4, err4 := Helm4.resolve(source, given)
	if err3 != nil || err4 != nil {
		return false
	}
	return slices.Equal(chartPaths(chart3), chartPaths(chart4)) && reflect.DeepEqual(values3, values4)
}

// chartPaths lists where Helm's engine puts the templates of a chart and its subcharts.
func chartPaths(c *chart.Chart) []string {
	paths := []string{c.ChartFullPath()}
	for _, sub := range c.Dependencies() {
		paths = append(paths, chartPaths(sub)...)
	}
	return paths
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
	if opts.KeepVendorSuffix && opts.KubeVersion != "" {
		capabilities.KubeVersion.Version = "v" + strings.TrimPrefix(opts.KubeVersion, "v")
	}
	capabilities.HelmVersion.Version = opts.Helm.version()
	capabilities.APIVersions = slices.Concat(opts.Helm.assumedAPIs(), builtInKinds(*version), opts.APIVersions)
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
		Raw:       source.Raw,
		Lock:      source.Lock,
		Templates: source.Templates,
		Values:    source.Values,
		Files:     source.Files,
		Schema:    source.Schema,
	}
	// Helm's loader lists subcharts in the order of a map. Any one order is as right, and makes renders repeatable.
	byName := func(a, b *chart.Chart) int { return cmp.Compare(a.Name(), b.Name()) }
	for _, sub := range slices.SortedStableFunc(slices.Values(source.Dependencies()), byName) {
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

// ObjectNamespace returns the namespace that an object goes to if it names none.
func (o Options) ObjectNamespace() string { return cmp.Or(o.Destination, o.Namespace) }
