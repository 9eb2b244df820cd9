package forecast

import (
	"reflect"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/apiserver"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// textOf returns a unified diff of an object, either side of which may be nil. It has no generated value, and no value of a Secret.
func textOf(before, after *unstructured.Unstructured, revisions ...*item) string {
	standIns := map[any]bool{}
	for _, one := range revisions {
		for _, field := range one.varying {
			standIns[field.Other], standIns[jsontree.At(one.Content, field.Field)] = true, true
		}
	}
	var contents [2]any
	for i, object := range []*unstructured.Unstructured{before, after} {
		if object != nil {
			contents[i] = withoutServerFields(object.Object)
		}
	}
	hidden := func(pointer string, value any) string {
		text, isText := value.(string)
		switch {
		case revisions[0].Is("", "Secret") && !isShownOfSecret(pointer):
			return "(hidden"
		case isText && text != "" && standIns[value]:
			return "(generated"
		case value == apiserver.Allocated:
			return "(allocated"
		}
		return ""
	}
	var texts [2]string
	for i, content := range contents {
		if content == nil {
			continue
		}
		shown := masked(content, "", func(pointer string, value any) any {
			word, earlier := hidden(pointer, value), jsontree.At(contents[0], pointer)
			switch {
			case word == "":
				return value
			case earlier != nil && !reflect.DeepEqual(earlier, value):
				return word + ", changed)"
			}
			return word + ")"
		})
		data, _ := yamlstream.Marshal(shown) // It was decoded from JSON.
		texts[i] = string(data)
	}
	_, hunks, _ := strings.Cut(udiff.Unified("", "", texts[0], texts[1]), "@@")
	if hunks == "" {
		return ""
	}
	return "@@" + hunks
}

// isShownOfSecret leaves out all but a few fields, since a misplaced key or an annotation can hold a value too.
func isShownOfSecret(pointer string) bool {
	shown := []string{"/apiVersion", "/kind", "/type", "/immutable", "/metadata/name", "/metadata/namespace", "/metadata/labels"}
	return slices.ContainsFunc(shown, func(root string) bool { return jsontree.Within(pointer, root) }) ||
		strings.HasPrefix(pointer, "/metadata/annotations/argocd.argoproj.io~1") || strings.HasPrefix(pointer, "/metadata/annotations/helm.sh~1")
}

func withoutServerFields(content map[string]any) map[string]any {
	content = jsontree.Merge(content, map[string]any{"metadata": map[string]any{}})
	metadata := jsontree.Get[map[string]any](content, "metadata")
	delete(metadata, "uid")
	delete(metadata, "resourceVersion")
	return content
}

// masked returns a copy of a tree in which each scalar has passed through a function.
func masked(node any, pointer string, mask func(pointer string, value any) any) any {
	switch node := node.(type) {
	case map[string]any:
		copied := make(map[string]any, len(node))
		for key, child := range node {
			copied[key] = masked(child, jsontree.Child(pointer, key), mask)
		}
		return copied
	case []any:
		copied := make([]any, len(node))
		for i, child := range node {
			copied[i] = masked(child, jsontree.Index(pointer, i), mask)
		}
		return copied
	}
	return mask(pointer, node)
}
