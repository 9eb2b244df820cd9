package worktree

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

// Repository opens the repository of a checkout to be read. That may be a linked worktree, a submodule,
// or a sparse, partial or --reference clone.
func Repository(top string) (*git.Repository, error) {
	dir := filepath.Join(top, gitDir)
	if text, err := os.ReadFile(dir); err == nil {
		dir = resolvedFrom(top, strings.TrimPrefix(string(text), "gitdir:"))
	}
	common, _ := os.ReadFile(filepath.Join(dir, "commondir")) // Only a linked worktree has one.
	files := dotgit.NewRepositoryFilesystem(osfs.New(dir), osfs.New(resolvedFrom(dir, string(common))))
	options := filesystem.Options{AlternatesFS: osfs.New(string(filepath.Separator))}
	return git.Open(readOnly{filesystem.NewStorageWithOptions(files, cache.NewObjectLRUDefault(), options)}, osfs.New(top))
}

func resolvedFrom(dir, name string) string {
	if name = strings.TrimSpace(name); filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// readOnly hides the extensions that do not bear on reading, since go-git refuses a repository with any that it does not know.
type readOnly struct{ *filesystem.Storage }

func (r readOnly) Config() (*config.Config, error) {
	settings, err := r.Storage.Config()
	if err == nil {
		settings.Raw.Section("extensions").RemoveOption("worktreeConfig").RemoveOption("partialClone").RemoveOption("relativeWorktrees")
	}
	return settings, err
}

// IsSparse reports whether a checkout may lack files of its commit.
func IsSparse(top string) bool {
	_, err := os.Stat(filepath.Join(top, gitDir, "info", "sparse-checkout"))
	return err == nil
}

// Remotes returns the URLs of a checkout's remotes, with origin's first. It has none if it cannot be read.
func Remotes(top string) []string {
	repository, err := Repository(top)
	if err != nil {
		return nil
	}
	settings, err := repository.Config()
	if err != nil {
		return nil
	}
	var urls []string
	for _, name := range slices.Sorted(maps.Keys(settings.Remotes)) {
		if name == git.DefaultRemoteName {
			urls = slices.Concat(settings.Remotes[name].URLs, urls)
		} else {
			urls = append(urls, settings.Remotes[name].URLs...)
		}
	}
	return urls
}
