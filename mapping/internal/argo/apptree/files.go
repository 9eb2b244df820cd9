package apptree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/argobridge/argobridge/internal/object/input"
	"github.com/argobridge/argobridge/internal/object/kustomize"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
)

// files are those that bear on Argo CD, at one revision. Each is known by its path without links.
type files struct {
	// given are the ones under the input's paths, in their order. Some are only kustomizations.
	given []*file
	// searched are the paths that have been looked through, and forArgoCD all that was found there, in order.
	searched, forArgoCD []string
	// changes is set at the base revision.
	changes *checkouts.Base

	mu     sync.Mutex
	byPath map[string]*file
}

type file struct {
	input.File
	path string
	// parsed has the objects, and the findings about the text.
	parsed  func() ([]input.Object, []finding.Finding)
	index   func() index
	entries func() map[string]int
	// hasApplication and bearsOnTree are asked at both revisions, and for each Application that reads the file.
	hasApplication, bearsOnTree func() bool
}

func newFile(f input.File, path string) *file {
	one := &file{File: f, path: path, entries: sync.OnceValue(func() map[string]int { return entriesOf(f.Text) })}
	one.hasApplication = sync.OnceValue(func() bool {
		return !kustomize.IsFileName(f.Name) && matchesNear(declaresApplication, f.Text, "Application", "argocd-apps")
	})
	one.bearsOnTree = sync.OnceValue(func() bool {
		return one.hasApplication() || matchesNear(isSetting, f.Text, "AppProject", "argoproj.io/secret-type", "argocd")
	})
	one.index = sync.OnceValue(func() index { return indexOf(one) })
	one.parsed = sync.OnceValues(func() ([]input.Object, []finding.Finding) {
		opts := input.AsKubectl()
		opts.Wanted, opts.OldBooleans = isMissed, true
		objects, findings, _ := input.Parse(context.Background(), []input.File{f}, opts) // Only a context that ends fails it.
		return objects, findings
	})
	return one
}

var (
	// isMissed matches a document that the tree cannot do without.
	isMissed = regexp.MustCompile(`(?m)^(?:kind|\s*"kind"):\s*"?(?:Application|ApplicationSet|AppProject)\b|name: argocd-cm\b`)
	// declaresApplication and isSetting match what an Application has to be rendered for, if the tree is to be whole.
	declaresApplication = regexp.MustCompile(`(?m)(?:^|[{,] ?|^[- ]{2,4}|")kind"?:\s*["']?Application(?:Set)?\b|name: ["']?argocd-apps\b`)
	isSetting           = regexp.MustCompile(`kind"?:\s*["']?AppProject|argoproj\.io/secret-type|\bargocd-[a-z-]*cm\b|part-of: argocd`)
)

// isForArgoCD is checked on every file of a repository, so it rules most out without a regular expression.
func isForArgoCD(text []byte) bool {
	return bytes.Contains(text, []byte("argo")) && (bytes.Contains(text, []byte("argoproj")) || bytes.Contains(text, []byte("argocd-")))
}

func isKept(name string, text []byte) bool { return kustomize.IsFileName(name) || isForArgoCD(text) }

func readFiles(paths []string, stdin io.Reader, isExcluded func(string) bool) (*files, error) {
	read, err := input.ReadFiles(paths, stdin, input.Filter{Skip: isExcluded, Keep: isKept})
	all := &files{byPath: map[string]*file{}}
	for _, name := range paths {
		all.searched = append(all.searched, worktree.RealPath(name))
	}
	for _, f := range read {
		all.add(newFile(f, worktree.RealPath(f.Name)))
	}
	slices.Sort(all.forArgoCD)
	return all, err
}

func (f *files) add(one *file) {
	if f.byPath[one.path] != nil {
		return
	}
	f.given, f.byPath[one.path] = append(f.given, one), one
	if one.bearsOnTree() {
		f.forArgoCD = append(f.forArgoCD, one.path)
	}
}

