package appcheck

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/apptree"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/coverage"
	"github.com/argobridge/argobridge/mapping/internal/argo/inspect"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
	"github.com/argobridge/argobridge/mapping/internal/argo/traps"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/tracking"
)

// judgement is the work on one rendered Application.
type judgement struct {
	*application
	rendered *reposerver.Rendering
	argo     *argocd.Installation
	version  argocd.Version
	// rules are the Application's own, and then all others that count for it.
	rules []coverage.Rule
}

// judge renders an Application, and keeps what that shows but none of the objects.
func (r *repository) judge(ctx context.Context, app *application) {
	if r.NoRender || !app.canBeRendered() {
		return
	}
	server, err := r.ServerFor(app.Node)
	if err != nil {
		var findings report.List
		findings.Fail(finding.InvalidInput, app.at(""), "The record of its conversion is not valid: %v.", err)
		app.addOwn(findings...)
		return
	}

	rendered := r.render(ctx, server, app)
	for i, source := range rendered.Sources {
		app.addOwn(source.Problems(server.Version, app.at(app.sourceField(i)))...)
		app.mayDiffer = app.mayDiffer || source.Checkout.IsOtherBranch
		app.mayHaveMoreFields = app.mayHaveMoreFields || guessesVersion(source)
	}
	if !slices.ContainsFunc(rendered.Sources, (*reposerver.Source).IsRendered) {
		return
	}

	j := judgement{application: app, rendered: rendered, argo: server.Argo, version: server.Version}
	j.rules = j.allRules()
	hasDiff := j.argo.ModeOf(app.Typed, j.version).ServerSideDiff
	verdict := coverage.Judge(&rendered.Result, j.rules, hasDiff)
	app.verdict, app.isWhole, app.isCertain = &verdict, rendered.IsWhole(), rendered.IsWhole()
	if app.isWhole && len(rendered.AbsentAPIs) > 0 && app.hasIdleRule() {
		// The cluster may have an API that was not given, and a rule may be for what the chart renders then.
		server.APIVersions = slices.Concat(server.APIVersions, rendered.AbsentAPIs)
		other := r.render(ctx, server, app)
		verdict.AlsoServes(coverage.Judge(&other.Result, j.rules, hasDiff))
		app.isCertain = other.IsWhole()
	}

	j.addRendered(slices.DeleteFunc(slices.Clone(rendered.Findings), j.isKeptAfterAll)...)
	j.reportMissingRules()
	j.reportWrongRules()
	j.reportUnwatchedPaths(rendered.Sources)
	j.inspectObjects(r.related, cmp.Or(server.KubeVersion, render.DefaultKubeVersion))
}

func (a *application) canBeRendered() bool {
	var findings report.List
	switch {
	case !a.IsValid || a.NeedsGenerator():
		// Another finding says so.
		return false
	case argocd.IsPatch(a.Typed.Spec):
		findings.Inform(finding.NotChecked, a.at("/spec"), "This is only a patch of an Application, so it is not rendered.")
	case !a.CanBeRendered():
		findings.Warn(finding.NotChecked, a.at("/spec"), "The Application is not rendered, since a source or its repoURL is missing.")
	}
	a.addOwn(findings...)
	return len(findings) == 0
}

func (j judgement) allRules() []coverage.Rule {
	var all []coverage.Rule
	for i, own := range j.ownRules() {
		all = append(all, coverage.Rule{Rule: own, Ours: j.declaration.wrote(i)})
	}
	for _, global := range argocd.GlobalRules(j.argo.Config) {
		if global.Err == nil {
			all = append(all, coverage.Rule{Rule: rule.Rule(global.ResourceIgnoreDifferences), Origin: "A rule in argocd-cm"})
		}
	}
	for _, object := range j.rendered.Objects {
		if annotated, found := rule.OfAnnotation(object.Placed()); found && j.version.AtLeast(3, 6) {
			all = append(all, coverage.Rule{Rule: annotated, Origin: "The object's annotation ignore-differences"})
		}
	}
	return all
}

func (a *application) ownRules() rule.Set { return argocd.RuleSet(a.Typed.Spec.IgnoreDifferences) }

// addRendered adds findings about rendered objects, each at the source that its object comes from.
func (j judgement) addRendered(findings ...finding.Finding) {
	for _, f := range findings {
		j.addAt(j.sourceField(j.rendered.SourceOf[f.Object]), f)
	}
}

func placeOf(field analysis.Ignored) report.Place {
	return report.Place{Object: field.Object.Ref(), Field: field.Field, File: field.Template}
}

