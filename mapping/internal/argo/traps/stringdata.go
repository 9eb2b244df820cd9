package traps

import (
	"cmp"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// checkStringData reports a pointer to one form of a stringData key whose other form no rule covers.
func (c *applicationCheck) checkStringData(at report.Place, ignored argov1.ResourceIgnoreDifferences) {
	if ignored.Kind != "Secret" {
		return
	}
	for _, object := range c.related.stringDataSecrets(ignored.Name) {
		namespace := cmp.Or(object.GetNamespace(), c.spec.Destination.Namespace)
		secret := manifest.Key{Kind: "Secret", Namespace: namespace, Name: object.GetName()}
		if !rule.Rule(ignored).Matches(rule.ID(secret)) {
			continue
		}
		for _, key := range jsontree.Keys(jsontree.Get[map[string]any](object.Object, "stringData")) {
			for i, pointer := range ignored.JSONPointers {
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
	object := manifest.New(map[string]any{
		"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": secret.Name}, "stringData": map[string]any{key: "any"},
	}, "", secret.Namespace)
	covered := argocd.RuleSet(c.spec.IgnoreDifferences).Covers(object.Placed(), jsontree.Child("/stringData", key))
	return form == "data" && covered.InCluster || form == "stringData" && covered.InManifest
}
