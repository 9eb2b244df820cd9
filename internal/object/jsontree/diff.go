package jsontree

import (
	"maps"
	"reflect"
)

// Difference is one place at which two trees disagree. Before or After is nil if that tree has nothing there.
type Difference struct {
	Pointer       string
	Before, After any
}

// Diff returns the innermost places at which two trees disagree, in a fixed order. Lists of unequal length
// differ as a whole. Null counts as absent, as it does for the API server, and numbers are compared by their value.
func Diff(before, after any) []Difference { return appendDiff(nil, "", before, after) }

func appendDiff(found []Difference, pointer string, before, after any) []Difference {
	beforeMap, beforeIsMap := before.(map[string]any)
	afterMap, afterIsMap := after.(map[string]any)
	beforeList, beforeIsList := before.([]any)
	afterList, afterIsList := after.([]any)
	switch {
	case beforeIsMap && afterIsMap, len(beforeMap) > 0 && after == nil, len(afterMap) > 0 && before == nil:
		both := map[string]any{}
		maps.Copy(both, beforeMap)
		maps.Copy(both, afterMap)
		for _, key := range Keys(both) {
			found = appendDiff(found, Child(pointer, key), beforeMap[key], afterMap[key])
		}
	case beforeIsList && afterIsList && len(beforeList) == len(afterList):
		for i := range beforeList {
			found = appendDiff(found, Index(pointer, i), beforeList[i], afterList[i])
		}
	case !reflect.DeepEqual(before, after) && Canonical(before) != Canonical(after):
		found = append(found, Difference{pointer, before, after})
	}
	return found
}

// ChangedFields returns the pointers of [Diff], for trees in which an empty map means the same as none.
func ChangedFields(before, after any) []string {
	isNothing := func(value any) bool {
		entries, isMap := value.(map[string]any)
		return value == nil || isMap && len(entries) == 0
	}
	var pointers []string
	for _, d := range Diff(before, after) {
		if !isNothing(d.Before) || !isNothing(d.After) {
			pointers = append(pointers, d.Pointer)
		}
	}
	return pointers
}
