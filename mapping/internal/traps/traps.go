// Package traps finds the known mistakes in an Application that need no render to be seen.
// Package appcheck is its public face.
package traps

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	strictjson "sigs.k8s.io/json"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/tracking"
)

// Check looks for the known traps in any Application, hand-written
// ones too.
func Check(application *unstructured.Unstructured, related *Related) []finding.Finding {
	c := applicationCheck{object: application, related: related}
	if c.decode() {
		c.checkDestination()
		c.checkSyncOptions()
		c.checkRoot()
		for i, rule := range c.spec.IgnoreDifferences {
			c.checkRule(jsontree.Index("/spec/ignoreDifferences", i), rule)
		}
	}
	return finding.Sorted(c.findings)
}

type applicationCheck struct {
	object   *unstructured.Unstructured
	related  *Related
	spec     argov1.ApplicationSpec
	findings report.List
}

func (c *applicationCheck) at(field string) report.Place {
	return report.Place{
		Object: finding.Object{Kind: "Application", Namespace: c.object.GetNamespace(), Name: c.object.GetName()},
		Field:  field,
	}
}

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
			hint := "Check its spelling and its place."
			if strings.Contains(strings.ToLower(field.FieldPath()), "wave") {
				hint = "A sync wave is the annotation " + policy.WaveAnnotation + "."
			}
			c.findings.Warn(finding.UnknownField, c.at(specPointer(field.FieldPath())),
				"Argo CD 3.3 has no such field, and drops it. %s", hint)
		}
	}
	return err == nil
}

func (c *applicationCheck) checkDestination() {
	if d := c.spec.Destination; (d.Server == "") == (d.Name == "") {
		c.findings.Fail(finding.InvalidDestination, c.at("/spec/destination"),
			"Argo CD needs either server or name, and refuses both or neither.")
	}
}

func (c *applicationCheck) checkSyncOptions() {
	var options argov1.SyncOptions
	if c.spec.SyncPolicy != nil {
		options = c.spec.SyncPolicy.SyncOptions
	}
	if len(c.spec.IgnoreDifferences) > 0 && !options.HasOption(policy.RespectIgnoreDifferences) {
		c.findings.Warn(finding.RulesNotRespected, c.at("/spec/syncPolicy/syncOptions"),
			"The rules hide differences, but a sync still overwrites those fields, passwords too. Add %s.",
			policy.RespectIgnoreDifferences)
	}
	if options.HasOption(policy.Replace) && options.HasOption(policy.ServerSideApply) {
		c.findings.Warn(finding.ConflictingOptions, c.at("/spec/syncPolicy/syncOptions"),
			"%s wins over %s, so objects are replaced whole. Remove one.", policy.Replace, policy.ServerSideApply)
	}
}

func (c *applicationCheck) checkRoot() {
	i := slices.IndexFunc(c.object.GetFinalizers(), policy.IsCascading)
	if i >= 0 && c.managesApplications() {
		c.findings.Warn(finding.CascadingRoot, c.at(jsontree.Index("/metadata/finalizers", i)),
			"This looks like an app-of-apps root. "+
				"Deleting it deletes every child Application, and their workloads with them. Remove the finalizer.")
	}
}

func (c *applicationCheck) managesApplications() bool {
	if c.related.parents[c.object.GetName()] {
		return true
	}
	if resources := jsontree.Get[[]any](c.object.Object, "status", "resources"); len(resources) > 0 {
		return slices.ContainsFunc(resources, func(resource any) bool {
			return jsontree.Get[string](resource, "group") == "argoproj.io" &&
				strings.HasPrefix(jsontree.Get[string](resource, "kind"), "Application")
		})
	}
	// With no status, all there is to go by is a folder that is applied to Argo CD's own namespace.
	source := c.spec.GetSource()
	return source.Chart == "" && !source.IsOCI() && c.object.GetAnnotations()[tracking.LinkAnnotation] == "" &&
		c.spec.Destination.Namespace == cmp.Or(c.object.GetNamespace(), "argocd")
}
