package charts

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/worktree"
)

// localCharts is the directory of charts that stand in for their sources.
type localCharts struct {
	dir, realDir string
	names        []string
	// pushed is for a chart that is, or will be, in Git, and whole for one that Git ignores.
	pushed, whole fs.FS
}

func listLocalCharts(dir string) (localCharts, error) {
	if dir == "" {
		return localCharts{}, nil
	}
	// The directory may be part of a pull request. Archives are ignored by custom, and are the user's own.
	isArchive := func(name string) bool { return path.Ext(name) == ".tgz" }
	local := localCharts{
		dir:     dir,
		realDir: worktree.RealPath(dir),
		pushed:  worktree.Open(dir, worktree.Options{ShowIgnored: isArchive}),
		whole:   worktree.Open(dir, worktree.Options{ShowIgnored: func(string) bool { return true }}),
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		local.names = append(local.names, entry.Name())
	}
	return local, err
}

// treeOf returns the files that a chart may read. None is outside the directory.
func (l localCharts) treeOf(name string) fs.FS {
	if worktree.Ignored(filepath.Join(l.dir, name)) {
		return l.whole
	}
	return l.pushed
}

// fromChartsDir returns the highest local version that fits, or else the versions that do not.
func (r *Renderer) fromChartsDir(ctx context.Context, source fetch.Source) (*fetch.Result, []string, error) {
	// A branch, a digest or a tag such as latest says nothing about the version, so any will do.
	wanted, err := semver.NewConstraint(strings.ReplaceAll(source.Version, "_", "+"))
	byVersion := err == nil && source.Kind != fetch.Git

	var best *fetch.Result
	var bestVersion *semver.Version
	var passedOver []string
	for _, name := range r.localCharts.names {
		if !isCopyOf(name, source) {
			continue
		}
		fetched, err := r.fromLocalChart(ctx, name, source)
		if err != nil {
			return nil, nil, err
		}
		version, err := semver.NewVersion(fetched.Revision)
		switch {
		case err != nil || byVersion && !wanted.Check(version):
			passedOver = append(passedOver, fetched.Revision)
		case best == nil || version.GreaterThan(bestVersion):
			best, bestVersion = fetched, version
		}
	}
	if best != nil && !byVersion {
		best.Revision = ""
	}
	return best, passedOver, nil
}

// isCopyOf reports whether a file or directory is named NAME or NAME-VERSION, with or without .tgz.
func isCopyOf(file string, source fetch.Source) bool {
	chart := path.Base(cmp.Or(source.Chart, source.URL))
	if !strings.HasPrefix(file, chart) {
		return false
	}
	file = strings.TrimSuffix(file, ".tgz")
	version, named := strings.CutPrefix(file, chart+"-")
	if !named {
		return file == chart
	}
	_, err := semver.NewVersion(version)
	return err == nil
}

// LocalCopies returns the paths of the charts in the directory of local ones that have the source's name.
func (r *Renderer) LocalCopies(source fetch.Source) (paths []string) {
	for _, name := range r.localCharts.names {
		if isCopyOf(name, source) {
			paths = append(paths, filepath.Join(r.localCharts.realDir, name))
		}
	}
	return paths
}

func (r *Renderer) fromLocalChart(ctx context.Context, chart string, source fetch.Source) (*fetch.Result, error) {
	local := fetch.Source{
		Kind: fetch.Local, URL: r.localCharts.dir, Tree: r.localCharts.treeOf(chart), Chart: chart,
		MetadataOnly: source.MetadataOnly, Anonymous: source.Anonymous, FetchSubchart: source.FetchSubchart,
	}
	for _, name := range source.Files {
		if source.Kind == fetch.Git {
			// Values files in Git are named from the repository's root, but here there is only the chart.
			name = strings.TrimPrefix(name, source.Chart+"/")
		}
		if path.Ext(chart) != ".tgz" {
			name = chart + path.Clean("/"+name)
		}
		local.Files = append(local.Files, name)
	}
	fetched, err := r.Fetcher.Fetch(ctx, local)
	if err != nil {
		return nil, err
	}
	found := fetched.Files
	fetched.Files = map[string][]byte{}
	for i, name := range local.Files {
		if data, exists := found[name]; exists {
			fetched.Files[source.Files[i]] = data
		}
	}
	return fetched, nil
}
