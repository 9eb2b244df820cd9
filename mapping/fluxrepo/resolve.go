package fluxrepo

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/source"
	"github.com/argobridge/argobridge/naming"
)

// sourceOf returns the files that a Kustomization builds from, or reports why they cannot be had.
func (w *walker) sourceOf(k *kustomization) *source.Tree {
	from := k.sourceKey()
	if k == w.set.walked[0] {
		if e := w.lookup(from); e != nil {
			return w.sources.own(jsontree.Get[string](e.object.Object, "spec", "ignore"))
		}
		return w.sources.own("")
	}
	if w.bootstrap == (key{}) && k.parent == w.set.walked[0] && w.opts.Runtime == nil {
		w.guessBootstrap(k)
	}
	if w.guessed && from == w.bootstrap {
		w.set.findings().Warn(finding.ForeignSource, w.at(k, "/spec/sourceRef"),
			"%s is taken to be this repository, because the path is here. Say which directory it is.", from.ref())
	}
	files, err := w.treeOf(from, 0)
	if err != nil {
		w.set.findings().Warn(finding.ForeignSource, w.at(k, "/spec/sourceRef"),
			"What this Kustomization applies is missing here: %s.", w.unmark(err.Error()))
	}
	return files
}

// guessBootstrap finds this repository's source where the entry directory does not
// apply itself. The last resort is a source from which k applies a path that is here.
func (w *walker) guessBootstrap(k *kustomization) {
	usual := newKey(sourceGroup, "GitRepository", "flux-system", "flux-system")
	usesUsual := func(sibling *kustomization) bool { return sibling.sourceKey() == usual }
	if w.lookup(usual) != nil || slices.ContainsFunc(k.parent.children, usesUsual) {
		w.bootstrap = usual
		return
	}
	from, dir := k.sourceKey(), source.Clean(k.spec.Path)
	e := w.lookup(from)
	decided := w.isOwn(from, e) || e != nil && len(w.sources.remotes) > 0 || w.set.folderFor(from, "") != ""
	if !decided && from.Kind != externalArtifactKind && dir != "." && w.sources.own("").Folders[dir] {
		w.bootstrap, w.guessed = from, true
	}
}

func (w *walker) treeOf(from key, depth int) (*source.Tree, error) {
	e, spec := w.lookup(from), map[string]any{}
	if e == nil && w.opts.Runtime != nil && from.Kind != externalArtifactKind && !w.isOwn(from, nil) {
		e = w.lookupData(from)
	}
	if e != nil {
		spec = jsontree.Get[map[string]any](e.object.Object, "spec")
	}
	ignore := jsontree.Get[string](spec, "ignore")
	if dir := w.set.folderFor(from, jsontree.Get[string](spec, "url")); dir != "" {
		if !w.sources.isRoot(dir) {
			w.sourceIn[filepath.ToSlash(dir)] = from
		} else if from.Kind != externalArtifactKind {
			w.sourceIn[ownFolder] = from
		}
		return w.sources.folder(dir, ignore)
	}
	if from.Kind == externalArtifactKind {
		return w.artifact(from, depth)
	}
	if w.isOwn(from, e) {
		w.sourceIn[ownFolder] = from
		return w.sources.own(ignore), nil
	}
	if w.opts.Runtime != nil {
		return w.fetchSource(from, e)
	}
	return nil, fmt.Errorf("%s is not this repository; give a local copy of it", from.ref())
}

func sameRepository(a, b string) bool { return naming.CanonicalURL(a) == naming.CanonicalURL(b) }

// isOwn reports whether a source, which may be absent from the tree, holds this repository as it is checked out.
func (w *walker) isOwn(from key, e *entry) bool {
	if from == w.bootstrap || from.name == "flux-system" && from.namespace == "flux-system" {
		return true
	}
	if e == nil || from.Kind != "GitRepository" {
		return false
	}
	if w.opts.Runtime != nil {
		return w.opts.Runtime.IsOwn(e.object)
	}
	url := jsontree.Get[string](e.object.Object, "spec", "url")
	ref := jsontree.Get[map[string]any](e.object.Object, "spec", "ref")
	if bootstrap := w.lookup(w.bootstrap); bootstrap != nil {
		spec := jsontree.Get[map[string]any](bootstrap.object.Object, "spec")
		sameRef := jsontree.Canonical(ref) == jsontree.Canonical(spec["ref"])
		return sameRef && sameRepository(url, jsontree.Get[string](spec, "url"))
	}
	// A tag, a commit or another branch of this repository is not what is checked out.
	onBranch := len(ref) == 0 || len(ref) == 1 && w.sources.mayBeOn(jsontree.Get[string](ref, "branch"))
	isRemote := func(remote string) bool { return sameRepository(url, remote) }
	return onBranch && slices.ContainsFunc(w.sources.remotes, isRemote)
}
