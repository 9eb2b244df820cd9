// Package traps finds the known mistakes that need no render to be seen: in an Application, in an
// ApplicationSet, in argocd-cm and in hooks. Package appcheck is its public face.
//
// A check says nothing where it cannot know. So it skips a field of an ApplicationSet's
// template that has a placeholder, and does not miss a field in what is only a patch.
package traps

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	strictjson "sigs.k8s.io/json"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// Check looks for the known traps in any Application, hand-written ones too.
func Check(application *unstructured.Unstructured, related *Related) []finding.Finding {
	c := applicationCheck{object: application, related: related}
	c.run()
	return finding.Sorted(c.findings)
}

type applicationCheck struct {
	object  *unstructured.Unstructured
	related *Related
	// addedLater is the text from which an ApplicationSet adds fields to its template.
	addedLater string

	spec     argov1.ApplicationSpec
	findings report.List
}

func (c *applicationCheck) run() {
	c.reportConditions()
	if !c.decode() {
		return
	}
	c.checkDestination()
	c.checkSyncPolicy()
	c.checkSources()
	c.checkProject()
	c.checkRoot()
	c.checkWave()
	for i, rule := range c.spec.IgnoreDifferences {
		at := c.at(jsontree.Index("/spec/ignoreDifferences", i))
		CheckRule(&c.findings, at, rule)
		c.checkStringData(at, rule)
	}
}

func (c *applicationCheck) at(field string) report.Place {
	return report.Place{
		Object: finding.Object{Kind: "Application", Namespace: c.object.GetNamespace(), Name: c.object.GetName()},
		Field:  field,
	}
}

// mayGain reports whether the Application may yet get a field or an option of this name from elsewhere.
func (c *applicationCheck) mayGain(name string) bool {
	return argocd.IsPatch(c.spec) || strings.Contains(c.addedLater, name)
}

func hasPlaceholder(texts ...string) bool { return strings.Contains(strings.Join(texts, " "), "{{") }

var pathSeparator = regexp.MustCompile(`\]?[.\[]|\]$`)

func specPointer(dotted string) string {
	return strings.TrimSuffix("/spec/"+pathSeparator.ReplaceAllString(dotted, "/"), "/")
}

func (c *applicationCheck) decode() bool {
	data, err := json.Marshal(c.object.Object["spec"])
	var unknown []error
	if err == nil {
		unknown, err = strictjson.UnmarshalStrict(data, &c.spec, strictjson.DisallowUnknownFields)
	}
	if err != nil {
		field := "/spec"
		if wrongType := (*json.UnmarshalTypeError)(nil); errors.As(err, &wrongType) {
			field = specPointer(wrongType.Field)
		}
		c.findings.Fail(finding.InvalidInput, c.at(field),
			"The field has the wrong type, so the API server will refuse the Application.")
	}
	for _, problem := range unknown {
		if field := strictjson.FieldError(nil); errors.As(problem, &field) {
			c.reportUnknownField(field.FieldPath())
		}
	}
	return err == nil
}

func (c *applicationCheck) reportUnknownField(dotted string) {
	hint := "Check its spelling and its place."
	switch {
	case strings.Contains(dotted, "$"):
		return // This is a directive of a patch.
	case strings.Contains(strings.ToLower(dotted), "wave"):
		hint = "A sync wave is the annotation " + argocd.WaveAnnotation + "."
	}
	c.findings.Warn(finding.UnknownField, c.at(specPointer(dotted)), "Argo CD has no such field, and drops it. %s", hint)
}

func (c *applicationCheck) checkDestination() {
	d := c.spec.Destination
	hasBoth := d.Server != "" && d.Name != "" && !hasPlaceholder(d.Server, d.Name)
	hasNeither := d.Server == "" && d.Name == "" && !c.mayGain("destination")
	if hasBoth || hasNeither {
		c.findings.Fail(finding.InvalidDestination, c.at("/spec/destination"),
			"Argo CD needs either server or name, and refuses both or neither.")
	}
}

// reportConditions passes on what Argo CD itself says of a live Application.
// A message about a render or an apply can quote values, so it is cut where that may start.
func (c *applicationCheck) reportConditions() {
	for i, condition := range jsontree.Get[[]any](c.object.Object, "status", "conditions") {
		if kind := jsontree.Get[string](condition, "type"); strings.HasSuffix(kind, "Error") {
			c.findings.Fail(finding.ApplicationError, c.at(jsontree.Index("/status/conditions", i)),
				"Argo CD reports the condition %s: %s", kind, withoutQuotes(jsontree.Get[string](condition, "message")))
		}
	}
	last := jsontree.Get[any](c.object.Object, "status", "operationState")
	hasFailed := slices.Contains([]string{"Failed", "Error"}, jsontree.Get[string](last, "phase"))
	// A later change may have made the failed sync needless.
	isMoot := jsontree.Get[string](c.object.Object, "status", "sync", "status") == "Synced"
	if hasFailed && !finding.Has(c.findings, finding.ApplicationError) {
		severity := finding.Error
		if isMoot {
			severity = finding.Warning
		}
		c.findings.Add(finding.ApplicationError, severity, c.at("/status/operationState"),
			"The last sync has failed: %s", withoutQuotes(jsontree.Get[string](last, "message")))
	}
}

// quotedInput matches where a message goes on to a command line, a program's output or an object.
var quotedInput = regexp.MustCompile("(?s)(?:[`\n{]|map\\[|Invalid value|\\bhelm template\\b|\\bpatch\\b).*")

func withoutQuotes(message string) string { return quotedInput.ReplaceAllString(message, "...") }
