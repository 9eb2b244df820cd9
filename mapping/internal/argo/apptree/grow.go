package apptree

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"runtime"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"golang.org/x/sync/errgroup"

	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/appset"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
)

const (
	maxDepth = 32
	maxNodes = 100_000
)

// grow finds the roots, and all that follows from them.
func (t *Tree) grow(ctx context.Context) error {
	t.parseFiles()
	charts, err := t.findRoots()
	if err != nil {
		return err
	}
	t.learn()
	if err := t.complete(ctx); err != nil {
		return err
	}
	// A chart's own values are only a guess, so it is a root only if nothing else has turned out to render it.
	t.Roots = append(t.Roots, t.withoutCovered(charts)...)
	if err := t.complete(ctx); err != nil {
		return err
	}
	for _, root := range t.Roots {
		if !root.IsSet() {
			t.Findings = append(t.Findings, root.Applications[0].failures...)
		}
	}
	return nil
}

// complete goes on until no node is left open. Sets come last in each round, since a render may bring the clusters that they need.
func (t *Tree) complete(ctx context.Context) error {
	for {
		var open []*Application
		var sets []*Node
		nodes := t.all()
		for _, node := range nodes {
			if !node.isExpanded {
				sets = append(sets, node)
			}
			open = append(open, slices.DeleteFunc(slices.Clone(node.Applications), func(a *Application) bool { return a.isSurveyed })...)
		}
		switch {
		case len(nodes) > maxNodes:
			return fmt.Errorf("the tree has more than %d Applications and ApplicationSets", maxNodes)
		case len(open) > 0:
			Each(ctx, open, func(app *Application) { t.survey(ctx, app) })
			t.settleCycles()
			t.dropCovered()
			t.learn()
		case len(sets) > 0:
			Each(ctx, sets, func(set *Node) { t.expand(ctx, set) })
		default:
			return ctx.Err()
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// Each works on several items at once, with twice as many as there are CPUs since much of the work waits for a worker or a server.
func Each[T any](ctx context.Context, items []T, work func(T)) {
	var group errgroup.Group
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i := 0; i < len(items) && ctx.Err() == nil; i++ {
		group.Go(func() error {
			work(items[i])
			return nil
		})
	}
	_ = group.Wait() // No work returns an error.
}

func (t *Tree) survey(ctx context.Context, app *Application) {
	if app.isSurveyed = true; t.noRender || !app.CanBeRendered() {
		return
	}
	app.Footprint = t.Server.FootprintOf(ctx, app.Typed)
	isFromElsewhere := app.Footprint.IsRemote || app.Footprint.IsOpen
	isOpenPlugin := app.Footprint.IsOpen && app.Typed.Spec.GetSource().Plugin != nil
	// The copy of a chart is searched no more than the chart itself would be.
	bearsOnTree := func(name string) bool {
		return !slices.Contains(app.Footprint.Copies, name) && t.files.bearsOnTree(name)
	}
	if app.IsBootstrap || isOpenPlugin || isFromElsewhere && app.seemsToBeForArgoCD() || slices.ContainsFunc(app.Footprint.Paths, bearsOnTree) {
		t.explore(ctx, app)
	}
}

// seemsToBeForArgoCD guesses, for an Application whose files are not at hand, whether it installs Argo CD or has children.
func (a *Application) seemsToBeForArgoCD() bool {
	text := a.Typed.Name
	for _, source := range argocd.SourcesOf(&a.Typed.Spec) {
		text += " " + source.Chart + " " + source.Path
		if source.Helm != nil && bytes.Contains(source.Helm.ValuesYAML(), []byte("repoURL")) {
			return true
		}
	}
	return forArgoCD.MatchString(text) || a.Typed.Spec.Destination.Namespace == cmp.Or(a.Typed.Namespace, "argocd")
}

var forArgoCD = regexp.MustCompile(`argo-?cd|app-?of-?apps`)

// Explore adds what an Application renders, for one that has turned out to have children after all.
func (t *Tree) Explore(ctx context.Context, app *Application) error {
	if app.isExplored {
		return nil
	}
	t.explore(ctx, app)
	t.settleCycles()
	t.dropCovered()
	t.learn()
	return t.complete(ctx)
}

func (t *Tree) explore(ctx context.Context, app *Application) {
	app.isExplored, app.nodesByFile = true, map[string]int{}
	rendering := t.Server.Render(ctx, app.Typed, func(*reposerver.Source) charts.Work {
		return charts.Work{Tasks: job.RenderBase, OnlyUsedSchemas: true}
	})
	app.ChildrenUnknown = !rendering.IsWhole()
	for _, o := range rendering.Objects {
		object := o.Placed()
		switch source := rendering.Sources[rendering.SourceOf[o.Ref()]]; {
		case o.Role() == manifest.IdleHook:
		case IsNode(object):
			child := newNode(object, app, source.FileOf(o))
			child.source = source
			app.nodesByFile[child.File]++
			app.Children = append(app.Children, child)
		case argocd.IsSetting(object):
			app.settings = append(app.settings, object)
		}
	}
	if app.IsBootstrap {
		app.failures = app.problemsAsRoot(rendering)
	}
}

func (t *Tree) expand(ctx context.Context, set *Node) {
	expansion := appset.Expand(ctx, set.Unstructured, appset.World{
		Version: t.Server.Version, Clusters: t.Server.Argo.ClusterSecrets(), Runner: t.Server.Charts.Runner(),
		Open: func(ctx context.Context, from appset.Repository) (fs.FS, error) {
			source := argov1.ApplicationSource{RepoURL: from.URL, TargetRevision: from.Revision}
			checkout, err := t.Server.Checkouts.Open(ctx, t.Server.Locate(source, ""))
			return checkout.Files, err
		},
	})
	set.isExpanded, set.Problems, set.MayHaveMore = true, expansion.Problems, expansion.MayHaveMore
	names := map[string]bool{}
	for _, generated := range expansion.Applications {
		if names[generated.GetName()] {
			set.Repeated = append(set.Repeated, generated.GetName())
		} else {
			set.Applications = append(set.Applications, NewApplication(set, generated))
		}
		names[generated.GetName()] = true
	}
	t.addStandIn(ctx, set)
}

// settleCycles deals with a node that renders itself, as a root often does. Argo CD ends up with the rendered one.
func (t *Tree) settleCycles() {
	for _, node := range t.all() {
		depth, ancestor := 0, node.Parent
		for ; ancestor != nil && !isSameObject(ancestor.Node, node); ancestor = ancestor.Node.Parent {
			depth++
		}
		if ancestor == nil && depth <= maxDepth {
			continue
		}
		node.Parent.Children = slices.DeleteFunc(node.Parent.Children, func(child *Node) bool { return child == node })
		switch {
		case ancestor == nil:
			t.Findings.Fail(finding.NothingChecked, report.Place{Object: finding.ObjectOf(node)},
				"The tree of Applications is more than %d deep here, so the rest of it is not checked.", maxDepth)
		case ancestor.Node.written != nil && jsontree.Canonical(ancestor.Node.Object["spec"]) != jsontree.Canonical(node.Object["spec"]):
			replacement := newNode(node.Unstructured, nil, node.File)
			replacement.source = node.source
			if i := slices.Index(t.Roots, ancestor.Node); i >= 0 {
				t.Roots[i] = replacement
			}
		}
	}
	for _, root := range t.Roots {
		root.leaveToDescendant()
	}
}

func isSameObject(a, b *Node) bool {
	isInSameNamespace := a.GetNamespace() == b.GetNamespace() || a.GetNamespace() == "" || b.GetNamespace() == ""
	return a.GetKind() == b.GetKind() && a.GetName() == b.GetName() && isInSameNamespace
}

// leaveToDescendant takes from a bootstrap directory the children that an Application below it renders too.
func (n *Node) leaveToDescendant() {
	if n.IsSet() || !n.Applications[0].IsBootstrap {
		return
	}
	bootstrap := n.Applications[0]
	for _, child := range slices.Clone(bootstrap.Children) {
		isLeaf := len(child.Applications) == 0 || len(child.Applications[0].Children) == 0 && !child.IsSet()
		if isLeaf || !slices.Contains(bootstrap.Children, child) {
			continue
		}
		rendered := map[finding.Object]bool{}
		for below := range child.below {
			rendered[finding.ObjectOf(below)] = below != child
		}
		bootstrap.Children = slices.DeleteFunc(bootstrap.Children, func(other *Node) bool {
			return other != child && rendered[finding.ObjectOf(other)]
		})
	}
}
