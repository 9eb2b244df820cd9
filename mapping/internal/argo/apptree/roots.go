package apptree

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/object/input"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/kustomize"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
	"github.com/argobridge/argobridge/naming"
)

func (t *Tree) parseFiles() {
	isUnrelated := func(f *file) bool { return !f.Unreadable && !f.Named && !isForArgoCD([]byte(f.Text)) }
	files := slices.DeleteFunc(slices.Clone(t.files.given), isUnrelated)
	Each(context.Background(), files, func(f *file) { f.parsed() })
	for _, f := range files {
		objects, findings := f.parsed()
		// A template is rendered with its chart, if anything deploys that.
		if !f.InChart || t.noRender || len(objects) > 0 {
			t.Objects, t.Findings = append(t.Objects, objects...), append(t.Findings, findings...)
		}
		if kustomize.IsFileName(f.Name) {
			t.installed = cmp.Or(t.installed, argocd.VersionIn(f.Text))
		}
	}
}

// findRoots sets the roots that are named, or else all that may be one. It returns the charts among those, and does not set them.
func (t *Tree) findRoots() (charts []*Node, err error) {
	if len(t.Settings.Roots) > 0 {
		return nil, t.addNamedRoots()
	}
	if t.noRender {
		for _, f := range t.files.given {
			t.addRootsIn(f)
		}
		return nil, nil
	}
	overlays, isBuilt := t.findOverlays()
	var chartDirs []string
	for _, f := range t.files.given {
		switch {
		case f.InChart && f.hasApplication():
			chartDirs = append(chartDirs, t.files.chartOf(f.path))
		case filepath.Base(f.path) == "Chart.yaml" && f.hasApplication():
			chartDirs = append(chartDirs, filepath.Dir(f.path))
		case !f.InChart && (f.Named || !isBuilt[f.path]) && isForArgoCD([]byte(f.Text)):
			t.addRootsIn(f)
		}
	}
	for _, dir := range overlays {
		t.Roots = append(t.Roots, t.bootstrap(Root{Path: dir}, true))
	}
	slices.Sort(chartDirs)
	for _, dir := range slices.Compact(chartDirs) {
		charts = append(charts, t.bootstrap(Root{Path: dir}, true))
	}
	return charts, nil
}

func (t *Tree) addRootsIn(f *file) {
	objects, _ := f.parsed()
	for i, object := range objects {
		if IsNode(object.Unstructured) {
			root := newNode(object.Unstructured, nil, f.path)
			root.written = &objects[i]
			t.Roots = append(t.Roots, root)
		}
	}
}

func (t *Tree) addNamedRoots() error {
	for _, root := range t.Settings.Roots {
		info, err := os.Stat(root.Path)
		f := t.files.get(worktree.RealPath(root.Path))
		switch isAtBase := t.files.changes != nil; {
		case f != nil:
			t.addRootsIn(f)
		case err != nil && !isAtBase:
			return fmt.Errorf("the root cannot be read: %w", err)
		case t.noRender && info.IsDir():
			return fmt.Errorf("the root %s is a directory, which has to be rendered", root.Path)
		default:
			t.Roots = append(t.Roots, t.bootstrap(root, false))
		}
	}
	return nil
}

// findOverlays returns the directories of the kustomizations that change Applications, and that no other includes.
// It also returns the files that count only as they are built.
func (t *Tree) findOverlays() (overlays []string, isBuilt map[string]bool) {
	type overlay struct {
		dir string
		kustomize.Reach
	}
	var all []overlay
	isIncluded, isBuilt := map[string]bool{}, map[string]bool{}
	hasApplication := func(f *file) bool { return f.hasApplication() }
	if !slices.ContainsFunc(t.files.given, hasApplication) && !slices.ContainsFunc(t.files.given, isOverlayOfOthers) {
		return nil, nil
	}
	for _, f := range t.files.given {
		if !kustomize.IsFileName(f.Name) || f.InChart {
			continue
		}
		files, top := t.filesAround(f.path)
		relative, _ := worktree.Within(top, filepath.Dir(f.path))
		o := overlay{filepath.Dir(f.path), kustomize.ReachOf(files, relative)}
		for i, name := range o.Paths {
			o.Paths[i] = filepath.Join(top, name)
		}
		for _, name := range o.Dirs {
			isIncluded[filepath.Join(top, name)] = true
		}
		all = append(all, o)
	}
	for _, o := range all {
		if isIncluded[o.dir] || !o.ChangesObjects || !slices.ContainsFunc(o.Paths, t.hasApplication) {
			continue
		}
		for _, name := range o.Paths {
			isBuilt[name] = true
		}
		if !o.IsComponent {
			overlays = append(overlays, o.dir)
		}
	}
	return overlays, isBuilt
}

// isOverlayOfOthers reports whether a file may be a kustomization whose base is outside the input.
func isOverlayOfOthers(f *file) bool {
	return kustomize.IsFileName(f.Name) && strings.Contains(f.Text, "../")
}

func (t *Tree) hasApplication(onDisk string) bool {
	if !yamlstream.HasExtension(onDisk) || !t.files.bearsOnTree(onDisk) {
		return false
	}
	f := t.files.get(onDisk)
	return f != nil && f.hasApplication() && strings.Contains(f.Text, "argoproj.io")
}

// filesAround returns the repository that holds a path, as it is at the tree's revision, and its top directory.
func (t *Tree) filesAround(onDisk string) (fs.FS, string) {
	holding, url, top := t.Server.Checkouts.Holding(filepath.Dir(onDisk))
	checkout, _ := holding.Open(context.Background(), fetch.Source{Kind: fetch.Git, URL: url}) // A working directory is always there.
	return checkout.Files, top
}

