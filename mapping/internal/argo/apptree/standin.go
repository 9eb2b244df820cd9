package apptree

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/bmatcuk/doublestar/v4"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/internal/argo/appset"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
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
	t.addSearches(ctx, set, &set.StandIn.Footprint)
}

// addSearches adds what the Git generators of a set read, where they are not expanded.
func (t *Tree) addSearches(ctx context.Context, set *Node, footprint *reposerver.Footprint) {
	for _, search := range appset.UnexpandedSearches(set.Unstructured, set.Problems) {
		dir := t.checkoutOf(ctx, search.Repository).Dir
		if dir == "" {
			continue
		}
		footprint.Possible = append(footprint.Possible, dir)
		for _, entry := range search.Entries {
			if above, _ := doublestar.SplitPattern(entry.Path); above != "." {
				footprint.Likely = append(footprint.Likely, filepath.Join(dir, above))
			}
		}
	}
}

// checkoutOf returns a generator's repository. It has no directory unless it is read from one.
func (t *Tree) checkoutOf(ctx context.Context, from appset.Repository) checkouts.Checkout {
	source := argov1.ApplicationSource{RepoURL: from.URL, TargetRevision: from.Revision}
	checkout, _ := t.Server.Checkouts.OnDisk().Open(ctx, t.Server.Locate(source, "")) // No change here reaches one that is elsewhere.
	return checkout
}

// LostGeneratorPath returns a file or a directory that the change removes, and that an unexpanded generator of a set found, or "".
func (c *Comparison) LostGeneratorPath(ctx context.Context, set *Node) string {
	for _, search := range appset.UnexpandedSearches(set.Unstructured, set.Problems) {
		checkout := c.Head.checkoutOf(ctx, search.Repository)
		if checkout.Dir != c.changes.Top {
			continue
		}
		for _, name := range c.changes.Paths() {
			for ; name != "."; name = path.Dir(name) {
				if _, err := fs.Stat(checkout.Files, name); err != nil && search.Finds(name) {
					return name
				}
			}
		}
	}
	return ""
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
	if a.Footprint.MayUseName {
		bearing = append(bearing, a.Typed.Name)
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
