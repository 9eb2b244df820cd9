// Package resourceset works out the objects that the Flux Operator makes from a ResourceSet,
// as far as its inputs are known without asking anything.
package resourceset

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/gosimple/slug"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/safetemplate"
)

// Group is the API group of the Flux Operator, and the prefix of its annotations.
const Group = "fluxcd.controlplane.io"

// Object is one object that a set generates.
type Object struct {
	*unstructured.Unstructured
	// Field is the template in the set that it comes from.
	Field string
	// Text is the YAML that the template gave.
	Text string
}

// IsDisabled reports whether the operator is told to leave an object alone, be it a set or one that a set generates.
func IsDisabled(object *unstructured.Unstructured) bool {
	return object.GetAnnotations()[Group+"/reconcile"] == "disabled"
}

// Expand returns the objects of a set. The providers are all the ResourceSetInputProviders that are known.
func Expand(ctx context.Context, set *unstructured.Unstructured, providers []*unstructured.Unstructured) ([]Object, error) {
	inputs, err := inputsOf(set, providers)
	if err != nil {
		return nil, err
	}
	var objects []Object
	seen := map[string]bool{}
	for _, t := range templatesOf(jsontree.Get[map[string]any](set.Object, "spec"), "/spec") {
		made, err := t.fill(ctx, inputs)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.field, err)
		}
		for _, object := range made {
			id := fmt.Sprint(object.GroupVersionKind().GroupKind(), "/", object.GetNamespace(), "/", object.GetName())
			// Of the objects of one name, the first counts.
			if !IsDisabled(object.Unstructured) && !seen[id] {
				seen[id] = true
				addCommonMetadata(object.Unstructured, set)
				objects = append(objects, object)
			}
		}
	}
	return objects, nil
}

func addCommonMetadata(object, set *unstructured.Unstructured) {
	if common, _, _ := unstructured.NestedStringMap(set.Object, "spec", "commonMetadata", "labels"); len(common) > 0 {
		object.SetLabels(labels.Merge(object.GetLabels(), common))
	}
	if common, _, _ := unstructured.NestedStringMap(set.Object, "spec", "commonMetadata", "annotations"); len(common) > 0 {
		object.SetAnnotations(labels.Merge(object.GetAnnotations(), common))
	}
}

type objectTemplate struct{ field, text string }

// templatesOf returns the templates of a set's spec, or of one of its steps.
func templatesOf(spec map[string]any, field string) []objectTemplate {
	var templates []objectTemplate
	for i, resource := range jsontree.Get[[]any](spec, "resources") {
		// The operator fills in the text that this writer gives, so its quotes decide what becomes a number.
		text, _ := yaml.Marshal(resource) // It was read from YAML.
		templates = append(templates, objectTemplate{jsontree.Index(field+"/resources", i), string(text)})
	}
	if text := jsontree.Get[string](spec, "resourcesTemplate"); text != "" {
		templates = append(templates, objectTemplate{field + "/resourcesTemplate", text})
	}
	for i, step := range jsontree.Get[[]any](spec, "steps") {
		templates = append(templates, templatesOf(jsontree.Get[map[string]any](step), jsontree.Index(field+"/steps", i))...)
	}
	return templates
}

// fill runs the template once for each input.
func (t objectTemplate) fill(ctx context.Context, inputs []input) ([]Object, error) {
	var current input
	parsed, err := template.New("template").Delims("<<", ">>").Option("missingkey=error").
		Funcs(functions(func() any { return current })).Parse(t.text)
	if err != nil {
		return nil, err
	}
	var objects []Object
	for _, current = range inputs {
		text, err := safetemplate.Execute(ctx, parsed)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		made, err := t.decode(text)
		if err != nil {
			return nil, err
		}
		objects = append(objects, made...)
	}
	return objects, nil
}

func (t objectTemplate) decode(text string) ([]Object, error) {
	var objects []Object
	for _, chunk := range yamlstream.Split(text) {
		// The operator reads with Kubernetes' parser, and not with kustomize's.
		chunk.LastKeyWins, chunk.OldBooleans = true, true
		documents, err := chunk.Decode()
		if err != nil {
			return nil, fmt.Errorf("the result is not YAML: %w", err)
		}
		for _, document := range documents {
			if document.Value == nil {
				continue
			}
			object := &unstructured.Unstructured{Object: jsontree.Get[map[string]any](document.Value)}
			if object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName() == "" {
				return nil, errors.New("the result lacks its apiVersion, its kind or its name")
			}
			objects = append(objects, Object{Unstructured: object, Field: t.field, Text: chunk.Text})
		}
	}
	return objects, nil
}

func functions(inputs func() any) template.FuncMap {
	all := sprig.HermeticTxtFuncMap()
	safetemplate.Bound(all)
	all["inputs"] = inputs
	all["slugify"] = slugify
	all["toYaml"], all["mustToYaml"] = toYAML, toYAML
	return all
}

func toYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return string(text), err
}

// slugify cuts the text itself, since the library's limit is a global that an importing program may use too.
func slugify(text string) string {
	const longest = 63
	whole := slug.Make(text)
	if len(whole) <= longest {
		return whole
	}
	if dash := strings.LastIndex(whole[:longest+1], "-"); dash >= 0 {
		return whole[:dash]
	}
	return whole[:longest]
}
