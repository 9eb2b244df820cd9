package analysis

import "slices"

// mapSlice returns what convert makes of each item.
func mapSlice[From, To any](items []From, convert func(From) To) []To {
	out := make([]To, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

// allAgree reports whether each further item is the same as the first.
func allAgree[T any](items []T, same func(first, other T) bool) bool {
	for _, item := range items[1:] {
		if !same(items[0], item) {
			return false
		}
	}
	return true
}

// allOfType returns the nodes as values of type T, if all of them have that type.
func allOfType[T any](nodes []any) ([]T, bool) {
	typed := make([]T, len(nodes))
	for i, node := range nodes {
		value, ok := node.(T)
		if !ok {
			return nil, false
		}
		typed[i] = value
	}
	return typed, true
}

// sameItems reports whether two slices are equal but for their order.
func sameItems[T byte | string](a, b []T) bool {
	return slices.Equal(sorted(a), sorted(b))
}

// sorted returns a sorted copy.
func sorted[T byte | string](items []T) []T {
	return slices.Sorted(slices.Values(items))
}
