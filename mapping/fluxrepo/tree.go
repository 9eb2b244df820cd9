package fluxrepo

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

const maxFolderDepth = 40

// file is a file that is read when it is needed.
type file struct {
	// shown is its name for the user.
	shown string
	read  func() (string, error)
}

// tree is the files of a Flux source, by their slash-separated path.
type tree struct {
	files   map[string]file
	folders map[string]bool
	// sorted has the files' paths, once they are asked for.
	sorted []string
	// ignored matches what was filtered out, if anything was.
	ignored gitignore.Matcher
}

func (t *tree) hides(name string) bool {
	return t.ignored != nil && t.ignored.Match(strings.Split(name, "/"), false)
}

func newTree() *tree {
	return &tree{files: map[string]file{}, folders: map[string]bool{".": true}}
}

func (t *tree) add(name string, f file) {
	t.files[name], t.sorted = f, nil
	for dir := path.Dir(name); !t.folders[dir]; dir = path.Dir(dir) {
		t.folders[dir] = true
	}
}

func (t *tree) has(name string) bool {
	_, isFile := t.files[name]
	return isFile || t.folders[name]
}

// under returns the paths of the files below a folder, in order.
func (t *tree) under(dir string) []string {
	if t.sorted == nil {
		t.sorted = slices.Sorted(maps.Keys(t.files))
	}
	if dir == "." {
		return slices.Clone(t.sorted)
	}
	first, _ := slices.BinarySearch(t.sorted, dir+"/")
	end, _ := slices.BinarySearch(t.sorted, dir+string('/'+1))
	return slices.Clone(t.sorted[first:end])
}

// clean reads a path from the top of a source. As in Flux, it cannot climb out.
func clean(name string) string {
	return path.Clean("." + path.Clean("/"+name))
}

// addFolder lists a folder of root, following the symbolic links that stay inside root.
func (t *tree) addFolder(root fs.FS, dir, shownAs string, parents []fs.FileInfo) error {
	entries, err := fs.ReadDir(root, dir)
	if err != nil {
		return err
	}
	if len(parents) > maxFolderDepth {
		return fmt.Errorf("%s: folders are nested more than %d deep", dir, maxFolderDepth)
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		info, err := fs.Stat(root, name)
		switch {
		case entry.Name() == ".git":
		case err != nil || info.Mode().IsRegular():
			// A link that leads nowhere, or outside, is an error only for a Kustomization that uses it.
			t.add(name, file{shown: path.Join(shownAs, name), read: func() (string, error) {
				opened, err := root.Open(name)
				if err != nil {
					return "", err
				}
				defer opened.Close()
				text, err := readText(opened)
				return quoteVersions(text), err
			}})
		case info.IsDir() && !slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
			t.folders[name] = true
			if err := t.addFolder(root, name, shownAs, append(slices.Clip(parents), info)); err != nil {
				return err
			}
		}
	}
	return nil
}

// defaultIgnore is what source-controller leaves out unless told otherwise, as far as it can be YAML.
const defaultIgnore = ".github/\n.circleci/\n.travis.yml\n.gitlab-ci.yml\nappveyor.yml\n.drone.yml\ncloudbuild.yaml\n" +
	"codeship-services.yml\ncodeship-steps.yml\n**/.goreleaser.yml\n**/.sops.yaml\n**/.flux.yaml"

// filtered returns the files that a source with the given spec.ignore hands to Flux.
func (t *tree) filtered(ignore string) *tree {
	var patterns []gitignore.Pattern
	add := func(text string, domain []string) {
		for line := range strings.Lines(text) {
			if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
				patterns = append(patterns, gitignore.ParsePattern(line, domain))
			}
		}
	}
	add(defaultIgnore, nil)
	for _, dir := range slices.Sorted(maps.Keys(t.folders)) {
		if f, ok := t.files[path.Join(dir, ".sourceignore")]; ok {
			text, _ := f.read() // one that cannot be read hides nothing
			add(text, slices.DeleteFunc(strings.Split(dir, "/"), func(part string) bool { return part == "." }))
		}
	}
	add(ignore, nil)
	kept := newTree()
	kept.ignored = gitignore.NewMatcher(patterns)
	for name, f := range t.files {
		if !kept.hides(name) {
			kept.add(name, f)
		}
	}
	return kept
}
