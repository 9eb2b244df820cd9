package fluxrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/builder"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/source"
	"github.com/argobridge/argobridge/mapping/internal/read"
)

const (
	// maxPasses bounds how often a walk starts over because it needed an object that it met later.
	maxPasses         = 10
	maxKustomizations = 20_000
)

// Walk reads a repository as Flux would build it, from the directory that a cluster
// is bootstrapped from, given from root. It reads nothing outside root, but for
// [Options].Sources and Extra, and like Flux it does not see the files that Git ignores.
// What cannot be built is a finding, and the rest is still read.
func Walk(ctx context.Context, root, entry string, opts Options) (*Set, error) {
	if _, err := os.Stat(root); err != nil {
		return nil, err
	}
	return walkRepository(ctx, worktree.Open(root, worktree.Options{}), root, entry, opts)
}

// WalkFS is [Walk] for a repository that is not a directory on disk, such as one commit of it.
// A chart that the repository holds is then fetched from its source's URL, like any other.
func WalkFS(ctx context.Context, repository fs.FS, entry string, opts Options) (*Set, error) {
	return walkRepository(ctx, repository, "", entry, opts)
}

func walkRepository(ctx context.Context, repository fs.FS, root, entry string, opts Options) (*Set, error) {
	extra, findings, err := readEntries(ctx, opts.Extra, opts)
	if err != nil {
		return nil, err
	}
	sources, err := openSources(repository, root, opts.Fetcher)
	if err != nil {
		return nil, err
	}
	dir, err := sources.findEntry(entry)
	if err != nil {
		return nil, err
	}

	w := newWalker(ctx, sources, dir, opts)
	if err := w.walk(extra); err != nil {
		return nil, err
	}
	w.orderReleases()
	for k, e := range w.set.entries {
		if k.Kind == "GitRepository" && e.origin.Folder == "" && w.isOwn(k, e) {
			e.origin.Folder = root
		}
	}
	if opts.FindOtherEntries {
		w.findSharedFiles()
	}
	w.set.Findings = finding.Sorted(append(w.set.Findings, findings...))
	if err := errors.Join(ctx.Err(), w.set.addStatus(ctx)); err != nil {
		return nil, err
	}
	return w.set, nil
}

// walker follows the Kustomizations of one entry.
//
// A Kustomization may take its variables, or its source, from an object that the walk meets
// only later. So it goes over the repository in passes, until no lookup gives a new answer.
type walker struct {
	// ctx is that of the one call for which the walker lives.
	ctx     context.Context
	opts    Options
	entry   string
	sources *sources
	// bootstrap is the source that is known to be this repository, or that is taken for it if guessed is set.
	bootstrap key
	guessed   bool
	withheld  []withheld
	// live has what the cluster answered, nil for nothing. clusterErr is its first failure.
	live       map[key]*entry
	clusterErr error

	// set grows during a pass; previous is the set of the pass before.
	set, previous *Set
	// consulted has what each lookup of this pass found, nil for nothing.
	consulted        map[key]*entry
	missingArtifacts []key
	// sourceIn has the source of which each local directory is a copy.
	sourceIn map[string]key
	// queued has the Kustomizations of this pass.
	queued map[key]bool
}

func newWalker(ctx context.Context, sources *sources, dir string, opts Options) *walker {
	return &walker{
		ctx: ctx, opts: opts, entry: dir, sources: sources,
		live: map[key]*entry{}, sourceIn: map[string]key{}, set: newSet(opts),
	}
}

func (w *walker) walk(extra []*entry) error {
	for range maxPasses {
		w.pass(extra)
		if err := errors.Join(w.ctx.Err(), w.clusterErr); err != nil {
			return err
		}
		if !w.learnedSomething() {
			break
		}
	}
	return nil
}

// lookup prefers this pass's objects, and falls back on those that the last pass met later on.
func (w *walker) lookup(k key) *entry {
	e := w.set.entries[k]
	if e == nil {
		e = w.previous.entries[k]
	}
	if _, asked := w.consulted[k]; !asked {
		w.consulted[k] = e
	}
	return e
}

// lookupData also asks the cluster for an object that is absent or encrypted.
func (w *walker) lookupData(k key) *entry {
	e := w.lookup(k)
	if w.opts.Cluster == nil || w.set.decides(e) {
		return e
	}
	if _, asked := w.live[k]; !asked {
		object, err := read.One(w.ctx, w.opts.Cluster, k.WithVersion("v1"), k.namespacedName())
		w.live[k], w.clusterErr = nil, errors.Join(w.clusterErr, err)
		if object != nil {
			w.live[k] = &entry{object: object}
		}
	}
	if w.live[k] != nil {
		return w.live[k]
	}
	return e
}

