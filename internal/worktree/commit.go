package worktree

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing/fstest"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// ErrPartialClone is wrapped by the error for a file whose content the repository lacks.
var ErrPartialClone = errors.New("the clone lacks its content, as a partial clone does")

// Commit is the files of one commit. Each is read when it is asked for. A submodule is an empty directory.
type Commit struct {
	Hash plumbing.Hash
	// mu guards the repository, which is not safe for concurrent use.
	mu         *sync.Mutex
	repository *git.Repository
	top        object.TreeEntry
	trees      map[plumbing.Hash]map[string]object.TreeEntry
}

// OpenCommit takes the lock that guards the repository, which the caller holds.
func OpenCommit(repository *git.Repository, hash plumbing.Hash, mu *sync.Mutex) (*Commit, error) {
	commit, err := repository.CommitObject(hash)
	if err != nil {
		return nil, err
	}
	top := object.TreeEntry{Mode: filemode.Dir, Hash: commit.TreeHash}
	return &Commit{Hash: hash, mu: mu, repository: repository, top: top, trees: map[plumbing.Hash]map[string]object.TreeEntry{}}, nil
}

func (c *Commit) entriesOf(dir object.TreeEntry) (map[string]object.TreeEntry, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if dir.Mode != filemode.Dir || c.trees[dir.Hash] != nil {
		return c.trees[dir.Hash], nil
	}
	tree, err := c.repository.TreeObject(dir.Hash)
	if err != nil {
		return nil, ErrPartialClone
	}
	c.trees[dir.Hash] = make(map[string]object.TreeEntry, len(tree.Entries))
	for _, entry := range tree.Entries {
		c.trees[dir.Hash][entry.Name] = entry
	}
	return c.trees[dir.Hash], nil
}

func (c *Commit) contentOf(file object.TreeEntry) ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	blob, err := c.repository.BlobObject(file.Hash)
	if err != nil {
		return nil, ErrPartialClone
	}
	reader, err := blob.Reader()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return io.ReadAll(reader)
}

// resolve follows the links in a name.
func (c *Commit) resolve(name string, links int) (object.TreeEntry, error) {
	switch {
	case !fs.ValidPath(name):
		return object.TreeEntry{}, ErrEscapes
	case links > maxLinks:
		return object.TreeEntry{}, syscall.ELOOP
	case name == ".":
		return c.top, nil
	}
	entry, parts := c.top, strings.Split(name, "/")
	for i, part := range parts {
		entries, err := c.entriesOf(entry)
		if entry = entries[part]; entry.Name == "" {
			return entry, cmp.Or(err, fs.ErrNotExist)
		}
		if entry.Mode != filemode.Symlink {
			continue
		}
		target, err := c.contentOf(entry)
		if err != nil || path.IsAbs(string(target)) {
			return entry, cmp.Or(err, ErrEscapes)
		}
		return c.resolve(path.Join(slices.Concat(parts[:i], []string{string(target)}, parts[i+1:])...), links+1)
	}
	return entry, nil
}

func modeOf(entry object.TreeEntry) fs.FileMode {
	mode, _ := entry.Mode.ToOSFileMode() // A mode that Git does not have gives a regular file.
	return mode
}

// Stat implements [fs.StatFS]. It reads no content, so a file's size is zero.
func (c *Commit) Stat(name string) (fs.FileInfo, error) {
	entry, err := c.resolve(name, 0)
	if err != nil {
		return nil, pathError("stat", name, err)
	}
	return fstest.MapFS{name: {Mode: modeOf(entry)}}.Stat(name)
}

// Open implements [fs.FS].
func (c *Commit) Open(name string) (fs.File, error) {
	entry, err := c.resolve(name, 0)
	files := fstest.MapFS{name: {Mode: modeOf(entry)}}
	var entries map[string]object.TreeEntry
	if err == nil && modeOf(entry).IsDir() {
		entries, err = c.entriesOf(entry)
	} else if err == nil {
		files[name].Data, err = c.contentOf(entry)
	}
	if err != nil {
		return nil, pathError("open", name, err)
	}
	for _, child := range entries {
		files[path.Join(name, child.Name)] = &fstest.MapFile{Mode: modeOf(child)}
	}
	return files.Open(name)
}

// SubmoduleCommit returns the commit of the submodule in a directory, or "".
func (c *Commit) SubmoduleCommit(dir string) string {
	if entry, err := c.resolve(dir, 0); err == nil && entry.Mode == filemode.Submodule {
		return entry.Hash.String()
	}
	return ""
}

// list adds each file, link and submodule under a directory to a map.
func (c *Commit) list(dir string, of object.TreeEntry, into map[string]object.TreeEntry) error {
	entries, err := c.entriesOf(of)
	for name, entry := range entries {
		if entry.Mode != filemode.Dir {
			into[path.Join(dir, name)] = entry
		} else if err := c.list(path.Join(dir, name), entry, into); err != nil {
			return err
		}
	}
	return err
}
