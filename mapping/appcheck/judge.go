package appcheck

import (
	"cmp"
	"context"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/coverage"
	"github.com/argobridge/argobridge/mapping/internal/argo/inspect"
	"github.com/argobridge/argobridge/mapping/internal/argo/traps"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/tracking"
)

// judgement is the work on one rendered Application.
type judgement struct {
	*application
	*rendering
	argo     *argocd.Installation
	settings *policy.Settings
}

// judge renders an Application, and keeps what that shows but none of the objects.
func (c *checker) judge(ctx context.Context, repo *repository, app *application) {
	if !app.canBeRendered() {
		return
	}
	settings, err := policy.NewSettings(policy.Options{ArgoVersion: c.argoVersionOf(app)})
	if err != nil {
		var findings report.List
		findings.Fail(finding.InvalidInput, app.at(""), "The record of its conversion is not valid: %v.", err)
		app.addOwn(findings...)
		return
	}
	j := judgement{application: app, rendering: c.render(ctx, repo, app, nil), argo: repo.argo(), settings: settings}
	app.addOwn(j.problems...)
	if j.rendered == 0 {
		return
	}
	app.isWhole = j.rendered == len(app.typed.Spec.GetSources())
	all, hasDiff := j.allRules(), j.argo.HasServerSideDiff(app.typed)
	verdict := coverage.Judge(j.Render, all, hasDiff)
	app.verdict, app.isCertain = &verdict, app.isWhole
	app.mayDiffer, app.mayHaveMoreFields = j.readsOtherBranch || repo.patchesApplications, j.guessesVersion
	if app.isWhole && len(j.absentAPIs) > 0 && app.hasIdleRule() {
		// The cluster may have an API that was not given, and a rule may be for what the chart renders then.
		other := c.render(ctx, repo, app, j.absentAPIs)
		verdict.AlsoServes(coverage.Judge(other.Render, all, hasDiff))
		app.isCertain = other.rendered == j.rendered
	}
	j.reportMissingRules()
	j.reportWrongRules()
	j.passOnFindings()
	j.inspectObjects()
}

func (a *application) canBeRendered() bool {
	sources := a.typed.Spec.GetSources()
	lacksRepository := func(source argov1.ApplicationSource) bool { return source.RepoURL == "" }
	var findings report.List
	switch {
	case !a.isValid || a.isStandIn && !a.rendersAsItStands():
		// Another finding says so.
		return false
	case traps.IsPatch(a.typed.Spec):
		findings.Inform(finding.NotChecked, a.at("/spec"), "This is only a patch of an Application, so it is not rendered.")
	case len(sources) == 0 || slices.ContainsFunc(sources, lacksRepository):
		findings.Warn(finding.NotChecked, a.at("/spec"), "The Application is not rendered, since a source or its repoURL is missing.")
	}
	a.addOwn(findings...)
	return len(findings) == 0
}

// allRules returns the Application's own rules, and then those of argocd-cm.
func (j judgement) allRules() []coverage.Rule {
	var all []coverage.Rule
	for _, rule := range j.typed.Spec.IgnoreDifferences {
		all = append(all, coverage.Rule{ResourceIgnoreDifferences: rule, Ours: j.declaration.wrote(rule)})
	}
	for _, rule := range argocd.GlobalRules(j.argo.Config) {
		if rule.Err == nil {
			all = append(all, coverage.Rule{ResourceIgnoreDifferences: rule.ResourceIgnoreDifferences})
		}
	}
	return all
}

// addRendered adds findings about rendered objects, each at the source that its object comes from.
func (j judgement) addRendered(findings ...finding.Finding) {
	for _, f := range findings {
		j.addAt(j.sourceField(j.sourceOf[f.Object]), f)
	}
}

func placeOf(field analysis.Ignored) report.Place {
	return report.Place{Object: field.Object.Ref(), Field: field.Field, File: field.Template}
}

