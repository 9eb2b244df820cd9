// Package rules applies ignore rules to objects with Argo CD's own code, and names the fields in which two objects differ.
package rules

import (
	"maps"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/diff"
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/util/argo/normalizers"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// Set is some rules, ready to be applied.
type Set struct {
	normalizer diff.Normalizer
}

// Compile returns an error if a pointer or a jq expression does not parse.
func Compile(rules []argov1.ResourceIgnoreDifferences) (*Set, error) {
	normalizer, err := normalizers.NewIgnoreNormalizer(rules, nil, normalizers.IgnoreNormalizerOpts{})
	return &Set{normalizer: normalizer}, err
}

// Without returns a copy of an object's content without the fields that the rules ignore in a live object.
func (s *Set) Without(key manifest.Key, content map[string]any) map[string]any {
	object := &unstructured.Unstructured{Object: jsontree.Clone(content)}
	// A rule matches by the namespace that the object ends up in, and may apply only to an object that has a UID.
	object.SetNamespace(key.Namespace)
	object.SetUID("live")
	object = s.normalized(object)
	object.SetUID("")
	return object.Object
}

// Differences returns the pointers of the fields in which two values differ. A list
// whose length differs counts as one field. Null and an empty map count as absent.
func Differences(a, b any) []string { return appendDifferences(nil, "", a, b) }

func appendDifferences(pointers []string, pointer string, a, b any) []string {
	mapA, isMapA := a.(map[string]any)
	mapB, isMapB := b.(map[string]any)
	listA, isListA := a.([]any)
	listB, isListB := b.([]any)
	switch {
	case isMapA && (isMapB || b == nil) || isMapB && a == nil:
		keys := map[string]any{}
		maps.Copy(keys, mapA)
		maps.Copy(keys, mapB)
		for _, key := range jsontree.Keys(keys) {
			pointers = appendDifferences(pointers, jsontree.Child(pointer, key), mapA[key], mapB[key])
		}
	case isListA && isListB && len(listA) == len(listB):
		for i := range listA {
			pointers = appendDifferences(pointers, jsontree.Index(pointer, i), listA[i], listB[i])
		}
	case jsontree.Canonical(a) != jsontree.Canonical(b):
		pointers = append(pointers, pointer)
	}
	return pointers
}
