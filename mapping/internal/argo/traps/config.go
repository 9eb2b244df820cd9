package traps

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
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
			// The rule is within a string, so no pointer leads further.
			problem.Field = at.Under(rule.Key).Field
			findings = append(findings, problem)
		}
	}
	for _, key := range jsontree.Keys(data) {
		isSaid := func(f finding.Finding) bool { return f.Field == at.Under(key).Field }
		if problem := problemOfKey(key); problem != "" && !slices.ContainsFunc(findings, isSaid) {
			findings.Warn(finding.IgnoredSetting, at.Under(key), "The key names no kind, so it has no effect: %s.", problem)
		}
	}
	return findings
}

// problemOfKey judges a key of the form resource.customizations.WHAT.GROUP_KIND. It returns "" for any other.
func problemOfKey(key string) string {
	rest, isCustomization := strings.CutPrefix(key, "resource.customizations.")
	what, target, _ := strings.Cut(rest, ".")
	if !isCustomization || target == "all" {
		return ""
	}
	parts := strings.Split(target, "_")
	group, kind := strings.Join(parts[:len(parts)-1], "_"), parts[len(parts)-1]
	switch groups := manifest.GroupsOf(kind); {
	case !slices.Contains([]string{"health", "useOpenLibs", "actions", "ignoreDifferences", "ignoreResourceUpdates", "knownTypeFields"}, what):
		return "Argo CD has no customization " + what
	case len(parts) > 2 || kind == "" || strings.Contains(kind, "."):
		return "end it with the group and the kind, joined by one underscore and without a version"
	case kind[0] < 'A' || kind[0] > 'Z':
		return "a kind starts with a capital letter, and is not the plural that kubectl shows"
	case len(groups) > 0 && !slices.Contains(groups, group) &&
		(group == "" || manifest.IsBuiltInGroup(group) || group == "core" || group == "v1"):
		return "write " + strings.TrimPrefix(groups[0]+"_"+kind, "_")
	case group == "" && len(groups) == 0:
		return "put the group and an underscore before " + kind
	}
	return ""
}
