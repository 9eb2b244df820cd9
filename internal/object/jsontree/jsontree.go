package jsontree

import (
	"maps"
	"slices"
	"strconv"
)

// Lookup follows map keys and list indexes from node, and reports whether there is a value at their end.
func Lookup(node any, keys ...string) (any, bool) {
	for _, key := range keys {
		switch parent := node.(type) {
		case map[string]any:
			child, ok := parent[key]
			if !ok {
				return nil, false
			}
			node = child
		case []any:
			i, err := strconv.Atoi(key)
			if err != nil || i < 0 || i >= len(parent) {
				return nil, false
			}
			node = parent[i]
		default:
			return nil, false
		}
	}
	return node, true
}

// Get returns the value at keys, or T's zero value if there is none of that type.
func Get[T any](node any, keys ...string) T {
	value, _ := Lookup(node, keys...)
	typed, _ := value.(T)
	return typed
}

// Keys returns the keys of a map in order.
func Keys[V any](m map[string]V) []string {
	if len(m) == 0 {
		return nil
	}
	keys := make([]string, 0, len(m))
	for key := range m {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

// Walk calls visit for each scalar under node, in a fixed order. The pointer is that of node itself.
func Walk(node any, pointer string, visit func(pointer string, value any)) {
	switch node := node.(type) {
	case map[string]any:
		for _, key := range Keys(node) {
			Walk(node[key], Child(pointer, key), visit)
		}
	case []any:
		for i, item := range node {
			Walk(item, Index(pointer, i), visit)
		}
	default:
		visit(pointer, node)
	}
}

// Map returns a deep copy of node in which each scalar has passed through convert.
// Unlike apimachinery's deep copy, it accepts scalars of any type.
func Map(node any, convert func(any) any) any {
	switch node := node.(type) {
	case map[string]any:
		if node == nil {
			return node
		}
		out := make(map[string]any, len(node))
		for key, value := range node {
			out[key] = Map(value, convert)
		}
		return out
	case []any:
		if node == nil {
			return node
		}
		out := make([]any, len(node))
		for i, item := range node {
			out[i] = Map(item, convert)
		}
		return out
	}
	return convert(node)
}

// Clone returns a deep copy of m.
func Clone(m map[string]any) map[string]any {
	return Get[map[string]any](Map(m, func(scalar any) any { return scalar }))
}

// Merge returns base with over laid on top, as Helm merges values files: maps
// merge, anything else replaces. The result shares what it does not change.
func Merge(base, over map[string]any) map[string]any {
	merged := make(map[string]any, len(base)+len(over))
	maps.Copy(merged, base)
	for key, value := range over {
		baseMap, baseIsMap := merged[key].(map[string]any)
		overMap, overIsMap := value.(map[string]any)
		if baseIsMap && overIsMap {
			value = Merge(baseMap, overMap)
		}
		merged[key] = value
	}
	return merged
}

// With returns a tree that has another value at the end of some keys, which have to exist. It shares the rest.
func With(node, value any, keys ...string) any {
	if len(keys) == 0 {
		return value
	}
	child, exists := Lookup(node, keys[0])
	if !exists {
		return node
	}
	if list, isList := node.([]any); isList {
		i, _ := strconv.Atoi(keys[0]) // The lookup has taken it for a number.
		return slices.Concat(list[:i], []any{With(child, value, keys[1:]...)}, list[i+1:])
	}
	entries := maps.Clone(Get[map[string]any](node))
	entries[keys[0]] = With(child, value, keys[1:]...)
	return entries
}

// At returns the value at a JSON pointer, or nil.
func At(node any, pointer string) any { return Get[any](node, Split(pointer)...) }