// bootstrap returns a node whose Application renders a directory as whoever applies that would.
func (t *Tree) bootstrap(root Root, isGuess bool) *Node {
	var url, top string
	dir := worktree.RealPath(root.Path)
	t.Server.Checkouts, url, top = t.Server.Checkouts.Holding(dir)
	source := &argov1.ApplicationSource{RepoURL: url}
	source.Path, _ = worktree.Within(top, dir)
	files, _ := t.filesAround(filepath.Join(dir, "file"))
	_, noChart := fs.Stat(files, path.Join(source.Path, "Chart.yaml"))
	app := &Application{IsValid: true, IsBootstrap: true, isGuess: isGuess}
	switch {
	case kustomize.FileIn(files, source.Path) != "":
	case noChart == nil:
		source.Helm, app.failures = helmOptionsOf(root, top)
	default:
		source.Directory = &argov1.ApplicationSourceDirectory{Recurse: true}
	}
	app.Typed = &argov1.Application{Name: naming.Application(filepath.Base(dir)), Spec: argov1.ApplicationSpec{
		Project: "argobridge-bootstrap", Source: source, Destination: argov1.ApplicationDestination{Namespace: cmp.Or(root.Namespace, "argocd")},
	}}
	app.Object = &unstructured.Unstructured{Object: map[string]any{"kind": "Directory", "metadata": map[string]any{"name": Shown(dir)}}}
	app.Node = &Node{Unstructured: app.Object, File: dir, Applications: []*Application{app}, isExpanded: true}
	if others, _ := fs.Glob(files, path.Join(source.Path, "values?*.y*ml")); isGuess && source.Helm != nil && len(others) > 0 {
		app.failures.Warn(finding.NotChecked, report.File(Shown(dir), 0).See(finding.SetRoots),
			"The chart renders Applications and has several values files, and nothing here deploys it. Name it as a root, with its values.")
	}
	app.isSurveyed, app.ChildrenUnknown = len(app.failures) > 0, len(app.failures) > 0
	return app.Node
}

// helmOptionsOf names a values file in the repository by its path, so that each revision has its own.
func helmOptionsOf(root Root, top string) (*argov1.ApplicationSourceHelm, report.List) {
	helm := &argov1.ApplicationSourceHelm{ReleaseName: root.ReleaseName}
	var problems report.List
	outside := map[string]any{}
	for _, name := range root.ValuesFiles {
		if relative, isInside := worktree.Within(top, worktree.RealPath(name)); isInside && !worktree.Ignored(name) {
			helm.ValueFiles = append(helm.ValueFiles, "/"+relative)
			continue
		}
		var values map[string]any
		file, err := input.ReadFile(name, nil)
		if err != nil || yamlstream.CheckAliases(file.Text) != nil || yaml.Unmarshal([]byte(file.Text), &values) != nil {
			problems.Fail(finding.InvalidInput, report.File(name, 0), "The values file of the root %s cannot be read as a YAML map.", root.Path)
		}
		outside = jsontree.Merge(outside, values)
	}
	helm.Values = jsontree.Canonical(outside)
	for _, pair := range root.Set {
		name, value, _ := strings.Cut(pair, "=")
		helm.Parameters = append(helm.Parameters, argov1.HelmParameter{Name: name, Value: value})
	}
	return helm, problems
}

// problemsAsRoot says why a bootstrap gives no Applications. That is an error only for one that the user has named.
func (a *Application) problemsAsRoot(rendering *reposerver.Rendering) report.List {
	at := report.File(Shown(a.Node.File), 0)
	problems := rendering.Sources[0].Failure(at)
	switch {
	case len(problems) > 0 && a.isGuess:
		cause := problems[0].Message
		problems = nil
		problems.Warn(finding.NotChecked, at.See(finding.SetRoots),
			"Nothing here deploys this directory, so it was tried as a root. %s Name it as a root with what it needs, or exclude it.", cause)
	case len(problems) == 0 && len(a.Children) == 0 && !a.isGuess:
		problems.Fail(finding.NothingChecked, at.See(finding.SetRoots),
			"The root renders no Application. Give it the values that it is applied with.")
	}
	return problems
}

// dropCovered takes out the roots that turn out to be rendered from another.
func (t *Tree) dropCovered() {
	if len(t.Settings.Roots) == 0 {
		t.Roots = t.withoutCovered(t.Roots)
	}
}

// withoutCovered returns those of some roots whose file or directory no other root of the tree renders.
// Of two that render each other, the first stays.
func (t *Tree) withoutCovered(roots []*Node) []*Node {
	coveredBy := map[string][]*Node{}
	for _, root := range t.Roots {
		for name := range root.covered() {
			coveredBy[name] = append(coveredBy[name], root)
		}
	}
	isDropped := map[*Node]bool{}
	for _, root := range slices.Backward(roots) {
		isDropped[root] = slices.ContainsFunc(coveredBy[root.File], func(other *Node) bool { return other != root && !isDropped[other] })
	}
	return slices.DeleteFunc(slices.Clone(roots), func(root *Node) bool { return isDropped[root] })
}

// covered returns the files and the directories that are rendered from a root.
func (n *Node) covered() map[string]bool {
	covered := map[string]bool{}
	for node := range n.below {
		if node != n {
			covered[node.File] = true
		}
		for _, app := range node.Applications {
			for _, dir := range app.Footprint.Dirs {
				covered[dir] = true
			}
			// The patches of a kustomization are covered too. A directory in this list is in Dirs as well.
			for _, name := range app.Footprint.Paths {
				covered[name] = true
			}
		}
	}
	delete(covered, "")
	return covered
}
