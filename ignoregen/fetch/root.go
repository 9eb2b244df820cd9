package fetch

import (
	"io/fs"
	"os"
	"path"
)

// rootFS is the files of an os.Root, for one goroutine. A root opens every folder on the way to each file,
// which is most of the time that reading a chart takes. This keeps the last folder open.
type rootFS struct {
	root *os.Root
	dir  string
	// inDir is nil until a folder has been opened.
	inDir *os.Root
}

func (r *rootFS) Open(name string) (fs.File, error) {
	if dir := path.Dir(name); dir != r.dir && fs.ValidPath(name) {
		r.close()
		r.dir = dir
		r.inDir, _ = r.root.OpenRoot(dir) // The whole root then gives the error.
	}
	if r.inDir != nil && fs.ValidPath(name) {
		// This fails for a link that leaves the folder, which the whole root may still allow.
		if file, err := r.inDir.Open(path.Base(name)); err == nil {
			return file, nil
		}
	}
	return r.root.FS().Open(name)
}

// Stat opens nothing, since opening a pipe would block.
func (r *rootFS) Stat(name string) (fs.FileInfo, error) { return fs.Stat(r.root.FS(), name) }

func (r *rootFS) close() {
	if r.inDir != nil {
		_ = r.inDir.Close() // It was only read.
	}
}
