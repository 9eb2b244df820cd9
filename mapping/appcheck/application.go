package appcheck

import (
	"slices"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/apptree"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/coverage"
	"github.com/argobridge/argobridge/mapping/internal/argo/inspect"
	"github.com/argobridge/argobridge/mapping/internal/argo/traps"
)

// application is an Application as Argo CD will have it, and what has been found out about it.
type application struct {
	*apptree.Application
	tree        *apptree.Tree
	declaration *declaration
	silence     apptree.Silence
	findings    []finding.Finding
	judged
	// isTouched is set if the change since the base revision may bear on the Application.
	isTouched bool
	known     known
	restart   restart
	// watchedPaths is what the annotation manifest-generate-paths should be, if it lacks a path.
	watchedPaths string
}

// judged is what a render has shown, beside its findings.
type judged struct {
	// verdict is nil unless a source was rendered. Its first uses are for the Application's own rules.
	verdict *coverage.Verdict
	// isWhole is set if all sources were rendered, and isCertain if no other render is likely either.
	isWhole, isCertain bool
	// mayDiffer is set if Argo CD may have other files or another spec than were rendered. mayHaveMoreFields is set
	// if the cluster's version may bring out fields that the render lacks.
	mayDiffer, mayHaveMoreFields bool
	inventory                    inspect.Inventory
	// bearsOnTree is set if it renders an Application, a set or a setting of Argo CD.
	bearsOnTree bool
	// losesGeneratedValues is set if a rule covers a generated field, and a sync does not respect it.
	losesGeneratedValues bool
	// lacksOptions are the sync options that the render calls for.
	lacksOptions []string
}

func (r *repository) newApplication(from *apptree.Application, d *declaration) *application {
	app := &application{Application: from, tree: r.Tree, declaration: d}
	var problems report.List
	app.silence, problems = from.Silence()
	app.addOwn(problems...)
	d.applications = append(d.applications, app)
	return app
}

func (a *application) name() string {
	if a.IsStandIn() {
		return a.Node.GetName()
	}
	return a.Typed.Name
}

// reported returns the findings that are neither silenced nor known.
func (a *application) reported() []finding.Finding {
	findings, _ := sortOut(a.silence, a.findings)
	return slices.DeleteFunc(findings, a.known.has)
}

// at returns the place of one of the Application's own fields.
func (a *application) at(field string) report.Place {
	return report.Place{Object: finding.ObjectOf(a.Object), Field: field}
}

func (a *application) sourceField(index int) string { return argocd.SourceField(&a.Typed.Spec, index) }

// addOwn adds findings about the Application's own fields.
func (a *application) addOwn(findings ...finding.Finding) {
	for _, f := range findings {
		field := f.Field
		if a.IsStandIn() {
			f.Object, f.Field = finding.ObjectOf(a.Node), traps.TemplateField+field
		}
		a.addAt(field, f)
	}
}

// addAt adds findings at the line of one of the Application's fields. Their own file is a chart's template.
func (a *application) addAt(field string, findings ...finding.Finding) {
	for _, f := range findings {
		f.Template = f.File
		f.File, f.Line = a.tree.Locate(a.Node, a.Node.Prefix()+field)
		a.findings = append(a.findings, f)
	}
}

func (a *application) addTraps(related *traps.Related) {
	if a.IsStandIn() {
		a.findings = append(a.findings, a.tree.Place(a.Node, traps.CheckTemplate(a.Node.Unstructured, related))...)
		return
	}
	isSaid := func(f finding.Finding) bool { return f.Code == finding.RulesNotRespected && a.losesGeneratedValues }
	a.addOwn(slices.DeleteFunc(traps.Check(a.Object, related), isSaid)...)
	if a.Node.IsSet() {
		a.findings = append(a.findings, a.tree.Place(a.Node, traps.CheckGenerated(a.Node.Unstructured, a.Object))...)
	} else if parent := a.Node.Parent; parent != nil && !parent.IsBootstrap {
		a.addOwn(traps.CheckChild(a.Object, parent.Typed, related)...)
	}
}
