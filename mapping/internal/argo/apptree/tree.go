package apptree

import (
	"cmp"
	"encoding/json"
	"slices"
	"sync"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/input"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/appset"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
)

// Tree is all the Applications of a repository at one revision.
type Tree struct {
	// Roots are the nodes that nothing in the tree renders. [Tree.Nodes] has them all.
	Roots    []*Node
	Settings Settings
	// Server has the installation as the files and the renders show it.
	Server reposerver.Environment
	// Objects are those of the input's files, as they stand.
	Objects []input.Object
	// Findings are about files and roots.
	Findings report.List

	files    *files
	noRender bool
	// installed is the version of Argo CD that a kustomization takes as its base, or "".
	installed string
	crdFiles  struct {
		sync.Once
		all []input.File
	}
}

// Node is an Application or an ApplicationSet as Argo CD gets it.
type Node struct {
	*unstructured.Unstructured
	// Parent renders the node. It is nil for a root.
	Parent *Application
	// File has the node, or its template. It is a path on disk, and empty if that is not in a working directory.
	File string
	// Applications has one for an Application, and those that are generated for a set.
	Applications []*Application
	// StandIn is nil unless the node is a set with a generator that needs what is not at hand.
	StandIn *Application
	// Problems and MayHaveMore are those of a set's expansion. Repeated has the names that it gives more than once.
	Problems    []appset.Problem
	MayHaveMore bool
	Repeated    []string

	// source is the parent's that gives the node, and written the node itself if it is a root in a file.
	source     *reposerver.Source
	written    *input.Object
	isExpanded bool
}

// IsSet reports whether the node is an ApplicationSet.
func (n *Node) IsSet() bool { return n.GetKind() == "ApplicationSet" }

// Application is one that Argo CD will have.
type Application struct {
	Node   *Node
	Object *unstructured.Unstructured
	Typed  *argov1.Application
	// IsValid is set if the object fits its type.
	IsValid bool
	// IsBootstrap is set for one that only stands for a directory which a person or another tool applies.
	IsBootstrap bool
	// Children are the nodes that it renders. ChildrenUnknown is set if it may have some, and its render has failed.
	Children        []*Node
	ChildrenUnknown bool
	Footprint       reposerver.Footprint

	// isGuess is set for a bootstrap that the user has not named.
	isGuess, isSurveyed, isExplored bool
	// nodesByFile counts the children.
	nodesByFile map[string]int
	// settings are the rendered objects that configure Argo CD, and failures why a bootstrap has none.
	settings []*unstructured.Unstructured
	failures report.List
}

// NewApplication returns one of a node's, which it does not add to that.
func NewApplication(node *Node, object *unstructured.Unstructured) *Application {
	typed := &argov1.Application{
		Namespace: object.GetNamespace(), Name: object.GetName(), Finalizers: object.GetFinalizers(),
		Annotations: argocd.Texts(object, "metadata", "annotations"),
	}
	isValid := json.Unmarshal([]byte(jsontree.Canonical(object.Object["spec"])), &typed.Spec) == nil
	return &Application{Node: node, Object: object, Typed: typed, IsValid: isValid}
}

func newNode(object *unstructured.Unstructured, parent *Application, file string) *Node {
	n := &Node{Unstructured: object, Parent: parent, File: file}
	if !n.IsSet() {
		n.Applications, n.isExpanded = []*Application{NewApplication(n, object)}, true
	}
	return n
}

// IsNode reports whether an object is an Application or an ApplicationSet.
func IsNode(object *unstructured.Unstructured) bool {
	return argocd.Is(object, "Application") || argocd.Is(object, "ApplicationSet")
}

// CanBeRendered reports whether the Application names all that a render needs.
func (a *Application) CanBeRendered() bool {
	sources := argocd.SourcesOf(&a.Typed.Spec)
	lacksRepository := func(source argov1.ApplicationSource) bool { return source.RepoURL == "" }
	return a.IsValid && !argocd.IsPatch(a.Typed.Spec) && len(sources) > 0 && !slices.ContainsFunc(sources, lacksRepository)
}

// Root returns the root that leads to the node.
func (n *Node) Root() *Node {
	for n.Parent != nil {
		n = n.Parent.Node
	}
	return n
}

