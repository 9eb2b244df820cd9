package analysis

import (
	"slices"

	"github.com/argobridge/argobridge/internal/object/manifest"
)

// compare pairs the objects of all samples, and returns where they disagree.
func compare(samples []sample) []*difference {
	var differences []*difference
	objects := mapSlice(samples, func(s sample) []*manifest.Object { return s.objects })

	named, unpaired := pair(objects, slotByName)
	for _, forms := range named {
		differences = append(differences, diffForms(samples, forms)...)
	}

	// An object whose name varies, or is missing, still comes from the same place in the same template.
	renamed, unpaired := pair(unpaired, slotByTemplate)
	for _, forms := range renamed {
		differences = append(differences, diffRenamed(samples, forms)...)
	}

	// What is left exists in only some of the samples.
	reported := map[manifest.Key]bool{}
	for _, object := range slices.Concat(unpaired...) {
		if !reported[object.Key] {
			reported[object.Key] = true
			differences = append(differences, &difference{object: object, kind: presenceVaries})
		}
	}
	return differences
}

// diffRenamed compares the forms of an object that no rule can name. Its other fields
// matter only if it is a hook, because ordinary objects may have to match a hook's values.
func diffRenamed(samples []sample, forms []*manifest.Object) []*difference {
	base := forms[0]
	inside := diffForms(samples, forms)
	// A hook may have a generateName in place of a name.
	isNamelessHook := base.Name == "" && base.Role() == manifest.SyncHook
	if len(inside) == 0 || isNamelessHook {
		return inside
	}
	renamed := &difference{object: base, kind: nameVaries, forms: forms}
	if allAgree(forms, func(a, b *manifest.Object) bool { return a.Namespace == b.Namespace }) {
		renamed.path = keyPath("metadata", "name")
		renamed.values = mapSlice(forms, func(o *manifest.Object) any { return o.Name })
	} else {
		renamed.path = keyPath("metadata", "namespace")
		renamed.values = mapSlice(forms, func(o *manifest.Object) any { return o.Namespace })
	}
	if base.Role() == manifest.Resource {
		return []*difference{renamed}
	}
	return append(inside, renamed)
}

// slot is what makes two objects of different samples the same object.
type slot struct {
	manifest.Key
	role manifest.Role
	// template stands in for a name that is missing or varies.
	template string
	// position counts the earlier objects of the sample whose slot is otherwise the same.
	position int
}

// slotFunc returns the slot of an object, without its position, and whether the object can be paired by it.
type slotFunc func(*manifest.Object) (slot, bool)

func slotByName(o *manifest.Object) (slot, bool) {
	return slot{Key: o.Key, role: o.Role()}, o.Name != ""
}

func slotByTemplate(o *manifest.Object) (slot, bool) {
	return slot{Group: o.Group, Kind: o.Kind, role: o.Role(), template: o.Template}, true
}

// pair returns the forms of each object whose slot is filled in every sample, and what remains of each sample.
func pair(samples [][]*manifest.Object, slotOf slotFunc) (paired, unpaired [][]*manifest.Object) {
	formsBySlot := map[slot][]*manifest.Object{}
	slots := make([][]slot, len(samples))
	for i, objects := range samples {
		seen := map[slot]int{}
		for _, object := range objects {
			first, canPair := slotOf(object)
			own := first
			own.position = seen[first]
			seen[first]++
			if canPair {
				formsBySlot[own] = append(formsBySlot[own], object)
			}
			slots[i] = append(slots[i], own)
		}
	}
	unpaired = make([][]*manifest.Object, len(samples))
	for i, objects := range samples {
		for j, object := range objects {
			forms := formsBySlot[slots[i][j]]
			switch {
			case len(forms) != len(samples):
				unpaired[i] = append(unpaired[i], object)
			case i == 0:
				paired = append(paired, forms)
			}
		}
	}
	return paired, unpaired
}
