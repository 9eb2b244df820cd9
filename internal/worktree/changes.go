package worktree

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/index"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Changes are the differences between a commit and a working directory.
// As an [fs.FS] they are the commit's files, of which only the changed ones are read from Git.
type Changes struct {
	before *Commit
	now    *FS
	// changed has the files, and the links that lead to one. above has the directories that hold any of those.
	changed, above map[string]bool
}

// Compare finds what has changed in a checkout since a commit. Like `git status`, it trusts the index for a file of the same size and time.
func Compare(before *Commit, now *FS) (*Changes, error) {
	c := &Changes{before: before, now: now, changed: map[string]bool{}, above: map[string]bool{}}
	w := comparison{Changes: c, unseen: map[string]object.TreeEntry{}, staged: map[string]*index.Entry{}, links: map[string]string{}}
	if err := cmp.Or(before.list(".", before.top, w.unseen), w.readIndex()); err != nil {
		return nil, err
	}
	if err := fs.WalkDir(now, ".", w.visit); err != nil {
		return nil, err
	}
	for name, entry := range w.unseen {
		// A sparse checkout hides a file at both revisions, and a submodule need not be checked out.
		if staged := w.staged[name]; staged == nil || !staged.SkipWorktree && (entry.Mode != filemode.Submodule || staged.Hash != entry.Hash) {
			c.add(name)
		}
	}
	for count := -1; count != len(c.changed); {
		count = len(c.changed)
		for link, target := range w.links {
			if c.Touches(target) {
				c.add(link)
			}
		}
	}
	return c, nil
}

type comparison struct {
	*Changes
	// unseen are the entries of the commit that the working directory has not shown yet.
	unseen map[string]object.TreeEntry
	staged map[string]*index.Entry
	// stagedAt is when the index was written. A file of that very time may have changed afterwards.
	stagedAt time.Time
	links    map[string]string
}

func (w *comparison) readIndex() error {
	w.before.mu.Lock()
	defer w.before.mu.Unlock()
	staged, err := w.before.repository.Storer.Index()
	if err != nil && IsSparse(w.now.dir) {
		return errors.New("the index of this sparse checkout cannot be read; run `git sparse-checkout reapply --no-sparse-index`")
	}
	if err != nil {
		return nil // Without an index, every file is hashed.
	}
	for _, entry := range staged.Entries {
		w.staged[entry.Name] = entry
	}
	if info, err := os.Stat(filepath.Join(w.now.dir, gitDir, "index")); err == nil {
		w.stagedAt = info.ModTime()
	}
	return nil
}

func (w *comparison) visit(name string, entry fs.DirEntry, err error) error {
	before, existed := w.unseen[name]
	switch staged := w.staged[name]; {
	case err != nil:
		return err
	case entry.IsDir() && (before.Mode == filemode.Submodule || staged != nil && staged.Mode == filemode.Submodule):
		if !existed {
			w.add(name)
		}
		return fs.SkipDir
	case entry.IsDir():
		return nil
	}
	delete(w.unseen, name)
	if hash := w.hashOf(name, entry); !existed || hash != before.Hash {
		w.add(name)
	}
	return nil
}

// hashOf returns zero for what cannot be read, which then counts as changed.
func (w *comparison) hashOf(name string, entry fs.DirEntry) plumbing.Hash {
	onDisk := filepath.Join(w.now.dir, name)
	if target, err := readLink(onDisk, entry); err == nil {
		w.links[name] = path.Join(path.Dir(name), target)
		return plumbing.ComputeHash(plumbing.BlobObject, []byte(target))
	}
	info, err := entry.Info()
	if err != nil || !info.Mode().IsRegular() {
		return plumbing.ZeroHash
	}
	staged := w.staged[name]
	if staged != nil && int64(staged.Size) == info.Size() && staged.ModifiedAt.Equal(info.ModTime()) && info.ModTime().Before(w.stagedAt) {
		return staged.Hash
	}
	file, err := os.Open(onDisk)
	if err != nil {
		return plumbing.ZeroHash
	}
	defer file.Close()
	hasher := plumbing.NewHasher(plumbing.BlobObject, info.Size())
	_, _ = io.Copy(hasher, file) // A part of the file has another hash.
	return hasher.Sum()
}

func readLink(onDisk string, entry fs.DirEntry) (string, error) {
	if entry.Type()&fs.ModeSymlink == 0 {
		return "", fs.ErrInvalid
	}
	target, err := os.Readlink(onDisk)
	return filepath.ToSlash(target), err
}

func (c *Changes) add(name string) {
	c.changed[name] = true
	for name != "." {
		name = path.Dir(name)
		c.above[name] = true
	}
}

// Paths returns, in order, the files that were added, changed or removed, and the links to those.
func (c *Changes) Paths() []string { return slices.Sorted(maps.Keys(c.changed)) }

// Touches reports whether a file has changed, or anything in a directory.
func (c *Changes) Touches(name string) bool {
	if c.above[name] {
		return true
	}
	for ; fs.ValidPath(name) && name != "."; name = path.Dir(name) {
		if c.changed[name] {
			return true
		}
	}
	return false
}

// Missing returns a changed file whose earlier content the repository lacks, or "".
func (c *Changes) Missing() string {
	for _, name := range c.Paths() {
		if _, err := fs.ReadFile(c.before, name); errors.Is(err, ErrPartialClone) {
			return name
		}
	}
	return ""
}

func (c *Changes) holder(name string) fs.FS {
	if c.Touches(name) {
		return c.before
	}
	return c.now
}

// Open implements [fs.FS].
func (c *Changes) Open(name string) (fs.File, error) { return c.holder(name).Open(name) }

// Stat implements [fs.StatFS].
func (c *Changes) Stat(name string) (fs.FileInfo, error) { return fs.Stat(c.holder(name), name) }

// ReadDir implements [fs.ReadDirFS].
func (c *Changes) ReadDir(name string) ([]fs.DirEntry, error) {
	return fs.ReadDir(c.holder(name), name)
}

// SubmoduleCommit is that of the commit.
func (c *Changes) SubmoduleCommit(dir string) string { return c.before.SubmoduleCommit(dir) }