// learnedSomething reports whether a lookup of this pass would now give another answer.
func (w *walker) learnedSomething() bool {
	for k, was := range w.consulted {
		if now := w.set.entries[k]; now != nil && (was == nil || !sameContent(was, now)) {
			return true
		}
	}
	return slices.ContainsFunc(w.missingArtifacts, func(artifact key) bool { return w.generatorOf(artifact) != nil })
}

func sameContent(a, b *entry) bool {
	return jsontree.Canonical(a.object.Object) == jsontree.Canonical(b.object.Object) &&
		len(a.findings) == len(b.findings)
}

func (w *walker) pass(extra []*entry) {
	w.previous, w.set = w.set, newSet(w.opts)
	w.consulted, w.missingArtifacts = map[key]*entry{}, nil
	for _, e := range extra {
		copied := *e
		copied.object = &unstructured.Unstructured{Object: jsontree.Clone(e.object.Object)}
		copied.standsIn, copied.findings = true, slices.Clone(e.findings)
		w.set.substituteIfGiven(&copied)
		w.set.add(&copied)
	}
	w.set.walked = []*kustomization{w.entryKustomization()}
	w.queued = map[key]bool{w.set.walked[0].key: true}
	// Each visit may add Kustomizations to the list.
	for i := 0; w.ctx.Err() == nil && (i < len(w.set.walked) || w.queueMore()); i++ {
		if i == maxKustomizations {
			w.set.findings().Fail(finding.BuildFailed, w.at(w.set.walked[i], ""),
				"The walk stops here, after %d Kustomizations.", i)
			return
		}
		w.visit(w.set.walked[i])
	}
}

// queueMore adds the Kustomizations that no directory holds, and reports whether there are any. Those
// of ResourceSets come first, so that an extra one gets its place in the tree if it has one.
func (w *walker) queueMore() bool {
	before := len(w.set.walked)
	// A ResourceSet may generate another.
	for range maxPasses {
		for _, e := range w.set.nextGenerated(w.ctx, w.lookupData) {
			applier := e.generator.applier()
			if applier == nil {
				w.set.substituteIfGiven(e)
			}
			w.place(e, applier)
		}
	}
	for _, listed := range w.set.Kustomizations {
		if len(w.set.walked) > before {
			break
		}
		if e := w.set.entries[newKey(kustomizeGroup, listed.Kind, listed.Namespace, listed.Name)]; e.standsIn {
			w.queue(e, nil)
		}
	}
	return len(w.set.walked) > before
}

// queue adds a Kustomization to those that are to be visited, unless it has been. It returns nil if it does not.
func (w *walker) queue(e *entry, parent *kustomization) *kustomization {
	if w.queued[e.key()] {
		return nil
	}
	w.queued[e.key()] = true
	k := w.newKustomization(e, parent)
	if k == nil {
		return nil
	}
	if parent != nil {
		parent.children = append(parent.children, k)
	}
	w.set.walked = append(w.set.walked, k)
	return k
}

// entryKustomization returns the Kustomization that applies the entry directory, if that directory holds it.
func (w *walker) entryKustomization() *kustomization {
	plain := &kustomization{}
	plain.spec.Path = w.entry
	for _, object := range w.sources.build(w.ctx, w.sources.own(""), plain.spec, nil).Objects {
		content := jsontree.Get[map[string]any](object.Value)
		isKustomization := keyOf(&unstructured.Unstructured{Object: content}).isKustomization()
		if !isKustomization || source.Clean(jsontree.Get[string](content, "spec", "path")) != w.entry {
			continue
		}
		k := w.newKustomization(entryOfBuilt(object), nil)
		// A Kustomization without a path applies the top of its source, which is mostly another repository.
		if k != nil && (w.entry != "." || k.key.name == "flux-system") {
			w.bootstrap, k.declared = k.sourceKey(), k.entry
			return k
		}
	}
	return plain
}

// entryOfBuilt copies the object, since a build is kept for later passes.
func entryOfBuilt(object builder.Object) *entry {
	document := object.Document
	document.Value = jsontree.Clone(jsontree.Get[map[string]any](document.Value))
	e := newEntry(document, object.File)
	e.built = &object
	e.origin.Texts, e.imageMarks = object.Texts, imageMarksIn(object.Texts...)
	return e
}

