//go:build unix

package folder

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner gives a new file the owner and the group of the one that it replaces.
func keepOwner(file *os.File, old fs.FileInfo) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	wanted, got := old.Sys().(*syscall.Stat_t), info.Sys().(*syscall.Stat_t)
	if wanted.Uid == got.Uid && wanted.Gid == got.Gid {
		return nil
	}
	return file.Chown(int(wanted.Uid), int(wanted.Gid))
}
