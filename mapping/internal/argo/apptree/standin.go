package apptree

import (
	"context"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/internal/argo/appset"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// This file is about the set whose generator needs what is not at hand. Its template then stands in for its Applications.

// IsStandIn reports whether the Application is a set's template, with its placeholders.
func (a *Application) IsStandIn() bool { return a == a.Node.StandIn }

func (t *Tree) addStandIn(ctx context.Context, set *Node) {
	if !slices.ContainsFunc(set.Problems, func(problem appset.Problem) bool { return problem.LacksInput }) {
		return
	}
	set.StandIn = NewApplication(set, appset.Template(set.Unstructured))
	// It is never explored, since its children would be no more than templates either.
	set.StandIn.isSurveyed, set.StandIn.isExplored = true, true
	switch standIn := set.StandIn; {
	case t.noRender || !standIn.IsValid:
	case standIn.hasOpenSources():
		standIn.Footprint = t.Server.FootprintOfTemplate(ctx, standIn.Typed)
	default:
		standIn.Footprint = t.Server.FootprintOf(ctx, standIn.Typed)
	}
}

// hasOpenSources reports whether a generator has a say in the sources of a stand-in.
func (a *Application) hasOpenSources() bool {
	return strings.Contains(appset.Additions(a.Node.Unstructured), "source") ||
		appset.HasPlaceholder(jsontree.Canonical(argocd.SourcesOf(&a.Typed.Spec)))
}

// NeedsGenerator reports whether the Application is a stand-in whose objects depend on a placeholder.
func (a *Application) NeedsGenerator() bool {
	if !a.IsStandIn() {
		return false
	}
	spec := a.Typed.Spec
	bearing := []any{spec.Destination.Namespace, spec.IgnoreDifferences}
	for _, source := range argocd.SourcesOf(&spec) {
		// Only the files would tell whether a directory is a chart, whose release gets the Application's name.
		lendsFiles := source.Path == "" && source.Chart == ""
		if !lendsFiles && (source.Helm == nil || source.Helm.ReleaseName == "") {
			bearing = append(bearing, a.Typed.Name)
		}
	}
	return a.hasOpenSources() || appset.HasPlaceholder(jsontree.Canonical(bearing))
}

// standIns returns those of all sets.
func (t *Tree) standIns() (all []*Application) {
	for _, node := range t.Nodes() {
		if node.StandIn != nil {
			all = append(all, node.StandIn)
		}
	}
	return all
}
