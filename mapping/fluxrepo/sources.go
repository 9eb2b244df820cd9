package fluxrepo

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-git/go-git/v5/config"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/naming"
)

// sources holds the trees of a walk, each made once.
type sources struct {
	root string
	// remotes are the URLs that the repository was cloned from.
	remotes []string
	// bootstrap is the source that is known, or taken, to be this repository.
	bootstrap key
	guessed   bool
	opened    []*os.Root
	folders   map[string]*tree
	filtered  map[[2]string]*tree
	artifacts map[string]*tree
}

func newSources(root string) *sources {
	return &sources{root: root, folders: map[string]*tree{}, filtered: map[[2]string]*tree{}, artifacts: map[string]*tree{}}
}

func (s *sources) close() {
	for _, root := range s.opened {
		_ = root.Close() // it was only read
	}
}

// folder returns the files of a local folder, as a source with the given spec.ignore has them.
func (s *sources) folder(dir, ignore string) (*tree, error) {
	if s.folders[dir] == nil {
		root, err := os.OpenRoot(dir)
		if err != nil {
			return nil, err
		}
		s.opened = append(s.opened, root)
		shownAs := filepath.ToSlash(dir)
		if dir == s.root {
			shownAs, s.remotes = "", remotesOf(root.FS())
		}
		all := newTree()
		if err := all.addFolder(root.FS(), ".", shownAs, nil); err != nil {
			return nil, fmt.Errorf("%s: %w", dir, err)
		}
		s.folders[dir] = all
	}
	key := [2]string{dir, ignore}
	if s.filtered[key] == nil {
		s.filtered[key] = s.folders[dir].filtered(ignore)
	}
	return s.filtered[key], nil
}

// holdsOwn reports whether the files are the repository's, under any spec.ignore.
func (s *sources) holdsOwn(files *tree) bool {
	for key, filtered := range s.filtered {
		if filtered == files {
			return key[0] == s.root
		}
	}
	return false
}

// own returns the repository, which has been opened before.
func (s *sources) own(ignore string) *tree {
	repository, _ := s.folder(s.root, ignore)
	return repository
}

func remotesOf(repository fs.FS) []string {
	text, err := fs.ReadFile(repository, ".git/config")
	if err != nil {
		return nil
	}
	parsed, err := config.ReadConfig(bytes.NewReader(text))
	if err != nil {
		return nil
	}
	var urls []string
	for _, remote := range parsed.Remotes {
		urls = append(urls, remote.URLs...)
	}
	return urls
}

// sourceOf returns the files that a Kustomization builds from, or reports why they cannot be had.
func (w *walker) sourceOf(k *kustomization) *tree {
	source := k.sourceKey()
	if k.parent == nil {
		if e := w.lookup(source); e != nil {
			return w.sources.own(jsontree.Get[string](e.object.Object, "spec", "ignore"))
		}
		return w.sources.own("")
	}
	if w.sources.bootstrap == (key{}) && k.parent.parent == nil {
		w.guessBootstrap(k)
	}
	if w.sources.guessed && source == w.sources.bootstrap {
		w.report(k, finding.ForeignSource, finding.Warning, "/spec/sourceRef",
			"%s is taken to be this repository, because the path is here. Say which folder it is with --source %s=FOLDER.", source.ref(), source.name)
	}
	files, err := w.treeOf(source, 0)
	if err != nil {
		w.report(k, finding.ForeignSource, finding.Warning, "/spec/sourceRef", "Any HelmRelease in this Kustomization is missing here: %v.", err)
	}
	return files
}

// guessBootstrap finds this repository's source where the entry folder does not
// apply itself. The last resort is a source from which k applies a path that is here.
func (w *walker) guessBootstrap(k *kustomization) {
	usual := newKey(sourceGroup, "GitRepository", "flux-system", "flux-system")
	if w.lookup(usual) != nil || slices.ContainsFunc(k.parent.children, func(c *kustomization) bool { return c.sourceKey() == usual }) {
		w.sources.bootstrap = usual
		return
	}
	source, dir := k.sourceKey(), clean(k.spec.Path)
	e := w.lookup(source)
	decided := w.isOwn(source, e) || e != nil && len(w.sources.remotes) > 0 || w.opts.folderFor(source, "") != ""
	if !decided && source.Kind != externalArtifactKind && dir != "." && w.sources.own("").folders[dir] {
		w.sources.bootstrap, w.sources.guessed = source, true
	}
}

func (w *walker) treeOf(source key, depth int) (*tree, error) {
	e, spec := w.lookup(source), map[string]any{}
	if e != nil {
		spec = jsontree.Get[map[string]any](e.object.Object, "spec")
	}
	ignore := jsontree.Get[string](spec, "ignore")
	if dir := w.opts.folderFor(source, jsontree.Get[string](spec, "url")); dir != "" {
		return w.sources.folder(dir, ignore)
	}
	if source.Kind == externalArtifactKind {
		return w.artifact(source, depth)
	}
	if w.isOwn(source, e) {
		return w.sources.own(ignore), nil
	}
	return nil, fmt.Errorf("%s is not this repository; give a local copy with --source %s=FOLDER", source.ref(), source.name)
}

func sameRepository(a, b string) bool { return naming.CanonicalURL(a) == naming.CanonicalURL(b) }

// isOwn reports whether a source, which may be absent from the tree, holds this repository as it is checked out.
func (w *walker) isOwn(source key, e *entry) bool {
	if source == w.sources.bootstrap || source.name == "flux-system" && source.namespace == "flux-system" {
		return true
	}
	if e == nil || source.Kind != "GitRepository" {
		return false
	}
	url := jsontree.Get[string](e.object.Object, "spec", "url")
	ref := jsontree.Get[map[string]any](e.object.Object, "spec", "ref")
	if bootstrap := w.lookup(w.sources.bootstrap); bootstrap != nil {
		spec := jsontree.Get[map[string]any](bootstrap.object.Object, "spec")
		return sameRepository(url, jsontree.Get[string](spec, "url")) && canonical(ref) == canonical(spec["ref"])
	}
	// A tag or a commit of this repository is not what is checked out.
	onBranch := len(ref) == 0 || len(ref) == 1 && ref["branch"] != nil
	return onBranch && slices.ContainsFunc(w.sources.remotes, func(remote string) bool { return sameRepository(url, remote) })
}
