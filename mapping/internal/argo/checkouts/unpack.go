package checkouts

import (
	"io"
	"os"
	"path"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/argobridge/argobridge/internal/worktree"
)

// unpack writes the files of a commit to a temporary folder, once. The caller holds the lock.
func (o *opened) unpack(repository *git.Repository, hash plumbing.Hash) (string, error) {
	if folder, isUnpacked := o.unpacked[hash]; isUnpacked {
		return folder, nil
	}
	commit, err := repository.CommitObject(hash)
	if err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp("", "argobridge-")
	if err != nil {
		return "", err
	}
	if err := writeCommit(folder, commit, worktree.Submodules(repository, hash)); err != nil {
		_ = os.RemoveAll(folder) // The first error is the one to report.
		return "", err
	}
	o.unpacked[hash] = worktree.RealPath(folder)
	return o.unpacked[hash], nil
}

func writeCommit(folder string, commit *object.Commit, submodules map[string]string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for dir := range submodules {
		if err := root.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	files, err := commit.Files()
	if err != nil {
		return err
	}
	return files.ForEach(func(file *object.File) error { return writeFile(root, file) })
}

func writeFile(root *os.Root, file *object.File) error {
	if err := root.MkdirAll(path.Dir(file.Name), 0o700); err != nil {
		return err
	}
	if file.Mode == filemode.Symlink {
		target, err := file.Contents()
		if err != nil {
			return err
		}
		return root.Symlink(target, file.Name)
	}
	content, err := file.Reader()
	if err != nil {
		return err
	}
	defer content.Close()
	written, err := root.Create(file.Name)
	if err != nil {
		return err
	}
	defer written.Close()
	_, err = io.Copy(written, content)
	return err
}
