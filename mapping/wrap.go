package mapping

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/wrapper"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/naming"
)

// wrappersFolder holds one Kustomize wrapper for each Application that needs it.
const wrappersFolder = "wrappers"

// readPostRenderers decides whether the release gets a wrapper.
func (r *Release) readPostRenderers() {
	w := &wrapper.Wrapper{}
	for i, renderer := range jsontree.Get[[]any](r.self.Object, "spec", "postRenderers") {
		layer, err := layerOf(jsontree.Get[map[string]any](renderer, "kustomize"))
		if err != nil {
			r.block(finding.InvalidInput, r.self, jsontree.Index("/spec/postRenderers", i), "A patch or an image has the wrong form.")
		} else if len(layer.Patches)+len(layer.Images) > 0 {
			w.Layers = append(w.Layers, layer)
		}
	}
	if common := r.spec.CommonMetadata; common != nil {
		w.Labels, w.Annotations = common.Labels, common.Annotations
	}
	switch obstacle := r.wrapperObstacle(); {
	case len(w.Layers)+len(w.Labels)+len(w.Annotations) == 0:
	case obstacle == "":
		r.wrapper = w
	case len(w.Layers) > 0:
		r.block(finding.PostRenderers, r.self, "/spec/postRenderers", "Argo CD can patch a chart only through a Kustomize wrapper. %s", obstacle)
	default:
		r.hold(finding.NoEquivalent, r.self, "/spec/commonMetadata", "Without a Kustomize wrapper these labels and annotations are lost. %s", obstacle)
	}
}

// layerOf reads a post-renderer from the raw object, since the API types lack the patches of the beta versions.
func layerOf(raw map[string]any) (wrapper.Layer, error) {
	var renderer struct {
		Patches               []types.Patch     `json:"patches"`
		Images                []types.Image     `json:"images"`
		PatchesStrategicMerge []json.RawMessage `json:"patchesStrategicMerge"`
		PatchesJSON6902       []struct {
			Patch  json.RawMessage `json:"patch"`
			Target *types.Selector `json:"target"`
		} `json:"patchesJson6902"`
	}
	data, err := json.Marshal(raw)
	if err == nil {
		err = json.Unmarshal(data, &renderer)
	}
	// Kustomize runs strategic merges first, then patches, then JSON patches.
	layer := wrapper.Layer{Images: renderer.Images}
	for _, patch := range renderer.PatchesStrategicMerge {
		layer.Patches = append(layer.Patches, types.Patch{Patch: readablePatch(patch)})
	}
	for _, patch := range renderer.Patches {
		// Flux has no path here, and Kustomize would read the file or URL that it names.
		layer.Patches = append(layer.Patches, types.Patch{Patch: patch.Patch, Target: patch.Target})
	}
	for _, patch := range renderer.PatchesJSON6902 {
		layer.Patches = append(layer.Patches, types.Patch{Patch: readablePatch(patch.Patch), Target: patch.Target})
	}
	return layer, err
}

func readablePatch(patch json.RawMessage) string {
	if text, err := yaml.JSONToYAML(patch); err == nil {
		return string(text)
	}
	return string(patch)
}

// wrapperObstacle says why the chart cannot be inflated by Kustomize, or returns "".
func (r *Release) wrapperObstacle() string {
	c, git := r.Chart, r.settings.Git
	switch {
	case git.URL == "":
		return "Give the place in Git where the output will live, with --git-url and --git-path."
	case len(c.ValuesFiles) > 0:
		return "A wrapper cannot use valuesFiles: move their content into the values."
	case c.PlainHTTP:
		return "Kustomize cannot reach a registry over plain HTTP: give it TLS."
	case c.Kind == SourceGit && (naming.CanonicalURL(c.URL) != naming.CanonicalURL(git.URL) || c.Name == "." || strings.TrimPrefix(git.Revision, "refs/heads/") != strings.TrimPrefix(c.Version, "refs/heads/")):
		return "Kustomize can use a chart in Git only from a folder on the wrapper's own branch: " +
			"name that branch with --git-revision, or publish the chart to a registry."
	case c.Kind == SourceOCI && !isRange(strings.ReplaceAll(c.Version, "_", "+")):
		return "Kustomize finds a chart only by its version: name one in the OCIRepository."
	}
	return ""
}

