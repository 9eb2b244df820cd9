package analysis

import (
	"slices"

	"github.com/argobridge/argobridge/internal/manifest"
)

// slot is what makes two objects of different samples the same object.
type slot struct {
	manifest.Key
	role manifest.Role
	// template and position stand in for a name that is missing or varies.
	template string
	position int
}

// compare pairs the objects of all samples and returns where they disagree.
func compare(samples []sample) []*difference {
	var differences []*difference
	named, rest := pair(collect(samples, func(s sample) []*manifest.Object { return s.objects }), slotByName)
	for _, forms := range named {
		differences = append(differences, diffForms(samples, forms)...)
	}
	renamed, rest := pair(rest, slotByTemplate)
	for _, forms := range renamed {
		differences = append(differences, diffRenamed(samples, forms)...)
	}
	reported := map[manifest.Key]bool{}
	for _, object := range slices.Concat(rest...) {
		if !reported[object.Key] {
			reported[object.Key] = true
			differences = append(differences, &difference{field: field{object: object}, kind: presenceVaries})
		}
	}
	return differences
}

// diffRenamed compares objects that no rule can name. Only in a hook do the
// other fields matter, since ordinary objects may carry their values.
func diffRenamed(samples []sample, forms []*manifest.Object) []*difference {
	inside := diffForms(samples, forms)
	if len(inside) == 0 || forms[0].Name == "" && forms[0].Role() == manifest.SyncHook {
		return inside
	}
	at, names := keyPath("metadata", "name"), collect(forms, func(o *manifest.Object) any { return o.Name })
	if slices.ContainsFunc(forms, func(o *manifest.Object) bool { return o.Namespace != forms[0].Namespace }) {
		at, names = keyPath("metadata", "namespace"), collect(forms, func(o *manifest.Object) any { return o.Namespace })
	}
	renamed := &difference{field: field{forms[0], at}, kind: nameVaries, values: names, forms: forms}
	if forms[0].Role() == manifest.Resource {
		return []*difference{renamed}
	}
	return append(inside, renamed)
}

func slotByName(o *manifest.Object) (slot, bool) {
	return slot{Key: o.Key, role: o.Role()}, o.Name != ""
}

func slotByTemplate(o *manifest.Object) (slot, bool) {
	return slot{Key: manifest.Key{Group: o.Group, Kind: o.Kind}, role: o.Role(), template: o.Template}, true
}

// pair returns the forms of each object whose slot is filled in every sample, and what remains of each sample.
func pair(samples [][]*manifest.Object, slotOf func(*manifest.Object) (slot, bool)) (paired, rest [][]*manifest.Object) {
	forms := map[slot][]*manifest.Object{}
	slots := make([][]slot, len(samples))
	for i, objects := range samples {
		taken := map[slot]int{}
		for _, object := range objects {
			first, ok := slotOf(object)
			at := first
			at.position = taken[first]
			taken[first]++
			if ok {
				forms[at] = append(forms[at], object)
			}
			slots[i] = append(slots[i], at)
		}
	}
	rest = make([][]*manifest.Object, len(samples))
	for i, objects := range samples {
		for j, object := range objects {
			if found := forms[slots[i][j]]; len(found) != len(samples) {
				rest[i] = append(rest[i], object)
			} else if i == 0 {
				paired = append(paired, found)
			}
		}
	}
	return paired, rest
}
