// Package wrapper writes the Kustomize folder that inflates a chart and applies
// a HelmRelease's post-renderers and common metadata to it.
package wrapper

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/argobridge/argobridge/internal/kustomize"
	"github.com/argobridge/argobridge/internal/yamlstream"
)

const (
	kustomizationFile = "kustomization.yaml"
	valuesFile        = "values.yaml"
	// innerFolder holds the layer that runs before the one around it.
	innerFolder = "base"
)

// Layer is one post-renderer.
type Layer struct {
	Patches []types.Patch
	Images  []types.Image
}

// Wrapper is what happens to a chart's output. One kustomization runs all its
// patches before all its images, so each layer gets a folder of its own.
type Wrapper struct {
	Layers              []Layer
	Labels, Annotations map[string]string
}

// Chart is the chart to inflate.
type Chart struct {
	types.HelmChart
	// Home is the folder that holds the chart, from the wrapper's own, if it is in the same repository.
	Home   string
	Values string
}

// Files returns the wrapper's files by their path in its folder.
func (w *Wrapper) Files(chart Chart) (map[string][]byte, error) {
	chart.ValuesFile = valuesFile
	innermost := types.Kustomization{HelmCharts: []types.HelmChart{chart.HelmChart}}
	if chart.Home != "" {
		innermost.HelmGlobals = &types.HelmGlobals{ChartHome: path.Join(strings.Repeat("../", w.depth()), chart.Home)}
	}
	return w.files(innermost, valuesFile, []byte(chart.Values))
}

// Apply returns what the wrapper makes of rendered objects.
func (w *Wrapper) Apply(objects []map[string]any) ([]map[string]any, error) {
	const input = "rendered.yaml"
	var stream bytes.Buffer
	for _, object := range objects {
		text, err := yamlstream.Marshal(object)
		if err != nil {
			return nil, err
		}
		stream.WriteString("---\n")
		stream.Write(text)
	}
	files, err := w.files(types.Kustomization{Resources: []string{input}}, input, stream.Bytes())
	if err != nil {
		return nil, err
	}
	memory := filesys.MakeFsInMemory()
	for name, content := range files {
		if err := memory.WriteFile("/"+name, content); err != nil {
			return nil, err
		}
	}
	built, err := kustomize.Build(memory, "/")
	if err != nil {
		return nil, fmt.Errorf("applying the post-renderers: %w", kustomize.WithoutContent(err))
	}
	patched := make([]map[string]any, built.Size())
	for i, resource := range built.Resources() {
		data, err := resource.MarshalJSON()
		if err == nil {
			err = utiljson.Unmarshal(data, &patched[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return patched, nil
}

func (w *Wrapper) depth() int { return max(len(w.Layers)-1, 0) }

func (w *Wrapper) files(innermost types.Kustomization, inputName string, input []byte) (map[string][]byte, error) {
	folder := func(layer int) string { return strings.Repeat(innerFolder+"/", w.depth()-layer) }
	files := map[string][]byte{folder(0) + inputName: input}
	k := innermost
	for i := range w.depth() + 1 {
		k.APIVersion, k.Kind = types.KustomizationVersion, types.KustomizationKind
		if i < len(w.Layers) {
			k.Patches, k.Images = w.Layers[i].Patches, w.Layers[i].Images
		}
		if i == w.depth() {
			k.Transformers = append(metadataTransformer("LabelTransformer", "labels", w.Labels),
				metadataTransformer("AnnotationsTransformer", "annotations", w.Annotations)...)
		}
		text, err := yamlstream.Marshal(k)
		if err != nil {
			return nil, err
		}
		files[folder(i)+kustomizationFile] = text
		k = types.Kustomization{Resources: []string{innerFolder}}
	}
	return files, nil
}

// metadataTransformer sets top-level labels or annotations after all else.
// Kustomize's commonAnnotations would reach into Pod templates, which Flux does not.
func metadataTransformer(kind, field string, pairs map[string]string) []string {
	if len(pairs) == 0 {
		return nil
	}
	quoted, _ := json.Marshal(pairs) // strings only
	return []string{fmt.Sprintf(
		"apiVersion: builtin\nkind: %s\nmetadata:\n  name: common-%s\n%[2]s: %s\nfieldSpecs:\n- path: metadata/%[2]s\n  create: true\n",
		kind, field, quoted)}
}
