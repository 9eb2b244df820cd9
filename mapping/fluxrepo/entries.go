package fluxrepo

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/builder"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/source"
)

// bootstrapHints is what the files of a repository say about where its clusters start.
type bootstrapHints struct {
	// entries are named by a Kustomization that applies its own file, or by a FluxInstance.
	entries map[string]bool
	// withKustomizations are the files that declare a Flux Kustomization.
	withKustomizations []string
	// paths are the directories that those Kustomizations apply.
	paths map[string]bool
	// pathsIn has those directories by the file that names them. It has a file with a FluxInstance too.
	pathsIn  map[string][]string
	overlays source.Overlays
}

// Entries returns the directories from which the clusters of a repository start, each fit for [Walk]. It finds them by
// the bootstrap Kustomizations and the FluxInstances, also where a patch sets their path.
// Where Git has neither, it takes the directories whose Kustomizations no other applies.
func Entries(repository fs.FS) ([]string, error) {
	files, err := source.List(repository, "")
	if err != nil {
		return nil, err
	}
	hints := findBootstrapHints(files.Filtered(""))
	if len(hints.entries) == 0 {
		hints.guessEntries(files)
	}
	return slices.Sorted(maps.Keys(hints.entries)), nil
}

func (h *bootstrapHints) guessEntries(repository *source.Tree) {
	// Directories of clusters are the custom, and beside them the rest are bases.
	isInClusters := func(name string) bool { return slices.Contains(strings.Split(name, "/"), "clusters") }
	isHere := func(dir string) bool { return dir != "." && repository.Folders[dir] }
	// Without either sign, these are the files of some other repository, or of a part of one.
	// The paths alone do not tell, since those in an ExternalArtifact start somewhere else.
	if !slices.ContainsFunc(jsontree.Keys(h.paths), isHere) && !slices.ContainsFunc(h.withKustomizations, isInClusters) {
		return
	}
	// The shallowest come first, since an entry applies its sub-directories too.
	byDepth := func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") }
	for _, file := range slices.SortedStableFunc(slices.Values(h.withKustomizations), byDepth) {
		isApplied := false
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			isApplied = isApplied || h.paths[dir] || h.entries[dir]
		}
		if !isApplied {
			h.entries[path.Dir(file)] = true
		}
	}
	if slices.ContainsFunc(jsontree.Keys(h.entries), isInClusters) {
		maps.DeleteFunc(h.entries, func(dir string, _ bool) bool { return !isInClusters(dir) })
	}
}

func findBootstrapHints(repository *source.Tree) bootstrapHints {
	hints := bootstrapHints{entries: map[string]bool{}, paths: map[string]bool{}, pathsIn: map[string][]string{}}
	for _, name := range repository.Under(".") {
		if !yamlstream.HasExtension(name) {
			continue
		}
		text, err := repository.Files[name].Read()
		if err != nil || !strings.Contains(text, kustomizeGroup+"/v") && !strings.Contains(text, "FluxInstance") {
			continue
		}
		for _, chunk := range yamlstream.Split(text) {
			documents, _ := chunk.Decode() // A broken one is reported by the walk that uses it.
			for _, document := range documents {
				hints.add(name, document.Value)
			}
		}
	}
	hints.overlays = source.ReadOverlays(repository)
	hints.addPatchedEntries(repository)
	maps.DeleteFunc(hints.entries, func(dir string, _ bool) bool { return !repository.Folders[dir] })
	return hints
}

// addPatchedEntries finds the clusters that share their bootstrap files, and each set the path by a patch.
func (h *bootstrapHints) addPatchedEntries(repository *source.Tree) {
	for _, dir := range h.overlays.Outermost() {
		if !slices.ContainsFunc(h.overlays.Files(dir), h.namesPaths) {
			continue
		}
		built := bootstrapHints{entries: h.entries, paths: h.paths, pathsIn: map[string][]string{}}
		for _, object := range builder.Run(repository, specFor(dir), builder.Host{Cancelled: func() error { return nil }}).Objects {
			built.add(builder.KustomizationIn(repository, dir), object.Value)
		}
	}
}

func (h *bootstrapHints) namesPaths(file string) bool { return len(h.pathsIn[file]) > 0 }

func specFor(dir string) (spec builder.Spec) {
	spec.Path = dir
	return spec
}

func (h *bootstrapHints) add(file string, object any) {
	switch jsontree.Get[string](object, "kind") {
	case "FluxInstance":
		if dir := jsontree.Get[string](object, "spec", "sync", "path"); dir != "" {
			h.entries[source.Clean(dir)] = true
			h.pathsIn[file] = append(h.pathsIn[file], source.Clean(dir))
		}
	case "Kustomization":
		if !strings.HasPrefix(jsontree.Get[string](object, "apiVersion"), kustomizeGroup+"/") {
			return
		}
		h.withKustomizations = append(h.withKustomizations, file)
		dir := source.Clean(jsontree.Get[string](object, "spec", "path"))
		h.paths[dir], h.pathsIn[file] = true, append(h.pathsIn[file], dir)
		isBootstrap := jsontree.Get[string](object, "metadata", "name") == "flux-system"
		if strings.HasPrefix(file, dir+"/") || dir == "." && isBootstrap {
			h.entries[dir] = true
		}
	}
}