// below yields the node, and then all under it.
func (n *Node) below(yield func(*Node) bool) {
	var walk func(*Node) bool
	walk = func(n *Node) bool {
		if !yield(n) {
			return false
		}
		for _, app := range n.Applications {
			if slices.ContainsFunc(app.Children, func(child *Node) bool { return !walk(child) }) {
				return false
			}
		}
		return true
	}
	walk(n)
}

func (t *Tree) all() []*Node {
	var all []*Node
	for _, root := range t.Roots {
		all = slices.AppendSeq(all, root.below)
	}
	return all
}

// Nodes returns the Applications and the sets, each before its children.
func (t *Tree) Nodes() []*Node {
	return slices.DeleteFunc(t.all(), func(n *Node) bool { return !n.IsSet() && n.Applications[0].IsBootstrap })
}

// Applications returns those of all nodes.
func (t *Tree) Applications() []*Application {
	var all []*Application
	for _, node := range t.Nodes() {
		all = append(all, node.Applications...)
	}
	return all
}

// Related returns the objects that configure Argo CD, and then the nodes. A rendered one replaces its namesakes in files.
func (t *Tree) Related() []*unstructured.Unstructured {
	type name struct{ kind, name string }
	var related, nodes []*unstructured.Unstructured
	// Two roots often render the same AppProject.
	rendered := map[name][]string{}
	for _, node := range t.all() {
		for _, app := range node.Applications {
			for _, object := range app.settings {
				key, text := name{object.GetKind(), object.GetName()}, jsontree.Canonical(object.Object)
				if !slices.Contains(rendered[key], text) {
					related, rendered[key] = append(related, object), append(rendered[key], text)
				}
			}
		}
	}
	for _, object := range input.Unstructured(t.Objects) {
		if !IsNode(object) && rendered[name{object.GetKind(), object.GetName()}] == nil {
			related = append(related, object)
		}
	}
	for _, node := range t.Nodes() {
		nodes = append(nodes, node.Unstructured)
	}
	return append(related, nodes...)
}

// learn sets the installation from what is known so far.
func (t *Tree) learn() {
	argo := argocd.FromObjects(t.Related())
	argo.Version = cmp.Or(argo.Version, t.installed)
	for _, cluster := range t.Settings.Clusters {
		argo.Secrets = append(argo.Secrets, cluster.secret())
	}
	t.Server.Argo = argo
	t.Server.Version, _ = argocd.ParseVersion(cmp.Or(t.Settings.ArgoVersion, argo.Version)) // Both have been checked.
}

// SetName returns the name of a set, and "" for an Application.
func (n *Node) SetName() string {
	if !n.IsSet() {
		return ""
	}
	return n.GetName()
}

// ProblemsOf returns the findings about the expansion of a set, each at its line.
func (t *Tree) ProblemsOf(set *Node) report.List {
	var findings report.List
	at := report.Place{Object: finding.ObjectOf(set)}
	for _, name := range set.Repeated {
		findings.Fail(finding.DuplicateObject, at.At("/spec/template/metadata/name"),
			"The set gives two Applications the name %s, and Argo CD makes only the first.", name)
	}
	for _, problem := range set.Problems {
		switch at := at.At(problem.Field); {
		case problem.LacksInput:
			findings.Warn(finding.NotChecked, at, "The generator is not expanded, since %s. Only the template is checked.", problem.Reason)
		case problem.IsPastLimit:
			findings.Fail(finding.NothingChecked, at.See(finding.SetLimits), "The set is not checked, since %s.", problem.Reason)
		default:
			findings.Fail(finding.InvalidInput, at, "The generator gives no Applications: %s.", problem.Reason)
		}
	}
	return t.Place(set, findings)
}

// Place gives findings about a node's own fields their file and line.
func (t *Tree) Place(n *Node, findings []finding.Finding) []finding.Finding {
	for i, f := range findings {
		findings[i].File, findings[i].Line = t.Locate(n, f.Field)
	}
	return findings
}

// IsExplored reports whether the Application was rendered for its children.
func (a *Application) IsExplored() bool { return a.isExplored }

// HasUnknownRoot reports whether a root does not render, or a file does not parse, so that what is missing from the tree may still be there.
func (t *Tree) HasUnknownRoot() bool {
	return finding.HasError(t.Findings) || slices.ContainsFunc(t.Roots, func(root *Node) bool {
		return !root.IsSet() && root.Applications[0].IsBootstrap && root.Applications[0].ChildrenUnknown
	})
}
