package kustomization

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/gobwas/glob"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/kustomize"
	"github.com/argobridge/argobridge/naming"
)

// OverlayFolder returns the path, in the output directory, of an Application's overlay.
func OverlayFolder(application string) string { return path.Join("kustomizations", application) }

// layout is one way to give Argo CD the directory.
type layout struct {
	source argov1.ApplicationSource
	// files is the overlay, by path from the output directory.
	files map[string][]byte
}

// layouts returns those that are worth a try, the plainest first.
func (p *Projection) layouts(files fs.FS) []layout {
	var layouts []layout
	hasVariables := slices.ContainsFunc(p.kept, func(o *object) bool { return len(o.substitutions) > 0 })
	switch isPlain := kustomize.FileIn(files, p.build.Location.Path) == ""; {
	case p.hasOverlayAlready():
	case isPlain:
		layouts = append(layouts, p.asDirectory(files))
	case !hasVariables || !p.mayHaveOverlay():
		// Variables make long patches, which people read better in a file.
		layouts = append(layouts, p.withOptions())
	}
	if p.mayHaveOverlay() {
		layouts = append(layouts, p.withOverlay(files))
	}
	return layouts
}

// mayHaveOverlay reports whether the output lives in the Kustomization's repository. An overlay names the user's directory by a relative path.
func (p *Projection) mayHaveOverlay() bool {
	if url := p.settings.Git.URL; url != "" {
		return p.build.Location.Own && naming.CanonicalURL(url) == naming.CanonicalURL(p.source.RepoURL)
	}
	return p.build.Location.Own && !p.source.IsOCI()
}

func (p *Projection) sourceAt(dir string) argov1.ApplicationSource {
	source := p.source
	source.Path = dir
	return source
}

// fileOf returns the file that declares an object, from the Kustomization's directory.
func (p *Projection) fileOf(o *object) string {
	location, name := p.build.Location, path.Join(p.belowTop, o.applied.Origin.File)
	if !location.Own {
		name = strings.TrimPrefix(name, path.Clean(location.Folder)+"/")
	}
	return strings.TrimPrefix(name, location.Path+"/")
}

// neededResources returns what Flux has found in a plain directory, without the files that have only objects which go with Flux.
func (p *Projection) neededResources() []string {
	isNeeded := map[string]bool{}
	for _, o := range p.dropped {
		isNeeded[p.fileOf(o)] = false
	}
	for _, o := range p.kept {
		isNeeded[p.fileOf(o)] = true
	}
	var resources []string
	for _, entry := range p.build.Location.Scanned {
		if needed, hasObjects := isNeeded[path.Clean(entry)]; needed || !hasObjects {
			resources = append(resources, path.Clean(entry))
		}
	}
	return resources
}

// asDirectory leaves files out by name and takes all others, so that a file which is added later is applied.
func (p *Projection) asDirectory(files fs.FS) layout {
	dir, needed := p.build.Location.Path, map[string]bool{}
	for _, name := range p.neededResources() {
		needed[name] = true
	}
	var excluded []string
	// A directory that cannot be read fails the proof.
	_ = fs.WalkDir(files, dir, func(name string, entry fs.DirEntry, err error) error {
		relative, extension := strings.TrimPrefix(name, dir+"/"), path.Ext(name)
		if err == nil && !entry.IsDir() && (extension == ".yaml" || extension == ".yml") && !needed[relative] {
			excluded = append(excluded, glob.QuoteMeta(relative))
		}
		return err
	})
	source := p.sourceAt(dir)
	source.Directory = &argov1.ApplicationSourceDirectory{Recurse: true, Include: "{*.yaml,*.yml}"}
	if len(excluded) > 0 {
		source.Directory.Exclude = "{" + strings.Join(excluded, ",") + "}"
	}
	return layout{source: source}
}

