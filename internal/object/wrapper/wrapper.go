package wrapper

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/argobridge/argobridge/internal/object/kustomize"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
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
// patches before all its images, so each layer gets a directory of its own.
type Wrapper struct {
	// Layers run in this order.
	Layers []Layer
	// Labels and Annotations are set on every object, after all layers.
	Labels, Annotations map[string]string
}

// Chart is the chart to inflate.
type Chart struct {
	types.HelmChart
	// Home is the path from the wrapper's directory to the one that holds the chart, if that is in the same repository.
	Home string
	// Values is the text of the values file.
	Values string
}

// Files returns the wrapper's files by their path in its directory.
func (w *Wrapper) Files(chart Chart) (map[string][]byte, error) {
	chart.ValuesFile = valuesFile
	innermost := types.Kustomization{HelmCharts: []types.HelmChart{chart.HelmChart}}
	if chart.Home != "" {
		toOutermost := strings.Repeat("../", w.depth())
		innermost.HelmGlobals = &types.HelmGlobals{ChartHome: path.Join(toOutermost, chart.Home)}
	}
	return w.layOut(innermost, valuesFile, []byte(chart.Values))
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
	files, err := w.layOut(types.Kustomization{Resources: []string{input}}, input, stream.Bytes())
	if err != nil {
		return nil, err
	}
	memory := fstest.MapFS{}
	for name, content := range files {
		memory[name] = &fstest.MapFile{Data: content}
	}
	built, err := kustomize.Folder{Files: memory, Dir: "."}.Build()
	if err != nil {
		return nil, fmt.Errorf("applying the post-renderers: %w", err)
	}
	patched := make([]map[string]any, len(built))
	for i, object := range built {
		patched[i] = object.Content
	}
	return patched, nil
}

// depth returns how many directories lie below the outermost one.
func (w *Wrapper) depth() int { return max(len(w.Layers)-1, 0) }

// layOut returns a kustomization for each layer. The first builds on innermost, which reads the input file beside it.
func (w *Wrapper) layOut(innermost types.Kustomization, inputName string, input []byte) (map[string][]byte, error) {
	folder := func(layer int) string { return strings.Repeat(innerFolder+"/", w.depth()-layer) }
	files := map[string][]byte{folder(0) + inputName: input}
	kustomization := innermost
	for i := range w.depth() + 1 {
		kustomization.APIVersion = types.KustomizationVersion
		kustomization.Kind = types.KustomizationKind
		if i < len(w.Layers) {
			kustomization.Patches = w.Layers[i].Patches
			kustomization.Images = w.Layers[i].Images
		}
		if isOutermost := i == w.depth(); isOutermost {
			kustomization.Transformers = slices.Concat(
				metadataTransformer("LabelTransformer", "labels", w.Labels),
				metadataTransformer("AnnotationsTransformer", "annotations", w.Annotations),
			)
		}
		text, err := yamlstream.Marshal(kustomization)
		if err != nil {
			return nil, err
		}
		files[folder(i)+kustomizationFile] = text
		kustomization = types.Kustomization{Resources: []string{innerFolder}}
	}
	return files, nil
}

// transformerFormat is an inline kustomize transformer. It takes its kind, the field of the metadata, and the pairs.
const transformerFormat = `apiVersion: builtin
kind: %[1]s
metadata:
  name: common-%[2]s
%[2]s: %[3]s
fieldSpecs:
- path: metadata/%[2]s
  create: true
`

// metadataTransformer returns a transformer that sets top-level labels or annotations, or none if there
// are no pairs. Kustomize's commonAnnotations would reach into Pod templates too, which Flux does not.
func metadataTransformer(kind, field string, pairs map[string]string) []string {
	if len(pairs) == 0 {
		return nil
	}
	quoted, _ := json.Marshal(pairs) // This cannot fail for strings.
	return []string{fmt.Sprintf(transformerFormat, kind, field, quoted)}
}
