package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/ignore"
)

// maxDepth ends a loop of symbolic links, or of charts that depend on each other.
const maxDepth = 32

func (f *Fetcher) fromLocal(ctx context.Context, source Source) (*Result, error) {
	if source.Chart != "" {
		root, err := os.OpenRoot(source.URL)
		if err != nil {
			return nil, fileError(err)
		}
		defer root.Close()
		return f.fromFolder(ctx, root.FS(), source.Chart, source)
	}
	// Dependencies such as file://../common may lead anywhere above the chart.
	absolute, err := filepath.Abs(source.URL)
	if err != nil {
		return nil, err
	}
	top := filepath.VolumeName(absolute) + string(filepath.Separator)
	dir := filepath.ToSlash(strings.TrimPrefix(absolute, top))
	result, err := f.fromFolder(ctx, os.DirFS(top), dir, source)
	if err != nil || result.Digest != "" {
		return result, err
	}
	result.Files, err = readFiles(source.Files, func(name string) ([]byte, error) { return readFile(os.DirFS(absolute), name) })
	return result, err
}

// fromFolder loads the chart at dir in tree, which may also be a packaged one.
func (f *Fetcher) fromFolder(ctx context.Context, tree fs.FS, dir string, source Source) (*Result, error) {
	dir = path.Clean(strings.TrimLeft(dir, "/"))
	if !fs.ValidPath(dir) {
		return nil, errors.New("the chart's path leads out of its source")
	}
	info, err := fs.Stat(tree, dir)
	if errors.Is(err, fs.ErrPermission) {
		return nil, fileError(err)
	}
	if err != nil {
		return nil, errorf(ErrNotFound, "no such chart: %w", fs.ErrNotExist)
	}
	if !info.IsDir() {
		archive, err := readFile(tree, dir)
		if err != nil {
			return nil, err
		}
		return fromPinnedArchive(archive, source)
	}
	loaded, err := f.loadWithSubcharts(ctx, tree, dir, source, 0)
	if err != nil {
		return nil, err
	}
	result := &Result{Chart: loaded, Revision: loaded.Metadata.Version}
	if source.Chart != "" || source.Kind == Git {
		result.Files, err = readFiles(source.Files, func(name string) ([]byte, error) { return readFile(tree, name) })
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
	data, err := readAtMost(file, expected, maxArchiveBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path.Base(name), err)
	}
	return data, nil
}

func readFiles(names []string, read func(string) ([]byte, error)) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, name := range names {
		// Like Flux, read a path that climbs too far as starting at the root.
		data, err := read(path.Clean("/" + name)[1:])
		if err == nil {
			files[name] = data
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}

func (f *Fetcher) loadWithSubcharts(ctx context.Context, tree fs.FS, dir string, source Source, depth int) (*chart.Chart, error) {
	loaded, err := loadFolder(tree, dir)
	if err != nil {
		return nil, fmt.Errorf("loading the chart: %w", err)
	}
	present := loaded.Dependencies()
	for _, need := range loaded.Metadata.Dependencies {
		if slices.ContainsFunc(present, func(sub *chart.Chart) bool { return sub.Name() == need.Name }) {
			continue
		}
		var sub *chart.Chart
		relative, isFolder := strings.CutPrefix(need.Repository, "file://")
		switch at := path.Join(dir, relative); {
		case !isFolder:
			sub, err = f.fetchSubchart(ctx, need, loaded.Lock, source)
		case depth >= maxDepth:
			err = errorf(ErrLimit, "the charts depend on each other")
		case path.IsAbs(relative) || !fs.ValidPath(at):
			err = errors.New("its path leads out of the chart's source")
		default:
			sub, err = f.loadWithSubcharts(ctx, tree, at, source, depth+1)
		}
		if err != nil {
			if depth > 0 {
				return nil, err
			}
			return nil, fmt.Errorf("subchart %s: %w", need.Name, err)
		}
		loaded.AddDependency(sub)
	}
	return loaded, nil
}

func (f *Fetcher) fetchSubchart(ctx context.Context, need *chart.Dependency, lock *chart.Lock, parent Source) (*chart.Chart, error) {
	source := Source{Kind: HelmRepository, URL: need.Repository, Chart: need.Name, Version: need.Version, PlainHTTP: parent.PlainHTTP}
	location, err := url.Parse(need.Repository)
	if err != nil || location.Host == "" {
		return nil, errorf(ErrNotFound, "it is not in charts/, and Chart.yaml gives no URL for it")
	}
	if location.Scheme == "oci" {
		source.Kind = OCI
	}
	source.Credentials = parent.Credentials.forOtherHost()
	if own, err := url.Parse(parent.URL); err == nil && sameOrigin(own, location) {
		source.Credentials = parent.Credentials
	}
	if lock != nil {
		for _, locked := range lock.Dependencies {
			if locked == nil || locked.Name != need.Name || locked.Repository != need.Repository {
				continue
			}
			if version, err := pickVersion(need.Version, []string{locked.Version}); err == nil {
				source.Version = version
			}
		}
	}
	result, err := f.Fetch(ctx, source)
	if err != nil {
		return nil, err
	}
	return result.Chart, nil
}

// loadFolder does what Helm's loader does, on a tree that need not be on disk.
func loadFolder(tree fs.FS, dir string) (*chart.Chart, error) {
	_, err := fs.Stat(tree, path.Join(dir, "Chart.yaml"))
	if errors.Is(err, fs.ErrPermission) {
		return nil, fileError(err)
	}
	if err != nil {
		return nil, errorf(ErrNotFound, "the folder has no Chart.yaml")
	}
	rules := ignore.Empty()
	if text, err := fs.ReadFile(tree, path.Join(dir, ignore.HelmIgnore)); err == nil {
		if rules, err = ignore.Parse(bytes.NewReader(text)); err != nil {
			return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
		}
	}
	rules.AddDefaults()
	walk := folderWalk{tree: tree, dir: dir, rules: rules}
	if err := walk.add("."); err != nil {
		return nil, fileError(err)
	}
	loaded, err := loader.LoadFiles(walk.files)
	return loaded, loaderError(err)
}

type folderWalk struct {
	tree  fs.FS
	dir   string
	rules *ignore.Rules
	files []*loader.BufferedFile
	size  int
}

// add reads a folder of the chart. Unlike fs.WalkDir it follows symbolic links, as Helm does.
func (w *folderWalk) add(folder string) error {
	if strings.Count(folder, "/") > maxDepth {
		return errorf(ErrLimit, "folders are nested more than %d deep", maxDepth)
	}
	entries, err := fs.ReadDir(w.tree, path.Join(w.dir, folder))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		info, err := fs.Stat(w.tree, path.Join(w.dir, name))
		switch {
		case err != nil:
		case w.rules.Ignore(name, info) || entry.Name() == ".git":
		case info.IsDir():
			err = w.add(name)
		case info.Mode().IsRegular():
			err = w.addFile(name)
		default:
			err = fmt.Errorf("%s is not a regular file", name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *folderWalk) addFile(name string) error {
	data, err := readFile(w.tree, path.Join(w.dir, name))
	if err != nil {
		return err
	}
	if w.size += len(data); w.size > maxArchiveBytes {
		return tooLarge("the chart", maxArchiveBytes)
	}
	w.files = append(w.files, &loader.BufferedFile{Name: name, Data: bytes.TrimPrefix(data, []byte("\ufeff"))})
	return nil
}
