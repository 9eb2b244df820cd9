package worktree

import (
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Submodules returns the commit of each submodule in a commit, by its directory.
func Submodules(repository *git.Repository, hash plumbing.Hash) map[string]string {
	commit, err := repository.CommitObject(hash)
	if err != nil {
		return nil
	}
	tree, err := commit.Tree()
	if err != nil {
		return nil
	}
	if _, err := tree.FindEntry(".gitmodules"); err != nil {
		return nil
	}

	commits := map[string]string{}
	walker := object.NewTreeWalker(tree, true, nil)
	defer walker.Close()
	for name, entry, err := walker.Next(); err == nil; name, entry, err = walker.Next() {
		if entry.Mode == filemode.Submodule {
			commits[name] = entry.Hash.String()
		}
	}
	return commits
}
