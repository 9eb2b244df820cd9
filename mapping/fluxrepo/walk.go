package fluxrepo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

const (
	sopsMark = "ENC[AES256_GCM,"
	// maxPasses bounds how often a walk starts over because it needed an object that it met later.
	maxPasses         = 10
	maxKustomizations = 20_000
)

// Walk reads a repository as Flux would build it, from the folder that a cluster
// is bootstrapped from, given from root. It reads nothing outside root, but for
// [Options].Sources and Extra. What cannot be built is a finding, and the rest is still read.
func Walk(ctx context.Context, root, entry string, opts Options) (*Set, error) {
	if err := checkVariableNames(opts.Variables); err != nil {
		return nil, err
	}
	extra := fileReader{opts: opts}
	if err := extra.readPaths(ctx, opts.Extra); err != nil {
		return nil, err
	}
	w := &walker{opts: opts, cancelled: ctx.Err, sources: newSources(root), builds: map[buildKey]*build{}, set: newSet(opts)}
	defer w.sources.close()
	if err := w.open(root, entry); err != nil {
		return nil, err
	}
	for range maxPasses {
		w.pass(extra.entries)
		if ctx.Err() != nil || !w.learnedSomething() {
			break
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	w.orderReleases()
	for _, e := range w.set.entries {
		if k := keyOf(e.object); k.Kind == "GitRepository" && e.origin.Folder == "" && w.isOwn(k, e) {
			e.origin.Folder = root
		}
	}
	w.set.Findings = finding.Sorted(append(w.set.Findings, extra.findings...))
	return w.set, nil
}

type walker struct {
	opts         Options
	cancelled    func() error
	absoluteRoot string
	entry        string
	sources      *sources
	builds       map[buildKey]*build
	withheld     []withheld

	// set and kustomizations grow during a pass; previous is the set of the pass before.
	set, previous  *Set
	kustomizations []*kustomization
	// consulted has what each lookup of this pass found, nil for nothing.
	consulted        map[key]*entry
	missingArtifacts []key
}

type buildKey struct {
	tree *tree
	spec string
}

func (w *walker) open(root, entry string) error {
	repository, err := w.sources.folder(root, "")
	if err != nil {
		return err
	}
	if w.absoluteRoot, err = filepath.Abs(root); err != nil {
		return err
	}
	for _, candidate := range []string{entry, relativeTo(root, entry)} {
		if w.entry = filepath.ToSlash(filepath.Clean(candidate)); candidate != "" && repository.folders[w.entry] {
			return nil
		}
	}
	return fmt.Errorf("the entry %s is not a folder in %s: %w", entry, root, os.ErrNotExist)
}

// relativeTo serves an entry that was given from the working directory.
func relativeTo(root, entry string) string {
	absoluteRoot, rootErr := filepath.Abs(root)
	absoluteEntry, entryErr := filepath.Abs(entry)
	relative, err := filepath.Rel(absoluteRoot, absoluteEntry)
	if errors.Join(rootErr, entryErr, err) != nil {
		return ""
	}
	return relative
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
	return canonical(a.object.Object) == canonical(b.object.Object) && len(a.origin.Findings) == len(b.origin.Findings)
}

func canonical(value any) string {
	data, _ := json.Marshal(value) // it was decoded from YAML or JSON
	return string(data)
}

func (w *walker) pass(extra []*entry) {
	w.previous, w.set, w.consulted, w.missingArtifacts = w.set, newSet(w.opts), map[key]*entry{}, nil
	for _, e := range extra {
		copied := *e
		copied.standsIn, copied.origin.Findings = true, slices.Clone(e.origin.Findings)
		w.set.add(&copied)
	}
	w.kustomizations = []*kustomization{w.entryKustomization()}
	for i := 0; i < len(w.kustomizations) && w.cancelled() == nil; i++ {
		if i == maxKustomizations {
			w.report(w.kustomizations[i], finding.BuildFailed, finding.Error, "", "The walk stops here, after %d Kustomizations.", i)
			return
		}
		w.visit(w.kustomizations[i])
	}
}

// entryKustomization returns the Kustomization that applies the entry folder, if that folder holds it.
func (w *walker) entryKustomization() *kustomization {
	plain := &kustomization{}
	plain.spec.Path = w.entry
	for _, object := range w.build(w.sources.own(""), plain.spec).objects {
		e := &entry{object: &unstructured.Unstructured{Object: jsontree.Get[map[string]any](object.Value)}}
		e.origin.File = object.file
		if !keyOf(e.object).isKustomization() || clean(jsontree.Get[string](object.Value, "spec", "path")) != w.entry {
			continue
		}
		if k := w.newKustomization(e, nil); k != nil && (w.entry != "." || k.key.name == "flux-system") {
			w.sources.bootstrap = k.sourceKey()
			return k
		}
	}
	return plain
}

func (w *walker) report(k *kustomization, code string, severity finding.Severity, field, format string, args ...any) {
	f := Finding{Code: code, Severity: severity, Object: k.key.ref(), Field: field, Message: w.unmark(fmt.Sprintf(format, args...))}
	if k.entry == nil {
		f.Object = finding.Object{Kind: "Folder", Name: w.entry}
	} else {
		f.File = k.entry.origin.File
	}
	w.set.Findings = append(w.set.Findings, f)
}

func (w *walker) build(source *tree, spec buildSpec) *build {
	spec.PostBuild = nil // it comes after the build, and may differ between passes
	key := buildKey{source, canonical(spec)}
	if w.builds[key] == nil {
		w.builds[key] = &build{tree: source, spec: spec, cancelled: w.cancelled}
		w.builds[key].run()
	}
	return w.builds[key]
}

func (w *walker) visit(k *kustomization) {
	source := w.sourceOf(k)
	if source == nil {
		return
	}
	built := w.build(source, k.spec)
	w.set.Findings = append(w.set.Findings, built.findings...)
	if built.failure != nil {
		cause := built.failure.Error()
		if k.entry != nil && k.entry.origin.Confidential {
			cause = "the cause is withheld, since it may quote a Secret's value"
		}
		w.report(k, finding.BuildFailed, finding.Error, "/spec/path", "The build fails, so any HelmRelease in it is missing here: %s.", cause)
		return
	}
	if dir := clean(k.spec.Path); built.kustomizationIn(dir) == "" && w.sources.holdsOwn(source) {
		w.set.scanned = append(w.set.scanned, scannedFolder{root: w.absoluteRoot, dir: dir, build: built})
	}
	variables := w.scopeOf(k)
	for _, object := range built.objects {
		e := newEntry(jsontree.Clone(jsontree.Get[map[string]any](object.Value)), object.file, object.Ambiguous)
		if keyOf(e.object).matters() {
			e.inherit(k, built.incomplete)
			w.substitute(e, variables)
			w.resolveMarkers(e)
		}
		if w.set.add(e) {
			w.descend(k, e)
		} else if known := w.set.entries[keyOf(e.object)]; known != nil && keyOf(e.object).isKustomization() {
			w.set.Findings = append(w.set.Findings, slices.DeleteFunc(slices.Clone(known.origin.Findings),
				func(f Finding) bool { return f.Code != finding.DuplicateObject })...)
		}
	}
}

func (w *walker) descend(parent *kustomization, e *entry) {
	switch k := keyOf(e.object); {
	case k.isRelease():
		parent.releases = append(parent.releases, e)
	case k.isKustomization() && k != w.kustomizations[0].key:
		if child := w.newKustomization(e, parent); child != nil {
			parent.children = append(parent.children, child)
			w.kustomizations = append(w.kustomizations, child)
		}
	}
}
