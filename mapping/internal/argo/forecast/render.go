package forecast

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/apptree"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
)

// side is one revision of an Application that is to be rendered.
type side struct {
	tree        *apptree.Tree
	node        *apptree.Node
	application *argov1.Application
}

func (s side) render(ctx context.Context, withSchemas bool) (_ *State, problems report.List) {
	server, err := s.tree.ServerFor(s.node)
	if err != nil {
		problems.Fail(finding.InvalidInput, placeOf(s.application), "The record of its conversion is not valid: %v.", err)
		return nil, problems
	}
	return Render(ctx, server, s.application, withSchemas)
}

func placeOf(application *argov1.Application) report.Place {
	return report.Place{Object: finding.Object{Kind: "Application", Namespace: application.Namespace, Name: application.Name}}
}

// Render returns nil, and why, unless all sources were rendered. Without withSchemas, most schemas of CRDs are only hashes.
func Render(
	ctx context.Context, server reposerver.Environment, application *argov1.Application, withSchemas bool,
) (_ *State, problems report.List) {
	rendering := server.Render(ctx, application, func(*reposerver.Source) charts.Work {
		return charts.Work{Tasks: job.Analyse | job.KeepObjects | job.ListVarying, OnlyUsedSchemas: !withSchemas, RulesAreGiven: true}
	})
	for i, source := range rendering.Sources {
		problems = append(problems, source.Problems(server.Version, placeOf(application).At(argocd.SourceField(&application.Spec, i)))...)
	}
	if !rendering.IsWhole() || finding.HasError(problems) {
		return nil, problems
	}
	return &State{Application: application, Server: server, Objects: rendering.Objects, Varying: rendering.Varying}, nil
}

func crdsOf(s *State) (crds []map[string]any) {
	for i := 0; s != nil && i < len(s.Objects); i++ {
		if s.Objects[i].IsCRD() {
			crds = append(crds, s.Objects[i].Content)
		}
	}
	return crds
}

// compare renders both revisions of an Application, and forecasts its sync.
func (f *forest) compare(ctx context.Context, app *Application) {
	isLeftAlone := app.Change == Orphaned && !f.HasChangedFiles(app.Earlier)
	if isLeftAlone || !app.canBeCompared() {
		return
	}
	var earlierProblems, laterProblems report.List
	// Parsing schemas is most of the work on many charts, so it waits until a CRD turns out to change.
	for _, withSchemas := range []bool{app.Earlier == nil, true} {
		if app.Earlier != nil {
			app.sync.Before, earlierProblems = side{f.Base, app.Earlier.Node, app.Earlier.Typed}.render(ctx, withSchemas)
		}
		if app.after != nil {
			app.sync.After, laterProblems = side{f.Head, app.Either().Node, app.after}.render(ctx, withSchemas)
		}
		if withSchemas || len(earlierProblems)+len(laterProblems) > 0 || reflect.DeepEqual(crdsOf(app.sync.Before), crdsOf(app.sync.After)) {
			break
		}
	}
	switch {
	case app.Change == Orphaned && len(laterProblems) > 0:
		app.Reason += "; its source no longer renders, so its objects stay as they are"
	case len(laterProblems) > 0:
		app.isUnknown, app.Findings = true, laterProblems
	case len(earlierProblems) > 0:
		app.isUnknown = true
		app.reportUnknownPast(earlierProblems[0])
	default:
		f.forecast(ctx, app)
	}
}

// canBeCompared marks the Application as unknown if its renders would not show what Argo CD does.
func (a *Application) canBeCompared() bool {
	switch at := placeOf(a.Either().Typed); {
	case a.Either().NeedsGenerator() || a.Earlier != nil && a.Earlier.NeedsGenerator():
		// The finding about its set says why.
	case a.Later != nil && !a.Later.IsValid:
		a.Findings.Fail(finding.InvalidInput, at, "A field of its spec has the wrong type, so nothing is compared. A check names the field.")
	case !a.Either().CanBeRendered():
		return false
	case a.Later != nil && a.Earlier != nil && !slices.Equal(a.Earlier.Footprint.OtherBranches, a.Later.Footprint.OtherBranches):
		a.WaitsFor = cmp.Or(a.heldUp, (&State{Application: a.after}).waitsFor())
		a.Findings.Add(finding.UnknownUpgrade, a.severity(), at,
			"It changes to another branch of this repository, and only the working directory is read, so nothing is compared. "+
				"Name a tag or a commit, or compare the two branches yourself.")
	default:
		return true
	}
	a.isUnknown = true
	return false
}

func (f *forest) forecast(ctx context.Context, app *Application) {
	app.sync.FindCRD, app.sync.heldUp = f.Head.FindCRD, app.heldUp
	if len(crdsOf(app.sync.After)) == 0 {
		app.sync.server = f.shared
	}
	app.Result = *app.sync.Forecast(ctx)
}

func (a *Application) reportUnknownPast(cause finding.Finding) {
	at := report.Place{Object: cause.Object}
	switch cascades := slices.ContainsFunc(a.Earlier.Typed.Finalizers, argocd.IsCascading); {
	case a.after == nil && cascades:
		a.WaitsFor = a.heldUp
		a.Findings.Add(finding.DataLoss, a.severity(), at, "The Application is deleted with all its objects, which are not known. %s",
			cause.Message)
	case a.after != nil:
		a.Findings.Warn(finding.NotChecked, at.See(cause.Setting), "The base revision does not render, so nothing is compared. %s", cause.Message)
	}
}
