package traps

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// removedKeys has, for each key that Argo CD no longer reads, since when and what replaces it.
var removedKeys = map[string]string{ //nolint:gosec // These are names of keys.
	"configManagementPlugins": "2.8. Run the plugin as a sidecar",
	"repositories":            "3.0. Declare each repository in a Secret",
	"repository.credentials":  "3.0. Declare each credential template in a Secret",
	"helm.repositories":       "3.0. Declare each repository in a Secret",
}

// CheckConfig looks for the known traps in the ConfigMap argocd-cm.
func CheckConfig(configMap *unstructured.Unstructured) []finding.Finding {
	var findings report.List
	data, at := argocd.Texts(configMap, "data"), report.Place{Object: finding.ObjectOf(configMap), Field: "/data"}
	for _, key := range jsontree.Keys(removedKeys) {
		if strings.TrimSpace(data[key]) != "" {
			findings.Warn(finding.IgnoredSetting, at.Under(key), "Argo CD ignores this key from version %s.", removedKeys[key])
		}
	}
	for _, rule := range argocd.GlobalRules(data) {
		var problems report.List
		if rule.Err != nil {
			problems.Fail(finding.InvalidRule, at, "The rule cannot work: %v.", rule.Err)
		} else {
			CheckRule(&problems, at, rule.ResourceIgnoreDifferences)
		}
		for _, problem := range problems {
			// The rule is within a text, so no pointer leads further.
			problem.Field = at.Under(rule.Key).Field
			findings = append(findings, problem)
		}
	}
	return findings
}