func (j judgement) reportMissingRules() {
	var findings report.List
	unwritten := policy.Unwritten(j.Typed)
	for _, field := range j.verdict.Missing {
		// Such a field goes without a rule for one sync, on purpose.
		isNoted := slices.Contains(unwritten, finding.Finding{Code: finding.NewField, Object: field.Object.Ref(), Field: field.Field})
		if field.Generated && (!isNoted || !field.New) {
			findings.Fail(finding.MissingRule, placeOf(field),
				"The chart generates this field anew on every render, and no rule keeps it. "+
					"The Application is OutOfSync, and each sync replaces the value.")
		}
		if !field.Generated {
			findings.Warn(finding.ClusterDrift, placeOf(field),
				"%s, and no rule covers the field. The Application can stay OutOfSync, and a sync undoes the change.", field.Cause)
		}
	}
	for _, field := range j.rendered.Ignored {
		if field.Generated && field.StringData {
			report.StringData(&findings, placeOf(field), j.version.DropsStringData())
		}
	}
	j.addRendered(findings...)
	if j.version.DropsStringData() {
		// The rule would do more harm than its absence, so no fix is to write it.
		j.verdict.Wanting = slices.DeleteFunc(j.verdict.Wanting, func(field analysis.Ignored) bool { return field.StringData })
	}

	hasRule := func(field analysis.Ignored) bool {
		return field.Generated && !j.isMissing(field.Object.Ref(), field.Field)
	}
	j.losesGeneratedValues = slices.ContainsFunc(j.rendered.Ignored, hasRule) && !j.hasOption(argocd.RespectIgnoreDifferences)
	if j.losesGeneratedValues {
		var own report.List
		own.Fail(finding.RulesNotRespected, j.at(traps.SyncOptionsField),
			"A rule hides a generated field, but each sync still replaces its value, while the Application shows Synced. Add %s.",
			argocd.RespectIgnoreDifferences)
		j.addOwn(own...)
	}
}

func (j judgement) isMissing(object finding.Object, pointer string) bool {
	return slices.ContainsFunc(j.verdict.Missing, func(field analysis.Ignored) bool {
		return field.Object.Ref() == object && field.Field == pointer
	})
}

func (j judgement) inspectObjects(related *traps.Related, kubeVersion string) {
	var findings report.List
	var objects []*unstructured.Unstructured
	j.inventory = inspect.Inventory{Owner: finding.ObjectOf(j.Object).String(), Destination: j.Typed.Spec.Destination}
	for _, o := range j.rendered.Objects {
		object := &unstructured.Unstructured{Object: o.Content}
		objects = append(objects, object)
		j.inspectObject(&findings, o)
		j.inventory.Add(o)
		j.bearsOnTree = j.bearsOnTree || apptree.IsNode(object) || argocd.IsSetting(object)
		inspect.RemovedAPI(&findings, o, kubeVersion)
		if argocd.IsConfig(object) && j.rendered.Sources[j.rendered.SourceOf[o.Ref()]].Chart != nil {
			findings = append(findings, traps.CheckConfig(object)...)
		}
	}
	if project := related.Project(j.Typed.Spec.GetProject()); project != nil && !j.IsStandIn() {
		inspect.ForbiddenObjects(&findings, j.argo, project, j.Typed.Spec.Destination, j.rendered.Objects)
		j.addOwn(inspect.ForbiddenNamespace(project, j.Typed, j.rendered.Objects, j.at(traps.SyncOptionsField))...)
	}
	inspect.PostHooks(&findings, j.rendered.Objects)
	inspect.MadeLater(&findings, j.Typed, j.rendered.Objects, false)
	findings = append(findings, traps.CheckHooks(j.rendered.Objects)...)
	marks, _ := tracking.ConfigFrom(j.argo.Namespace, j.argo.Config) // An unknown method writes no label.
	if marks.Method == "" && !j.version.AtLeast(3, 0) {
		marks.Method = tracking.Label
	}
	if !j.IsStandIn() {
		findings = append(findings, marks.CheckSelectors(client.ObjectKeyFromObject(j.Typed), objects)...)
	}
	j.addRendered(findings...)
}

func (j judgement) inspectObject(findings *report.List, o *manifest.Object) {
	at := report.Place{Object: o.Ref(), File: o.Template}
	avoidsAnnotation := func(option string) bool { return j.hasOption(option) || o.HasSyncOption(option) }
	if !avoidsAnnotation(argocd.ServerSideApply) && !avoidsAnnotation(argocd.Replace) && o.NeedsServerSideApply() {
		findings.Fail(finding.LargeObject, at,
			"The object is too large for client-side apply, so every sync fails. Add the sync option %s.", argocd.ServerSideApply)
		j.lacksOptions = []string{argocd.ServerSideApply}
	}
	if o.IsHookWithData() {
		findings.Warn(finding.HookReruns, at.At("/metadata/annotations"), "%s", manifest.HookWithDataWarning)
	}
	if o.Role() != manifest.Resource {
		return
	}
	inspect.ExpiringJob(findings, o)
	exclusions, isSet := j.argo.Config["resource.exclusions"]
	if j.version.AtLeast(3, 0) && (!isSet || strings.Contains(exclusions, o.Kind)) {
		inspect.ExcludedKind(findings, o)
	}
}

// isKeptAfterAll reports whether a finding is about a password that the chart no longer generates, and that a rule still covers.
func (j judgement) isKeptAfterAll(f finding.Finding) bool {
	return f.Code == finding.LostPassword && slices.ContainsFunc(j.rendered.Objects, func(o *manifest.Object) bool {
		return o.Ref() == f.Object && j.hasOption(argocd.RespectIgnoreDifferences) && j.ownRules().Covers(o.Placed(), f.Field).Kept
	})
}
