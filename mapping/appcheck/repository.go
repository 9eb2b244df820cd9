package appcheck

import (
	"slices"

	"github.com/argobridge/argobridge/internal/object/input"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/apptree"
	"github.com/argobridge/argobridge/mapping/internal/argo/inspect"
	"github.com/argobridge/argobridge/mapping/internal/argo/traps"
)

// repository is the tree at one revision, and what has been found out about it.
type repository struct {
	*apptree.Tree
	*checker
	related      *traps.Related
	declarations []*declaration
	applications []*application
	// findings are those that belong to no Application.
	findings report.List
	known    known
	// comparison is nil unless this is the head, and there is a base revision.
	comparison *apptree.Comparison
}

func newRepository(tree *apptree.Tree, c *checker) *repository {
	r := &repository{Tree: tree, checker: c, related: traps.Relate(tree.Related(), tree.Server.Argo), findings: slices.Clone(tree.Findings)}
	around := trapsAround(input.Unstructured(tree.Objects))
	input.Locate(around, tree.Objects)
	r.findings = append(r.findings, around...)
	declarations := newDeclarations(tree)
	byNode := map[*apptree.Node][]*application{}
	for _, node := range tree.Nodes() {
		byNode[node] = r.add(node, declarations.of(node))
	}
	r.declarations = declarations.all
	r.addInOrder(tree.Roots, byNode)
	return r
}

// addInOrder lists each Application right before those that it renders.
func (r *repository) addInOrder(nodes []*apptree.Node, byNode map[*apptree.Node][]*application) {
	for _, node := range nodes {
		if _, isListed := byNode[node]; !isListed {
			r.addInOrder(node.Applications[0].Children, byNode)
		}
		for _, app := range byNode[node] {
			r.applications = append(r.applications, app)
			r.addInOrder(app.Children, byNode)
		}
	}
}

func (r *repository) add(node *apptree.Node, d *declaration) []*application {
	var applications []*application
	for _, generated := range node.Applications {
		applications = append(applications, r.newApplication(generated, d))
	}
	if !node.IsSet() {
		return applications
	}
	reasons, own := apptree.SilenceOf(node.Unstructured)
	own = append(own, traps.CheckSet(node.Unstructured)...)
	problems := r.ProblemsOf(node)
	isNotExpanded := func(f finding.Finding) bool { return f.Code == finding.NotChecked }
	switch {
	case node.StandIn != nil:
		standIn := r.newApplication(node.StandIn, d)
		applications = append(applications, standIn)
		standIn.findings = slices.DeleteFunc(slices.Clone(problems), func(f finding.Finding) bool { return !isNotExpanded(f) })
	case len(applications) == 0:
		own = append(own, traps.CheckTemplate(node.Unstructured, r.related)...)
	default:
		own = append(own, traps.UnknownInTemplate(node.Unstructured, r.related)...)
	}
	own, _ = sortOut(reasons, append(r.Place(node, own), slices.DeleteFunc(problems, isNotExpanded)...))
	r.findings = append(r.findings, own...)
	return applications
}

// earlier returns what an Application was at the base revision, or nil.
func (r *repository) earlier(app *application) *apptree.Application {
	if r.comparison == nil {
		return nil
	}
	return r.comparison.Earlier[app.Application]
}

func (r *repository) reportAcrossApplications() {
	for _, d := range r.declarations {
		d.reportStaleRules()
	}
	namesakes := r.Namesakes()
	for _, app := range r.applications {
		if app.isWhole {
			r.related.NoteRender(app.Object, len(app.Children) > 0)
		}
		if other := namesakes[app.Application]; other != nil {
			file, _ := r.Locate(other.Node, "")
			var findings report.List
			findings.Fail(finding.DuplicateObject, app.at("/metadata/name"),
				"Another Application has this name, from %s. Argo CD keeps only one, and its parents would overwrite it by turns.", file)
			app.addOwn(findings...)
		}
	}
	for _, app := range r.applications {
		app.addTraps(r.related)
	}
	r.reportSharedObjects(namesakes)
}

// reportSharedObjects compares only the Applications under one root if any name stands under two. The roots
// are then for several installations of Argo CD, to each of which the same address means another cluster.
func (r *repository) reportSharedObjects(namesakes map[*apptree.Application]*apptree.Application) {
	names, hasSeveral := map[string]bool{}, false
	for _, app := range r.applications {
		hasSeveral = hasSeveral || names[app.name()] && namesakes[app.Application] == nil
		names[app.name()] = true
	}
	groups := map[*apptree.Node][]*application{}
	for _, app := range r.applications {
		var root *apptree.Node
		if hasSeveral {
			root = app.Node.Root()
		}
		if !app.IsStandIn() {
			groups[root] = append(groups[root], app)
		}
	}
	for _, group := range groups {
		inventories := make([]inspect.Inventory, len(group))
		for i, app := range group {
			inventories[i] = app.inventory
		}
		for i, findings := range inspect.SharedObjects(inventories) {
			group[i].addAt(group[i].sourceField(0), findings...)
		}
	}
}
