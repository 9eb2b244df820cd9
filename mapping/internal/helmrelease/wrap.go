package helmrelease

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/kustomize"
	"github.com/argobridge/argobridge/internal/object/wrapper"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/naming"
)

// wrappersFolder holds one Kustomize wrapper for each Application that needs it.
const wrappersFolder = "wrappers"

// HasWrapper reports whether the files of a release are a Kustomize wrapper.
func HasWrapper(files map[string][]byte) bool {
	return slices.ContainsFunc(jsontree.Keys(files), func(name string) bool { return strings.HasPrefix(name, wrappersFolder+"/") })
}

// readPostRenderers decides whether the release gets a wrapper.
func (p *Projection) readPostRenderers() {
	w := &wrapper.Wrapper{}
	for i, renderer := range jsontree.Get[[]any](p.self.Object, "spec", "postRenderers") {
		at := p.self.At(jsontree.Index("/spec/postRenderers", i))
		layer, err := layerOf(jsontree.Get[map[string]any](renderer, "kustomize"))
		if err != nil {
			p.Findings.Block(finding.InvalidInput, at, "A patch or an image has the wrong form.")
		} else if err := kustomize.CheckPatches(layer.Patches); err != nil {
			p.Findings.Block(finding.InvalidInput, at, "A patch is refused: %v.", err)
		} else if len(layer.Patches)+len(layer.Images) > 0 {
			w.Layers = append(w.Layers, layer)
		}
	}
	if common := p.spec.CommonMetadata; common != nil {
		w.Labels, w.Annotations = common.Labels, common.Annotations
	}
	switch obstacle, setting := p.wrapperObstacle(); {
	case len(w.Layers)+len(w.Labels)+len(w.Annotations) == 0:
	case obstacle == "":
		p.wrapper = w
	case len(w.Layers) > 0:
		p.Findings.Block(finding.PostRenderers, p.self.At("/spec/postRenderers").See(setting),
			"Argo CD can patch a chart only through a Kustomize wrapper. %s", obstacle)
	default:
		p.Findings.Hold(finding.NoEquivalent, p.self.At("/spec/commonMetadata").See(setting),
			"Without a Kustomize wrapper these labels and annotations are lost. %s", obstacle)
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
func (p *Projection) wrapperObstacle() (string, finding.Setting) {
	c, git := p.Chart, p.settings.Git
	switch {
	case p.settings.ForPlugin:
	case git.URL == "":
		return "Give the place in Git where the output will live.", finding.SetGitLocation
	case len(c.ValuesFiles) > 0:
		return "A wrapper cannot use valuesFiles: move their content into the values.", ""
	case c.PlainHTTP:
		return "Kustomize cannot reach a registry over plain HTTP: give it TLS.", ""
	case c.Kind == fromGit && !p.chartIsBesideWrapper():
		return "Kustomize can use a chart in Git only from a directory on the wrapper's own branch: " +
			"put the output on that branch, or publish the chart to a registry.", finding.SetGitRevision
	case c.Kind == fromOCI && !isRange(tagToVersion(c.Version)):
		return "Kustomize finds a chart only by its version: name one in the OCIRepository.", ""
	}
	return "", ""
}

// chartIsBesideWrapper reports whether a chart in Git is in a directory of the wrapper's repository and branch.
func (p *Projection) chartIsBesideWrapper() bool {
	chart, git := p.Chart, p.settings.Git
	sameRepository := naming.CanonicalURL(chart.URL) == naming.CanonicalURL(git.URL)
	sameBranch := strings.TrimPrefix(git.Revision, "refs/heads/") == strings.TrimPrefix(chart.Version, "refs/heads/")
	return sameRepository && sameBranch && chart.Name != "."
}

// pointAtWrapper gives the Application a wrapper as its source, in place of the chart.
func (p *Projection) pointAtWrapper() {
	git := p.settings.Git
	p.Application.Spec.Source = &argov1.ApplicationSource{
		RepoURL: git.URL, TargetRevision: git.Revision, Path: path.Join(git.Path, WrapperFolder(p.ApplicationName)),
	}
	p.writeWrapper()
	field := "/spec/postRenderers"
	if len(p.wrapper.Layers) == 0 {
		field = "/spec/commonMetadata"
	}
	p.Findings.Warn(finding.EnableHelm, p.self.At(field),
		"The Application uses a Kustomize wrapper. Commit it, and set `kustomize.buildOptions: --enable-helm` in argocd-cm.")
	if p.Chart.Kind != fromGit && p.needsLogin {
		p.Findings.Warn(finding.Approximate, p.self.At(field),
			"Kustomize does not get Argo CD's repository credentials. Give the repo server Helm credentials of its own for this source.")
	}
	const asFloat = "In a wrapper, an integer from a targetPath reaches the chart as a float, which prints 1000000 as 1e+06. " +
		"Quote it in its source."
	isLarge := func(parameter argov1.HelmParameter) bool {
		return len(strings.TrimPrefix(parameter.Value, "-")) > len("999999")
	}
	if slices.ContainsFunc(p.source.Helm.Parameters, isLarge) {
		p.Findings.Hold(finding.Approximate, p.self.At("/spec/valuesFrom"), asFloat)
	} else if len(p.source.Helm.Parameters) > 0 {
		p.Findings.Warn(finding.Approximate, p.self.At("/spec/valuesFrom"), asFloat)
	}
	if p.Chart.SkipSchemaValidation {
		p.Chart.SkipSchemaValidation = false
		p.Findings.Warn(finding.NoEquivalent, p.self.At(field), "Kustomize cannot skip the chart's schema, so the values have to pass it.")
	}
}

// WrapperFolder returns the path, in the output directory, of an Application's wrapper.
func WrapperFolder(application string) string { return path.Join(wrappersFolder, application) }

func (p *Projection) writeWrapper() {
	c := p.Chart
	chart := wrapper.Chart{
		Repo: c.URL, Name: c.Name, Version: strings.TrimPrefix(tagToVersion(c.Version), "="),
		ReleaseName: c.ReleaseName, Namespace: c.Namespace, IncludeCRDs: !c.SkipCRDs,
		Values: p.valuesOrEmpty(),
	}
	if c.Kind == fromGit {
		toRoot := strings.Repeat("../", strings.Count(p.Application.Spec.Source.Path, "/")+1)
		chart.Home, chart.Name = path.Join(toRoot, path.Dir(c.Name)), path.Base(c.Name)
		chart.Repo, chart.Version = "", ""
	} else if c.Name == "" {
		address := strings.TrimRight(c.URL, "/")
		cut := strings.LastIndex(address, "/")
		chart.Repo, chart.Name = address[:cut], address[cut+1:]
	}
	files, err := p.wrapper.Files(chart)
	if err != nil {
		p.Findings.Block(finding.PostRenderers, p.self.At("/spec/postRenderers"), "The wrapper cannot be written as YAML.")
	}
	p.Files = map[string][]byte{}
	for name, content := range files {
		p.Files[path.Join(WrapperFolder(p.ApplicationName), name)] = content
	}
}

// PostRender returns rendered objects as the wrapper will leave them, or as they are if there is none.
func (p *Projection) PostRender(objects []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	if p.wrapper == nil {
		return objects, nil
	}
	contents := make([]map[string]any, len(objects))
	for i, object := range objects {
		contents[i] = object.Object
	}
	contents, err := p.wrapper.Apply(contents)
	patched := make([]*unstructured.Unstructured, len(contents))
	for i, content := range contents {
		patched[i] = &unstructured.Unstructured{Object: content}
	}
	return patched, err
}
