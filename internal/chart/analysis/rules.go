package analysis

import (
	"cmp"
	"maps"
	"slices"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// ignoredField is a field that gets a rule.
type ignoredField struct {
	field
	// liveOnly is set if the rule is to match only the live object. Otherwise it is a plain rule.
	liveOnly bool
	// masked is set if the rule is also to match the copy of a Secret in which Argo CD has hidden the values.
	masked bool
}

// buildRules returns one rule for each object that has fields to ignore. It needs all objects of the render.
func buildRules(fields []ignoredField, all []*manifest.Object) rule.Set {
	needsNamespace := namespaceTest(all)
	byObject := fieldsByObject(fields)
	byKey := func(a, b *manifest.Object) int { return manifest.Compare(a.Key, b.Key) }
	objects := slices.SortedFunc(maps.Keys(byObject), byKey)
	return mapSlice(objects, func(o *manifest.Object) rule.Rule { return ruleFor(o, byObject[o], needsNamespace(o)) })
}

// namespaceTest returns a function that reports whether the rule for one of the objects is to name its namespace.
func namespaceTest(all []*manifest.Object) func(*manifest.Object) bool {
	type nameOnly struct{ group, kind, name string }
	namesakes := map[nameOnly]int{}
	for _, o := range all {
		namesakes[nameOnly{o.Group, o.Kind, o.Name}]++
	}
	// A namespace would stop the rule from matching if the kind turned out to be cluster-scoped.
	return func(o *manifest.Object) bool {
		nameIsAmbiguous := namesakes[nameOnly{o.Group, o.Kind, o.Name}] > 1
		return o.KnownNamespaced() || nameIsAmbiguous
	}
}

// fieldsByObject groups the fields by their object, without repeats.
func fieldsByObject(fields []ignoredField) map[*manifest.Object][]ignoredField {
	byObject := map[*manifest.Object][]ignoredField{}
	seen := map[fieldKey]bool{}
	for _, f := range fields {
		if key := f.key(); !seen[key] {
			seen[key] = true
			byObject[f.object] = append(byObject[f.object], f)
		}
	}
	return byObject
}

// ruleFor returns the rule that ignores the fields of one object.
func ruleFor(object *manifest.Object, fields []ignoredField, withNamespace bool) rule.Rule {
	var entries []rule.Entry
	for _, f := range inOrderOfRemoval(fields) {
		entries = append(entries, f.entries()...)
		if stored, isStringData := f.storedForm(); isStringData {
			entries = append(entries, ignoredField{field: stored}.entries()...)
		}
	}
	made := rule.Rule{Group: object.Group, Kind: object.Kind, Name: object.Name}.WithEntries(entries...)
	if withNamespace {
		made.Namespace = object.Namespace
	}
	slices.Sort(made.JSONPointers)
	made.JSONPointers = slices.Compact(made.JSONPointers)
	return made
}

// inOrderOfRemoval puts whole elements of lists last, and from the back.
// Argo CD applies expressions one after another, and removing an element shifts those behind it.
func inOrderOfRemoval(fields []ignoredField) []ignoredField {
	var others, elements []ignoredField
	for _, f := range fields {
		if f.path.endsAtElement() {
			elements = append(elements, f)
		} else {
			others = append(others, f)
		}
	}
	slices.SortStableFunc(elements, func(a, b ignoredField) int {
		return slices.CompareFunc(b.path, a.path, compareSteps)
	})
	return append(others, elements...)
}

func (f ignoredField) entries() []rule.Entry {
	switch {
	case f.liveOnly && f.masked:
		return []rule.Entry{{Text: f.path.liveOnlyJQ(), IsJQ: true}, {Text: f.path.while(SecretMask).jq(), IsJQ: true}}
	case f.liveOnly:
		return []rule.Entry{{Text: f.path.liveOnlyJQ(), IsJQ: true}}
	case f.path.needsJQ():
		return []rule.Entry{{Text: f.path.jq(), IsJQ: true}}
	}
	return []rule.Entry{{Text: f.path.pointer()}}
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
	return field{f.object, path{{key: "data"}, f.path[1]}}, true
}

// isStringData reports whether the field is a key of a Secret's stringData, under either of its names.
func (f field) isStringData() bool {
	return f.isSecretKey() && keyPath("stringData", f.path[1].key).isSetIn(f.object)
}

// isSecretKey reports whether the field is a key of a Secret's data or stringData.
func (f field) isSecretKey() bool {
	return f.object.Is("", "Secret") && len(f.path) == 2 && f.path[0].key != "metadata"
}
