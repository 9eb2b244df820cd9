package traps

import (
	"slices"
	"strings"

	setutils "github.com/argoproj/argo-cd/v3/applicationset/utils"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/appset"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// TemplateField is where an ApplicationSet has the fields of its Applications.
const TemplateField = "/spec/template"

// CheckTemplate looks for an Application's traps in an ApplicationSet's template.
func CheckTemplate(set *unstructured.Unstructured, related *Related) []finding.Finding {
	c := applicationCheck{object: appset.Template(set), related: related, addedLater: appset.Additions(set)}
	c.run()
	for i, f := range c.findings {
		c.findings[i].Object, c.findings[i].Field = finding.ObjectOf(set), TemplateField+f.Field
	}
	return c.findings
}

// CheckSet looks for the traps that only an ApplicationSet has, and passes on the errors in its status.
func CheckSet(set *unstructured.Unstructured) []finding.Finding {
	var findings report.List
	at, spec := report.Place{Object: finding.ObjectOf(set)}, jsontree.Get[map[string]any](set.Object, "spec")
	isStrict := slices.Contains(jsontree.Get[[]any](spec, "goTemplateOptions"), any("missingkey=error"))
	if jsontree.Get[bool](spec, "goTemplate") && !isStrict {
		findings.Inform(finding.MissingKey, at.At("/spec/goTemplateOptions"),
			"A misspelt parameter gives no error, but the text <no value> or none. Add the option missingkey=error.")
	}
	if hasPlaceholder(jsontree.Get[string](spec, "template", "spec", "project")) && readsElsewhere(spec["generators"]) {
		findings.Warn(finding.TemplatedProject, at.At(TemplateField+"/spec/project"),
			"Whoever can write to the generator's source picks the AppProject, and with it the Application's rights. "+
				"Name the project, or let only administrators write there.")
	}
	isAutomated := jsontree.Get[any](spec, "template", "spec", "syncPolicy", "automated") != nil &&
		jsontree.Get[any](spec, "template", "spec", "syncPolicy", "automated", "enabled") != false
	if isRolling(set) && isAutomated {
		findings.Warn(finding.RollingSync, at.At(TemplateField+"/spec/syncPolicy/automated"),
			"RollingSync switches automated sync off, so an Application that no step selects never syncs by itself.")
	}
	mode := jsontree.Get[string](spec, "syncPolicy", "applicationsSync")
	if (mode == "create-only" || mode == "create-update") && !slices.ContainsFunc(set.GetFinalizers(), argocd.IsCascading) {
		findings.Warn(finding.CascadingSet, at.At("/spec/syncPolicy/applicationsSync"),
			"Deleting the ApplicationSet still deletes its Applications. To keep them, give it the finalizer "+
				"resources-finalizer.argocd.argoproj.io, and delete it only in the background.")
	}
	for i, condition := range jsontree.Get[[]any](set.Object, "status", "conditions") {
		if jsontree.Get[string](condition, "type") == "ErrorOccurred" && jsontree.Get[string](condition, "status") == "True" {
			findings.Fail(finding.ApplicationError, at.At(jsontree.Index("/status/conditions", i)),
				"Argo CD reports an error: %s", withoutQuotes(jsontree.Get[string](condition, "message")))
		}
	}
	return findings
}

func isRolling(set *unstructured.Unstructured) bool {
	return jsontree.Get[string](set.Object, "spec", "strategy", "type") == "RollingSync"
}

// readsElsewhere reports whether a generator has a source that others than Argo CD's administrators may write to.
func readsElsewhere(generators any) bool {
	text := jsontree.Canonical(generators)
	return slices.ContainsFunc([]string{"git", "scmProvider", "pullRequest", "plugin"}, func(kind string) bool {
		return strings.Contains(text, `"`+kind+`":{`)
	})
}

// CheckGenerated looks for the traps that show only once a set's template is filled in. Its findings are about the set.
func CheckGenerated(set, application *unstructured.Unstructured) []finding.Finding {
	var findings report.List
	at := report.Place{Object: finding.ObjectOf(set)}
	jsontree.Walk(application.Object, TemplateField, func(pointer string, value any) {
		if strings.Contains(jsontree.Get[string](value), "<no value>") {
			findings.Warn(finding.MissingKey, at.At(pointer),
				"A parameter is missing, so this has the text <no value>. Fix its name, and add the option missingkey=error.")
		}
	})
	steps := jsontree.Get[[]any](set.Object, "spec", "strategy", "rollingSync", "steps")
	selects := func(step any) bool {
		var wanted metav1.LabelSelector
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(jsontree.Get[map[string]any](step), &wanted)
		selector, invalid := setutils.LabelSelectorAsSelector(&wanted)
		return err == nil && invalid == nil && selector.Matches(labels.Set(application.GetLabels()))
	}
	if isRolling(set) && !slices.ContainsFunc(steps, selects) {
		findings.Warn(finding.RollingSync, at.At("/spec/strategy/rollingSync/steps"),
			"No step selects the Application %s, so it syncs only by hand.", application.GetName())
	}
	return findings
}

// UnknownInTemplate finds the fields that no generated Application has, since the API server drops them from the set.
func UnknownInTemplate(set *unstructured.Unstructured, related *Related) []finding.Finding {
	return slices.DeleteFunc(CheckTemplate(set, related), func(f finding.Finding) bool { return f.Code != finding.UnknownField })
}
