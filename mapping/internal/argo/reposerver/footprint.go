package reposerver

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	argopath "github.com/argoproj/argo-cd/v3/util/app/path"
	"github.com/bmatcuk/doublestar/v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/kustomize"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// Footprint is what a render may read from the working directories on disk.
type Footprint struct {
	// Paths are files and directories, which need not exist.
	Paths []string
	// Dirs are those that a tool is run on, with the kustomizations and the charts that they include.
	Dirs []string
	// Copies are those of the Paths that stand in for a chart from elsewhere.
	Copies []string
	// IsOpen is set if the render may read any other file too, and IsRemote if some of its objects come from elsewhere.
	IsOpen, IsRemote bool
	// Likely and Possible are for a source that is not rendered here: one of Jsonnet, of another plugin than ours, or with placeholders.
	// The Application or its directory names the first. Nothing keeps Argo CD's render from the second.
	Likely, Possible []string
	// OtherBranches are those for which the working directory stands in, although it is not likely to be merged into them.
	OtherBranches []string
	// MayUseName is set unless the objects are known to be the same whatever the Application is called.
	MayUseName bool
}

// FootprintOf finds an Application's without a build, a render or a request.
func (e Environment) FootprintOf(ctx context.Context, application *argov1.Application) Footprint {
	e.Checkouts = e.Checkouts.OnDisk()
	var f Footprint
	sources := e.Resolve(ctx, application)
	for _, s := range sources {
		f.add(s)
		f.addProgram(ctx, s)
		f.MayUseName = f.MayUseName || s.mayUseName()
		if s.Checkout.IsOtherBranch {
			f.OtherBranches = slices.Compact(slices.Sorted(slices.Values(append(f.OtherBranches, s.Spec.TargetRevision))))
		}
		// After an error, the further values files are not known.
		f.IsOpen = f.IsOpen || s.Err != nil && s.Spec.Helm != nil && len(sources) > 1
	}
	return f
}

// FootprintOfTemplate is [Environment.FootprintOf] for a set's template, whose sources its generators complete.
func (e Environment) FootprintOfTemplate(ctx context.Context, template *argov1.Application) Footprint {
	f := e.FootprintOf(ctx, template)
	// A values file that cannot be resolved does not make each change likely to count.
	f.IsOpen = false
	for _, source := range argocd.SourcesOf(&template.Spec) {
		if checkout, err := e.Checkouts.OnDisk().Open(ctx, e.Locate(source, template.Spec.Project)); err == nil && checkout.Dir != "" {
			f.Possible = append(f.Possible, checkout.Dir)
		}
	}
	for _, name := range f.Paths {
		if fixed, _, isOpen := strings.Cut(name, "{{"); isOpen && !slices.Contains(f.Possible, filepath.Dir(fixed)) {
			f.Likely = append(f.Likely, filepath.Dir(fixed))
		}
	}
	return f
}

// mayUseName reports whether a source is, or may be, a chart whose release gets the Application's name.
func (s *Source) mayUseName() bool {
	lendsFiles := s.Spec.Path == "" && s.Spec.Chart == ""
	isNoChart := s.Tool == argov1.ApplicationSourceTypeDirectory || s.Tool == argov1.ApplicationSourceTypeKustomize
	return !lendsFiles && !isNoChart && (s.Spec.Helm == nil || s.Spec.Helm.ReleaseName == "")
}

func (f *Footprint) add(s *Source) {
	for _, place := range s.valuesPlaces() {
		if place.lender.Checkout.Dir != "" {
			f.Paths = append(f.Paths, place.lender.onDisk(place.name)...)
		}
	}
	if s.Chart != nil && s.Chart.Checkout == nil {
		copies := s.reader.Charts.LocalCopies(s.Chart.Source)
		f.Paths, f.Copies = append(f.Paths, copies...), append(f.Copies, copies...)
	}
	switch {
	case s.Tool == "" && s.Err == nil:
	case s.Tool == argov1.ApplicationSourceTypePlugin && s.Err == nil:
		// A release on our plugin changes only with its parameter, which its parent sets.
		f.IsOpen = !strings.HasPrefix(argocd.Parameter(&s.Spec, argocd.ObjectParameter), "HelmRelease/")
	case s.Checkout.Dir == "":
		f.IsRemote = true
	default:
		reach := s.reach()
		f.Paths, f.Dirs = append(f.Paths, s.onDisk(reach.Paths...)...), append(f.Dirs, s.onDisk(reach.Dirs...)...)
		isHere := func(remote kustomize.Remote) bool { return s.reader.Checkouts.Has(remote.URL) }
		f.IsOpen = f.IsOpen || reach.HasPlugins || slices.ContainsFunc(reach.Remotes, isHere)
		f.IsRemote = f.IsRemote || reach.HasCharts || len(reach.Remotes) > 0
	}
}

