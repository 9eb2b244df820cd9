// Package checkouts finds the files of the Git repositories that Applications name.
//
// A repository that the user has at hand is read from disk, so that a change is checked before it is
// pushed. That is one which the user maps to a directory, or one which is a remote of the checkout
// that holds the input. Any other is fetched. On disk, a source sees only what Git would push.
package checkouts

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"testing/fstest"

	"github.com/go-git/go-git/v5"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/naming"
)

// ErrUnavailable is wrapped by the error for a repository that is not on disk, and is not to be fetched.
var ErrUnavailable = errors.New("its URL is no remote of a checkout here")

// Checkout is the files of one revision.
type Checkout struct {
	Files fs.FS
	// OnDisk is set if they were not fetched.
	OnDisk bool
	// Dir is the working directory that has them, or had them at the base revision. It is empty for a tag or a commit.
	Dir string
	// HasUnpushed is set if some of them are not in Git yet.
	HasUnpushed bool
	// Commit is empty for a working directory.
	Commit string
	// IsOtherBranch is set if the working directory stands in for a branch that it is not on, and is not likely to be merged into.
	IsOtherBranch bool
}

// IsAt reports whether another checkout of the repository is known to be of the same commit.
func (c Checkout) IsAt(other Checkout) bool {
	return c.Commit == other.Commit && !c.IsOtherBranch && !other.IsOtherBranch
}

// Set is safe for concurrent use.
type Set struct {
	// fetcher is nil if nothing is to be fetched.
	fetcher *fetch.Fetcher
	// folders has the directory for each canonical URL.
	folders map[string]string
	// given has the files that stand for every revision of a repository, and unpushed those that will be added to one.
	given, unpushed map[string]fs.FS
	// base is set if the working directory of one checkout is to be seen as it was at a commit.
	base *Base
	*disk
}

// Fetching returns a set that has no repository on disk. Without a fetcher it has none at all.
func Fetching(fetcher *fetch.Fetcher) *Set {
	return &Set{
		fetcher: fetcher, folders: map[string]string{}, given: map[string]fs.FS{}, unpushed: map[string]fs.FS{},
		disk: &disk{opened: map[revisionKey]opened{}, repositories: map[string]*git.Repository{}, trees: map[string]*worktree.FS{}},
	}
}

// With returns a set in which some files stand for every revision of a repository.
func (s *Set) With(url string, files fs.FS) *Set {
	with := *s
	with.given = maps.Clone(s.given)
	with.given[naming.CanonicalURL(url)] = files
	return &with
}

// WithUnpushed returns a set in which a repository also has some files, by their paths, that are not in Git yet.
func (s *Set) WithUnpushed(url string, files map[string][]byte) *Set {
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: content}
	}
	with := *s
	with.unpushed = maps.Clone(s.unpushed)
	with.unpushed[naming.CanonicalURL(url)] = tree
	return &with
}

// Has reports whether a repository is at hand without being fetched.
func (s *Set) Has(url string) bool {
	return s.folders[naming.CanonicalURL(url)] != "" || s.given[naming.CanonicalURL(url)] != nil
}

// IsAt reports whether a repository is read from a directory in the checkout at top.
func (s *Set) IsAt(url, top string) bool {
	folder := s.folders[naming.CanonicalURL(url)]
	return folder != "" && worktree.Top(folder) == top
}

// New takes the paths of the input, and the directory for each URL that the user maps to one.
func New(paths []string, folders map[string]string, fetcher *fetch.Fetcher) (*Set, error) {
	s := Fetching(fetcher)
	seen := map[string]bool{}
	for _, path := range paths {
		if top := Top(path); top != "" && !seen[top] {
			seen[top] = true
			for _, url := range worktree.Remotes(top) {
				s.folders[naming.CanonicalURL(url)] = top
			}
		}
	}
	for url, folder := range folders {
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("%s, the copy of a repository, is no directory", folder)
		}
		s.folders[naming.CanonicalURL(url)] = worktree.RealPath(folder)
	}
	return s, nil
}

// Top returns the top directory of the checkout that holds a path, or "".
func Top(path string) string { return worktree.Top(worktree.RealPath(path)) }

// Open returns the files of a source in Git or in a registry. A branch of a repository on disk is the working directory,
// whichever branch that has. A tag, a range or a commit is looked up in it, and is fetched if it is not there.
func (s *Set) Open(ctx context.Context, source fetch.Source) (Checkout, error) {
	checkout, commits, err := s.open(ctx, source)
	if err != nil {
		return Checkout{}, err
	}
	if unpushed := s.unpushed[naming.CanonicalURL(source.URL)]; unpushed != nil {
		checkout.Files, checkout.HasUnpushed = overlaid{unpushed, checkout.Files}, true
	}
	return s.withSubmodules(ctx, checkout, source, commits), nil
}

// open also returns a function that gives the commit of the submodule at a path, or "".
func (s *Set) open(ctx context.Context, source fetch.Source) (Checkout, func(dir string) string, error) {
	url := naming.CanonicalURL(source.URL)
	if files := s.given[url]; files != nil {
		return Checkout{Files: files, OnDisk: true}, nil, nil
	}
	if folder, isOnDisk := s.folders[url]; isOnDisk {
		if found, isThere := s.fromDisk(folder, source); isThere {
			return s.atBase(found)
		}
	}
	if s.fetcher == nil {
		return Checkout{}, nil, ErrUnavailable
	}
	files, commit, err := s.fetcher.Checkout(ctx, source)
	if tree, knowsSubmodules := files.(interface{ SubmoduleCommit(dir string) string }); knowsSubmodules {
		return Checkout{Files: files, Commit: commit}, tree.SubmoduleCommit, err
	}
	return Checkout{Files: files, Commit: commit}, nil, err
}

// overlaid is a repository as it will be once some files are committed.
type overlaid struct{ overlay, repository fs.FS }

func (o overlaid) Open(name string) (fs.File, error) {
	if info, err := fs.Stat(o.overlay, name); err == nil && !info.IsDir() {
		return o.overlay.Open(name)
	}
	file, err := o.repository.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return o.overlay.Open(name)
	}
	return file, err
}

// OnDisk returns the same set, but for that it fetches nothing.
func (s *Set) OnDisk() *Set {
	onDisk := *s
	onDisk.fetcher = nil
	return &onDisk
}

// Download returns the file behind a URL.
func (s *Set) Download(ctx context.Context, url string) ([]byte, error) {
	if s.fetcher == nil {
		return nil, errors.New("nothing is fetched in this run")
	}
	return s.fetcher.Download(ctx, url)
}

// Holding returns a set that knows the repository which holds a path on disk, a URL for that, and its top directory.
// Outside a checkout, the top is a copy that the user has named, or else the directory that the program runs in.
func (s *Set) Holding(name string) (_ *Set, url, top string) {
	name = worktree.RealPath(name)
	for _, dir := range slices.Concat([]string{Top(name)}, slices.Sorted(maps.Values(s.folders)), []string{worktree.RealPath("."), name}) {
		if _, isInside := worktree.Within(dir, name); dir != "" && isInside {
			top = dir
			break
		}
	}
	url = fmt.Sprintf("https://local.invalid/%x", sha256.Sum256([]byte(top)))
	with := *s
	with.folders = maps.Clone(s.folders)
	with.folders[naming.CanonicalURL(url)] = top
	return &with, url, top
}
