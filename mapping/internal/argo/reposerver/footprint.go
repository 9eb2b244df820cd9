package reposerver

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/bmatcuk/doublestar/v4"

	"github.com/argobridge/argobridge/internal/object/kustomize"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/worktree"
)

// Footprint is what a render may read from the working directories on disk.
type Footprint struct {
	// Paths are files and directories, which need not exist.
	Paths []string
	// Dirs are those that a tool is run on, with the kustomizations and the charts that they include.
	Dirs []string
	// IsOpen is set if the render may read any other file too, and IsRemote if some of its objects come from elsewhere.
	IsOpen, IsRemote bool
}

// FootprintOf finds an Application's without a build, a render or a request.
func (e Environment) FootprintOf(ctx context.Context, application *argov1.Application) Footprint {
	e.Checkouts = e.Checkouts.OnDisk()
	var f Footprint
	sources := e.Resolve(ctx, application)
	for _, s := range sources {
		f.add(s)
		// After an error, the further values files are not known.
		f.IsOpen = f.IsOpen || s.Err != nil && s.Spec.Helm != nil && len(sources) > 1
	}
	return f
}

func (f *Footprint) add(s *Source) {
	for _, place := range s.reader.valuesPlaces {
		if holder := cmp.Or(place.lender, s); holder.Checkout.Dir != "" {
			if place.isPattern() {
				place.name, _ = doublestar.SplitPattern(place.name)
			}
			f.Paths = append(f.Paths, filepath.Join(holder.Checkout.Dir, place.name))
		}
	}
	if s.Chart != nil && s.Chart.Checkout == nil {
		f.Paths = append(f.Paths, s.reader.Charts.LocalCopies(s.Chart.Source)...)
	}
	dir := folderOf(s.Spec)
	switch {
	case s.Tool == "" && s.Err == nil:
	case s.Checkout.Dir == "":
		f.IsRemote = true
	case s.Tool == argov1.ApplicationSourceTypeKustomize || s.Chart != nil && s.Chart.Wrapper != nil:
		f.addKustomization(s, dir)
	case s.Tool == argov1.ApplicationSourceTypeHelm:
		f.addChart(s, dir)
	default:
		f.Paths, f.Dirs = append(f.Paths, s.onDisk(dir)...), append(f.Dirs, s.onDisk(dir)...)
	}
}

func (s *Source) onDisk(names ...string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(s.Checkout.Dir, name)
	}
	return paths
}

func (f *Footprint) addKustomization(s *Source, dir string) {
	reach := kustomize.ReachOf(s.Checkout.Files, dir, cmp.Or(s.Spec.Kustomize, &argov1.ApplicationSourceKustomize{}).Components...)
	f.Paths = slices.Concat(f.Paths, s.onDisk(reach.Paths...), s.onDisk(s.reader.overrideFiles()...))
	f.Dirs = slices.Concat(f.Dirs, s.onDisk(dir), s.onDisk(reach.Dirs...))
	isHere := func(remote kustomize.Remote) bool { return s.reader.Checkouts.Has(remote.URL) }
	f.IsOpen = f.IsOpen || reach.HasPlugins || slices.ContainsFunc(reach.Remotes, isHere)
	f.IsRemote = f.IsRemote || reach.HasCharts || len(reach.Remotes) > 0
}

func (f *Footprint) addChart(s *Source, dir string) {
	if slices.Contains(f.Dirs, s.onDisk(dir)[0]) {
		return
	}
	f.Paths, f.Dirs = append(f.Paths, s.onDisk(dir)...), append(f.Dirs, s.onDisk(dir)...)
	for _, file := range []string{"Chart.yaml", "requirements.yaml"} {
		text, _ := fs.ReadFile(s.Checkout.Files, path.Join(dir, file)) // Few charts have both.
		for _, match := range localSubchart.FindAllSubmatch(text, -1) {
			f.addChart(s, path.Join(dir, string(match[1])))
		}
	}
}

// localSubchart is matched in the text, since parsing each Chart.yaml of a large repository would take longer than all else.
var localSubchart = regexp.MustCompile(`file://([^\s"',}]+)`)

// DirOnDisk returns the source's directory, or "" if that is not in a working directory.
func (s *Source) DirOnDisk() string {
	if s.Checkout.Dir == "" {
		return ""
	}
	return s.onDisk(folderOf(s.Spec))[0]
}

// FileOf returns the path on disk of the file or the template that gives one of the source's objects, or "".
func (s *Source) FileOf(o *manifest.Object) string {
	if s.Checkout.Dir == "" || o.Template == "" {
		return ""
	}
	name := o.Template
	if s.Chart != nil {
		_, inChart, _ := strings.Cut(name, "/")
		name = path.Join(folderOf(s.Spec), inChart)
	}
	// A subchart may be an archive, or not be committed.
	if _, err := fs.Stat(s.Checkout.Files, name); err != nil {
		return ""
	}
	return worktree.RealPath(s.onDisk(name)[0])
}
