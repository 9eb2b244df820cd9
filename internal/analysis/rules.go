package analysis

import (
	"cmp"
	"maps"
	"slices"

	"github.com/argobridge/argobridge/internal/manifest"
)

// buildRules returns one rule for each object that has fields to ignore. It needs
// all objects of the render, to see which of them differ only in their namespace.
func buildRules(fields []field, all []*manifest.Object) []Rule {
	type nameOnly struct{ group, kind, name string }
	namesakes := map[nameOnly]int{}
	for _, o := range all {
		namesakes[nameOnly{o.Group, o.Kind, o.Name}]++
	}
	paths := pathsByObject(fields)
	byKey := func(a, b *manifest.Object) int { return manifest.Compare(a.Key, b.Key) }
	objects := slices.SortedFunc(maps.Keys(paths), byKey)
	return mapSlice(objects, func(o *manifest.Object) Rule {
		rule := ruleFor(o, paths[o])
		// A namespace would stop the rule from matching if the kind turned out to be cluster-scoped.
		nameIsAmbiguous := namesakes[nameOnly{o.Group, o.Kind, o.Name}] > 1
		if o.KnownNamespaced() || nameIsAmbiguous {
			rule.Namespace = o.Namespace
		}
		return rule
	})
}

// pathsByObject groups the fields by their object, without repeats.
func pathsByObject(fields []field) map[*manifest.Object][]path {
	paths := map[*manifest.Object][]path{}
	seen := map[fieldKey]bool{}
	for _, f := range fields {
		if key := f.key(); !seen[key] {
			seen[key] = true
			paths[f.object] = append(paths[f.object], f.path)
		}
	}
	return paths
}

// ruleFor returns the rule, without a namespace, that ignores the paths in one object.
func ruleFor(object *manifest.Object, paths []path) Rule {
	rule := Rule{Group: object.Group, Kind: object.Kind, Name: object.Name}
	var elements []path
	for _, p := range paths {
		switch {
		case p.endsAtElement():
			elements = append(elements, p)
		case p.needsJQ():
			rule.JQPathExpressions = append(rule.JQPathExpressions, p.jq())
		default:
			rule.JSONPointers = append(rule.JSONPointers, p.pointer())
			if stored, ok := (field{object, p}).storedForm(); ok {
				rule.JSONPointers = append(rule.JSONPointers, stored.path.pointer())
			}
		}
	}
	// Argo CD applies expressions one after another, and removing an element
	// shifts those behind it. So whole elements are removed last, and from the back.
	slices.SortStableFunc(elements, func(a, b path) int { return slices.CompareFunc(b, a, compareSteps) })
	rule.JQPathExpressions = append(rule.JQPathExpressions, mapSlice(elements, path.jq)...)
	slices.Sort(rule.JSONPointers)
	rule.JSONPointers = slices.Compact(rule.JSONPointers)
	return rule
}

func compareSteps(a, b step) int {
	if a.element != nil && b.element != nil {
		return cmp.Compare(a.element.index, b.element.index)
	}
	return cmp.Compare(a.key, b.key)
}

// storedForm returns where the API server keeps a key of a Secret's stringData.
// Argo CD's diff sees the key under data and its sync sees it under stringData, so a rule needs both.
func (f field) storedForm() (field, bool) {
	isKeyOfStringData := len(f.path) == 2 && f.path[0].key == "stringData"
	if !isKeyOfStringData || !f.object.Is("", "Secret") {
		return field{}, false
	}
	return field{f.object, keyPath("data", f.path[1].key)}, true
}
