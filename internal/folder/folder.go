// Package folder lists the files under a folder, and replaces them. Unlike fs.WalkDir it follows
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

const maxDepth = 40

// Visit is called for each regular file and each folder. For a link that leads
// nowhere, or out of the file system, it gets a nil info. For a folder it may return fs.SkipDir.
type Visit func(name string, info fs.FileInfo) error

// Walk visits all that is under dir, in the order of the names. It passes over devices, pipes and sockets.
func Walk(files fs.FS, dir string, visit Visit) error {
	top, err := fs.Stat(files, dir)
	if err != nil {
		return err
	}
	return walk(files, dir, []fs.FileInfo{top}, visit)
}

func walk(files fs.FS, dir string, parents []fs.FileInfo, visit Visit) error {
	if len(parents) > maxDepth {
		return fmt.Errorf("%s: folders are nested more than %d deep", dir, maxDepth)
	}
	entries, err := fs.ReadDir(files, dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := walkEntry(files, path.Join(dir, entry.Name()), parents, visit); err != nil {
			return err
		}
	}
	return nil
}

func walkEntry(files fs.FS, name string, parents []fs.FileInfo, visit Visit) error {
	info, err := fs.Stat(files, name)
	if err != nil {
		return visit(name, nil)
	}
	if info.Mode().IsRegular() {
		return visit(name, info)
	}
	leadsBack := slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) })
	if !info.IsDir() || leadsBack {
		return nil
	}
	switch err := visit(name, info); {
	case errors.Is(err, fs.SkipDir):
		return nil
	case err != nil:
		return err
	}
	return walk(files, name, append(slices.Clip(parents), info), visit)
}
