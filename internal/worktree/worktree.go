// Package worktree shows a directory on disk as a server would have it after a push.
//
// Argo CD and Flux see only what is committed. A checkout also holds its .git directory, files that Git ignores, and
// symbolic links that lead anywhere, and all of these can give credentials away to whoever wrote a pull request.
package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// ErrEscapes is the error for a symbolic link that leads out of the directory.
var ErrEscapes = errors.New("path escapes from parent")

// Options say which ignored files are visible. With the zero value none is.
type Options struct {
	// ShowIgnored, if set, reports whether an ignored file is visible all the same. It gets the path from the directory.
	ShowIgnored func(name string) bool
	// Earlier is the checkout at another revision, whose .gitignore files count too.
	// A pull request then cannot expose a file by removing its pattern.
	Earlier fs.FS
}

// FS is the files under a directory. Nothing in .git is visible, nor anything outside. It is safe for concurrent use.
type FS struct {
	dir  string
	opts Options
	// checkout is nil if Git ignores nothing here, or everything.
	checkout *checkout
	// dirs has a [resolved] for each directory that was asked for.
	dirs sync.Map
	// empty says of each directory on disk that was looked into whether Git would leave it out.
	empty sync.Map
}

// maxLinks bounds the links in one name, so that directories which link to each other have an end.
const maxLinks = 8

// resolved is what a name leads to.
type resolved struct {
	onDisk string
	info   fs.FileInfo
	links  int
}

// Open returns the files under a directory. If Git ignores the directory itself, all of them are visible,
// since the user has then chosen it for what it holds.
func Open(dir string, opts Options) *FS {
	f := &FS{dir: RealPath(dir), opts: opts}
	if top := Top(f.dir); top != "" {
		if c := newCheckout(top, opts.Earlier); !c.ignores(f.dir, true) {
			f.checkout = c
		}
	}
	return f
}

// Open implements [fs.FS].
func (f *FS) Open(name string) (fs.File, error) {
	target, err := f.resolve(name)
	if err != nil {
		return nil, pathError("open", name, err)
	}
	file, err := os.Open(target.onDisk)
	if err != nil {
		return nil, pathError("open", name, err)
	}
	return file, nil
}

// Stat implements [fs.StatFS]. It opens nothing, since opening a pipe would block.
func (f *FS) Stat(name string) (fs.FileInfo, error) {
	target, err := f.resolve(name)
	if err == nil && name != "." && target.info.IsDir() && f.isEmpty(target.onDisk) {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, pathError("stat", name, err)
	}
	return target.info, nil
}

// ReadDir implements [fs.ReadDirFS].
func (f *FS) ReadDir(name string) ([]fs.DirEntry, error) {
	target, err := f.resolve(name)
	var entries []fs.DirEntry
	if err == nil {
		entries, err = os.ReadDir(target.onDisk)
	}
	if err != nil {
		return nil, pathError("readdir", name, err)
	}
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !f.shows(target.onDisk, entry) }), nil
}

func (f *FS) shows(dirOnDisk string, entry fs.DirEntry) bool {
	onDisk := filepath.Join(dirOnDisk, entry.Name())
	return f.check(onDisk, entry.IsDir()) == nil && (!entry.IsDir() || !f.isEmpty(onDisk))
}

// isEmpty reports whether a directory has no file to commit. One that waits for a submodule is in Git all the same.
func (f *FS) isEmpty(onDisk string) bool {
	if known, found := f.empty.Load(onDisk); found {
		return known == true
	}
	entries, err := os.ReadDir(onDisk)
	isEmpty := err == nil && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return f.shows(onDisk, entry) })
	if name, _ := Within(f.dir, onDisk); isEmpty {
		modules, _ := fs.ReadFile(f, ".gitmodules") // Most repositories have none.
		isEmpty = !slices.Contains(strings.Fields(string(modules)), name)
	}
	f.empty.Store(onDisk, isEmpty)
	return isEmpty
}

// pathError names the file as the caller does, and not by where it is on disk.
func pathError(operation, name string, err error) error {
	if inner := (*fs.PathError)(nil); errors.As(err, &inner) {
		err = inner.Err
	}
	return &fs.PathError{Op: operation, Path: name, Err: err}
}

// resolve follows the links in a name. Both a link and what it leads to have to be visible.
func (f *FS) resolve(name string) (r resolved, err error) {
	if !fs.ValidPath(name) {
		return r, fs.ErrInvalid
	}
	if name == "." {
		info, err := os.Stat(f.dir)
		return resolved{onDisk: f.dir, info: info}, err
	}
	if r, err = f.resolveDir(path.Dir(name)); err != nil {
		return r, err
	}
	r.onDisk = filepath.Join(r.onDisk, path.Base(name))
	if r.info, err = os.Lstat(r.onDisk); err != nil {
		return r, err
	}
	// A junction on Windows counts as irregular.
	isLink := r.info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0
	if err := f.check(r.onDisk, r.info.IsDir()); err != nil || !isLink {
		return r, err
	}
	if r.links++; r.links > maxLinks {
		return r, syscall.ELOOP
	}
	if r.info, err = os.Stat(r.onDisk); err != nil {
		return r, err
	}
	if r.onDisk, err = filepath.EvalSymlinks(r.onDisk); err != nil {
		return r, err
	}
	return r, f.check(r.onDisk, r.info.IsDir())
}

func (f *FS) resolveDir(name string) (resolved, error) {
	if known, found := f.dirs.Load(name); found {
		return known.(resolved), nil
	}
	r, err := f.resolve(name)
	if err == nil {
		f.dirs.Store(name, r)
	}
	return r, err
}

// check returns an error for a path on disk that is not visible.
func (f *FS) check(onDisk string, isDir bool) error {
	name, isInside := Within(f.dir, onDisk)
	switch {
	case !isInside:
		return ErrEscapes
	case IsInGitDir(name):
		return fs.ErrNotExist
	case f.checkout == nil || f.opts.ShowIgnored != nil && f.opts.ShowIgnored(name):
	case f.checkout.ignores(onDisk, isDir):
		return fs.ErrNotExist
	}
	return nil
}

// IsInGitDir reports whether a slash-separated path leads into a .git directory, on any kind of file system.
func IsInGitDir(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return strings.EqualFold(part, gitDir) })
}

// Within returns the slash-separated path from a directory to a file, and whether the file is under it. It follows no link.
func Within(dir, file string) (string, bool) {
	relative, err := filepath.Rel(dir, file)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// RealPath returns an absolute path without links, as far as the path exists.
func RealPath(name string) string {
	if absolute, err := filepath.Abs(name); err == nil {
		name = absolute
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(RealPath(parent), filepath.Base(name))
	}
	return name
}

// Top returns the top directory of the checkout that holds an absolute path, or "". It follows no link.
func Top(name string) string {
	for dir := name; ; dir = filepath.Dir(dir) {
		if isTop(dir) {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

func isTop(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, gitDir))
	return err == nil
}
