package kustomize

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// Reach is what a build of a directory may read. It is found from the kustomization files alone, so it is far cheaper than the build.
type Reach struct {
	// Paths are files, and the directories of charts. Some may not exist.
	Paths []string
	// Dirs have the kustomizations that are included, at any depth.
	Dirs []string
	// Remotes are its remote entries.
	Remotes []Remote
	// HasPlugins is set if the configuration of a plugin may name further files, and HasCharts if a chart is inflated.
	HasPlugins, HasCharts bool
	// ChangesObjects is set unless every kustomization only lists resources.
	ChangesObjects bool
	IsComponent    bool
}

// ReachOf returns that of the kustomization in a directory, with some further components.
func ReachOf(files fs.FS, dir string, components ...string) Reach {
	var r Reach
	r.add(files, dir, components, map[string]bool{})
	return r
}

func (r *Reach) add(files fs.FS, dir string, more []string, seen map[string]bool) {
	isTop := len(seen) == 0
	seen[dir] = true
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		r.Paths = append(r.Paths, path.Join(dir, name))
	}
	var k types.Kustomization
	data, err := fs.ReadFile(files, FileIn(files, dir))
	if err != nil || yamlstream.CheckAliases(string(data)) != nil || k.Unmarshal(data) != nil {
		r.ChangesObjects = true // Only the build can say what is wrong.
		return
	}
	k.FixKustomization()
	Modernize(&k)
	r.IsComponent = r.IsComponent || isTop && k.Kind == types.ComponentKind
	r.HasPlugins = r.HasPlugins || len(k.Generators)+len(k.Transformers)+len(k.Validators) > 0
	onlyResources := types.Kustomization{TypeMeta: k.TypeMeta, Resources: k.Resources}
	r.ChangesObjects = r.ChangesObjects || jsontree.Canonical(k) != jsontree.Canonical(onlyResources)
	entries := slices.Concat(entriesOf(&k), more)
	for _, chart := range k.HelmCharts {
		home := cmp.Or(cmp.Or(k.HelmGlobals, &types.HelmGlobals{}).ChartHome, types.HelmDefaultHome)
		entries, r.HasCharts = slices.Concat(entries, chart.AdditionalValuesFiles, []string{chart.ValuesFile, home}), true
	}
	for _, entry := range entries {
		switch name := path.Join(dir, entry); {
		case entry == "" || strings.Contains(entry, "\n") || seen[name]:
		case IsRemote(entry, false):
			r.Remotes, r.Paths = append(r.Remotes, ParseRemote(entry, true)), append(r.Paths, name)
		case !yamlstream.HasExtension(name) && FileIn(files, name) != "":
			r.Dirs = append(r.Dirs, name)
			r.add(files, name, nil, seen)
		default:
			r.Paths = append(r.Paths, name)
		}
	}
}
