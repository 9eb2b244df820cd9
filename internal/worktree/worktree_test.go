package worktree_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/internal/worktree"
)

// checkout returns one that has a file of each kind, and a file outside it.
func checkout(t *testing.T) string {
	t.Helper()
	above := testkit.Folder(t, map[string]string{"outside.txt": ""})
	git := chartserver.NewGit(filepath.Join(above, "repo"))
	git.Commit(map[string]string{"plain.txt": "", "forced.key": "", "build/forced.txt": ""})
	chartserver.NewGit(filepath.Join(git.Dir, "module")).Commit(map[string]string{"own.key": ""})
	testkit.Write(git.Dir, map[string]string{
		".gitignore": "\ufeff*.key\r\n# plain.txt\r\nbuild/\r\n!public.key\r\n", ".git/info/exclude": "local.txt",
		"new.txt": "", "secret.key": "", "public.key": "", "local.txt": "", "build/out.txt": "", "build/public.key": "",
		"deep/.gitignore": "/here.txt", "deep/here.txt": "", "deep/er/here.txt": "", "deep/er/secret.key": "",
	})
	for link, target := range map[string]string{
		"to-plain": "plain.txt", "to-secret": "secret.key", "to-git": ".git", "to-config": ".git/config", "to-build": "build",
		"to-outside": "../outside.txt", "to-absolute": filepath.Join(above, "outside.txt"), "to-parent": "..", "link.key": "plain.txt",
	} {
		testkit.Check(os.Symlink(target, filepath.Join(git.Dir, link)))
	}
	return git.Dir
}

func TestOnlyWhatGitWouldPushIsVisible(t *testing.T) {
	files := worktree.Open(checkout(t), worktree.Options{})
	for name, want := range map[string]error{
		"plain.txt": nil, "new.txt": nil, "to-plain": nil, "public.key": nil, "deep/er/here.txt": nil,
		"forced.key": nil, "build/forced.txt": nil, "module/own.key": nil,

		"secret.key": fs.ErrNotExist, "deep/er/secret.key": fs.ErrNotExist, "local.txt": fs.ErrNotExist,
		"deep/here.txt": fs.ErrNotExist, "build/out.txt": fs.ErrNotExist, "build/public.key": fs.ErrNotExist,
		"to-secret": fs.ErrNotExist, "to-build/out.txt": fs.ErrNotExist, "link.key": fs.ErrNotExist,
		".git/config": fs.ErrNotExist, "to-git/config": fs.ErrNotExist, "to-config": fs.ErrNotExist,
		"module/.git/config": fs.ErrNotExist,

		"to-outside": worktree.ErrEscapes, "to-absolute": worktree.ErrEscapes, "to-parent/outside.txt": worktree.ErrEscapes,
		"../outside.txt": fs.ErrInvalid,
	} {
		if _, err := fs.ReadFile(files, name); !errors.Is(err, want) {
			t.Errorf("reading %s gives %v, not %v", name, err, want)
		}
	}
	testkit.Equal(t, "the keys that are listed", []string{"forced.key", "public.key"}, testkit.Must(fs.Glob(files, "*.key")))
}

func TestAPatternOfTheEarlierRevisionStillHides(t *testing.T) {
	earlier := testkit.Folder(t, map[string]string{".gitignore": "*.txt"})
	files := worktree.Open(checkout(t), worktree.Options{Earlier: os.DirFS(earlier)})
	testkit.Equal(t, "the files", []string{"plain.txt"}, testkit.Must(fs.Glob(files, "*.txt")))
}

func TestADirectoryThatIsIgnoredItselfIsVisible(t *testing.T) {
	dir := testkit.Write(checkout(t), map[string]string{"deep/build/chart.key": ""})
	files := worktree.Open(filepath.Join(dir, "deep/build"), worktree.Options{})
	testkit.Equal(t, "the files", []string{"chart.key"}, testkit.Must(fs.Glob(files, "*")))
}

func TestIgnored(t *testing.T) {
	dir := checkout(t)
	for name, want := range map[string]bool{
		"secret.key": true, "not/there/yet.key": true, "build/new.yaml": true, "forced.key": false, "new.yaml": false,
	} {
		testkit.Equal(t, name, want, worktree.Ignored(filepath.Join(dir, name)))
	}
}
