package kustomization

import (
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// operation is one step of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// substitutionsOf returns the JSON patch that fills in an object's variables. It tests each value
// before it replaces it. So a later edit of that value fails the build, and is not quietly overwritten.
func substitutionsOf(before, after any, pointer string) []operation {
	var operations []operation
	switch before := before.(type) {
	case string:
		if strings.Contains(before, "$") && jsontree.Canonical(before) != jsontree.Canonical(after) {
			return replacement(before, after, pointer)
		}
	case []any:
		items := jsontree.Get[[]any](after)
		if len(items) != len(before) {
			return replacement(before, after, pointer)
		}
		for i := range before {
			operations = append(operations, substitutionsOf(before[i], items[i], jsontree.Index(pointer, i))...)
		}
	case map[string]any:
		return substitutionsInMap(before, jsontree.Get[map[string]any](after), pointer)
	}
	return operations
}

func replacement(before, after any, pointer string) []operation {
	return []operation{{"test", pointer, before}, {"replace", pointer, after}}
}

func substitutionsInMap(before, after map[string]any, pointer string) []operation {
	var operations []operation
	hasRenamedKey := false
	for _, key := range jsontree.Keys(before) {
		child := jsontree.Child(pointer, key)
		if value, stays := after[key]; stays {
			operations = append(operations, substitutionsOf(before[key], value, child)...)
		} else if strings.Contains(key, "$") {
			operations = append(operations, operation{"test", child, before[key]}, operation{"remove", child, nil})
			hasRenamedKey = true
		}
	}
	for _, key := range jsontree.Keys(after) {
		if _, was := before[key]; hasRenamedKey && !was {
			operations = append(operations, operation{"add", jsontree.Child(pointer, key), after[key]})
		}
	}
	return operations
}
