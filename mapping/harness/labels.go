package harness

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/identifier"
	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// These match parts of an ApplicationSet's template, in either of its two syntaxes.
var (
	templateAction = regexp.MustCompile(`\{\{.*?\}\}`)
	endAction      = regexp.MustCompile(`\{\{-?\s*end\s*-?\}\}`)
	// parameterUse matches an action that only prints a parameter, and captures the parameter's name.
	parameterUse = regexp.MustCompile(`\{\{-?\s*\.?([\w.]+)\s*-?\}\}`)
)

func isHarnessLabel(key string) bool {
	return key == identifier.ServiceLabel || key == identifier.EnvironmentLabel
}

// isInvalidValue reports whether Harness or Kubernetes refuses the value for a Harness label. Both have the same rules.
func isInvalidValue(value string) bool {
	problems := identifier.CheckLabels(map[string]string{identifier.ServiceLabel: value})
	return len(problems) > 0 && problems[0].Kind == identifier.ProblemInvalid
}

func labelsPointer(object *unstructured.Unstructured) string {
	return applicationPointer(object) + "/metadata/labels"
}

// labelsOf returns the labels that the object's Applications have, with any scalar as text.
func labelsOf(object *unstructured.Unstructured) map[string]string {
	labels := map[string]string{}
	for key, value := range jsontree.Get[map[string]any](object.Object, jsontree.Split(labelsPointer(object))...) {
		if value == nil {
			value = ""
		}
		labels[key] = fmt.Sprint(value)
	}
	return labels
}

// labelRepairs has a valid value for each value of each Harness label, by the label's key and then the value.
type labelRepairs map[string]map[string]string

// repairsFor takes all values of each label at once, so that different values get different repairs.
func repairsFor(valuesByKey map[string][]string) labelRepairs {
	repairs := labelRepairs{}
	for key, values := range valuesByKey {
		repairs[key] = map[string]string{}
		for i, repaired := range identifier.SuggestAll(values) {
			repairs[key][values[i]] = repaired
		}
	}
	return repairs
}

// planRepairs works out the values that findings suggest, which are those that Fix would write.
func (c *checker) planRepairs() {
	valuesByKey := map[string][]string{}
	for _, object := range slices.Concat(c.byKind[kindApplication], c.byKind[kindApplicationSet]) {
		for key, value := range labelsOf(object) {
			if isHarnessLabel(key) {
				valuesByKey[key] = append(valuesByKey[key], value)
			}
		}
	}
	c.repairs = repairsFor(valuesByKey)
}

// checkLabels reports the problems with an Application's labels. It returns the
// labels that are valid as they stand, and by key the valid values that templates yield.
func (c *checker) checkLabels(
	object *unstructured.Unstructured,
) (valid map[string]string, generated map[string][]string) {
	labels := labelsOf(object)
	placeOf := func(key string) report.Place { return placeIn(object, jsontree.Child(labelsPointer(object), key)) }
	for _, key := range []string{identifier.ServiceLabel, identifier.EnvironmentLabel} {
		if _, found := labels[key]; !found {
			c.findings.Inform(finding.MissingLabel, placeOf(key),
				"Without this label Harness links nothing to the Application. Add it if pipelines are to find it.")
		}
	}

	valid = maps.Clone(labels)
	generated = map[string][]string{}
	for _, problem := range identifier.CheckLabels(labels) {
		at := placeOf(problem.Key)
		value := labels[problem.Key]
		switch {
		case problem.Kind == identifier.ProblemMisspelled:
			c.findings.Warn(finding.InvalidLabel, at, "Harness does not read this key. Write %s.", problem.Suggestion)
		case problem.Kind == identifier.ProblemScoped:
			c.findings.Warn(finding.ScopedLabel, at,
				"Harness documents that auto-creation refuses a dot, so a scoped value may link nothing. "+
					"Link it by hand, or use %s.", problem.Suggestion)
			continue // It may well work, so it stays among the valid labels.
		case object.GetKind() == kindApplicationSet && isTemplated(value):
			generated[problem.Key] = c.checkTemplatedLabel(object, at, value)
		default:
			c.findings.Fail(finding.InvalidLabel, at,
				"Harness will link nothing, and say nothing: %v. Write %s; the automatic fix does that.",
				problem.Err, c.repairs[problem.Key][value])
		}
		delete(valid, problem.Key)
	}
	return valid, generated
}

// checkTemplatedLabel judges the fixed text of a template, and what it yields
// for the elements of list generators. It returns the valid values among those.
func (c *checker) checkTemplatedLabel(set *unstructured.Unstructured, at report.Place, template string) []string {
	// With if or range, not all of the text between the actions appears in the value.
	hasBranches := endAction.MatchString(template)
	if !hasBranches && isInvalidValue(templateAction.ReplaceAllString(template, "x")) {
		c.findings.Fail(finding.InvalidLabel, at,
			"Whatever the template yields, its fixed text is no Harness identifier. Use letters, digits and _ only.")
		return nil
	}
	var valid []string
	judgedAny := false
	for _, parameters := range listElements(jsontree.Get[[]any](set.Object, "spec", "generators")) {
		value := fillIn(template, parameters)
		if isTemplated(value) {
			continue
		}
		judgedAny = true
		if isInvalidValue(value) {
			c.findings.Fail(finding.InvalidLabel, at,
				"For one list element the template yields %q, which Harness refuses without a message. Make it %s.",
				value, identifier.Suggest(value))
			continue
		}
		valid = append(valid, value)
	}
	if !judgedAny {
		c.findings.Inform(finding.InvalidLabel, at,
			"What the template yields cannot be judged here. Check the Applications that it generates.")
	}
	return valid
}

// fillIn replaces each action that only prints one of the parameters, and leaves the other actions.
func fillIn(template string, parameters any) string {
	return parameterUse.ReplaceAllStringFunc(template, func(action string) string {
		name := parameterUse.FindStringSubmatch(action)[1]
		if value, found := jsontree.Lookup(parameters, strings.Split(name, ".")...); found {
			return fmt.Sprint(value)
		}
		return action
	})
}

// listElements returns the elements of every list generator, however it is nested.
func listElements(generators []any) []any {
	var elements []any
	for _, generator := range generators {
		elements = append(elements, jsontree.Get[[]any](generator, "list", "elements")...)
		elements = append(elements, listElements(jsontree.Get[[]any](generator, "matrix", "generators"))...)
		elements = append(elements, listElements(jsontree.Get[[]any](generator, "merge", "generators"))...)
	}
	return elements
}
