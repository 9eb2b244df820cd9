package analysis

import (
	"reflect"
	"slices"
	"sync"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

type differenceKind int

const (
	// valueVaries is a scalar that differs. It is the only kind that a rule can hide.
	valueVaries differenceKind = iota
	// orderVaries is a list or a string that has the same parts in another order.
	orderVaries
	// shapeVaries is a map or a list with other keys or elements.
	shapeVaries
	// nameVaries is an object whose name or namespace differs.
	nameVaries
	// presenceVaries is an object that only some samples have.
	presenceVaries
)

// difference is a place at which the samples disagree.
type difference struct {
	field
	kind differenceKind
	// values holds what each sample has there: scalars for valueVaries, names for nameVaries.
	values []any
	// forms holds the object as each sample has it. It is nil for presenceVaries.
	forms []*manifest.Object
}

// differ walks all forms of one object at once. Its methods take one node, map or list for each sample.
type differ struct {
	samples []sample
	forms   []*manifest.Object
	found   []*difference
}

// diffForms returns where the forms of one object disagree.
func diffForms(samples []sample, forms []*manifest.Object) []*difference {
	// Renders that agree on a document share its objects, so most need no walk.
	if allAgree(forms, func(a, b *manifest.Object) bool { return a == b }) {
		return nil
	}
	d := differ{samples: samples, forms: forms}
	d.walk(nil, mapSlice(forms, func(o *manifest.Object) any { return o.Content }))
	return d.found
}

func (d *differ) add(kind differenceKind, p path, values []any) {
	d.found = append(d.found, &difference{field: field{d.forms[0], p}, kind: kind, values: values, forms: d.forms})
}

func (d *differ) walk(p path, nodes []any) {
	if allAgree(nodes, reflect.DeepEqual) {
		return
	}
	if maps, ok := allOfType[map[string]any](nodes); ok {
		d.walkMaps(p, maps)
		return
	}
	if lists, ok := allOfType[[]any](nodes); ok {
		d.walkLists(p, lists)
		return
	}
	switch {
	case slices.ContainsFunc(nodes, isContainer):
		d.add(shapeVaries, p, nil)
	case d.isReorderedText(nodes):
		d.add(orderVaries, p, nil)
	default:
		d.add(valueVaries, p, nodes)
	}
}

func (d *differ) walkMaps(p path, maps []map[string]any) {
	commonKeys := 0
	for _, key := range jsontree.Keys(maps[0]) {
		if children, inAll := childrenAt(maps, key); inAll {
			commonKeys++
			d.walk(p.withKey(key), children)
		}
	}
	hasFurtherKeys := func(m map[string]any) bool { return len(m) != commonKeys }
	if slices.ContainsFunc(maps, hasFurtherKeys) {
		d.add(shapeVaries, p, nil)
	}
}

// childrenAt returns the value of a key in each map, if all of them have it.
func childrenAt(maps []map[string]any, key string) ([]any, bool) {
	children := make([]any, len(maps))
	for i, m := range maps {
		child, found := m[key]
		if !found {
			return nil, false
		}
		children[i] = child
	}
	return children, true
}

// walkLists pairs the elements by a field that names them, or by their position if there is none.
func (d *differ) walkLists(p path, lists [][]any) {
	key := mergeKey(d.forms[0], p)
	fields := namingFields
	if key != "" {
		fields = []string{key}
	}
	for _, name := range fields {
		conditions, identified := byField(name).conditionsInAll(lists)
		if !identified {
			continue
		}
		// A merge key serves even if it has other values in other samples, since a rule must never remove it.
		if key != "" || allAgree(conditions, sameItems) {
			d.walkByIdentity(p, lists, conditions, key != "")
			return
		}
	}
	d.walkByPosition(p, lists, key, append(mapSlice(fields, byField), byFlag))
}

// walkByIdentity pairs the elements that pass the same condition. The conditions are laid out like the lists.
func (d *differ) walkByIdentity(p path, lists [][]any, conditions [][]string, merged bool) {
	switch {
	case !allAgree(conditions, sameItems):
		d.add(shapeVaries, p, nil)
	case !allAgree(conditions, slices.Equal):
		d.add(orderVaries, p, nil)
	}
	positions := mapSlice(conditions, positionsOf)
	for index, condition := range conditions[0] {
		var items []any
		for i, list := range lists {
			if at, found := positions[i][condition]; found {
				items = append(items, list[at])
			}
		}
		if len(items) == len(lists) {
			d.walk(p.withElement(element{index: index, condition: condition, merged: merged}), items)
		}
	}
}

func positionsOf(conditions []string) map[string]int {
	positions := make(map[string]int, len(conditions))
	for at, condition := range slices.Backward(conditions) {
		positions[condition] = at
	}
	return positions
}

// walkByPosition pairs the elements that have the same index. The key is the list's merge key, if it has
// one. A rule still selects an element by one of the identities, if that tells it from all the others.
func (d *differ) walkByPosition(p path, lists [][]any, key string, identities []identity) {
	if !allAgree(lists, func(a, b []any) bool { return len(a) == len(b) }) {
		d.add(shapeVaries, p, nil)
		return
	}
	reordered := false
	for i, list := range lists {
		if d.isReorderedList(i, lists[0], list) {
			// This sample has nothing more to show, so the base takes its place.
			lists[i] = lists[0]
			reordered = true
		}
	}
	if reordered {
		d.add(orderVaries, p, nil)
	}
	mergeIdentity := byField(key)
	sameMergeKey := func(a, b any) bool { return mergeIdentity(a) == mergeIdentity(b) }
	// Conditions are costly, so only a list in which an element differs gets them.
	conditions := sync.OnceValue(func() []string { return uniqueConditions(lists, identities...) })
	for i := range lists[0] {
		items := mapSlice(lists, func(list []any) any { return list[i] })
		if key != "" && !allAgree(items, sameMergeKey) {
			d.add(shapeVaries, p, nil)
			continue
		}
		foundBefore := len(d.found)
		elementPath := p.withElement(element{index: i, merged: key != ""})
		d.walk(elementPath, items)
		if len(d.found) == foundBefore {
			continue
		}
		// The paths just found share the element.
		condition := conditions()[i]
		elementPath[len(p)].element.condition = condition
		if condition == "" && reordered {
			// A rule by index would hide whichever element lands there.
			d.found = d.found[:foundBefore]
		}
	}
}

// isReorderedList reports whether the list in sample i is that of the base in another order.
func (d *differ) isReorderedList(i int, base, list []any) bool {
	var moved, displaced []any
	for at, item := range list {
		if !reflect.DeepEqual(item, base[at]) {
			moved = append(moved, item)
			displaced = append(displaced, base[at])
		}
	}
	if len(moved) < 2 {
		return false
	}
	if d.samples[i].isSteered() {
		// The cause is known. Two random values that happen to swap places are not an order.
		return d.samples[i].hasCause(anotherMapOrder)
	}
	for _, item := range moved {
		at := slices.IndexFunc(displaced, func(other any) bool { return reflect.DeepEqual(item, other) })
		if at < 0 {
			return false
		}
		displaced = slices.Delete(displaced, at, at+1)
	}
	return true
}

// isReorderedText reports whether every sample has the base's text, with its parts in any order.
func (d *differ) isReorderedText(nodes []any) bool {
	texts, ok := allOfType[string](nodes)
	if !ok {
		return false
	}
	for i, text := range texts {
		if text != texts[0] && !isReorderingOf(texts[0], text, &d.samples[i]) {
			return false
		}
	}
	return true
}

// isReorderingOf reports whether the text that sample s has is the base's in another order.
func isReorderingOf(base, text string, s *sample) bool {
	base, text = decodePair(base, text)
	if s.isSteered() {
		return s.hasCause(anotherMapOrder) && sameItems([]byte(base), []byte(text))
	}
	// The cause is unknown, and a shuffled password has the same bytes too, so whole words have to move.
	baseWords := words(base)
	return len(base) == len(text) && len(baseWords) > 1 && sameItems(baseWords, words(text))
}

func isContainer(node any) bool {
	switch node.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}
