package mapping

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	strictjson "sigs.k8s.io/json"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/tracking"
)

// CheckApplication looks for the known traps in any Application, hand-written
// ones too. The other objects, which may be nil, are searched for the Secrets
// that its rules name and for Applications that it manages.
func CheckApplication(application *unstructured.Unstructured, others []*unstructured.Unstructured) []Finding {
	c := applicationCheck{object: application, others: others}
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
	others   []*unstructured.Unstructured
	spec     argov1.ApplicationSpec
	findings []Finding
}

func (c *applicationCheck) report(code string, severity finding.Severity, field, format string, args ...any) {
	c.findings = append(c.findings, Finding{
		Code: code, Severity: severity, Field: field, Message: fmt.Sprintf(format, args...),
		Object: finding.Object{Kind: "Application", Namespace: c.object.GetNamespace(), Name: c.object.GetName()},
	})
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
		c.report(finding.InvalidInput, finding.Error, field, "The field has the wrong type, so the API server will refuse the Application.")
	}
	for _, problem := range unknown {
		if field := strictjson.FieldError(nil); errors.As(problem, &field) {
			hint := "Check its spelling and its place."
			if strings.Contains(strings.ToLower(field.FieldPath()), "wave") {
				hint = "A sync wave is the annotation " + waveAnnotation + "."
			}
			c.report(finding.UnknownField, finding.Warning, specPointer(field.FieldPath()), "Argo CD 3.3 has no such field, and drops it. %s", hint)
		}
	}
	return err == nil
}

func (c *applicationCheck) checkDestination() {
	if d := c.spec.Destination; (d.Server == "") == (d.Name == "") {
		c.report(finding.InvalidDestination, finding.Error, "/spec/destination", "Argo CD needs either server or name, and refuses both or neither.")
	}
}

func (c *applicationCheck) checkSyncOptions() {
	var options argov1.SyncOptions
	if c.spec.SyncPolicy != nil {
		options = c.spec.SyncPolicy.SyncOptions
	}
	if len(c.spec.IgnoreDifferences) > 0 && !options.HasOption(optionRespectIgnore) {
		c.report(finding.RulesNotRespected, finding.Warning, "/spec/syncPolicy/syncOptions",
			"The rules hide differences, but a sync still overwrites those fields, passwords too. Add %s.", optionRespectIgnore)
	}
	if options.HasOption(optionReplace) && options.HasOption(optionServerSide) {
		c.report(finding.ConflictingOptions, finding.Warning, "/spec/syncPolicy/syncOptions",
			"%s wins over %s, so objects are replaced whole. Remove one.", optionReplace, optionServerSide)
	}
}

func (c *applicationCheck) checkRoot() {
	i := slices.IndexFunc(c.object.GetFinalizers(), func(name string) bool { return strings.HasPrefix(name, argov1.ResourcesFinalizerName) })
	if i >= 0 && c.managesApplications() {
		c.report(finding.CascadingRoot, finding.Warning, jsontree.Index("/metadata/finalizers", i),
			"This looks like an app-of-apps root. Deleting it deletes every child Application, and their workloads with them. Remove the finalizer.")
	}
}

func (c *applicationCheck) managesApplications() bool {
	for _, other := range c.others {
		for _, method := range []tracking.Method{tracking.Annotation, tracking.Label} {
			parent, _ := tracking.Config{Method: method}.Read(other)
			if other.GetKind() == "Application" && other.GetName() != c.object.GetName() && parent.Name == c.object.GetName() {
				return true
			}
		}
	}
	if resources := jsontree.Get[[]any](c.object.Object, "status", "resources"); len(resources) > 0 {
		return slices.ContainsFunc(resources, func(resource any) bool {
			return jsontree.Get[string](resource, "group") == "argoproj.io" && strings.HasPrefix(jsontree.Get[string](resource, "kind"), "Application")
		})
	}
	// With no status, all there is to go by is a folder that is applied to Argo CD's own namespace.
	source := c.spec.GetSource()
	return source.Chart == "" && !source.IsOCI() && c.object.GetAnnotations()[tracking.LinkAnnotation] == "" &&
		c.spec.Destination.Namespace == cmp.Or(c.object.GetNamespace(), "argocd")
}
