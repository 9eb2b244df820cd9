package harness

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/identifier"
	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

var (
	templateAction = regexp.MustCompile(`\{\{.*?\}\}`)
	endAction      = regexp.MustCompile(`\{\{-?\s*end\s*-?\}\}`)
	parameterUse   = regexp.MustCompile(`\{\{-?\s*\.?([\w.]+)\s*-?\}\}`)
)

func labelsPointer(object *unstructured.Unstructured) string {
	return templateOf(object) + "/metadata/labels"
}

// labelsOf returns the labels that the object's Applications have, with any scalar as text.
func labelsOf(object *unstructured.Unstructured) map[string]string {
	labels := map[string]string{}
	for key, value := range jsontree.Get[map[string]any](object.Object, jsontree.Split(labelsPointer(object))...) {
		if labels[key] = ""; value != nil {
			labels[key] = fmt.Sprint(value)
		}
	}
	return labels
}

// repairsFor returns a valid value for each value of each Harness label, distinct ones for distinct ones.
func repairsFor(values map[string][]string) map[string]map[string]string {
	repairs := map[string]map[string]string{}
	for key, list := range values {
		repairs[key] = map[string]string{}
		for i, repaired := range identifier.SuggestAll(list) {
			repairs[key][list[i]] = repaired
		}
	}
	return repairs
}

func (c *check) planRepairs() {
	values := map[string][]string{}
	for _, object := range slices.Concat(c.byKind[kindApplication], c.byKind[kindApplicationSet]) {
		for key, value := range labelsOf(object) {
			if key == identifier.ServiceLabel || key == identifier.EnvironmentLabel {
				values[key] = append(values[key], value)
			}
		}
	}
	c.repairs = repairsFor(values)
}

// checkLabels fills in the entity's valid labels, and returns by key the values that its templates yield.
func (c *check) checkLabels(object *unstructured.Unstructured, entity *Entity) map[string][]string {
	labels, generated := labelsOf(object), map[string][]string{}
	for _, problem := range identifier.CheckLabels(labels) {
		field := jsontree.Child(labelsPointer(object), problem.Key)
		switch {
		case problem.Kind == identifier.ProblemMisspelled:
			c.report(finding.InvalidLabel, finding.Warning, finding.ObjectOf(object), field, "Harness does not read this key. Write %s.", problem.Suggestion)
		case problem.Kind == identifier.ProblemScoped:
			c.report(finding.ScopedLabel, finding.Warning, finding.ObjectOf(object), field,
				"Harness documents that auto-creation refuses a dot, so a scoped value may link nothing. Link it by hand, or use %s.", problem.Suggestion)
			continue
		case entity.Kind == kindApplicationSet && isTemplated(labels[problem.Key]):
			generated[problem.Key] = c.checkTemplatedLabel(object, field, labels[problem.Key])
		default:
			c.report(finding.InvalidLabel, finding.Error, finding.ObjectOf(object), field,
				"Harness will link nothing, and say nothing: %v. Write %s; the automatic fix does that.", problem.Err, c.repairs[problem.Key][labels[problem.Key]])
		}
		delete(labels, problem.Key)
	}
	entity.Service, entity.Environment = labels[identifier.ServiceLabel], labels[identifier.EnvironmentLabel]
	for _, key := range []string{identifier.ServiceLabel, identifier.EnvironmentLabel} {
		if _, has := labelsOf(object)[key]; !has {
			c.report(finding.MissingLabel, finding.Info, finding.ObjectOf(object), jsontree.Child(labelsPointer(object), key),
				"Without this label Harness links nothing to the Application. Add it if pipelines are to find it.")
		}
	}
	return generated
}

// checkTemplatedLabel judges the fixed text of a template, and what it yields for the elements of list generators.
// It returns the valid values among those.
func (c *check) checkTemplatedLabel(set *unstructured.Unstructured, field, template string) (values []string) {
	isInvalid := func(value string) bool {
		return slices.ContainsFunc(identifier.CheckLabels(map[string]string{identifier.ServiceLabel: value}),
			func(p identifier.LabelProblem) bool { return p.Kind == identifier.ProblemInvalid })
	}
	// With if or range, the text between the actions does not all appear.
	if !endAction.MatchString(template) && isInvalid(templateAction.ReplaceAllString(template, "x")) {
		c.report(finding.InvalidLabel, finding.Error, finding.ObjectOf(set), field,
			"Whatever the template yields, its fixed text is no Harness identifier. Use letters, digits and _ only.")
		return nil
	}
	judged := false
	for _, parameters := range listElements(jsontree.Get[any](set.Object, "spec", "generators")) {
		value := parameterUse.ReplaceAllStringFunc(template, func(use string) string {
			if parameter, ok := jsontree.Lookup(parameters, strings.Split(parameterUse.FindStringSubmatch(use)[1], ".")...); ok {
				return fmt.Sprint(parameter)
			}
			return use
		})
		if judged = judged || !isTemplated(value); !isTemplated(value) && isInvalid(value) {
			c.report(finding.InvalidLabel, finding.Error, finding.ObjectOf(set), field,
				"For one list element the template yields %q, which Harness refuses without a message. Make it %s.", value, identifier.Suggest(value))
		} else if !isTemplated(value) {
			values = append(values, value)
		}
	}
	if !judged {
		c.report(finding.InvalidLabel, finding.Info, finding.ObjectOf(set), field, "What the template yields cannot be judged here. Check the Applications that it generates.")
	}
	return values
}

// listElements returns the elements of every list generator, however it is nested.
func listElements(generators any) []any {
	var elements []any
	list, _ := generators.([]any)
	for _, generator := range list {
		elements = slices.Concat(elements, jsontree.Get[[]any](generator, "list", "elements"),
			listElements(jsontree.Get[any](generator, "matrix", "generators")), listElements(jsontree.Get[any](generator, "merge", "generators")))
	}
	return elements
}
