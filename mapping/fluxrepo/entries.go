package fluxrepo

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/yamlstream"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/source"
)

// bootstrapHints is what the files of a repository say about where its clusters start, without a build.
type bootstrapHints struct {
	// entries are named by a Kustomization that applies its own file, or by a FluxInstance.
	entries map[string]bool
	// withKustomizations are the files that declare a Flux Kustomization.
	withKustomizations []string
	// paths are the folders that those Kustomizations apply.
	paths map[string]bool
}

// Entries returns the folders from which the clusters of a repository start, each fit for [Walk]. It finds them by
// the bootstrap Kustomizations and the FluxInstances. Where Git has neither, it takes the folders whose Kustomizations no other applies.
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
	// Folders of clusters are the custom, and beside them the rest are bases.
	isInClusters := func(name string) bool { return slices.Contains(strings.Split(name, "/"), "clusters") }
	isHere := func(dir string) bool { return dir != "." && repository.Folders[dir] }
	// Without either sign, these are the files of some other repository, or of a part of one.
	// The paths alone do not tell, since those in an ExternalArtifact start somewhere else.
	if !slices.ContainsFunc(jsontree.Keys(h.paths), isHere) && !slices.ContainsFunc(h.withKustomizations, isInClusters) {
		return
	}
	// The shallowest come first, since an entry applies its sub-folders too.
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
	hints := bootstrapHints{entries: map[string]bool{}, paths: map[string]bool{}}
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
	maps.DeleteFunc(hints.entries, func(dir string, _ bool) bool { return !repository.Folders[dir] })
	return hints
}

func (h *bootstrapHints) add(file string, object any) {
	switch jsontree.Get[string](object, "kind") {
	case "FluxInstance":
		if dir := jsontree.Get[string](object, "spec", "sync", "path"); dir != "" {
			h.entries[source.Clean(dir)] = true
		}
	case "Kustomization":
		if !strings.HasPrefix(jsontree.Get[string](object, "apiVersion"), kustomizeGroup+"/") {
			return
		}
		h.withKustomizations = append(h.withKustomizations, file)
		dir := source.Clean(jsontree.Get[string](object, "spec", "path"))
		h.paths[dir] = true
		isBootstrap := jsontree.Get[string](object, "metadata", "name") == "flux-system"
		if strings.HasPrefix(file, dir+"/") || dir == "." && isBootstrap {
			h.entries[dir] = true
		}
	}
}

// otherEntries returns the folders that other clusters start from. Many repositories keep their bootstrap
// files out of Git, so a folder beside this entry counts too if it has Kustomizations that this walk did not use.
func (w *walker) otherEntries() []string {
	hints, used := findBootstrapHints(w.sources.own("")), w.set.usedFiles()
	depth := strings.Count(w.entry, "/") + 1
	top, _, _ := strings.Cut(w.entry, "/")
	for _, file := range hints.withKustomizations {
		folders := strings.Split(path.Dir(file), "/")
		dir := path.Join(folders[:min(depth, len(folders))]...)
		isAbove := dir == "." || strings.HasPrefix(w.entry+"/", dir+"/")
		if !used[file] && !isAbove && (depth == 1 || folders[0] == top) {
			hints.entries[dir] = true
		}
	}
	delete(hints.entries, w.entry)
	return slices.Sorted(maps.Keys(hints.entries))
}

// usedFiles returns the kustomization files and the resources that a walk has built from.
func (s *Set) usedFiles() map[string]bool {
	used := map[string]bool{}
	for _, k := range s.walked {
		if k.build == nil {
			continue
		}
		maps.Copy(used, k.build.Kustomizations)
		for _, e := range k.applied {
			used[e.origin.File] = true
		}
	}
	return used
}

// sharing says which files the repository's other entries use.
type sharing struct {
	ownEntry string
	usedBy   map[string][]string
	// incomplete are the entries that could not be walked whole. They may use any file outside our own entry.
	incomplete []string
}

func (s *sharing) usersOf(file string) []string {
	if s == nil {
		return nil
	}
	users := slices.Clone(s.usedBy[file])
	if !strings.HasPrefix(file, s.ownEntry+"/") {
		users = append(users, s.incomplete...)
	}
	slices.Sort(users)
	return slices.Compact(users)
}

// findSharedFiles walks the other entries, and notes which files each of them uses.
func (w *walker) findSharedFiles() {
	found := &sharing{ownEntry: w.entry, usedBy: map[string][]string{}}
	for _, entry := range w.otherEntries() {
		// This cluster's variables say nothing about another's, so they are left out.
		other := newWalker(w.ctx, w.sources, entry, Options{Sources: w.opts.Sources})
		if other.walk(nil) != nil {
			return // The context has ended, which the caller sees too.
		}
		for file := range other.set.usedFiles() {
			found.usedBy[file] = append(found.usedBy[file], entry)
		}
		if slices.ContainsFunc(other.set.walked, other.mayUseUnknownFiles) {
			found.incomplete = append(found.incomplete, entry)
		}
	}
	w.set.sharing = found
}

// mayUseUnknownFiles reports whether a Kustomization could not be built, and may be one of this repository.
func (w *walker) mayUseUnknownFiles(k *kustomization) bool {
	if k.build != nil {
		return k.build.Failure != nil
	}
	// Its source is not known to be this repository, but may be an artifact that is made from it.
	dir := source.Clean(k.spec.Path)
	return dir != "." && w.sources.own("").Folders[dir] || markerPattern.MatchString(dir)
}
