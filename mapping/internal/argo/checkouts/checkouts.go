// Package checkouts finds the files of the Git repositories that Applications name.
//
// A repository that the user has at hand is read from disk, so that a change is checked before it is
// pushed. That is one which the user maps to a folder, or one which is a remote of the checkout
// that holds the input. Any other is fetched. On disk, a source sees only what Git would push.
package checkouts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing/fstest"

	"github.com/Masterminds/semver/v3"
	argogit "github.com/argoproj/argo-cd/v3/util/git"
	"github.com/argoproj/argo-cd/v3/util/versions"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/naming"
)

// ErrUnavailable is wrapped by the error for a repository that is not on disk, and is not to be fetched.
var ErrUnavailable = errors.New("the repository is not on disk")

// Checkout is the files of one revision.
type Checkout struct {
	Files fs.FS
	// OnDisk is set if they were not fetched.
	OnDisk bool
	// HasUnpushed is set if some of them are not in Git yet.
	HasUnpushed bool
	// Commit is empty for a working folder.
	Commit string
	// IsOtherBranch is set if the working folder stands in for a branch that it is not on, and is not likely to be merged into.
	IsOtherBranch bool
}

// IsAt reports whether another checkout of the repository is known to be of the same commit.
func (c Checkout) IsAt(other Checkout) bool {
	return c.Commit == other.Commit && !c.IsOtherBranch && !other.IsOtherBranch
}

// Set is safe for concurrent use. Close it to remove what it has unpacked.
type Set struct {
	// fetcher is nil if nothing is to be fetched.
	fetcher *fetch.Fetcher
	// folders has the folder for each canonical URL.
	folders map[string]string
	// given has the files that stand for every revision of a repository, and unpushed those that will be added to one.
	given, unpushed map[string]fs.FS
	*opened
}

// opened is what a set shares with those that are derived from it.
type opened struct {
	mu sync.Mutex
	// trees are by folder.
	trees map[string]fs.FS
	// earlier has, for the top of a checkout, the folder with its files at the base revision.
	earlier map[string]string
	// unpacked has the temporary folder of each commit.
	unpacked map[plumbing.Hash]string
}

// Fetching returns a set that has no repository on disk. Without a fetcher it has none at all.
func Fetching(fetcher *fetch.Fetcher) *Set {
	return &Set{
		fetcher: fetcher, folders: map[string]string{}, given: map[string]fs.FS{}, unpushed: map[string]fs.FS{},
		opened: &opened{trees: map[string]fs.FS{}, earlier: map[string]string{}, unpacked: map[plumbing.Hash]string{}},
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

// New takes the paths of the input, and the folder for each URL that the user maps to one.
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
			return nil, fmt.Errorf("%s, the copy of a repository, is no folder", folder)
		}
		s.folders[naming.CanonicalURL(url)] = worktree.RealPath(folder)
	}
	return s, nil
}

// Top returns the top folder of the checkout that holds a path, or "".
func Top(path string) string { return worktree.Top(worktree.RealPath(path)) }

// Open returns the files of a source in Git or in a registry. A branch of a repository on disk is the working folder,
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
		if checkout, err := s.fromDisk(folder, source); !errors.Is(err, plumbing.ErrObjectNotFound) {
			return checkout, func(dir string) string { return submoduleCommit(folder, checkout.Commit, dir) }, err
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

func (s *Set) fromDisk(folder string, source fetch.Source) (Checkout, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	checkout := Checkout{OnDisk: true}
	if repository, err := worktree.Repository(folder); err == nil {
		if revision, isPinned := pinnedRevision(repository, source); !isPinned {
			checkout.IsOtherBranch = !standsFor(repository, source.Version)
		} else if commit, err := repository.ResolveRevision(plumbing.Revision(revision)); err != nil {
			return Checkout{}, plumbing.ErrObjectNotFound
		} else if folder, err = s.unpack(repository, *commit); err != nil {
			return Checkout{}, err
		} else {
			checkout.Commit = commit.String()
		}
	}

	if s.trees[folder] == nil {
		s.trees[folder] = worktree.Open(folder, worktree.Options{Earlier: s.earlier[worktree.Top(folder)]})
	}
	checkout.Files = s.trees[folder]
	return checkout, nil
}

// standsFor reports whether a branch is the one that is checked out, or a main one.
func standsFor(repository *git.Repository, revision string) bool {
	branches := []string{"", "HEAD", "main", "master"}
	for _, name := range []plumbing.ReferenceName{plumbing.HEAD, plumbing.NewRemoteHEADReferenceName(git.DefaultRemoteName)} {
		if head, err := repository.Reference(name, false); err == nil {
			branches = append(branches, strings.TrimPrefix(head.Target().Short(), git.DefaultRemoteName+"/"))
		}
	}
	return slices.Contains(branches, strings.TrimPrefix(revision, "refs/heads/"))
}

// pinnedRevision returns the tag or the commit that a source means, as the repo server resolves it, or false for a branch.
func pinnedRevision(repository *git.Repository, source fetch.Source) (string, bool) {
	var tags []string
	isBranch := false
	if references, err := repository.References(); err == nil {
		_ = references.ForEach(func(ref *plumbing.Reference) error { // Only this function could fail it.
			if ref.Name().IsTag() {
				tags = append(tags, ref.Name().Short())
			} else if short := ref.Name().Short(); short == source.Version || short == git.DefaultRemoteName+"/"+source.Version {
				isBranch = true
			}
			return nil
		})
	}

	revision := source.Version
	if best, err := versions.MaxVersion(revision, tags, source.TagPrefix); err == nil && revision != "" {
		revision = best
	}
	switch {
	case slices.Contains(tags, revision):
		return plumbing.NewTagReferenceName(revision).String(), true
	case isBranch || revision == "":
		return "", false
	}
	// A shallow clone lacks most tags, so what looks like a version is not taken for a branch.
	_, noVersion := semver.NewConstraint(revision)
	return revision, noVersion == nil || argogit.IsTruncatedCommitSHA(revision) || strings.HasPrefix(revision, "refs/tags/")
}

// At returns the set as it would be with the checkout at top on another revision, and a folder with those files.
// What Git ignores at that revision is then hidden in this set too, so call it before [Set.Open].
func (s *Set) At(top, revision string) (*Set, string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	repository, err := worktree.Repository(top)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", top, err)
	}
	commit, err := repository.ResolveRevision(plumbing.Revision(revision))
	if err != nil {
		return nil, "", fmt.Errorf("the checkout has no revision %s; a shallow clone has to fetch it first", revision)
	}
	unpacked, err := s.unpack(repository, *commit)
	if err != nil {
		return nil, "", fmt.Errorf("reading revision %s: %w", revision, err)
	}
	s.earlier[top] = unpacked
	earlier := new(*s)
	earlier.folders = maps.Clone(s.folders)
	for url, folder := range s.folders {
		if moved := Moved(folder, top, unpacked); moved != "" && Top(folder) == top {
			earlier.folders[url] = moved
		}
	}
	return earlier, unpacked, nil
}

// Moved returns the counterpart, in a copy of the folder top, of a path within that. It returns "" if there is none.
func Moved(path, top, duplicate string) string {
	relative, isInside := worktree.Within(top, worktree.RealPath(path))
	if !isInside {
		return ""
	}
	moved := filepath.Join(duplicate, relative)
	if _, err := os.Stat(moved); err != nil {
		return ""
	}
	return moved
}

// Close also closes the sets that were derived from this one.
func (s *Set) Close() {
	for _, folder := range s.unpacked {
		_ = os.RemoveAll(folder) // What stays is in the folder for temporary files.
	}
}
