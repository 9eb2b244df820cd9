// Package folder lists the files under a directory, and replaces them. Unlike fs.WalkDir it follows
// symbolic links, as Flux, Helm and Argo CD do, and it ends where a link leads in a circle.
package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
)

const (
	maxDepth = 40
	// maxNestedLinks bounds the links to directories that are reached through another. Ten directories that link to each other have millions.
	maxNestedLinks = 1000
)

// Visit is called for each regular file and each directory. For a link that leads
// nowhere, or out of the file system, it gets a nil info. For a directory it may return fs.SkipDir.
type Visit func(name string, info fs.FileInfo, isLink bool) error

// Skip is what a [Visit] returns to skip a file, or over a directory with all that is in it.
func Skip(isDir bool) error {
	if isDir {
		return fs.SkipDir
	}
	return nil
}

// Walk visits all that is under dir, in the order of the names. It skips devices, pipes and sockets.
func Walk(files fs.FS, dir string, visit Visit) error {
	top, err := fs.Stat(files, dir)
	if err != nil {
		return err
	}
	return (&walker{files: files, visit: visit}).walk(dir, []fs.FileInfo{top}, false)
}

type walker struct {
	files       fs.FS
	visit       Visit
	nestedLinks int
}

func (w *walker) walk(dir string, parents []fs.FileInfo, isLinked bool) error {
	if len(parents) > maxDepth {
		return fmt.Errorf("%s: directories are nested more than %d deep", dir, maxDepth)
	}
	entries, err := fs.ReadDir(w.files, dir)
	for i := 0; i < len(entries) && err == nil; i++ {
		err = w.walkEntry(path.Join(dir, entries[i].Name()), entries[i], parents, isLinked)
	}
	return err
}

func (w *walker) walkEntry(name string, entry fs.DirEntry, parents []fs.FileInfo, isLinked bool) error {
	isLink := !entry.IsDir() && !entry.Type().IsRegular()
	info, err := fs.Stat(w.files, name)
	if err != nil {
		return w.visit(name, nil, isLink)
	}
	if info.Mode().IsRegular() {
		return w.visit(name, info, isLink)
	}
	leadsBack := slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) })
	if !info.IsDir() || leadsBack {
		return nil
	}
	switch err := w.visit(name, info, isLink); {
	case errors.Is(err, fs.SkipDir):
		return nil
	case err != nil:
		return err
	}
	if isLink && isLinked {
		if w.nestedLinks++; w.nestedLinks > maxNestedLinks {
			return fmt.Errorf("%s: directories link to each other in more than %d ways", name, maxNestedLinks)
		}
	}
	return w.walk(name, append(slices.Clip(parents), info), isLinked || isLink)
}
