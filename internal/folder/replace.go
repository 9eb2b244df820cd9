package folder

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path"
)

// Replace writes a file atomically: a reader sees the old content or the new, and a crash leaves the old.
func Replace(root *os.Root, name string, content []byte, mode fs.FileMode) error {
	temporary := path.Join(path.Dir(name), "."+rand.Text()+".tmp")
	err := root.WriteFile(temporary, content, mode)
	if err == nil {
		err = root.Rename(temporary, name)
	}
	if err != nil {
		_ = root.Remove(temporary) // The first error is the one to report.
	}
	return err
}
