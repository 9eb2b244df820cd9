package traps

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/itchyny/gojq"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

var (
	versionInGroup = regexp.MustCompile(`/|^v\d+((alpha|beta)\d+)?$`)
	bracketIndex   = regexp.MustCompile(`\[(\d+|\*)?\]`)
	badEscape      = regexp.MustCompile(`~([^01]|$)`)
)

// checkRule reports what makes Argo CD skip a rule without a word.
func (c *applicationCheck) checkRule(at string, rule argov1.ResourceIgnoreDifferences) {
	invalid := func(field, message string) { c.findings.Fail(finding.InvalidRule, c.at(field), "%s", message) }
	if rule.Group == "core" || versionInGroup.MatchString(rule.Group) {
		invalid(at+"/group",
			"The rule matches nothing. Give the API group without a version, "+
				"and none at all for core kinds such as Secret.")
	}
	if rule.Kind == "" {
		invalid(at+"/kind", "The rule matches nothing. Give a kind, or * for all.")
	}
	if strings.Contains(rule.Name+rule.Namespace, "*") {
		invalid(at, "The rule matches nothing: names and namespaces match exactly. Leave one out to match all.")
	}
	if len(rule.JSONPointers)+len(rule.JQPathExpressions)+len(rule.ManagedFieldsManagers) == 0 {
		invalid(at, "The rule names no field. Give jsonPointers or jqPathExpressions.")
	}
	for i, pointer := range rule.JSONPointers {
		switch field := jsontree.Index(at+"/jsonPointers", i); {
		case !strings.HasPrefix(pointer, "/") || badEscape.MatchString(pointer):
			invalid(field,
				"This is no JSON pointer. Start it with /, and write ~1 for a slash and ~0 for a tilde in a key.")
		case bracketIndex.MatchString(pointer) || slices.Contains(jsontree.Split(pointer), "*"):
			invalid(field, "A JSON pointer has no brackets or wildcards. Write /0 for [0], or use a jq expression.")
		case hasUnescapedKey(pointer):
			invalid(field, "The pointer leads into a label or an annotation. Write the slash in its key as ~1.")
		default:
			c.checkStringData(field, rule, pointer)
		}
	}
	for i, expression := range rule.JQPathExpressions {
		if problem := jqProblem(expression); problem != "" {
			invalid(jsontree.Index(at+"/jqPathExpressions", i), "Argo CD runs this as del(...), and it "+problem+".")
		}
	}
}

func hasUnescapedKey(pointer string) bool {
	keys := jsontree.Split(pointer)
	for i := 1; i < len(keys)-2; i++ {
		if keys[i-1] == "metadata" && (keys[i] == "labels" || keys[i] == "annotations") {
			return true
		}
	}
	return false
}

func jqProblem(expression string) string {
	query, err := gojq.Parse("del(" + expression + ")")
	if err != nil {
		return "does not parse: " + err.Error()
	}
	code, err := gojq.Compile(query)
	if err != nil {
		return "does not compile: " + err.Error()
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	sample := map[string]any{
		"metadata": map[string]any{"labels": map[string]any{"a": ""}, "annotations": map[string]any{"a": ""}},
		"data":     map[string]any{"a": ""},
	}
	output, _ := code.RunWithContext(ctx, sample).Next()
	if err, failed := output.(error); failed && (ctx.Err() != nil || strings.Contains(err.Error(), "invalid path")) {
		return "yields values, not paths, or does not end"
	}
	return ""
}

// checkStringData reports a pointer to one form of a stringData key whose other form no rule covers.
func (c *applicationCheck) checkStringData(field string, rule argov1.ResourceIgnoreDifferences, pointer string) {
	keys := jsontree.Split(pointer)
	otherForm, isForm := map[string]string{"data": "/stringData", "stringData": "/data"}[keys[0]]
	if !isForm || rule.Kind != "Secret" {
		return
	}
	names := func(rule argov1.ResourceIgnoreDifferences, namespace, name string) bool {
		return (rule.Kind == "Secret" || rule.Kind == "*") && (rule.Name == "" || rule.Name == name) &&
			(rule.Namespace == "" || rule.Namespace == namespace)
	}
	for _, secret := range c.related.stringDataSecrets(rule.Name) {
		namespace, name := cmp.Or(secret.GetNamespace(), c.spec.Destination.Namespace), secret.GetName()
		if !names(rule, namespace, name) {
			continue
		}
		for _, key := range jsontree.Keys(jsontree.Get[map[string]any](secret.Object, "stringData")) {
			other := jsontree.Child(otherForm, key)
			covered := slices.ContainsFunc(c.spec.IgnoreDifferences, func(r argov1.ResourceIgnoreDifferences) bool {
				return names(r, namespace, name) &&
					(slices.Contains(r.JSONPointers, other) || slices.Contains(r.JSONPointers, otherForm) ||
						slices.ContainsFunc(r.JQPathExpressions, func(e string) bool {
							return strings.Contains(e, "."+otherForm[1:])
						}))
			})
			if (len(keys) == 1 || keys[1] == key) && !covered {
				c.findings.Fail(finding.InvalidRule, c.at(field),
					"Secret %s has this key in stringData, so the rule needs %s too. "+
						"With /data alone a sync regenerates the key; "+
						"with /stringData alone the Application stays OutOfSync.", name, other)
			}
		}
	}
}
