package traps

import (
	"cmp"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/rules"
)

// checkStringData reports a pointer to one form of a stringData key whose other form no rule covers.
func (c *applicationCheck) checkStringData(at report.Place, rule argov1.ResourceIgnoreDifferences) {
	if rule.Kind != "Secret" {
		return
	}
	for _, object := range c.related.stringDataSecrets(rule.Name) {
		namespace := cmp.Or(object.GetNamespace(), c.spec.Destination.Namespace)
		secret := manifest.Key{Kind: "Secret", Namespace: namespace, Name: object.GetName()}
		if !rules.Matches(rule, secret) {
			continue
		}
		for _, key := range jsontree.Keys(jsontree.Get[map[string]any](object.Object, "stringData")) {
			for i, pointer := range rule.JSONPointers {
				c.checkBothForms(at.At(jsontree.Index(at.Field+"/jsonPointers", i)), secret, key, pointer)
			}
		}
	}
}

func (c *applicationCheck) checkBothForms(at report.Place, secret manifest.Key, key, pointer string) {
	for form, otherForm := range map[string]string{"data": "stringData", "stringData": "data"} {
		isThisForm := pointer != "" && jsontree.Within(jsontree.Child("/"+form, key), pointer)
		if isThisForm && !c.hasRuleFor(secret, otherForm, key) {
			c.findings.Fail(finding.InvalidRule, at,
				"Secret %s has this key in stringData, so the rule needs %s too. With /data alone a sync regenerates "+
					"the key; with /stringData alone the Application stays OutOfSync.",
				secret.Name, jsontree.Child("/"+otherForm, key))
		}
	}
}

func (c *applicationCheck) hasRuleFor(secret manifest.Key, form, key string) bool {
	leadsThere := func(pointer string) bool { return jsontree.Within(jsontree.Child("/"+form, key), pointer) }
	mayLeadThere := func(expression string) bool { return strings.Contains(expression, "."+form) }
	return slices.ContainsFunc(c.spec.IgnoreDifferences, func(rule argov1.ResourceIgnoreDifferences) bool {
		names := slices.ContainsFunc(rule.JSONPointers, leadsThere) || slices.ContainsFunc(rule.JQPathExpressions, mayLeadThere)
		return names && rules.Matches(rule, secret)
	})
}
