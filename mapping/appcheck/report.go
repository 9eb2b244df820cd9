package appcheck

import (
	"maps"
	"slices"

	"github.com/argobridge/argobridge/mapping/finding"
)

// Report is the outcome of a check. After a fix, it is about the files as they are then.
type Report struct {
	// Applications are in the order of the tree, each before those that it renders.
	Applications []Application `json:"applications"`
	// Findings are about files, ApplicationSets as a whole, argocd-cm and other objects.
	Findings []finding.Finding `json:"findings"`
	// Known are those of that kind which the base revision has too.
	Known []finding.Finding `json:"known,omitempty"`
	// Fixed are the files that were changed.
	Fixed []string `json:"fixed,omitempty"`
}

// Application is one that the input has or generates. An ApplicationSet that is not expanded stands in for its own.
type Application struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// File declares the Application, or else its ApplicationSet.
	File string `json:"file"`
	// ApplicationSet is the name of the set that it comes from, if any.
	ApplicationSet string `json:"applicationSet,omitempty"`
	// Parent is the name of the Application that renders this one, or its set. Depth counts the Applications above it.
	Parent string `json:"parent,omitempty"`
	Depth  int    `json:"depth"`
	// Rendered is set if all its sources were rendered, and so all its rules were judged.
	Rendered bool `json:"rendered"`
	// Findings have the line that a person has to edit, also those about a rendered object.
	Findings []finding.Finding `json:"findings"`
	// Known are the findings that the base revision has too.
	Known    []finding.Finding `json:"known,omitempty"`
	Silenced []Silenced        `json:"silenced,omitempty"`
}

// AllFindings returns those of the report and of each Application, sorted. It leaves out the known ones.
func (r *Report) AllFindings() []finding.Finding {
	all := slices.Clone(r.Findings)
	for _, application := range r.Applications {
		all = append(all, application.Findings...)
	}
	return finding.Sorted(all)
}

func (r *repository) report() *Report {
	report := &Report{Applications: []Application{}}
	also := map[finding.Object][]finding.Finding{}
	for _, f := range r.Also {
		also[f.Object] = append(also[f.Object], f)
	}
	for _, app := range r.applications {
		entry := Application{
			Namespace: app.Typed.Namespace, Name: app.name(), ApplicationSet: app.Node.SetName(), Rendered: app.verdict != nil && app.isWhole,
		}
		entry.File, _ = r.Locate(app.Node, "")
		if parent := app.Node.Parent; parent != nil && !parent.IsBootstrap {
			entry.Parent = parent.Typed.Name
		}
		for parent := app.Node.Parent; parent != nil && !parent.IsBootstrap; parent = parent.Node.Parent {
			entry.Depth++
		}
		findings, silenced := sortOut(app.silence, r.Settings.Graded(app.findings))
		entry.Findings, entry.Known = app.known.split(findings)
		others, alsoSilenced := sortOut(app.silence, r.Settings.Graded(also[finding.ObjectOf(app.Object)]))
		entry.Findings, entry.Silenced = finding.Sorted(append(entry.Findings, others...)), append(silenced, alsoSilenced...)
		delete(also, finding.ObjectOf(app.Object))
		report.Applications = append(report.Applications, entry)
	}
	report.Findings, report.Known = r.known.split(r.Settings.Graded(r.findings))
	report.Findings = finding.Sorted(append(report.Findings, r.Settings.Graded(slices.Concat(slices.Collect(maps.Values(also))...))...))
	return report
}
