package analysis

import (
	"slices"
	"strconv"
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
)

// field is a place in an object of the base render.
type field struct {
	object *manifest.Object
	path   path
}

// fieldKey is a field in a form that can be the key of a map.
type fieldKey struct {
	object  *manifest.Object
	pointer string
}

func (f field) key() fieldKey { return fieldKey{f.object, f.path.pointer()} }

// place returns the field as a finding names it.
func (f field) place() report.Place {
	return report.Place{Object: f.object.Ref(), Field: f.path.pointer(), File: f.object.Template}
}

// path leads from the root of an object to a field. Extending a path never changes it.
type path []step

// step enters a list by an element if it has one, and otherwise a map by a key.
type step struct {
	key     string
	element *element
	// onlyWhile, on the last step, is a jq test. It limits a rule to the field while its value passes.
	onlyWhile string
	// notLive, on the first step, limits a rule to the chart's output.
	notLive bool
}

// element is one entry of a list.
type element struct {
	// index is its position in the base render.
	index int
	// condition is a jq test that this element alone passes. Without one, a rule has to use the index.
	condition string
	// merged is set if a sync patches the list element by element, and not as a whole.
	merged bool
}

// keyPath returns the path that leads through maps by the given keys.
func keyPath(keys ...string) path {
	var p path
	for _, key := range keys {
		p = p.withKey(key)
	}
	return p
}

func (p path) withKey(key string) path { return append(slices.Clip(p), step{key: key}) }

func (p path) withElement(e element) path { return append(slices.Clip(p), step{element: &e}) }

// while returns the path for a rule that is to apply only while the field has one of the given values.
func (p path) while(values ...any) path {
	tests := mapSlice(values, func(value any) string { return ". == " + jqLiteral(value) })
	limited := slices.Clone(p)
	limited[len(p)-1].onlyWhile = strings.Join(tests, " or ")
	return limited
}

// unlessLive returns the path for a rule that is to leave the live object alone.
func (p path) unlessLive() path {
	limited := slices.Clone(p)
	limited[0].notLive = true
	return limited
}

// pathTo returns the path for a JSON pointer into an object. It selects list elements by name where it can.
func pathTo(o *manifest.Object, pointer string) path {
	var p path
	for _, key := range jsontree.Split(pointer) {
		items, isList := p.valueIn(o).([]any)
		index, err := strconv.Atoi(key)
		if !isList || err != nil || index < 0 || index >= len(items) {
			p = p.withKey(key)
			continue
		}
		p = elementsOf(o, p)[index]
	}
	return p
}

// elementsOf returns the path of each element of a list.
func elementsOf(o *manifest.Object, list path) []path {
	items, _ := list.valueIn(o).([]any)
	listKey := mergeKey(o, list)
	identities := mapSlice(append([]string{listKey}, namingFields...), byField)
	paths := make([]path, len(items))
	for i, condition := range uniqueConditions([][]any{items}, identities...) {
		paths[i] = list.withElement(element{index: i, condition: condition, merged: listKey != ""})
	}
	return paths
}

// pointer returns the JSON pointer, with the base render's list indexes.
func (p path) pointer() string {
	pointer := ""
	for _, s := range p {
		if s.element != nil {
			pointer = jsontree.Index(pointer, s.element.index)
		} else {
			pointer = jsontree.Child(pointer, s.key)
		}
	}
	return pointer
}

// valueIn returns what the object has at the path, or nil.
func (p path) valueIn(o *manifest.Object) any {
	return jsontree.Get[any](o.Content, jsontree.Split(p.pointer())...)
}

// isSetIn reports whether the object has the field, even if it is null.
func (p path) isSetIn(o *manifest.Object) bool {
	_, found := jsontree.Lookup(o.Content, jsontree.Split(p.pointer())...)
	return found
}

func (p path) endsAtElement() bool { return len(p) > 0 && p[len(p)-1].element != nil }

func (p path) isInList() bool {
	return slices.ContainsFunc(p, func(s step) bool { return s.element != nil })
}

// hasKey reports whether any step of the path is the given key.
func (p path) hasKey(key string) bool {
	return slices.ContainsFunc(p, func(s step) bool { return s.key == key })
}

// frozenList returns the outermost list on the path that a sync copies whole from the live object.
func (p path) frozenList() (path, bool) {
	i := slices.IndexFunc(p, func(s step) bool { return s.element != nil && !s.element.merged })
	if i < 0 {
		return nil, false
	}
	return p[:i], true
}
