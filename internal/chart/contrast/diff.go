package contrast

import (
	"cmp"
	"slices"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// Change is what becomes of an object or a field on the way from the first side to the second.
type Change int

// The changes.
const (
	// Changed means that both sides have it, with other values.
	Changed Change = iota
	// Removed means that only the first side has it.
	Removed
	// Added means that only the second side has it.
	Added
)

// Difference is one place at which two renders disagree.
type Difference struct {
	Object manifest.Key
	// Template is the file that the object came from, where that is known.
	Template string
	// Hook is set if Argo CD runs the object as a hook, to which no rule applies.
	Hook bool
	// Field is a JSON pointer, which is empty for the whole object. Lists of unequal length differ as a whole.
	Field  string
	Change Change
	// Generated is set if the first side makes this value anew in each render. For Added, it is about the second side.
	Generated bool
}

// Objects compares two lists of objects, and does not set Generated.
// A field that is null counts as absent, as it does for the API server.
func Objects(first, second []*manifest.Object) []Difference {
	var differences []Difference
	unmatched := bySlot(second)
	for at, before := range bySlot(first) {
		after := unmatched[at]
		delete(unmatched, at)
		switch {
		case after == nil:
			differences = append(differences, differenceAt(before, "", Removed))
		case after != before: // The parser gives one object for equal documents.
			for _, d := range jsontree.Diff(before.Content, after.Content) {
				differences = append(differences, differenceAt(before, d.Pointer, changeOf(d)))
			}
		}
	}
	for _, added := range unmatched {
		differences = append(differences, differenceAt(added, "", Added))
	}
	return sortedDifferences(differences)
}

// slot pairs an object with its counterpart on the other side.
type slot struct {
	manifest.Key
	role manifest.Role
	// position tells objects without a name apart.
	position int
}

func bySlot(objects []*manifest.Object) map[slot]*manifest.Object {
	slots := make(map[slot]*manifest.Object, len(objects))
	for _, object := range objects {
		at := slot{Key: object.Key, role: object.Role()}
		for slots[at] != nil {
			at.position++
		}
		slots[at] = object
	}
	return slots
}

func differenceAt(object *manifest.Object, field string, change Change) Difference {
	return Difference{
		Object:   object.Key,
		Template: object.Template,
		Hook:     object.Role() != manifest.Resource,
		Field:    field,
		Change:   change,
	}
}

// sortedDifferences sorts its argument, and returns it without repeats.
func sortedDifferences(differences []Difference) []Difference {
	rank := map[bool]int{true: 1}
	slices.SortFunc(differences, func(a, b Difference) int {
		return cmp.Or(
			manifest.Compare(a.Object, b.Object),
			cmp.Compare(a.Field, b.Field),
			cmp.Compare(a.Change, b.Change),
			cmp.Compare(a.Template, b.Template),
			cmp.Compare(rank[a.Hook], rank[b.Hook]),
			cmp.Compare(rank[a.Generated], rank[b.Generated]),
		)
	})
	return slices.Compact(differences)
}

func changeOf(d jsontree.Difference) Change {
	switch {
	case d.Before == nil:
		return Added
	case d.After == nil:
		return Removed
	}
	return Changed
}