// wrap points the Application at a wrapper in place of the chart.
func (r *Release) wrap(chart argov1.ApplicationSource) {
	git := r.settings.Git
	r.Application.Spec.Source = &argov1.ApplicationSource{RepoURL: git.URL, TargetRevision: git.Revision, Path: path.Join(git.Path, r.wrapperFolder())}
	r.writeWrapper()
	field := "/spec/postRenderers"
	if len(r.wrapper.Layers) == 0 {
		field = "/spec/commonMetadata"
	}
	r.report(finding.EnableHelm, finding.Warning, r.self, field,
		"The Application uses a Kustomize wrapper. Commit it, and set `kustomize.buildOptions: --enable-helm` in argocd-cm; "+
			"--out-dir writes the wrapper and that patch.")
	if r.Chart.Kind != SourceGit && r.needsLogin {
		r.report(finding.Approximate, finding.Warning, r.self, field,
			"Kustomize does not get Argo CD's repository credentials. Give the repo server a Helm login of its own for this source.")
	}
	if len(chart.Helm.Parameters) > 0 {
		r.report(finding.Approximate, finding.Warning, r.self, "/spec/valuesFrom",
			"In a wrapper, an integer from a targetPath reaches the chart as a float, which prints 1000000 as 1e+06. Quote it in its source.")
	}
	if r.Chart.SkipSchemaValidation {
		r.Chart.SkipSchemaValidation = false
		r.report(finding.NoEquivalent, finding.Warning, r.self, field, "Kustomize cannot skip the chart's schema, so the values have to pass it.")
	}
}

func (r *Release) wrapperFolder() string { return path.Join(wrappersFolder, r.applicationName) }

func (r *Release) writeWrapper() {
	c := r.Chart
	chart := wrapper.Chart{
		HelmChart: types.HelmChart{
			Repo: c.URL, Name: c.Name, Version: strings.TrimPrefix(strings.ReplaceAll(c.Version, "_", "+"), "="),
			ReleaseName: c.ReleaseName, Namespace: c.Namespace, IncludeCRDs: !c.SkipCRDs,
		},
		Values: cmp.Or(r.valuesText, "{}\n"),
	}
	if c.Kind == SourceGit {
		toRoot := strings.Repeat("../", strings.Count(r.Application.Spec.Source.Path, "/")+1)
		chart.Home, chart.Name, chart.Repo, chart.Version = path.Join(toRoot, path.Dir(c.Name)), path.Base(c.Name), "", ""
	} else if address := strings.TrimRight(c.URL, "/"); c.Name == "" {
		cut := strings.LastIndex(address, "/")
		chart.Repo, chart.Name = address[:cut], address[cut+1:]
	}
	files, err := r.wrapper.Files(chart)
	if err != nil {
		r.block(finding.PostRenderers, r.self, "/spec/postRenderers", "The wrapper cannot be written as YAML.")
	}
	r.Files = map[string][]byte{}
	for name, content := range files {
		r.Files[path.Join(r.wrapperFolder(), name)] = content
	}
}

// PostRender returns rendered objects as the release's wrapper will leave them,
// or as they are if it has none.
func (r *Release) PostRender(objects []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	if r.wrapper == nil {
		return objects, nil
	}
	contents := make([]map[string]any, len(objects))
	for i, object := range objects {
		contents[i] = object.Object
	}
	contents, err := r.wrapper.Apply(contents)
	patched := make([]*unstructured.Unstructured, len(contents))
	for i, content := range contents {
		patched[i] = &unstructured.Unstructured{Object: content}
	}
	return patched, err
}
