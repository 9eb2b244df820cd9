package apptree

import (
	"cmp"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
)

// Pair returns, for each Application of a tree, the one that it was at the base revision. A new one has none.
// A name may stand in the trees of several installations of Argo CD, so the root and the cluster count too.
func Pair(head, base *Tree) map[*Application]*Application {
	namesakes := map[string][]*Application{}
	for _, app := range base.Applications() {
		namesakes[app.Typed.Name] = append(namesakes[app.Typed.Name], app)
	}
	pairs := map[*Application]*Application{}
	for _, isSame := range []func(a, b *Application) bool{
		func(a, b *Application) bool {
			return a.Node.Root().File == b.Node.Root().File && a.Typed.Namespace == b.Typed.Namespace
		},
		func(a, b *Application) bool {
			isInSameNamespace := cmp.Or(a.Typed.Namespace, b.Typed.Namespace) == cmp.Or(b.Typed.Namespace, a.Typed.Namespace)
			return isInSameNamespace && argocd.SameCluster(a.Typed.Spec.Destination, b.Typed.Spec.Destination)
		},
	} {
		for _, app := range head.Applications() {
			candidates := namesakes[app.Typed.Name]
			if i := slices.IndexFunc(candidates, func(other *Application) bool { return isSame(app, other) }); i >= 0 && pairs[app] == nil {
				pairs[app], namesakes[app.Typed.Name] = candidates[i], slices.Concat(candidates[:i], candidates[i+1:])
			}
		}
	}
	return pairs
}

// Comparison tells which Applications a change can touch.
type Comparison struct {
	Head, Base *Tree
	// Earlier is the result of [Pair], and has the stand-ins of the sets that have one at both revisions.
	Earlier map[*Application]*Application
	// IsAccepted is the result of [Acceptance].
	IsAccepted func(name string) bool
	changes    *checkouts.Base
	// sameSettings is set if Argo CD is configured alike at both revisions, but for its AppProjects.
	sameSettings bool
	// sets has those of each tree, by their name.
	sets map[*Tree]map[string][]*Node
}

// Compare has to be called again once either tree has grown.
func (in *Input) Compare(head, base *Tree) *Comparison {
	settingsOf := func(t *Tree) string {
		argo := *t.Server.Argo
		argo.Projects = nil
		// A cluster that comes or goes changes which Applications there are, and nothing in any of them.
		isCluster := func(s corev1.Secret) bool { return s.Labels[repository.TypeLabel] == "cluster" }
		argo.Secrets = slices.DeleteFunc(slices.Clone(argo.Secrets), isCluster)
		return jsontree.Canonical([]any{argo, t.Server.Version.String()})
	}
	c := &Comparison{Head: head, Base: base, Earlier: Pair(head, base), changes: in.Changes, sameSettings: settingsOf(head) == settingsOf(base)}
	c.IsAccepted = Acceptance(in.Changes)
	c.sets = map[*Tree]map[string][]*Node{head: {}, base: {}}
	for tree, byName := range c.sets {
		for _, set := range slices.DeleteFunc(tree.Nodes(), func(n *Node) bool { return !n.IsSet() }) {
			byName[set.GetName()] = append(byName[set.GetName()], set)
		}
	}
	for _, standIn := range head.standIns() {
		if earlier := c.Counterpart(standIn.Node, base); earlier != nil && earlier.StandIn != nil {
			c.Earlier[standIn] = earlier.StandIn
		}
	}
	return c
}

// Touches reports whether an Application of the head is new, or may render or be judged differently than at the base.
func (c *Comparison) Touches(app *Application) bool {
	earlier := c.Earlier[app]
	if earlier == nil || !c.sameSettings {
		return true
	}
	textOf := func(t *Tree, a *Application) string {
		declared := a.Object
		if a.IsStandIn() {
			declared = a.Node.Unstructured
		}
		return jsontree.Canonical([]any{declared.Object, a.Node.GetAnnotations(), t.Server.Argo.Project(a.Typed.Spec.GetProject())})
	}
	return c.HasChangedFiles(app) || c.HasChangedFiles(earlier) || textOf(c.Head, app) != textOf(c.Base, earlier)
}

// HasChangedFiles reports whether a file has changed that an Application of either tree may read.
func (c *Comparison) HasChangedFiles(app *Application) bool {
	f := app.Footprint
	return f.IsOpen && len(c.changes.Paths()) > 0 || slices.ContainsFunc(slices.Concat(f.Paths, f.Likely), c.changes.HasChanged)
}

// Counterpart returns the set that a set of one tree is in the other, or nil. It prefers one under the same root.
func (c *Comparison) Counterpart(set *Node, in *Tree) *Node {
	var found *Node
	for _, other := range c.sets[in][set.SetName()] {
		if isSameObject(set, other) && (found == nil || other.Root().File == set.Root().File) {
			found = other
		}
	}
	return found
}

// Namesakes returns, for each Application, an earlier one in the tree that has its name in the same Argo CD.
// Two roots are taken to be for different installations, unless they are files in one directory.
func (t *Tree) Namesakes() map[*Application]*Application {
	namesakes, byName := map[*Application]*Application{}, map[finding.Object][]*Application{}
	dirOf := func(a *Application) string {
		if root := a.Node.Root(); root.written != nil {
			return filepath.Dir(root.File)
		}
		return ""
	}
	for _, app := range t.Applications() {
		name := finding.Object{Namespace: cmp.Or(app.Typed.Namespace, "argocd"), Name: app.Typed.Name}
		for _, other := range byName[name] {
			a, b := dirOf(app), dirOf(other)
			if app.Node.Root() == other.Node.Root() || a != "" && a == b {
				namesakes[app] = other
			}
		}
		if namesakes[app] == nil && !argocd.IsPatch(app.Typed.Spec) {
			byName[name] = append(byName[name], app)
		}
	}
	return namesakes
}
