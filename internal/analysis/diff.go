package analysis

import (
	"reflect"
	"slices"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/manifest"
)

type differenceKind int

const (
	valueVaries differenceKind = iota
	orderVaries
	shapeVaries
	nameVaries
	presenceVaries
)

// difference is a place at which the samples disagree.
type difference struct {
	field
	kind differenceKind
	// values holds what each sample has there: scalars for valueVaries, names for nameVaries.
	values []any
	// forms is the object in each sample, unless its presence varies.
	forms []*manifest.Object
}

// differ walks the forms that one object takes in all samples at once.
type differ struct {
	samples []sample
	forms   []*manifest.Object
	found   []*difference
}

func diffForms(samples []sample, forms []*manifest.Object) []*difference {
	if !slices.ContainsFunc(forms, func(o *manifest.Object) bool { return o != forms[0] }) {
		return nil
	}
	d := differ{samples: samples, forms: forms}
	d.walk(nil, collect(forms, func(o *manifest.Object) any { return o.Content }))
	return d.found
}

func (d *differ) add(kind differenceKind, p path, values []any) {
	d.found = append(d.found, &difference{field: field{d.forms[0], p}, kind: kind, values: values, forms: d.forms})
}

func (d *differ) walk(p path, nodes []any) {
	if !slices.ContainsFunc(nodes[1:], func(node any) bool { return !reflect.DeepEqual(node, nodes[0]) }) {
		return
	}
	if maps, ok := allOfType[map[string]any](nodes); ok {
		d.walkMaps(p, maps)
	} else if lists, ok := allOfType[[]any](nodes); ok {
		d.walkLists(p, lists)
	} else if slices.ContainsFunc(nodes, isContainer) {
		d.add(shapeVaries, p, nil)
	} else if d.isReorderedText(nodes) {
		d.add(orderVaries, p, nil)
	} else {
		d.add(valueVaries, p, nodes)
	}
}

func (d *differ) walkMaps(p path, maps []map[string]any) {
	common := 0
	for _, key := range jsontree.Keys(maps[0]) {
		if !slices.ContainsFunc(maps, func(m map[string]any) bool { _, has := m[key]; return !has }) {
			common++
			d.walk(p.withKey(key), collect(maps, func(m map[string]any) any { return m[key] }))
		}
	}
	if slices.ContainsFunc(maps, func(m map[string]any) bool { return len(m) != common }) {
		d.add(shapeVaries, p, nil)
	}
}

func (d *differ) walkLists(p path, lists [][]any) {
	key := mergeKey(d.forms[0], p)
	fields := namingFields
	if key != "" {
		fields = []string{key}
	}
	for _, name := range fields {
		if d.walkByIdentity(p, lists, byField(name), key != "") {
			return
		}
	}
	if slices.ContainsFunc(lists, func(list []any) bool { return len(list) != len(lists[0]) }) {
		d.add(shapeVaries, p, nil)
		return
	}
	reordered := false
	for i, list := range lists {
		if d.isReorderedList(i, lists[0], list) {
			reordered, lists[i] = true, lists[0]
		}
	}
	if reordered {
		d.add(orderVaries, p, nil)
	}
	candidates := append(collect(fields, byField), byFlag)
	for i := range lists[0] {
		items := collect(lists, func(list []any) any { return list[i] })
		if key != "" && slices.ContainsFunc(items, func(item any) bool { return byField(key)(item) != byField(key)(items[0]) }) {
			d.add(shapeVaries, p, nil)
			continue
		}
		before := len(d.found)
		at := p.withElement(element{index: i, merged: key != ""})
		if d.walk(at, items); len(d.found) == before {
			continue
		}
		e := at[len(p)].element
		if e.condition = uniqueCondition(lists, i, candidates...); e.condition == "" && reordered {
			d.found = d.found[:before] // an index would hide whatever lands on it
		}
	}
}

// walkByIdentity pairs elements by id, and reports whether id serves for these
// lists. A merge key serves even if it takes other values in other samples,
// since a rule must never remove it.
func (d *differ) walkByIdentity(p path, lists [][]any, id identity, isMergeKey bool) bool {
	conditions := make([][]string, len(lists))
	for i, list := range lists {
		var ok bool
		if conditions[i], ok = id.conditions(list); !ok {
			return false
		}
	}
	sorted := func(c []string) []string { return slices.Sorted(slices.Values(c)) }
	switch {
	case slices.ContainsFunc(conditions, func(c []string) bool { return !slices.Equal(sorted(c), sorted(conditions[0])) }):
		if !isMergeKey {
			return false
		}
		d.add(shapeVaries, p, nil)
	case slices.ContainsFunc(conditions, func(c []string) bool { return !slices.Equal(c, conditions[0]) }):
		d.add(orderVaries, p, nil)
	}
	for index, condition := range conditions[0] {
		var items []any
		for i, list := range lists {
			if at := slices.Index(conditions[i], condition); at >= 0 {
				items = append(items, list[at])
			}
		}
		if len(items) == len(lists) {
			d.walk(p.withElement(element{index: index, condition: condition, merged: isMergeKey}), items)
		}
	}
	return true
}

func (d *differ) isReordered(sample int) bool {
	variant := d.samples[sample].variant
	return variant != nil && variant.Order != 0
}

// isReorderedList reports whether a sample's list is the base's in another order.
func (d *differ) isReorderedList(sample int, base, list []any) bool {
	var moved, wanted []any
	for i, item := range list {
		if !reflect.DeepEqual(item, base[i]) {
			moved, wanted = append(moved, item), append(wanted, base[i])
		}
	}
	if len(moved) < 2 {
		return false
	}
	if d.isReordered(sample) {
		return true // nothing but an order differs in that sample
	}
	for _, item := range moved {
		i := slices.IndexFunc(wanted, func(other any) bool { return reflect.DeepEqual(item, other) })
		if i < 0 {
			return false
		}
		wanted = slices.Delete(wanted, i, i+1)
	}
	// Steered draws that swap places are two random values, not an order.
	return d.samples[sample].variant == nil
}

// isReorderedText reports whether every sample has the base's text with its parts in another order.
func (d *differ) isReorderedText(nodes []any) bool {
	texts, ok := allOfType[string](nodes)
	if !ok {
		return false
	}
	for i, text := range texts {
		if text == texts[0] {
			continue
		}
		base, other := decodePair(texts[0], text)
		switch {
		case d.isReordered(i) && sameItems([]byte(base), []byte(other)):
		case d.samples[i].variant == nil && len(words(base)) > 1 && sameItems(words(base), words(other)) && len(base) == len(other):
		default:
			return false
		}
	}
	return true
}

func sameItems[T byte | string](a, b []T) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func isContainer(node any) bool {
	switch node.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

func allOfType[T any](nodes []any) ([]T, bool) {
	typed := make([]T, len(nodes))
	for i, node := range nodes {
		var ok bool
		if typed[i], ok = node.(T); !ok {
			return nil, false
		}
	}
	return typed, true
}

func collect[From, To any](items []From, convert func(From) To) []To {
	out := make([]To, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}