func (p *Projection) withOptions() layout {
	spec := p.spec
	options := &argov1.ApplicationSourceKustomize{
		Namespace: spec.TargetNamespace, NamePrefix: spec.NamePrefix, NameSuffix: spec.NameSuffix,
		Components: spec.Components, IgnoreMissingComponents: spec.IgnoreMissingComponents && p.settings.AtLeast(3, 0),
	}
	for _, image := range spec.Images {
		// A star keeps the new name, or the tag, that the file gives.
		text := image.Name + "=" + cmp.Or(image.NewName, "*")
		if image.NewTag != "" || image.Digest == "" {
			text += ":" + cmp.Or(image.NewTag, "*")
		}
		if image.Digest != "" {
			text += "@" + image.Digest
		}
		options.Images = append(options.Images, argov1.KustomizeImage(text))
	}
	if labels := p.commonLabels(); len(labels) > 0 {
		options.CommonLabels, options.LabelWithoutSelector, options.ForceCommonLabels = labels, true, true
	}
	// Argo CD's type is a copy of kustomize's. If they ever differ, the proof fails.
	_ = json.Unmarshal([]byte(jsontree.Canonical(slices.Concat(p.fluxPatches(), p.ownPatches()))), &options.Patches)

	source := p.sourceAt(p.build.Location.Path)
	if !options.IsZero() || len(options.Components) > 0 {
		source.Kustomize = options
	}
	return layout{source: source}
}

func (p *Projection) commonLabels() map[string]string {
	if common := p.spec.CommonMetadata; common != nil {
		return common.Labels
	}
	return nil
}

// withOverlay has two layers if it needs them: what Flux adds to the build, and above it what Flux does afterwards.
func (p *Projection) withOverlay(files fs.FS) layout {
	folder := OverlayFolder(p.ApplicationName)
	overlay := layout{source: p.sourceAt(path.Join(p.settings.Git.Path, folder)), files: map[string][]byte{}}
	add := func(dir string, k types.Kustomization) {
		k.TypeMeta = types.TypeMeta{APIVersion: types.KustomizationVersion, Kind: types.KustomizationKind}
		overlay.files[path.Join(dir, "kustomization.yaml")] = []byte(yamlText(k))
	}
	top := p.buildLayer(files, folder)
	spec := p.spec
	if spec.TargetNamespace+spec.NamePrefix+spec.NameSuffix != "" || len(top.Patches)+len(top.Images) > 0 {
		add(path.Join(folder, "build"), p.buildLayer(files, path.Join(folder, "build")))
		top = types.Kustomization{Resources: []string{"build"}}
	}
	top.Patches = p.ownPatches()
	if labels := p.commonLabels(); len(labels) > 0 {
		top.Labels = []types.Label{{Pairs: labels}}
	}
	add(folder, top)
	return overlay
}

// buildLayer returns a kustomization, for a directory of the output, that builds what Flux builds.
func (p *Projection) buildLayer(files fs.FS, folder string) types.Kustomization {
	spec, dir := p.spec, p.build.Location.Path
	toTop := strings.Repeat("../", strings.Count(path.Join(p.settings.Git.Path, folder), "/")+1)
	k := types.Kustomization{
		Namespace: spec.TargetNamespace, NamePrefix: spec.NamePrefix, NameSuffix: spec.NameSuffix, Patches: p.fluxPatches(),
	}
	resources := []string{"."}
	if kustomize.FileIn(files, dir) == "" {
		resources = p.neededResources()
	}
	for _, name := range resources {
		k.Resources = append(k.Resources, path.Join(toTop, dir, name))
	}
	for _, name := range spec.Components {
		if _, err := fs.Stat(files, path.Join(dir, name)); err == nil {
			k.Components = append(k.Components, path.Join(toTop, dir, name))
		} else if !spec.IgnoreMissingComponents {
			k.Components = append(k.Components, name)
		}
	}
	for _, image := range spec.Images {
		k.Images = append(k.Images, types.Image{Name: image.Name, NewName: image.NewName, NewTag: image.NewTag, Digest: image.Digest})
	}
	return k
}

// hasOverlayAlready reports whether the Application exists and builds one, which may have a person's edits.
func (p *Projection) hasOverlayAlready() bool {
	overlay := path.Join(p.settings.Git.Path, OverlayFolder(p.ApplicationName))
	return p.mayHaveOverlay() && p.Existing != nil && p.Existing.Spec.GetSource().Path == overlay
}
