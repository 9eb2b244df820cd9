package forecast

import (
	"cmp"
	"context"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/object/apiserver"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/apptree"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// Application is what happens to one Application of a tree.
type Application struct {
	// Earlier is nil for a new Application, and Later for one that has left the tree.
	Earlier, Later *apptree.Application
	// Change is empty if nothing happens to it.
	Change Change
	Reason string
	Result

	// after is the Application as Argo CD will have it, or nil. It differs from Later's if the parent does not deploy all of that.
	after *argov1.Application
	// heldUp is set if it waits for a person to sync one of its parents.
	heldUp string
	sync   Sync
	// isUnknown is set if its objects could not be compared.
	isUnknown bool
}

// Either returns the Application at the later revision, or else at the earlier one.
func (a *Application) Either() *apptree.Application { return cmp.Or(a.Later, a.Earlier) }

// forest is the work on two trees.
type forest struct {
	*apptree.Comparison
	// staying has the outcome of each Application of the head, and leaving that of each of the base which its parent gives up.
	staying, leaving map[*apptree.Application]*Application
	// later is the reverse of Earlier.
	later map[*apptree.Application]*apptree.Application
	all   []*Application
	// shared serves the Applications that bring no CRD.
	shared *apiserver.Server
}

// Between returns the Applications that something happens to, and the findings about the sets whose Applications are not known.
// It renders only what the change can touch. An error means that ctx has ended.
func Between(ctx context.Context, input *apptree.Input, head, base *apptree.Tree) ([]*Application, report.List, error) {
	for {
		f := &forest{
			Comparison: input.Compare(head, base), shared: apiserver.New(head.FindCRD), later: map[*apptree.Application]*apptree.Application{},
			staying: map[*apptree.Application]*Application{}, leaving: map[*apptree.Application]*Application{},
		}
		for later, earlier := range f.Earlier {
			f.later[earlier] = later
		}
		f.downFrom(ctx, head.Roots, f.staying, f.arrive)
		f.downFrom(ctx, base.Roots, f.leaving, f.leave)
		switch hasGrown, err := f.exploreHiddenParents(ctx); {
		case err != nil:
			return nil, nil, err
		case !hasGrown:
			f.followMoves(ctx)
			return f.conclude(), f.unknownSets(ctx), ctx.Err()
		}
	}
}

// downFrom decides on one level of a tree after another, since what happens to an Application follows from its parent.
func (f *forest) downFrom(ctx context.Context, nodes []*apptree.Node, into map[*apptree.Application]*Application, decide decision) {
	for len(nodes) > 0 && ctx.Err() == nil {
		var level []*Application
		var below []*apptree.Node
		for _, node := range nodes {
			applications := node.Applications
			// What becomes of a set that is new, gone or newly expanded is for unknownSets to say.
			if f.Earlier[node.StandIn] != nil {
				applications = append(slices.Clone(applications), node.StandIn)
			}
			for _, app := range applications {
				if below = append(below, app.Children...); app.IsBootstrap {
					continue
				}
				if outcome := decide(app); outcome != nil {
					into[app], level = outcome, append(level, outcome)
				}
			}
		}
		apptree.Each(ctx, level, func(app *Application) { f.compare(ctx, app) })
		f.all, nodes = append(f.all, level...), below
	}
}

// decision returns nil if there is nothing to compare.
type decision func(*apptree.Application) *Application

func keyOf(node *apptree.Node) manifest.Key { return manifest.New(node.Object, "", "").Key }

// arrive says what Argo CD will have of an Application of the head.
func (f *forest) arrive(later *apptree.Application) *Application {
	app := &Application{Earlier: f.Earlier[later], Later: later, after: later.Typed}
	if parent := f.staying[later.Node.Parent]; parent != nil {
		// With the spec that it has, a child goes on following Git without its parent.
		hasSameSpec := app.Earlier != nil &&
			jsontree.Canonical(app.Earlier.Object.Object["spec"]) == jsontree.Canonical(later.Object.Object["spec"])
		if parent.WaitsFor != "" && parent.changeOf(keyOf(later.Node)) != "" && !hasSameSpec {
			app.heldUp = "a sync of " + parent.Either().Typed.Name
		}
		app.heldUp = cmp.Or(app.heldUp, parent.heldUp)
		isIgnored := func(o Object) bool { return o.key() == keyOf(later.Node) }
		if app.Earlier != nil && !later.Node.IsSet() && slices.ContainsFunc(parent.Ignored, isIgnored) {
			app.after = apptree.NewApplication(later.Node, cmp.Or(parent.stored[keyOf(later.Node)], app.Earlier.Object)).Typed
		}
	}
	if app.Earlier != nil && later.Node.IsSet() && app.Earlier.Node.SetName() == later.Node.GetName() {
		app.after = apptree.NewApplication(later.Node, f.updatedBySet(later, app.Earlier)).Typed
	}
	if app.Earlier != nil && !f.Touches(later) {
		return nil
	}
	return app
}

// leave says what becomes of an Application of the base that its parent or its set no longer has.
func (f *forest) leave(earlier *apptree.Application) *Application {
	app := &Application{Earlier: earlier}
	change := f.changeOfNode(app)
	if set := f.sameSet(earlier.Node); change == "" && set != nil {
		change = f.changeInSet(app, set)
	}
	losesObjects := change == Deleted && slices.ContainsFunc(earlier.Typed.Finalizers, argocd.IsCascading)
	switch hasMoved := f.later[earlier] != nil; {
	case change == "", hasMoved && !losesObjects:
		return nil
	case hasMoved:
		app.Reason = "it moves to another parent or set, and the old one may delete it first"
	case change == Orphaned:
		app.after = earlier.Typed
	}
	app.Change = change
	return app
}

// changeOfNode returns what happens to the Application itself or to its set, if that leaves its parent.
func (f *forest) changeOfNode(app *Application) Change {
	node := app.Earlier.Node
	if node.Parent == nil || node.Parent.IsBootstrap {
		// Whatever applies a root is taken to prune.
		isUnknown := node.Parent != nil && f.Head.HasUnknownRoot()
		if isUnknown || f.sameSet(node) != nil || !node.IsSet() && f.later[app.Earlier] != nil {
			return ""
		}
		return Deleted
	}
	parent := cmp.Or(f.leaving[node.Parent], f.staying[f.later[node.Parent]])
	if parent == nil {
		return ""
	}
	isLeaving := func(o Object) bool { return o.key() == keyOf(node) && (o.Change == Deleted || o.Change == Orphaned) }
	i := slices.IndexFunc(parent.Objects, isLeaving)
	if i < 0 {
		return ""
	}
	if app.heldUp = parent.heldUp; parent.WaitsFor != "" {
		app.heldUp = "a sync of " + parent.Either().Typed.Name
	}
	app.Reason = strings.Replace(parent.Objects[i].Reason, "the Application", "its parent", 1)
	return parent.Objects[i].Change
}

// exploreHiddenParents adds the children that no look at the files could foresee, and reports whether there are any.
func (f *forest) exploreHiddenParents(ctx context.Context) (hasGrown bool, err error) {
	hasNode := func(s *State) bool {
		return s != nil && slices.ContainsFunc(s.Objects, func(o *manifest.Object) bool { return apptree.IsNode(o.Placed()) })
	}
	for _, app := range f.all {
		for tree, side := range map[*apptree.Tree]*apptree.Application{f.Base: app.Earlier, f.Head: app.Later} {
			if side != nil && !side.IsExplored() && (hasNode(app.sync.Before) || hasNode(app.sync.After)) {
				hasGrown, err = true, cmp.Or(err, tree.Explore(ctx, side))
			}
		}
	}
	return hasGrown, cmp.Or(err, ctx.Err())
}

// conclude leaves out the Applications that nothing happens to, and gives each finding its line.
func (f *forest) conclude() []*Application {
	for _, app := range f.all {
		isAffected := len(app.Objects)+len(app.Ignored)+len(app.Findings) > 0
		switch {
		case app.Change != "":
		case app.Earlier == nil:
			app.Change = Added
		case app.isUnknown:
			app.Change = Unknown
		case isAffected || jsontree.Canonical(app.Earlier.Typed) != jsontree.Canonical(app.after):
			app.Change = Changed
		}
		if _, isConverted := policy.LinkOf(app.Either().Typed); isConverted && app.Change == Orphaned {
			app.Findings.Fail(finding.DeadEdit, placeOf(app.Earlier.Typed),
				"Flux would uninstall this, but the Application stays and goes on running, since %s. Let its root prune.", app.Reason)
		}
		tree, side := f.Head, app.Either()
		if app.Later == nil {
			tree = f.Base
		}
		app.Findings = Accept(app.Findings, f.IsAccepted)
		for i, found := range app.Findings {
			app.Findings[i].Template = found.File
			app.Findings[i].File, app.Findings[i].Line = tree.Locate(side.Node, side.Node.Prefix()+argocd.SourceField(&side.Typed.Spec, 0))
		}
	}
	return slices.DeleteFunc(f.all, func(app *Application) bool { return app.Change == "" })
}
