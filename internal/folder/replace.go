package folder

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
)

// Replace writes a file atomically: a reader sees the old content or the new, and so does a machine after a crash.
// A file that exists keeps its mode and its owner. A new one gets the given mode, less the umask.
func Replace(root *os.Root, name string, content []byte, mode fs.FileMode) error {
	return replace(root, name, mode, func(file *os.File) error {
		if old, err := root.Stat(name); err == nil {
			// A change of owner clears some bits of the mode, so it comes first.
			if err := errors.Join(keepOwner(file, old), file.Chmod(old.Mode())); err != nil {
				return fmt.Errorf("it would not keep its owner and mode: %w", err)
			}
		}
		if _, err := file.Write(content); err != nil {
			return err
		}
		return file.Sync()
	})
}

// ReplaceCached is [Replace] for a file that can be made again, and so need not survive a crash.
func ReplaceCached(root *os.Root, name string, content []byte, mode fs.FileMode) error {
	return replace(root, name, mode, func(file *os.File) error {
		_, err := file.Write(content)
		return err
	})
}

func replace(root *os.Root, name string, mode fs.FileMode, write func(*os.File) error) error {
	temporary := path.Join(path.Dir(name), "."+rand.Text()+".tmp")
	file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err = errors.Join(write(file), file.Close()); err == nil {
		err = root.Rename(temporary, name)
	}
	if err != nil {
		_ = root.Remove(temporary) // The first error is the one to report.
	}
	return err
}
