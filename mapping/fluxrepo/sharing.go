package fluxrepo

import (
	"iter"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/builder"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/source"
)

// To remove a release from a file uninstalls it from every cluster that applies the file. This file finds those clusters.

// otherEntries returns the directories that other clusters start from. Many repositories keep their bootstrap
// files out of Git, so a directory beside this entry counts too if it has Kustomizations that this walk did not use.
func (w *walker) otherEntries(hints bootstrapHints, used map[string]bool) []string {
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
	// root is the repository's directory on disk, or "". usedBy is by each file's real path, so that links hide nothing.
	root   string
	usedBy map[string][]string
	// incomplete are the entries that could not be walked whole. They may use any file outside our own entry.
	incomplete []string
}

func (s *sharing) realPath(file string) string {
	if s.root == "" {
		return file
	}
	return worktree.RealPath(filepath.Join(s.root, file))
}

func (s *sharing) add(user string, files iter.Seq[string]) {
	for file := range files {
		onDisk := s.realPath(file)
		s.usedBy[onDisk] = append(s.usedBy[onDisk], user)
	}
}

func (s *sharing) usersOf(file string) []string {
	if s == nil {
		return nil
	}
	users := slices.Clone(s.usedBy[s.realPath(file)])
	if !strings.HasPrefix(file, s.ownEntry+"/") {
		users = append(users, s.incomplete...)
	}
	slices.Sort(users)
	return slices.Compact(users)
}

// findSharedFiles walks the other entries, and notes which files each of them uses.
func (w *walker) findSharedFiles() {
	found := &sharing{ownEntry: w.entry, root: w.sources.root, usedBy: map[string][]string{}}
	hints, own := findBootstrapHints(w.sources.own("")), w.set.usedFiles()
	reached := maps.Clone(own)
	found.add(w.entry, slices.Values(slices.Concat(w.filesBeyondTheWalk(hints.overlays), found.linkedTwice(own))))
	walkFrom := func(entry string) *walker {
		// This cluster's variables say nothing about another's, so they are left out.
		other := newWalker(w.ctx, w.sources, entry, Options{Sources: w.opts.Sources})
		_ = other.walk(nil) // It fails only if the context has ended, which the caller sees too.
		used := other.set.usedFiles()
		for _, k := range other.set.walked {
			if other.mayUseUnknownFiles(k) {
				for _, file := range hints.overlays.Files(source.Clean(k.spec.Path)) {
					used[file] = true
				}
			}
		}
		for _, file := range slices.Concat(other.filesBeyondTheWalk(hints.overlays), other.filesOfGuessedPaths(hints.overlays)) {
			used[file] = true
		}
		found.add(entry, maps.Keys(used))
		maps.Copy(reached, used)
		return other
	}
	for _, entry := range w.otherEntries(hints, own) {
		if other := walkFrom(entry); slices.ContainsFunc(other.set.walked, other.mayUseUnknownFiles) {
			found.incomplete = append(found.incomplete, entry)
		}
	}
	for _, dir := range w.unexplained(hints, own, reached) {
		walkFrom(dir)
	}
	w.set.sharing = found
}

// linkedTwice returns those of a walk's files that it has also read under another name.
func (s *sharing) linkedTwice(files map[string]bool) []string {
	names := map[string]int{}
	for file := range files {
		names[s.realPath(file)]++
	}
	return slices.DeleteFunc(jsontree.Keys(files), func(file string) bool { return names[s.realPath(file)] == 1 })
}

// unexplained returns the directories that lead to files of this cluster or to further Kustomizations, and that no known
// cluster applies. A cluster that is set up elsewhere may well do so.
func (w *walker) unexplained(hints bootstrapHints, own, reached map[string]bool) []string {
	repository, dirs := w.sources.own(""), map[string]bool{}
	leadsOn := func(file string) bool { return own[file] || hints.namesPaths(file) }
	for _, dir := range hints.overlays.Outermost() {
		if !reached[builder.KustomizationIn(repository, dir)] && slices.ContainsFunc(hints.overlays.Files(dir), leadsOn) {
			dirs[dir] = true
		}
	}
	for file, paths := range hints.pathsIn {
		for _, dir := range paths {
			// Without a path, a Kustomization mostly applies another repository. One beside a kustomization file
			// counts only through that file, and a patch for one is no Kustomization of its own.
			isLoose := !reached[file] && builder.KustomizationIn(repository, path.Dir(file)) == "" && !hints.overlays.IsNamed(file)
			if isLoose && dir != "." && repository.Folders[dir] {
				dirs[dir] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(dirs))
}

// mayUseUnknownFiles reports whether a Kustomization could not be built, and may be one of this repository.
func (w *walker) mayUseUnknownFiles(k *kustomization) bool {
	if k.build != nil {
		return k.failure != nil
	}
	// Its source is not known to be this repository, but may be an artifact that is made from it.
	dir := source.Clean(k.spec.Path)
	return dir != "." && w.sources.own("").Folders[dir] || markerPattern.MatchString(dir)
}
