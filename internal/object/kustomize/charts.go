package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"
	"sigs.k8s.io/yaml"
)

// Chart is a Helm chart that a kustomization inflates.
type Chart struct {
	// HelmChart has no values, since those are in Values.
	types.HelmChart
	// Dir has the chart, in the directory's files or in those of the remote base In. It is empty if the chart has to be pulled.
	Dir string
	In  Remote
	// Values are the contents of values files, in their order.
	Values [][]byte
}

// inflateCharts replaces the charts of a kustomization by files with their objects, in both of the forms that it can have.
func (s *sandbox) inflateCharts(dir string, k *types.Kustomization) error {
	type generator struct {
		Kind string
		types.HelmGlobals
		types.HelmChart
	}
	namespace := cmp.Or(k.Namespace, s.namespaces[dir])
	for _, entry := range slices.Concat(k.Resources, k.Components) {
		s.namespaces[path.Join(dir, entry)] = namespace
	}
	var generators []generator
	for _, chart := range k.HelmCharts {
		if s.PassesNamespaceToCharts {
			chart.Namespace = cmp.Or(chart.Namespace, namespace)
		}
		generators = append(generators, generator{HelmGlobals: *cmp.Or(k.HelmGlobals, &types.HelmGlobals{}), HelmChart: chart})
	}
	k.HelmCharts, k.HelmGlobals = nil, nil
	k.Generators = slices.DeleteFunc(k.Generators, func(config string) bool {
		var g generator
		if yaml.Unmarshal([]byte(config), &g) != nil || g.Kind != "HelmChartInflationGenerator" {
			return false
		}
		generators = append(generators, g)
		return true
	})
	for _, g := range generators {
		output, err := s.inflate(dir, cmp.Or(g.ChartHome, types.HelmDefaultHome), g.HelmChart)
		if err != nil {
			return fmt.Errorf("chart %s: %w", g.Name, err)
		}
		k.Resources = append(k.Resources, s.addFile(dir, output))
	}
	return nil
}

func (s *sandbox) inflate(dir, home string, given types.HelmChart) ([]byte, error) {
	if s.Inflate == nil {
		return nil, fmt.Errorf("%w: no chart is inflated here", ErrNeedsMore)
	}
	if given.Version != "" && given.Repo != "" {
		home = path.Join(home, given.Name+"-"+given.Version)
	}
	chart := Chart{HelmChart: given}
	if local := path.Join(dir, home, given.Name); s.IsDir(local) {
		files, inTree := s.locate(local)
		chart.In, chart.Dir = files.from, inTree
	} else if given.Repo == "" {
		return nil, fmt.Errorf("it has no repo, and is not in %s", home)
	}
	for _, name := range append([]string{given.ValuesFile}, given.AdditionalValuesFiles...) {
		data, err := s.readValues(dir, name)
		if err != nil {
			return nil, err
		}
		chart.Values = append(chart.Values, data)
	}
	chart.ValuesInline = nil
	output, err := withInline(chart.Values[0], given)
	if chart.Values[0] = output; err == nil {
		output, err = s.Inflate(chart)
	}
	if err != nil || !s.PassesNamespaceToCharts {
		return output, err
	}
	return markAsInflated(output)
}

func (s *sandbox) readValues(dir, name string) ([]byte, error) {
	switch {
	case name == "":
		return nil, nil
	case IsRemote(name, false):
		fetched, err := s.fetch(dir, Remote{URL: name})
		if err != nil {
			return nil, fmt.Errorf("%w: a values file is remote, and %w", ErrNeedsMore, err)
		}
		name = fetched
	case s.RootOnly && !filepath.IsLocal(name):
		return nil, fmt.Errorf("%w: %s", ErrReadsOutside, name)
	}
	data, err := s.ReadFile(path.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no values file %s", name)
	}
	return data, err
}

// withInline merges valuesInline with the values file as kustomize does, where a null removes a key before Helm sees it.
func withInline(file []byte, chart types.HelmChart) ([]byte, error) {
	switch {
	case len(chart.ValuesInline) == 0:
		return file, nil
	case chart.ValuesMerge == "replace":
		return yaml.Marshal(chart.ValuesInline)
	case chart.ValuesMerge == "merge" && chart.ValuesFile == "":
		return nil, fmt.Errorf("%w: valuesMerge lets the chart's own defaults win", ErrNeedsMore)
	}
	under, fileErr := kyaml.Parse(string(file) + "\n")
	if errors.Is(fileErr, io.EOF) {
		under, fileErr = kyaml.Parse("{}")
	}
	over, inlineErr := kyaml.FromMap(chart.ValuesInline)
	if chart.ValuesMerge == "merge" {
		under, over = over, under
	}
	if fileErr == nil && inlineErr == nil {
		if merged, err := merge2.Merge(over, under, kyaml.MergeOptions{}); err == nil {
			return merged.MarshalJSON()
		}
	}
	return nil, errors.New("its values file and valuesInline cannot be merged")
}

func markAsInflated(output []byte) ([]byte, error) {
	resources, err := resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory()).NewResMapFromBytes(output)
	if err == nil {
		err = resources.AnnotateAll(konfig.HelmGeneratedAnnotation, "true")
	}
	if err != nil {
		return nil, WithoutContent(err)
	}
	return resources.AsYaml()
}
