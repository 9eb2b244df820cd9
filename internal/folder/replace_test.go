//go:build unix

package folder_test

import (
	"io/fs"
	"os"
	"syscall"
	"testing"

	"github.com/argobridge/argobridge/internal/folder"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestReplaceKeepsTheModeAndTheOwner(t *testing.T) {
	root := testkit.Must(os.OpenRoot(testkit.Folder(t, map[string]string{"a": "old"})))
	defer root.Close()
	owner := os.Getuid()
	// Only root may give a file away.
	if root.Chown("a", 1234, 1234) == nil {
		owner = 1234
	}
	testkit.Check(root.Chmod("a", 0o666))

	testkit.Check(folder.Replace(root, "a", []byte("new"), 0o600))
	info := testkit.Must(root.Stat("a"))
	testkit.Equal(t, "the content", "new", string(testkit.Must(root.ReadFile("a"))))
	testkit.Equal(t, "the mode", 0o666, info.Mode().Perm())
	testkit.Equal(t, "the owner", owner, int(info.Sys().(*syscall.Stat_t).Uid))
	testkit.Equal(t, "the files", []string{"a"}, testkit.Must(fs.Glob(root.FS(), "*")))
}