// matchesNear tries a pattern only around some words, one of which each match has. A regular expression takes seconds over large CRDs.
func matchesNear(pattern *regexp.Regexp, text string, words ...string) bool {
	const reach = 64
	for _, word := range words {
		for at := 0; ; at += len(word) {
			next := strings.Index(text[at:], word)
			if next < 0 {
				break
			}
			at += next
			window := text[max(at-reach, 0):min(at+reach, len(text))]
			if at > reach {
				window = "x" + window // It does not start a line.
			}
			if pattern.MatchString(window) {
				return true
			}
		}
	}
	return false
}

// at returns the files as they were at a base revision.
func (f *files) at(base *checkouts.Base, isExcluded func(string) bool) *files {
	earlier := &files{byPath: map[string]*file{}, changes: base}
	isNamed, isRead := map[string]bool{}, false
	for _, one := range f.given {
		if isNamed[one.path] = one.Named; !base.HasChanged(one.path) {
			earlier.add(one)
		}
	}
	for _, searched := range f.searched {
		// A path that is new may have been moved from anywhere.
		_, err := earlier.read(searched)
		isRead = isRead || errors.Is(err, fs.ErrNotExist)
	}
	for _, name := range base.Paths() {
		onDisk := filepath.Join(base.Top, name)
		isHidden := strings.HasPrefix(path.Dir(name), ".") && path.Dir(name) != "." || strings.Contains(path.Dir(name), "/.")
		isInput := (isRead || isUnder(f.searched, onDisk)) && yamlstream.HasExtension(name) && !isHidden && !isExcluded(onDisk)
		if text, err := earlier.read(onDisk); err == nil && (isNamed[onDisk] || isInput && isKept(name, []byte(text))) {
			earlier.add(newFile(input.File{Name: Shown(onDisk), Text: text, Named: isNamed[onDisk], InChart: earlier.chartOf(onDisk) != ""}, onDisk))
		}
	}
	earlier.searched = slices.Clone(f.searched)
	slices.Sort(earlier.forArgoCD)
	return earlier
}

func isUnder(dirs []string, name string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return name == dir || strings.HasPrefix(name, dir+string(filepath.Separator)) })
}

// read returns the text of any file on disk, as it is at this revision.
func (f *files) read(onDisk string) (string, error) {
	if f.changes == nil || !f.changes.HasChanged(onDisk) {
		file, err := input.ReadFile(onDisk, nil)
		return file.Text, err
	}
	name, _ := worktree.Within(f.changes.Top, onDisk)
	data, err := fs.ReadFile(f.changes, name)
	if err != nil {
		return "", err
	}
	return yamlstream.Text(data)
}

// chartOf also knows a chart that has gone since this revision.
func (f *files) chartOf(onDisk string) string {
	above, _, isTemplate := strings.Cut(filepath.ToSlash(onDisk), "/templates/")
	if _, err := f.read(filepath.Join(above, "Chart.yaml")); isTemplate && err == nil {
		return cmp.Or(input.ChartOf(onDisk), filepath.FromSlash(above))
	}
	return input.ChartOf(onDisk)
}

// get returns a file, also one that is not among the input, or nil.
func (f *files) get(onDisk string) *file {
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, isKnown := f.byPath[onDisk]; !isKnown {
		f.byPath[onDisk] = nil
		if text, err := f.read(onDisk); err == nil {
			f.byPath[onDisk] = newFile(input.File{Name: Shown(onDisk), Text: text, InChart: f.chartOf(onDisk) != ""}, onDisk)
		}
	}
	return f.byPath[onDisk]
}

// bearsOnTree reports whether a file, or one under a directory, has an Application or a setting of Argo CD.
func (f *files) bearsOnTree(onDisk string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !isUnder(f.searched, onDisk) {
		if f.changes != nil && f.changes.HasChanged(onDisk) {
			return true
		}
		found, _ := input.ReadFiles([]string{onDisk}, nil, input.Filter{Keep: isKept}) // The render says what is wrong with the path.
		return slices.ContainsFunc(found, func(one input.File) bool { return newFile(one, "").bearsOnTree() })
	}
	_, isThere := slices.BinarySearch(f.forArgoCD, onDisk)
	next, _ := slices.BinarySearch(f.forArgoCD, onDisk+string(filepath.Separator))
	return isThere || next < len(f.forArgoCD) && isUnder([]string{onDisk}, f.forArgoCD[next])
}
