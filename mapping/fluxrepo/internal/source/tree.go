// Package source holds the files of a Flux source as source-controller hands them to a Kustomization.
package source

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/argobridge/argobridge/internal/folder"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// File is a file that is read when it is needed.
type File struct {
	// Shown is its name for the user.
	Shown string
	// Folder is the local copy that has the file, or "" for the repository itself. Name is its path there.
	Folder, Name string
	Read         func() (string, error)
	// Outline parses the file once, however many builds use it.
	Outline func() (*Outline, error)
}

func newFile(shown string, read func() (string, error)) File {
	return File{Shown: shown, Read: read, Outline: sync.OnceValues(func() (*Outline, error) { return outline(read) })}
}

// Tree is the files of a source, by their slash-separated path.
type Tree struct {
	Files   map[string]File
	Folders map[string]bool
	// sorted has the files' paths, once they are asked for.
	sorted []string
	// ignored matches what was filtered out, if anything was.
	ignored gitignore.Matcher
}

// New returns a tree without files.
func New() *Tree {
	return &Tree{Files: map[string]File{}, Folders: map[string]bool{".": true}}
}

// List returns the tree of a file system. The user sees each file's path after the prefix.
func List(files fs.FS, shownPrefix string) (*Tree, error) {
	t := New()
	return t, folder.Walk(files, ".", func(name string, info fs.FileInfo, _ bool) error {
		isFolder := info != nil && info.IsDir()
		switch {
		case isFolder && path.Base(name) == ".git":
			return fs.SkipDir
		case isFolder:
			t.Folders[name] = true
		default:
			// A link that leads nowhere, or outside, is an error only for a Kustomization that uses it.
			file := newFile(path.Join(shownPrefix, name), func() (string, error) { return readFile(files, name) })
			file.Folder, file.Name = shownPrefix, name
			t.add(name, file)
		}
		return nil
	})
}

func readFile(files fs.FS, name string) (string, error) {
	opened, err := files.Open(name)
	if err != nil {
		return "", err
	}
	defer opened.Close()
	text, err := yamlstream.ReadText(opened)
	return quoteVersions(text), err
}

func (t *Tree) add(name string, f File) {
	t.Files[name], t.sorted = f, nil
	for dir := path.Dir(name); !t.Folders[dir]; dir = path.Dir(dir) {
		t.Folders[dir] = true
	}
}

// Has reports whether there is a file or a directory of that name.
func (t *Tree) Has(name string) bool {
	_, isFile := t.Files[name]
	return isFile || t.Folders[name]
}

// Hides reports whether a file of that name would be filtered out.
func (t *Tree) Hides(name string) bool {
	return t.ignored != nil && t.ignored.Match(strings.Split(name, "/"), false)
}

// Under returns the paths of the files below a directory, in order.
func (t *Tree) Under(dir string) []string {
	if t.sorted == nil {
		t.sorted = slices.Sorted(maps.Keys(t.Files))
	}
	if dir == "." {
		return slices.Clone(t.sorted)
	}
	first, _ := slices.BinarySearch(t.sorted, dir+"/")
	end, _ := slices.BinarySearch(t.sorted, dir+string('/'+1))
	return slices.Clone(t.sorted[first:end])
}

// Clean reads a path from the top of a source. As in Flux, it cannot climb out.
func Clean(name string) string {
	return path.Clean("." + path.Clean("/"+name))
}

// Filtered returns the files that a source with the given spec.ignore hands to Flux.
func (t *Tree) Filtered(ignore string) *Tree {
	var patterns []gitignore.Pattern
	for _, dir := range slices.Sorted(maps.Keys(t.Folders)) {
		f, found := t.Files[path.Join(dir, sourceignore.IgnoreFile)]
		if !found {
			continue
		}
		text, _ := f.Read() // One that cannot be read hides nothing.
		domain := slices.DeleteFunc(strings.Split(dir, "/"), func(part string) bool { return part == "." })
		patterns = append(patterns, sourceignore.ReadPatterns(strings.NewReader(text), domain)...)
	}
	patterns = append(patterns, sourceignore.ReadPatterns(strings.NewReader(ignore), nil)...)
	// As in source-controller, a single pattern of the user's replaces all the defaults.
	if len(patterns) == 0 {
		patterns = sourceignore.DefaultPatterns(nil)
	}

	kept := New()
	kept.ignored = sourceignore.NewMatcher(append(sourceignore.VCSPatterns(nil), patterns...))
	for name, f := range t.Files {
		if !kept.Hides(name) {
			kept.add(name, f)
		}
	}
	return kept
}