// addProgram deals with a source that is rendered by a program.
func (f *Footprint) addProgram(ctx context.Context, s *Source) {
	isPlugin := s.Spec.Plugin != nil && errors.Is(s.Err, ErrUnsupported)
	if !isPlugin && (s.Tool != argov1.ApplicationSourceTypeDirectory || !s.reader.hasJsonnet()) {
		return
	}
	checkout, err := s.reader.Checkouts.Open(ctx, s.reader.locate(s.Spec))
	if err != nil || checkout.Dir == "" {
		return
	}
	// Most plugins wrap the tool that Argo CD would pick for the directory.
	native := &Source{Spec: s.Spec, Checkout: checkout, Tool: *discover(checkout.Files, folderOf(s.Spec)), reader: s.reader}
	names := append(native.reach().Paths, folderOf(s.Spec))
	if s.Spec.Directory != nil {
		names = append(names, s.Spec.Directory.Jsonnet.Libs...)
	}
	// With these, Argo CD renders nothing anew for a change to another file.
	watched := argopath.GetSourceRefreshPaths(s.reader.application, s.Spec)
	for _, name := range watched {
		if (filePlace{name: name}).isPattern() {
			name, _ = doublestar.SplitPattern(name)
		}
		names = append(names, name)
	}
	if f.Likely = append(f.Likely, native.onDisk(names...)...); len(watched) == 0 {
		f.Possible = append(f.Possible, checkout.Dir)
	}
}

// valuesPlaces has a lender in each, and the directory in place of a pattern.
func (s *Source) valuesPlaces() []filePlace {
	places := slices.Clone(s.reader.valuesPlaces)
	for i := range places {
		if places[i].lender = cmp.Or(places[i].lender, s); places[i].isPattern() {
			places[i].name, _ = doublestar.SplitPattern(places[i].name)
		}
	}
	return places
}

// reach returns what the source's tool may read of its repository, whichever tool that is. Its Dirs have the source's own too.
func (s *Source) reach() kustomize.Reach {
	dirs := []string{folderOf(s.Spec)}
	if s.Tool == argov1.ApplicationSourceTypeKustomize || s.Chart != nil && s.Chart.Wrapper != nil {
		reach := kustomize.ReachOf(s.Checkout.Files, dirs[0], cmp.Or(s.Spec.Kustomize, &argov1.ApplicationSourceKustomize{}).Components...)
		reach.Paths, reach.Dirs = append(reach.Paths, s.reader.overrideFiles()...), append(dirs, reach.Dirs...)
		return reach
	}
	for i := 0; i < len(dirs) && s.Tool == argov1.ApplicationSourceTypeHelm; i++ {
		for _, file := range []string{"Chart.yaml", "requirements.yaml"} {
			text, _ := fs.ReadFile(s.Checkout.Files, path.Join(dirs[i], file)) // Few charts have both.
			for _, match := range localSubchart.FindAllSubmatch(text, -1) {
				if dir := path.Join(dirs[i], string(match[1])); !slices.Contains(dirs, dir) {
					dirs = append(dirs, dir)
				}
			}
		}
	}
	return kustomize.Reach{Paths: dirs, Dirs: dirs}
}

// ReadPaths returns the directories and files that some sources read from Git, as absolute paths within their repositories.
// None is inside another. It also reports whether those are sure to be all.
func ReadPaths(sources []*Source) (paths []string, isComplete bool) {
	isComplete = true
	for _, s := range sources {
		isInGit := s.Spec.Chart == "" && !s.Spec.IsOCI()
		for _, place := range s.valuesPlaces() {
			if place.lender != s || isInGit {
				paths = append(paths, place.name)
			}
		}
		if !isInGit || s.Tool == "" && s.Err == nil {
			continue
		}
		if s.Checkout.Files == nil || s.Tool == argov1.ApplicationSourceTypePlugin {
			isComplete = false
			continue
		}
		reach := s.reach()
		isAbsent := func(name string) bool { _, err := fs.Stat(s.Checkout.Files, name); return err != nil }
		paths = slices.Concat(paths, reach.Dirs, slices.DeleteFunc(slices.Clone(reach.Paths), isAbsent))
		isComplete = isComplete && s.Err == nil && !reach.HasPlugins && len(reach.Remotes) == 0
	}
	isRead := map[string]bool{}
	for _, name := range paths {
		isRead[path.Join("/", name)] = true
	}
	return slices.DeleteFunc(jsontree.Keys(isRead), func(name string) bool {
		for name != "/" {
			if name = path.Dir(name); isRead[name] {
				return true
			}
		}
		return false
	}), isComplete
}

// WatchOnly keeps a commit to other files from starting a sync of an Application with these sources, which would undo a change by hand.
func WatchOnly(application *argov1.Application, sources []*Source) {
	paths, isComplete := ReadPaths(sources)
	// The annotation has no way to escape these characters.
	if isComplete && len(paths) > 0 && paths[0] != "/" && !strings.ContainsAny(strings.Join(paths, ""), `;*?[\ `) {
		metav1.SetMetaDataAnnotation(&application.ObjectMeta, argov1.AnnotationKeyManifestGeneratePaths, strings.Join(paths, ";"))
	}
}

func (s *Source) onDisk(names ...string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(s.Checkout.Dir, name)
	}
	return paths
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
