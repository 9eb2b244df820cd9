package appset

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"text/template"

	setutils "github.com/argoproj/argo-cd/v3/applicationset/utils"
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// parameters fill in a template once. Under Go templates they are a tree, and otherwise strings under dotted keys.
type parameters = map[string]any

// HasPlaceholder reports whether a string of a template is filled in.
func HasPlaceholder(text string) bool { return strings.Contains(text, "{{") }

// plainPlaceholder matches one that only names a parameter, in either template language.
var plainPlaceholder = regexp.MustCompile(`{{\s*\.?([\w.]+)\s*}}`)

// MeanTheSame reports whether two parts of sets are equal, but for how they spell a plain placeholder.
func MeanTheSame(a, b any) bool {
	respelt := func(part any) string { return plainPlaceholder.ReplaceAllString(jsontree.Canonical(part), "{{$1}}") }
	return respelt(a) == respelt(b)
}

// Template returns a set's template as an Application, with its placeholders. It shares the set's spec.
func Template(set *unstructured.Unstructured) *unstructured.Unstructured {
	identity := map[string]any{
		"apiVersion": set.GetAPIVersion(),
		"kind":       "Application",
		"metadata":   map[string]any{"namespace": set.GetNamespace()},
	}
	template := jsontree.Get[map[string]any](set.Object, "spec", "template")
	return &unstructured.Unstructured{Object: jsontree.Merge(template, identity)}
}

// Additions returns a string that has the name of each field that a set adds to its template, by a patch or a generator.
func Additions(set *unstructured.Unstructured) string {
	var additions strings.Builder
	additions.WriteString(jsontree.Get[string](set.Object, "spec", "templatePatch"))
	for _, generator := range jsontree.Get[[]any](set.Object, "spec", "generators") {
		for _, spec := range jsontree.Get[map[string]any](generator) {
			additions.WriteString(jsontree.Canonical(withoutBlanks(jsontree.Get[map[string]any](spec, "template"))))
		}
	}
	return additions.String()
}

// withoutBlanks drops what a generator's template leaves to the set's. In a live set that is spelled out as empty.
func withoutBlanks(fields map[string]any) map[string]any {
	kept := map[string]any{}
	for key, value := range fields {
		if inner, isMap := value.(map[string]any); isMap {
			if inner = withoutBlanks(inner); len(inner) > 0 || key == "automated" {
				kept[key] = inner
			}
		} else if value != nil && value != "" {
			kept[key] = value
		}
	}
	return kept
}

func (e *expander) application(from argov1.ApplicationSetTemplate, set parameters) (*unstructured.Unstructured, error) {
	blank := &argov1.Application{
		Name: from.Name, Labels: from.Labels, Annotations: from.Annotations, Finalizers: from.Finalizers, Spec: from.Spec,
	}
	filled, err := new(setutils.Render).RenderTemplateParams(blank, e.spec.SyncPolicy, set, e.spec.GoTemplate, e.spec.GoTemplateOptions)
	if err != nil {
		return nil, withoutTemplate(err)
	}
	text, err := json.Marshal(filled)
	if err == nil && e.spec.TemplatePatch != nil {
		if text, err = e.patch(text, set); err != nil {
			err = fmt.Errorf("templatePatch: %w", err)
		}
	}
	application := &unstructured.Unstructured{}
	if err = cmp.Or(err, utiljson.Unmarshal(text, &application.Object)); err != nil {
		return nil, err
	}
	delete(application.Object, "status")
	application.SetAPIVersion(jsontree.Get[string](e.Set, "apiVersion"))
	application.SetKind("Application")
	// A patch can change neither of these.
	application.SetNamespace(jsontree.Get[string](e.Set, "metadata", "namespace"))
	return application, unstructured.SetNestedField(application.Object, filled.Spec.Project, "spec", "project")
}

// patch keeps the fields that Argo CD drops as unknown, so that a check can name them.
func (e *expander) patch(application []byte, set parameters) ([]byte, error) {
	text, err := e.fill(*e.spec.TemplatePatch, set)
	if err != nil {
		return nil, err
	}
	patch, err := setutils.ConvertYAMLToJSON(text)
	if err != nil || json.Unmarshal([]byte(patch), &argov1.Application{}) != nil {
		return nil, errors.New("it is not YAML with the fields of an Application")
	}
	if application, err = strategicpatch.StrategicMergePatch(application, []byte(patch), argov1.Application{}); err != nil {
		return nil, errors.New("it cannot be merged into the template, as when both have the same map in valuesObject")
	}
	return application, nil
}

func (e *expander) fill(text string, from parameters) (string, error) {
	filled, err := new(setutils.Render).Replace(text, from, e.spec.GoTemplate, e.spec.GoTemplateOptions)
	return filled, withoutTemplate(err)
}

// withoutTemplate returns the cause of one of Argo CD's errors, which quote the whole template and so a chart's values.
func withoutTemplate(err error) error {
	if execution, isKnown := errors.AsType[template.ExecError](err); isKnown {
		return execution
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// callsTpl reports whether a template parses only with that function. The word may also stand in a string for a chart.
func callsTpl(text string) bool {
	if !strings.Contains(text, "tpl") {
		return false
	}
	parses := func(text string) bool {
		_, err := new(setutils.Render).Replace("{{ if false }}"+text+"{{ end }}", nil, true, nil)
		return err == nil
	}
	return parses(text) && !parses(wordTpl.ReplaceAllString(text, "undefined"))
}

var wordTpl = regexp.MustCompile(`\btpl\b`)

// readYAML decodes as Argo CD does, so each number is a float. Its error quotes nothing.
func readYAML(text string, into any) error {
	if yamlstream.CheckAliases(text) != nil || yaml.Unmarshal([]byte(text), into) != nil {
		return errors.New("it is not YAML of the expected form")
	}
	return nil
}
