package traps

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/itchyny/gojq"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

var (
	versionInGroup = regexp.MustCompile(`/|^v\d+((alpha|beta)\d+)?$`)
	bracketIndex   = regexp.MustCompile(`\[(\d+|\*)?\]`)
	badEscape      = regexp.MustCompile(`~([^01]|$)`)
	// onlyATest matches an expression that picks whole objects, and no field in them.
	onlyATest = regexp.MustCompile(`^\s*(?:\.\s*\|\s*)?select\(\s*\.metadata\.[^|]*\)\s*$`)
	// listsKeys matches an expression that goes on with the keys of a map as strings, outside any test.
	listsKeys = regexp.MustCompile(`^[^(]*\|\s*(?:keys|keys_unsorted|to_entries)\b`)
)

// CheckRule reports what makes Argo CD skip the rule at a place without a word.
func CheckRule(findings *report.List, at report.Place, rule argov1.ResourceIgnoreDifferences) {
	invalid := func(field, problem string) {
		if problem != "" {
			findings.Fail(finding.InvalidRule, at.At(at.Field+field), "%s", problem)
		}
	}
	invalid("/group", groupProblem(rule))
	if rule.Kind == "" {
		invalid("/kind", "The rule matches nothing. Give a kind, or * for all.")
	}
	isClusterScoped := manifest.Key{Group: rule.Group, Kind: rule.Kind}.IsClusterScoped()
	switch {
	case strings.Contains(rule.Name+rule.Namespace, "*"):
		invalid("", "The rule matches nothing: names and namespaces match exactly. Leave one out to match all.")
	case isClusterScoped && rule.Namespace != "":
		invalid("/namespace", "The rule matches nothing, since objects of this kind have no namespace. Leave it out.")
	}
	if len(rule.JSONPointers)+len(rule.JQPathExpressions)+len(rule.ManagedFieldsManagers) == 0 {
		invalid("", "The rule names no field. Give jsonPointers or jqPathExpressions.")
	}
	for i, pointer := range rule.JSONPointers {
		invalid(jsontree.Index("/jsonPointers", i), pointerProblem(pointer))
	}
	for i, expression := range rule.JQPathExpressions {
		invalid(jsontree.Index("/jqPathExpressions", i), jqProblem(expression, rule))
	}
}

func groupProblem(rule argov1.ResourceIgnoreDifferences) string {
	groups := manifest.GroupsOf(rule.Kind)
	switch {
	case hasPlaceholder(rule.Group):
		return ""
	case rule.Group == "core" || versionInGroup.MatchString(rule.Group):
		return "The rule matches nothing. Give the API group without a version, and none at all for core kinds such as Secret."
	case len(groups) == 0 || slices.Contains(groups, rule.Group) || !manifest.IsBuiltInGroup(rule.Group):
		// Another project may have a kind of the same name.
		return ""
	case groups[0] == "":
		return "The rule matches nothing. The kind " + rule.Kind + " has no group, so leave that out."
	}
	return "The rule matches nothing. The kind " + rule.Kind + " is in the group " + groups[0] + "."
}

func pointerProblem(pointer string) string {
	switch {
	case hasPlaceholder(pointer):
		return ""
	case !strings.HasPrefix(pointer, "/") || badEscape.MatchString(pointer):
		return "This is no JSON pointer. Start it with /, and write ~1 for a slash and ~0 for a tilde in a key."
	case bracketIndex.MatchString(pointer) || slices.Contains(jsontree.Split(pointer), "*"):
		return "A JSON pointer has no brackets or wildcards. Write /0 for [0], or use a jq expression."
	case hasUnescapedKey(pointer):
		return "The pointer leads into a label or an annotation. Write the slash in its key as ~1."
	}
	return ""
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

func jqProblem(expression string, rule argov1.ResourceIgnoreDifferences) string {
	const runAs = "Argo CD runs this as del(...), and it "
	if hasPlaceholder(expression) {
		return ""
	}
	query, err := gojq.Parse("del(" + expression + ")")
	if err != nil {
		return runAs + "does not parse: " + err.Error() + "."
	}
	code, err := gojq.Compile(query)
	switch {
	case err != nil:
		return runAs + "does not compile: " + err.Error() + "."
	case onlyATest.MatchString(expression) && len(rule.JSONPointers) > 0:
		return "This test does not limit the jsonPointers beside it, which apply to every object of the kind. " +
			"Give the rule a name instead."
	case listsKeys.MatchString(expression) || yieldsNoPath(code):
		return runAs + "yields values, not paths, or does not end."
	}
	return ""
}

// yieldsNoPath tries an expression on an object that has the maps which rules are mostly for.
func yieldsNoPath(code *gojq.Code) bool {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	sample := map[string]any{
		"metadata": map[string]any{"labels": map[string]any{"a": ""}, "annotations": map[string]any{"a": ""}},
		"data":     map[string]any{"a": ""},
	}
	output, _ := code.RunWithContext(ctx, sample).Next()
	err, failed := output.(error)
	return failed && (ctx.Err() != nil || strings.Contains(err.Error(), "invalid path"))
}
