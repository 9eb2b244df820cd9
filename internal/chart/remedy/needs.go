package remedy

import (
	"cmp"
	"slices"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// remedy returns the settings of a trial, and what they need that the first trial did not.
func (t *trial) remedy(first *trial) Remedy {
	r := Remedy{Settings: slices.Clone(t.settings)}
	slices.SortFunc(r.Settings, func(a, b Setting) int { return slices.Compare(a.Path, b.Path) })

	needed := map[manifest.Key]*Secret{}
	for _, o := range t.leftToTheUser(first) {
		needed[o.Key] = &Secret{
			Namespace: o.Namespace, Name: o.Name, Keys: keysOf(o), KeysInferred: true, Replaces: []string{o.Name},
		}
	}
	for _, u := range t.uses {
		if !t.isSupplied(u.secret, first) {
			continue
		}
		if t.isIssued(u.secret) {
			r.NeedsCertManager = true
			continue
		}
		if needed[u.secret] == nil {
			needed[u.secret] = &Secret{Namespace: u.secret.Namespace, Name: u.secret.Name}
		}
		t.addNeeds(needed[u.secret], u, first)
	}
	for _, secret := range needed {
		secret.Keys = slices.Compact(slices.Sorted(slices.Values(secret.Keys)))
		secret.Replaces = slices.Compact(slices.Sorted(slices.Values(secret.Replaces)))
		r.Secrets = append(r.Secrets, *secret)
	}
	slices.SortFunc(r.Secrets, func(a, b Secret) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return r
}

// addNeeds adds to a Secret what one use of it needs.
func (t *trial) addNeeds(secret *Secret, u use, first *trial) {
	var replacedKeys []string
	for _, earlier := range first.uses {
		replaced := first.object(earlier.secret)
		if replaced != nil && u.takesPlaceOf(earlier) && !t.keeps(earlier) {
			secret.Replaces = append(secret.Replaces, replaced.Name)
			replacedKeys = append(replacedKeys, keysOf(replaced)...)
		}
	}
	if len(u.keys) > 0 {
		secret.Keys = append(secret.Keys, u.keys...)
		return
	}
	secret.KeysInferred = true
	files, areAll := u.mentionedFiles()
	sharesVolume := slices.ContainsFunc(t.uses, func(other use) bool {
		return other.reader == u.reader && other.volume == u.volume && other.secret != u.secret
	})
	switch {
	case sharesVolume && len(replacedKeys) > 0:
		// There is no telling which of the Secrets a file comes from.
		secret.Keys = append(secret.Keys, replacedKeys...)
	case areAll:
		secret.Keys = append(secret.Keys, files...)
	default:
		secret.Keys = slices.Concat(secret.Keys, files, replacedKeys)
	}
}

// goneUnread returns the Secrets that an earlier trial rendered and this one does not,
// and to which no field referred. A program reads such a Secret through the API, if at all.
func (t *trial) goneUnread(earlier *trial) []*manifest.Object {
	return slices.DeleteFunc(slices.Clone(earlier.objects), func(o *manifest.Object) bool {
		wasUsed := slices.ContainsFunc(earlier.uses, func(u use) bool { return u.secret == o.Key })
		isGone := isSecret(o.Key) && t.object(o.Key) == nil && !earlier.hasUnwantedName(o.Key)
		return wasUsed || !isGone
	})
}

// leftToTheUser returns those of the unread Secrets that a switch has turned off, or that a
// setting names. Nothing shows who needs them, so they have to exist just as they did.
func (t *trial) leftToTheUser(first *trial) []*manifest.Object {
	return slices.DeleteFunc(t.goneUnread(first), func(o *manifest.Object) bool {
		standsForIt := func(s Setting) bool { return s.Value == false || s.Value == o.Name }
		return t.isIssued(o.Key) || !slices.ContainsFunc(t.settings, standsForIt)
	})
}

// takesPlaceOf reports whether two uses fill the same variable or volume of one object, or both fill neither.
func (u use) takesPlaceOf(earlier use) bool {
	return u.reader.Key == earlier.reader.Key &&
		u.variable == earlier.variable &&
		u.volume == earlier.volume &&
		u.position == earlier.position
}

// keeps reports whether a use from another trial is unchanged, and still reads a Secret of the chart's own.
func (t *trial) keeps(earlier use) bool {
	isSame := func(u use) bool {
		return u.takesPlaceOf(earlier) && u.secret == earlier.secret && slices.Equal(u.keys, earlier.keys)
	}
	return t.object(earlier.secret) != nil && slices.ContainsFunc(t.uses, isSame)
}

func keysOf(secret *manifest.Object) []string {
	return slices.Concat(
		jsontree.Keys(jsontree.Get[map[string]any](secret.Content, "data")),
		jsontree.Keys(jsontree.Get[map[string]any](secret.Content, "stringData")),
	)
}
