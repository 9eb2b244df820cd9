package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/ignore"

	"github.com/argobridge/argobridge/internal/worktree"
)

// maxDepth ends a loop of symbolic links, or of charts that depend on each other.
const maxDepth = 32

func (f *Fetcher) fromLocal(ctx context.Context, source Source) (*Result, error) {
	if source.Chart != "" {
		tree := source.Tree
		if tree == nil {
			tree = worktree.Open(source.URL, worktree.Options{ShowIgnored: func(string) bool { return true }})
		}
		return f.fromTree(ctx, tree, source.Chart, source)
	}

	// Dependencies such as file://../common may lead anywhere above the chart, so the tree is the whole volume.
	absolute, err := filepath.Abs(source.URL)
	if err != nil {
		return nil, err
	}
	volume := filepath.VolumeName(absolute) + string(filepath.Separator)
	dir := filepath.ToSlash(strings.TrimPrefix(absolute, volume))
	result, err := f.fromTree(ctx, os.DirFS(volume), dir, source)
	if err != nil {
		return nil, err
	}
	if isArchive := result.Digest != ""; isArchive {
		return result, nil
	}
	result.Files, err = readWantedIn(os.DirFS(absolute), source.Files)
	return result, err
}

// fromTree loads the chart, a directory or an archive, that is at chartPath in the tree.
func (f *Fetcher) fromTree(ctx context.Context, tree fs.FS, chartPath string, source Source) (*Result, error) {
	chartPath = path.Clean(strings.TrimLeft(chartPath, "/"))
	if !fs.ValidPath(chartPath) {
		return nil, errors.New("the chart's path leads out of its source")
	}
	info, err := fs.Stat(tree, chartPath)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, worktree.ErrEscapes) {
		return nil, fileError(err)
	}
	if err != nil {
		return nil, errorf(ErrNotFound, "no such chart: %w", fs.ErrNotExist)
	}
	if !info.IsDir() {
		archive, err := readFile(tree, chartPath)
		if err != nil {
			return nil, err
		}
		return fromPinnedArchive(archive, source)
	}
	result, err := f.loadWithSubcharts(ctx, tree, chartPath, source, 0)
	if err != nil {
		return nil, err
	}
	// Further files are named from the source's root. Where the tree is a whole volume, fromLocal reads them.
	treeIsSourceRoot := source.Chart != "" || source.Kind == Git
	if treeIsSourceRoot {
		result.Files, err = readWantedIn(tree, source.Files)
	}
	return result, err
}

func readFile(tree fs.FS, name string) ([]byte, error) {
	file, err := tree.Open(name)
	if err != nil {
		return nil, fileError(err)
	}
	defer file.Close()
	var expected int64
	if info, err := file.Stat(); err == nil {
		expected = info.Size()
	}
	data, err := readAtMost(file, expected, maxChartBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path.Base(name), err)
	}
	return data, nil
}

// readWanted returns those of the named files that exist.
func readWanted(names []string, read func(name string) ([]byte, error)) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, name := range names {
		// Like Flux, read a path that climbs too far as starting at the root.
		data, err := read(strings.TrimPrefix(path.Clean("/"+name), "/"))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		files[name] = data
	}
	return files, nil
}

func readWantedIn(tree fs.FS, names []string) (map[string][]byte, error) {
	return readWanted(names, func(name string) ([]byte, error) { return readFile(tree, name) })
}

// loadFolder does what Helm's loader does, on a tree that need not be on disk.
func loadFolder(tree fs.FS, dir string, metadataOnly bool) (*chart.Chart, error) {
	_, err := fs.Stat(tree, path.Join(dir, "Chart.yaml"))
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, worktree.ErrEscapes) {
		return nil, fileError(err)
	}
	if err != nil {
		return nil, errorf(ErrNotFound, "the directory has no Chart.yaml")
	}
	rules := ignore.Empty()
	if text, err := fs.ReadFile(tree, path.Join(dir, ignore.HelmIgnore)); err == nil {
		rules, err = ignore.Parse(bytes.NewReader(text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
		}
	}
	rules.AddDefaults()
	walk := folderWalk{tree: tree, dir: dir, rules: rules}
	if err := walk.addFolder("."); err != nil {
		return nil, fileError(err)
	}
	return loadFiles(walk.files, metadataOnly)
}

// folderWalk collects the files of the chart at dir. Unlike fs.WalkDir it follows
// symbolic links, as Helm does. Its methods take paths from the chart's directory.
type folderWalk struct {
	tree  fs.FS
	dir   string
	rules *ignore.Rules
	files []*loader.BufferedFile
	size  int
}

func (w *folderWalk) addFolder(folder string) error {
	if strings.Count(folder, "/") > maxDepth {
		return errorf(ErrLimit, "directories are nested more than %d deep", maxDepth)
	}
	entries, err := fs.ReadDir(w.tree, path.Join(w.dir, folder))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := w.addEntry(path.Join(folder, entry.Name()), entry); err != nil {
			return err
		}
	}
	return nil
}

func (w *folderWalk) addEntry(name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if entry.Type() == fs.ModeSymlink {
		info, err = fs.Stat(w.tree, path.Join(w.dir, name))
	}
	switch {
	case err != nil:
		return err
	case w.rules.Ignore(name, info) || path.Base(name) == ".git":
		return nil
	case info.IsDir():
		return w.addFolder(name)
	case info.Mode().IsRegular():
		return w.addFile(name)
	}
	return fmt.Errorf("%s is not a regular file", name)
}

func (w *folderWalk) addFile(name string) error {
	const byteOrderMark = "\ufeff"
	data, err := readFile(w.tree, path.Join(w.dir, name))
	if err != nil {
		return err
	}
	w.size += len(data)
	if w.size > maxChartBytes {
		return tooLarge("the chart", maxChartBytes)
	}
	w.files = append(w.files, &loader.BufferedFile{Name: name, Data: bytes.TrimPrefix(data, []byte(byteOrderMark))})
	return nil
}
