package wrapper

import (
	"errors"
	"fmt"
	"io/fs"
	"path"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"
)

// layerFile has the fields that a wrapper's kustomization may have. Kustomize would follow a
// path or a URL in most others, so a file with one of those is refused and never built.
type layerFile struct {
	types.TypeMeta `json:",inline"`
	Resources      []string           `json:"resources"`
	HelmCharts     []types.HelmChart  `json:"helmCharts"`
	HelmGlobals    *types.HelmGlobals `json:"helmGlobals"`
	Images         []types.Image      `json:"images"`
	Transformers   []string           `json:"transformers"`
	Patches        []struct {
		Patch  string          `json:"patch"`
		Target *types.Selector `json:"target"`
	} `json:"patches"`
}

// ErrForeign means that a directory is not a wrapper as this package writes them.
var ErrForeign = errors.New("the directory is not a Kustomize wrapper of argobridge's form")

// Read is the inverse of [Wrapper.Files]. The directory may have been edited, as long as it keeps its form.
// The chart's Home is from the top of files.
func Read(files fs.FS, dir string) (*Wrapper, Chart, error) {
	const maxLayers = 100
	w := &Wrapper{}
	for range maxLayers {
		name := path.Join(dir, kustomizationFile)
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, Chart{}, err
		}
		var layer layerFile
		if yaml.UnmarshalStrict(data, &layer) != nil || !w.addInnerLayer(layer) {
			return nil, Chart{}, fmt.Errorf("%s: %w", name, ErrForeign)
		}
		switch {
		case len(layer.HelmCharts) == 1 && len(layer.Resources) == 0:
			chart, err := readChart(files, dir, layer)
			return w, chart, err
		case len(layer.HelmCharts) > 0 || len(layer.Resources) != 1 || layer.Resources[0] != innerFolder:
			return nil, Chart{}, fmt.Errorf("%s: %w", name, ErrForeign)
		}
		dir = path.Join(dir, innerFolder)
	}
	return nil, Chart{}, ErrForeign
}

// addInnerLayer reports whether the layer has a wrapper's form.
func (w *Wrapper) addInnerLayer(file layerFile) bool {
	isOutermost := len(w.Layers) == 0
	layer := Layer{Images: file.Images}
	for _, patch := range file.Patches {
		layer.Patches = append(layer.Patches, types.Patch{Patch: patch.Patch, Target: patch.Target})
	}
	w.Layers = append([]Layer{layer}, w.Layers...)
	for _, text := range file.Transformers {
		var transformer struct {
			Kind                string
			Labels, Annotations map[string]string
		}
		if !isOutermost || yaml.Unmarshal([]byte(text), &transformer) != nil {
			return false
		}
		switch transformer.Kind {
		case "LabelTransformer":
			w.Labels = transformer.Labels
		case "AnnotationsTransformer":
			w.Annotations = transformer.Annotations
		default:
			return false
		}
	}
	return true
}

func readChart(files fs.FS, dir string, layer layerFile) (Chart, error) {
	chart := Chart{HelmChart: layer.HelmCharts[0]}
	if len(chart.ValuesInline)+len(chart.AdditionalValuesFiles) > 0 || chart.ValuesFile != valuesFile {
		return Chart{}, fmt.Errorf("%s has values outside %s: %w", dir, valuesFile, ErrForeign)
	}
	if layer.HelmGlobals != nil {
		chart.Home = path.Join(dir, layer.HelmGlobals.ChartHome)
	}
	values, err := fs.ReadFile(files, path.Join(dir, valuesFile))
	chart.Values = string(values)
	return chart, err
}
