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
	// Commit is empty for a working folder.
	Commit string
	// IsOtherBranch is set if the working folder stands in for a branch that it is not on, and is not likely to be merged into.
	IsOtherBranch bool
}

// Local returns the files if they are on disk, and otherwise nil.
func (c Checkout) Local() fs.FS {
	if !c.OnDisk {
		return nil
	}
	return c.Files
}

// Set is safe for concurrent use. Close it to remove what it has unpacked.
type Set struct {
	// fetcher is nil if nothing is to be fetched.
	fetcher *fetch.Fetcher
	// folders has the folder for each canonical URL.
	folders map[string]string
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

// New takes the paths of the input, and the folder for each URL that the user maps to one.
func New(paths []string, folders map[string]string, fetcher *fetch.Fetcher) (*Set, error) {
	s := &Set{
		fetcher: fetcher,
		folders: map[string]string{},
		opened:  &opened{trees: map[string]fs.FS{}, earlier: map[string]string{}, unpacked: map[plumbing.Hash]string{}},
	}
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

// Open returns the files of a Git source. A branch of a repository on disk is the working folder,
// whichever branch that has. A tag or a commit is looked up in it, and is fetched if it is not there.
func (s *Set) Open(ctx context.Context, source fetch.Source) (Checkout, error) {
	if folder, isOnDisk := s.folders[naming.CanonicalURL(source.URL)]; isOnDisk {
		if checkout, err := s.fromDisk(folder, source.Version); !errors.Is(err, plumbing.ErrObjectNotFound) {
			return checkout, err
		}
	}
	if s.fetcher == nil {
		return Checkout{}, ErrUnavailable
	}
	files, commit, err := s.fetcher.Checkout(ctx, source)
	return Checkout{Files: files, Commit: commit}, err
}

func (s *Set) fromDisk(folder, revision string) (Checkout, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	checkout := Checkout{OnDisk: true}
	repository, err := worktree.Repository(folder)
	if err == nil && !isPinned(repository, revision) {
		checkout.IsOtherBranch = !standsFor(repository, revision)
	} else if err == nil {
		commit, err := repository.ResolveRevision(plumbing.Revision(revision))
		if err != nil {
			return Checkout{}, plumbing.ErrObjectNotFound
		}
		if folder, err = s.unpack(repository, *commit); err != nil {
			return Checkout{}, err
		}
		checkout.Commit = commit.String()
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

func isPinned(repository *git.Repository, revision string) bool {
	_, err := repository.Tag(revision)
	return err == nil || plumbing.IsHash(revision)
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
	earlier := &Set{fetcher: s.fetcher, folders: maps.Clone(s.folders), opened: s.opened}
	for url, folder := range s.folders {
		if moved := Moved(folder, top, unpacked); moved != "" && Top(folder) == top {
			earlier.folders[url] = moved
		}
	}
	return earlier, unpacked, nil
}

// Moved returns the counterpart, in a copy of the folder top, of a path within that. It returns "" if there is none.
func Moved(path, top, duplicate string) string {
	relative, err := filepath.Rel(top, worktree.RealPath(path))
	if err != nil || !filepath.IsLocal(relative) {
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