// at returns the place of a Kustomization's field.
func (w *walker) at(k *kustomization, field string) report.Place {
	if k.entry == nil {
		return report.Place{Object: finding.Object{Kind: "Folder", Name: w.entry}, Field: field}
	}
	return k.entry.at(field)
}

func (w *walker) visit(k *kustomization) {
	files := w.sourceOf(k)
	if files == nil {
		return
	}
	decrypt := w.decrypterOf(k)
	k.build = w.sources.build(w.ctx, files, k.spec, decrypt)
	w.set.Findings = append(w.set.Findings, k.build.Findings...)
	entries := w.entriesOf(k, decrypt)
	if w.checkWhole(k, entries); k.failure != nil {
		w.reportFailure(k)
		return
	}

	dir := source.Clean(k.spec.Path)
	k.topFile = files.Files[builder.KustomizationIn(files, dir)].Shown
	if k.topFile == "" && w.sources.holdsOwn(files) && w.sources.root != "" {
		w.set.scanned = append(w.set.scanned, scannedFolder{root: w.sources.root, dir: dir, tree: files})
	}
	k.location, k.applied = w.locate(k, files), entries
	for _, e := range entries {
		w.place(e, k)
	}
}

// entriesOf does to the objects of a build what Flux does before it applies them.
func (w *walker) entriesOf(k *kustomization, decrypt builder.Decrypt) (entries []*entry) {
	if k.failure = cmp.Or(k.failure, k.build.Failure); k.failure != nil {
		return nil
	}
	variables, looseMarks := w.scopeOf(k), imageMarksIn(k.build.OtherTexts...)
	for _, object := range k.build.Objects {
		e := entryOfBuilt(object)
		e.parent, e.imageMarks, e.origin.Confidential = k, slices.Concat(e.imageMarks, looseMarks), k.build.HasDecryptedPatch
		k.failure = cmp.Or(k.failure, e.decrypt(decrypt))
		e.inherit(k)
		w.substitute(e, variables)
		e.addCommonMetadata(k)
		w.resolveMarkers(e)
		e.holdIfNotFollowed(k)
		entries = append(entries, e)
	}
	return entries
}

func (w *walker) reportFailure(k *kustomization) {
	cause := w.unmark(k.failure.Error())
	if k.entry != nil && k.entry.origin.Confidential && errors.Is(k.failure, k.build.Failure) {
		cause = "the cause is withheld, since it may quote a Secret's value"
	}
	w.set.findings().Fail(finding.BuildFailed, w.at(k, "/spec/path"),
		"The build fails, so what it applies is missing here: %s.", cause)
}

// place adds an object to the set, and a Kustomization to those that are still to be visited. The parent may be nil.
func (w *walker) place(e *entry, parent *kustomization) {
	isNew := w.set.add(e)
	counted := w.set.entries[e.key()]
	if counted != nil && counted.standsIn && counted.origin.KubeConfig.Name == "" {
		// An extra object goes to the same cluster as the one for which it stands in.
		counted.origin.KubeConfig = e.origin.KubeConfig
	}
	switch k := e.key(); {
	case isNew && k.isRelease() && parent != nil:
		parent.releases = append(parent.releases, e)
	case !k.isKustomization():
	case isNew || counted.standsIn:
		if child := w.queue(counted, parent); child != nil && e.built != nil {
			child.declared = e
		}
	default:
		// No release would show that two Kustomizations of one name disagree.
		for _, f := range counted.findings {
			if f.Code == finding.DuplicateObject {
				w.set.Findings = append(w.set.Findings, f)
			}
		}
	}
}

// findEntry takes an entry that is given from the repository's top, or from the working directory.
func (s *sources) findEntry(entry string) (string, error) {
	for _, candidate := range []string{entry, relativeTo(s.root, entry)} {
		dir := filepath.ToSlash(filepath.Clean(candidate))
		if candidate != "" && s.own("").Folders[dir] {
			return dir, nil
		}
	}
	return "", fmt.Errorf("the entry %s is not a directory of the repository %s: %w", entry, s.root, os.ErrNotExist)
}

// relativeTo returns a path from the working directory as one from an absolute root, or "".
func relativeTo(root, name string) string {
	absolute, absErr := filepath.Abs(name)
	relative, err := filepath.Rel(root, absolute)
	if absErr != nil || err != nil {
		return ""
	}
	return relative
}
