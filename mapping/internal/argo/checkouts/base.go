package checkouts

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/argobridge/argobridge/internal/shell"
	"github.com/argobridge/argobridge/internal/worktree"
)

// Base is one checkout at an earlier revision.
type Base struct {
	// Top is the checkout's directory.
	Top string
	*worktree.Changes
}

// Base compares the checkout at top with a revision. What Git ignores at that revision
// is then hidden in the working directory too, so call it before [Set.Open].
func (s *Set) Base(top, revision string) (*Base, error) {
	// Its own repository keeps the reads of .gitignore files from waiting for the set's lock.
	repository, err := worktree.Repository(top)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", top, err)
	}
	commit := new(disk).commit(repository, revision)
	if commit == nil {
		return nil, fmt.Errorf("the checkout has no revision %s; fetch it first, as a shallow clone has to", revision)
	}
	s.ignoredEarlier, s.earlierTop = commit, top
	changes, err := worktree.Compare(commit, s.tree(top))
	if err == nil && changes.Missing() != "" {
		err = fmt.Errorf("%s: %w", changes.Missing(), worktree.ErrPartialClone)
	}
	if errors.Is(err, worktree.ErrPartialClone) {
		err = fmt.Errorf("%w; `git diff --stat %s` fetches it", err, shell.Word(revision))
	}
	if err != nil {
		return nil, fmt.Errorf("reading revision %s: %w", revision, err)
	}
	return &Base{top, changes}, nil
}

// HasChanged reports whether a file on disk has changed since, or anything in a directory.
func (b *Base) HasChanged(onDisk string) bool {
	name, isInside := worktree.Within(b.Top, onDisk)
	return isInside && b.Touches(name)
}

// At returns the set as it was at a base revision.
func (s *Set) At(base *Base) *Set {
	earlier := *s
	earlier.base = base
	return &earlier
}

// atBase also returns a function that gives the commit of the submodule at a path, or "".
func (s *Set) atBase(found opened) (_ Checkout, commits func(string) string, err error) {
	if found.commit != nil {
		commits = found.commit.SubmoduleCommit
	}
	if s.base != nil && found.Dir != "" && worktree.Top(found.Dir) == s.base.Top {
		below, _ := worktree.Within(s.base.Top, found.Dir)
		found.Files, err = fs.Sub(s.base.Changes, below)
		commits = s.base.SubmoduleCommit
	}
	return found.Checkout, commits, err
}
