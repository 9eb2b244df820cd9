package checkouts

import (
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
	argogit "github.com/argoproj/argo-cd/v3/util/git"
	"github.com/argoproj/argo-cd/v3/util/versions"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/worktree"
)

// disk is what a set shares with those that are derived from it.
type disk struct {
	mu     sync.Mutex
	opened map[revisionKey]opened
	// repositories and trees are by their directories. A repository is nil if there is none.
	repositories map[string]*git.Repository
	trees        map[string]*worktree.FS
	// ignoredEarlier is the base revision of the checkout at its top, whose .gitignore files count too.
	ignoredEarlier *worktree.Commit
	earlierTop     string
}

type revisionKey struct{ dir, revision, tagPrefix string }

// opened has no files if the repository lacks the revision. Its commit is the one that the working directory is on, or nil.
type opened struct {
	Checkout
	commit *worktree.Commit
}

func (d *disk) fromDisk(dir string, source fetch.Source) (opened, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	key := revisionKey{dir, source.Version, source.TagPrefix}
	found, isKnown := d.opened[key]
	if !isKnown {
		found = d.open(dir, source)
		d.opened[key] = found
	}
	return found, found.Files != nil
}

func (d *disk) open(dir string, source fetch.Source) opened {
	repository := d.repository(dir)
	if repository == nil {
		return opened{Checkout: Checkout{Files: d.tree(dir), OnDisk: true, Dir: dir}}
	}
	if revision, isPinned := pinnedRevision(repository, source); isPinned {
		commit := d.commit(repository, revision)
		if commit == nil {
			return opened{}
		}
		return opened{Checkout{Files: commit, OnDisk: true, Commit: commit.Hash.String()}, commit}
	}
	checkout := Checkout{Files: d.tree(dir), OnDisk: true, Dir: dir, IsOtherBranch: !standsFor(repository, source.Version)}
	return opened{checkout, d.commit(repository, "HEAD")}
}

func (d *disk) repository(dir string) *git.Repository {
	if _, isKnown := d.repositories[dir]; !isKnown {
		d.repositories[dir], _ = worktree.Repository(dir) // A copy of a repository need not be a checkout.
	}
	return d.repositories[dir]
}

// commit returns nil if the repository lacks the revision.
func (d *disk) commit(repository *git.Repository, revision string) (commit *worktree.Commit) {
	if hash, err := repository.ResolveRevision(plumbing.Revision(revision)); err == nil {
		commit, _ = worktree.OpenCommit(repository, *hash, &d.mu)
	}
	return commit
}

func (d *disk) tree(dir string) *worktree.FS {
	if d.trees[dir] == nil {
		var opts worktree.Options
		if d.ignoredEarlier != nil && worktree.Top(dir) == d.earlierTop {
			opts.Earlier = d.ignoredEarlier
		}
		d.trees[dir] = worktree.Open(dir, opts)
	}
	return d.trees[dir]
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
