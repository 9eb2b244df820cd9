package source

import (
	"maps"
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// Overlays says which files and directories the kustomization files of a tree include. It builds nothing, so it
// also knows of a kustomization that does not build.
type Overlays struct {
	tree *Tree
	// includes has, for each directory with a kustomization file, that file and then its resources and components.
	includes map[string][]string
	// named has all that a kustomization file includes or patches with, and each component.
	named map[string]bool
}

// ReadOverlays reads each kustomization file. One that does not parse includes nothing.
func ReadOverlays(tree *Tree) Overlays {
	o := Overlays{tree: tree, includes: map[string][]string{}, named: map[string]bool{}}
	for name, file := range tree.Files {
		if !slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name)) {
			continue
		}
		var k types.Kustomization
		if text, err := file.Read(); err == nil && yamlstream.CheckAliases(text) == nil {
			_ = yaml.Unmarshal([]byte(text), &k) // What was decoded before the fault still counts.
		}
		k.FixKustomization()
		dir := path.Dir(name)
		o.includes[dir] = append(o.includes[dir], name)
		for _, entry := range slices.Concat(k.Resources, k.Components) {
			o.includes[dir], o.named[path.Join(dir, entry)] = append(o.includes[dir], path.Join(dir, entry)), true
		}
		for _, patch := range k.Patches {
			if patch.Path != "" {
				o.named[path.Join(dir, patch.Path)] = true
			}
		}
		o.named[dir] = o.named[dir] || k.Kind == types.ComponentKind
	}
	return o
}

// IsNamed reports whether a kustomization file names a file or a directory.
func (o Overlays) IsNamed(name string) bool { return o.named[name] }

// Outermost returns, in order, the directories with a kustomization file that no other includes.
func (o Overlays) Outermost() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(o.includes)), o.IsNamed)
}

// Files returns the kustomization files and the resources that Flux would build a directory from.
func (o Overlays) Files(dir string) []string {
	var files []string
	seen := map[string]bool{}
	for queue := []string{dir}; len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		if seen[name] {
			continue
		}
		seen[name] = true
		switch {
		case o.includes[name] != nil:
			queue = append(queue, o.includes[name]...)
		case o.tree.Folders[name]:
			queue = append(queue, o.tree.Under(name)...)
		default:
			files = append(files, name)
			if slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name)) {
				queue = append(queue, path.Dir(name))
			}
		}
	}
	return files
}
