package rule

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// removal applies entries to an object one after another, as Argo CD does. Each sees what the earlier ones have left,
// in which list elements may have moved up. It names every field by its pointer in the original.
type removal struct {
	// rest is what is left. It shares with the original all that no entry has changed.
	rest any
	// goneFrom has the original indexes, in order, of the elements that each list has lost.
	goneFrom map[string][]int
	// hasJQNumbers is set once rest has only the numbers that jq knows.
	hasJQNumbers bool
}

func newRemoval(content map[string]any) *removal {
	return &removal{rest: content, goneFrom: map[string][]int{}}
}

// location is one field, by its keys in what is left and by its pointer in the original.
type location struct {
	keys    []string
	pointer string
}

// apply removes what an entry names, and returns its pointers.
func (r *removal) apply(entry Entry) []string {
	var found []location
	for _, steps := range r.pathsOf(entry) {
		found = append(found, r.locate(jsontree.Get[[]any](steps), r.rest, location{})...)
	}
	removed := keyTree{}
	pointers := make([]string, len(found))
	for i, at := range found {
		pointers[i] = at.pointer
		removed.add(at.keys)
		r.noteGone(at)
	}
	r.rest = removed.takenFrom(r.rest)
	return pointers
}

func (r *removal) pathsOf(entry Entry) []any {
	if !entry.IsJQ {
		return pathOfPointer(entry.Text, r.rest)
	}
	if !r.hasJQNumbers {
		r.hasJQNumbers, r.rest = true, jsontree.Map(r.rest, func(scalar any) any {
			if integer, isInteger := scalar.(int64); isInteger {
				return float64(integer)
			}
			return scalar
		})
	}
	return pathsOf(entry.Text, r.rest)
}

// pathOfPointer spells a pointer as jq would: with a number for each step into a list.
func pathOfPointer(pointer string, node any) []any {
	if !strings.Contains(pointer, "/") {
		return nil
	}
	var steps []any
	for _, key := range jsontree.Split(pointer) {
		list, isList := node.([]any)
		index, err := strconv.Atoi(key)
		if !isList || err != nil {
			steps, node = append(steps, key), jsontree.Get[any](node, key)
			continue
		}
		if index < 0 {
			index += len(list)
		}
		if index < 0 {
			return nil
		}
		steps, node = append(steps, index), jsontree.Get[any](list, strconv.Itoa(index))
	}
	return []any{steps}
}

// locate follows a path of jq from a node. A slice of a list makes that several fields.
func (r *removal) locate(steps []any, node any, at location) []location {
	if len(steps) == 0 {
		return []location{at}
	}
	if key, isKey := steps[0].(string); isKey {
		child := location{append(slices.Clip(at.keys), key), jsontree.Child(at.pointer, key)}
		return r.locate(steps[1:], jsontree.Get[any](node, key), child)
	}
	list, _ := node.([]any)
	indexes, rest := selected(steps, len(list))
	var found []location
	for _, index := range indexes {
		key := strconv.Itoa(index)
		child := location{append(slices.Clip(at.keys), key), jsontree.Index(at.pointer, r.originalIndex(at.pointer, index))}
		found = append(found, r.locate(rest, jsontree.Get[any](list, key), child)...)
	}
	return found
}

// selected returns the indexes that the slices and the number at the start of a path pick from a list, and the rest of the path.
func selected(steps []any, length int) (indexes []int, rest []any) {
	start, end := 0, length
	position := func(step any, round func(float64) float64) int {
		number, _ := strconv.ParseFloat(fmt.Sprint(step), 64) // jq has taken it for a number.
		if number < 0 {
			return end + int(round(number))
		}
		return start + int(round(min(number, math.MaxInt32)))
	}
	for i, step := range steps {
		bounds, isSlice := step.(map[string]any)
		if !isSlice {
			index := position(step, math.Trunc)
			if _, isKey := step.(string); isKey || index < start || i > 0 && index >= end {
				return nil, nil
			}
			return []int{index}, steps[i+1:]
		}
		from, to := start, end
		if bounds["start"] != nil {
			from = min(max(position(bounds["start"], math.Floor), start), end)
		}
		if bounds["end"] != nil {
			to = min(position(bounds["end"], math.Ceil), end)
		}
		start, end = from, max(from, to)
	}
	for index := start; index < end; index++ {
		indexes = append(indexes, index)
	}
	return indexes, nil
}

func (r *removal) originalIndex(list string, index int) int {
	for _, gone := range r.goneFrom[list] {
		if gone <= index {
			index++
		}
	}
	return index
}

// noteGone notes a field if it is an element of a list.
func (r *removal) noteGone(at location) {
	if _, exists := jsontree.Lookup(r.rest, at.keys...); !exists || len(at.keys) == 0 {
		return
	}
	if _, inList := jsontree.Get[any](r.rest, at.keys[:len(at.keys)-1]...).([]any); inList {
		slash := strings.LastIndex(at.pointer, "/")
		list := at.pointer[:slash]
		index, _ := strconv.Atoi(at.pointer[slash+1:]) // It was written from a number.
		if place, isKnown := slices.BinarySearch(r.goneFrom[list], index); !isKnown {
			r.goneFrom[list] = slices.Insert(r.goneFrom[list], place, index)
		}
	}
}

// keyTree has the keys that lead to some fields. The key of such a field has a nil tree.
type keyTree map[string]keyTree

func (t keyTree) add(keys []string) {
	if len(keys) == 0 {
		return
	}
	below, isKnown := t[keys[0]]
	switch {
	case len(keys) == 1:
		t[keys[0]] = nil
	case !isKnown:
		t[keys[0]] = keyTree{}
		t[keys[0]].add(keys[1:])
	case below != nil:
		below.add(keys[1:])
	}
}

// takenFrom returns a node without the fields. It copies only what it changes.
func (t keyTree) takenFrom(node any) any {
	switch node := node.(type) {
	case map[string]any:
		rest := maps.Clone(node)
		for key, below := range t {
			if child, exists := node[key]; below == nil {
				delete(rest, key)
			} else if exists {
				rest[key] = below.takenFrom(child)
			}
		}
		return rest
	case []any:
		rest := make([]any, 0, len(node))
		for i, item := range node {
			if below, isNamed := t[strconv.Itoa(i)]; !isNamed {
				rest = append(rest, item)
			} else if below != nil {
				rest = append(rest, below.takenFrom(item))
			}
		}
		return rest
	}
	return node
}