func (j judgement) reportMissingRules() {
	var findings report.List
	unwritten := policy.Unwritten(j.typed)
	for _, field := range j.verdict.Missing {
		// Such a field goes without a rule for one sync, on purpose.
		isNoted := slices.Contains(unwritten, finding.Finding{Code: finding.NewField, Object: field.Object.Ref(), Field: field.Field})
		if field.Generated && (!isNoted || !field.New) {
			findings.Fail(finding.MissingRule, placeOf(field),
				"The chart generates this field anew on every render, and no rule keeps it. "+
					"The Application is OutOfSync, and each sync replaces the value.")
		}
	}
	j.addRendered(findings...)
	if j.settings.DropsStringData() {
		// The rule would do more harm than its absence, so no fix is to write it.
		j.verdict.Wanting = slices.DeleteFunc(j.verdict.Wanting, func(field analysis.Ignored) bool { return field.StringData })
	}

	hasRule := func(field analysis.Ignored) bool {
		return field.Generated && !j.isMissing(field.Object.Ref(), field.Field)
	}
	j.losesGeneratedValues = slices.ContainsFunc(j.Ignored, hasRule) && !j.hasOption(policy.RespectIgnoreDifferences)
	if j.losesGeneratedValues {
		var own report.List
		own.Fail(finding.RulesNotRespected, j.at(traps.SyncOptionsField),
			"A rule hides a generated field, but each sync still replaces its value, while the Application shows Synced. Add %s.",
			policy.RespectIgnoreDifferences)
		j.addOwn(own...)
	}
}

func (j judgement) isMissing(object finding.Object, pointer string) bool {
	return slices.ContainsFunc(j.verdict.Missing, func(field analysis.Ignored) bool {
		return field.Object.Ref() == object && field.Field == pointer
	})
}

// passOnFindings grades those of the analysis, which takes it that the Application will get the rules and options that it asks for.
func (j judgement) passOnFindings() {
	for _, f := range j.Findings {
		switch {
		case f.Code == finding.ClusterDrift && j.isMissing(f.Object, f.Field):
			f.Severity = finding.Warning
			f.Message = strings.TrimSuffix(f.Message, analysis.DriftEnding) + ", and no rule covers the field. " +
				"The Application can stay OutOfSync, and a sync undoes the change."
		case f.Code == finding.NoServerSideDiff && j.argo.HasServerSideDiff(j.typed):
			f.Severity = finding.Error
			f.Message += " Set ServerSideDiff=false in the annotation " + policy.CompareOptions + "."
		case f.Code == finding.StringData && j.settings.DropsStringData():
			f.Severity = finding.Error
		case f.Code == finding.ClusterDrift, f.Code == finding.NoServerSideDiff:
			continue
		case f.Code == finding.NeedsServerSideDiff && !j.hasOption(policy.ServerSideApply):
			continue
		}
		j.addRendered(f)
	}
}

func (j judgement) inspectObjects() {
	var findings report.List
	var objects []*unstructured.Unstructured
	j.inventory = inspect.Inventory{Owner: finding.ObjectOf(j.object).String(), Destination: j.typed.Spec.Destination}
	for _, o := range j.Objects {
		object := &unstructured.Unstructured{Object: o.Content}
		objects = append(objects, object)
		j.inspectObject(&findings, o)
		j.inventory.Add(o)
		j.hasChildren = j.hasChildren || argocd.Is(object, "Application") || argocd.Is(object, "ApplicationSet")
		if o.Is("", "ConfigMap") && strings.HasPrefix(o.Name, "argocd-") {
			j.configMaps = append(j.configMaps, object)
		}
		if argocd.IsConfig(object) && o.Template != "" {
			findings = append(findings, traps.CheckConfig(object)...)
		}
	}
	inspect.PostHooks(&findings, j.Objects)
	findings = append(findings, traps.CheckHooks(j.Objects)...)
	marks, _ := tracking.ConfigFrom(j.argo.Namespace, j.argo.Config) // An unknown method writes no label.
	marks.Method = cmp.Or(marks.Method, j.settings.Tracking)
	if !j.isStandIn {
		findings = append(findings, marks.CheckSelectors(client.ObjectKeyFromObject(j.typed), objects)...)
	}
	j.addRendered(findings...)
}

func (j judgement) inspectObject(findings *report.List, o *manifest.Object) {
	at := report.Place{Object: o.Ref(), File: o.Template}
	avoidsAnnotation := func(option string) bool { return j.hasOption(option) || o.HasSyncOption(option) }
	if !avoidsAnnotation(policy.ServerSideApply) && !avoidsAnnotation(policy.Replace) && o.NeedsServerSideApply() {
		findings.Fail(finding.LargeObject, at,
			"The object is too large for client-side apply, so every sync fails. Add the sync option %s.", policy.ServerSideApply)
		j.lacksOptions = []string{policy.ServerSideApply}
	}
	if o.IsHookWithData() {
		findings.Warn(finding.HookReruns, at.At("/metadata/annotations"), "%s", manifest.HookWithDataWarning)
	}
	if o.Role() != manifest.Resource {
		return
	}
	inspect.ExpiringJob(findings, o)
	exclusions, isSet := j.argo.Config["resource.exclusions"]
	if j.settings.AtLeast(3, 0) && (!isSet || strings.Contains(exclusions, o.Kind)) {
		inspect.ExcludedKind(findings, o)
	}
}
