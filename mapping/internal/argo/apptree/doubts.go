package apptree

import (
	"path"
	"path/filepath"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// This file finds the Applications that a change does not seem to touch, although nothing proves that.

// MayTouch reports whether a file has changed that an Application is not known to read, and could.
func (c *Comparison) MayTouch(app *Application) bool {
	return slices.ContainsFunc(app.Footprint.Possible, c.changes.HasChanged)
}

// ProgramsInDoubt warns of each untouched Application whose plugin or Jsonnet could read a changed file.
func (c *Comparison) ProgramsInDoubt() (findings report.List) {
	for _, app := range c.Head.Applications() {
		if c.MayTouch(app) && !c.Touches(app) {
			var doubt report.List
			doubt.Warn(finding.NotChecked, report.Place{Object: finding.ObjectOf(app.Object)},
				"A plugin or Jsonnet renders it, and could read a changed file outside its directory, so it was not compared. "+
					"To say which files it reads, give it the annotation %s.", argov1.AnnotationKeyManifestGeneratePaths)
			findings = append(findings, c.Head.Place(app.Node, doubt)...)
		}
	}
	return findings
}

// SourcesInDoubt warns of each source in another repository whose directory has changed here, as it would in a fork or a mirror.
func (c *Comparison) SourcesInDoubt() (findings report.List) {
	// A checkout that any Application reads is known by its own URL.
	isRead := func(app *Application) bool {
		return slices.ContainsFunc(argocd.SourcesOf(&app.Typed.Spec), func(source argov1.ApplicationSource) bool {
			return c.Head.Server.Checkouts.IsAt(source.RepoURL, c.changes.Top)
		})
	}
	applications := slices.DeleteFunc(c.Head.Applications(), func(app *Application) bool { return app.IsBootstrap })
	if slices.ContainsFunc(applications, isRead) {
		return nil
	}
	for _, app := range applications {
		for _, source := range argocd.SourcesOf(&app.Typed.Spec) {
			dir := path.Clean(source.Path)
			if dir != "." && !c.Head.Server.Checkouts.Has(source.RepoURL) && c.changes.HasChanged(filepath.Join(c.changes.Top, dir)) {
				var doubt report.List
				doubt.Warn(finding.NotChecked, report.Place{Object: finding.ObjectOf(app.Object)}.See(finding.SetSources),
					"Its directory %s has changed here, but its repository is no remote of this checkout, so that change was not compared. "+
						"If this is a fork or a mirror, name it as a copy of that repository.", dir)
				findings = append(findings, c.Head.Place(app.Node, doubt)...)
			}
		}
	}
	return findings
}
