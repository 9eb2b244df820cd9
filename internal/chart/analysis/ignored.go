package analysis

import (
	"slices"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// Ignored is one field that needs a rule. It lets a caller judge rules that someone else wrote.
type Ignored struct {
	Object   manifest.Key
	Template string
	// Field is a JSON pointer into the rendered object.
	Field string
	// Generated is set if the field varies between renders. Otherwise the cluster changes it.
	Generated bool
	// Cause says what in the cluster does that, as the start of a sentence.
	Cause string
	// StringData is set for a key of a Secret's stringData, which the live object has under data.
	StringData bool
	// Rule ignores this field alone. It names no field if the next sync has to go without a rule.
	Rule rule.Rule
	// New is set if an upgrade adds the field, so that a rule has to let the next sync write it.
	New bool
}

// Ignored returns the fields, in an order in which their rules can be joined.
func (r *Result) Ignored() []Ignored {
	a := r.analyzer
	ruled := map[fieldKey]ignoredField{}
	for _, f := range slices.Backward(r.ignored) {
		ruled[f.key()] = f
	}
	generated := map[fieldKey]bool{}
	for _, f := range a.generatedFields() {
		generated[f.key()] = true
	}
	causes := map[fieldKey]string{}
	for _, d := range a.drifting {
		causes[d.key()] = d.cause
	}

	needsNamespace := namespaceTest(a.base().objects)
	all := slices.Concat(a.generatedFields(), a.driftingFields())
	var list []Ignored
	seen := map[fieldKey]bool{}
	for _, f := range inOrderOfRemoval(mapSlice(all, func(f field) ignoredField { return ignoredField{field: f} })) {
		if seen[f.key()] {
			continue
		}
		seen[f.key()] = true
		entry := Ignored{
			Object:     f.object.Key,
			Template:   f.object.Template,
			Field:      f.path.pointer(),
			Generated:  generated[f.key()],
			StringData: f.isStringData(),
			New:        r.isNew[f.key()],
			Cause:      causes[f.key()],
		}
		if form, hasRule := ruled[f.key()]; hasRule {
			entry.Rule = ruleFor(f.object, []ignoredField{form}, needsNamespace(f.object))
		}
		list = append(list, entry)
	}
	return list
}

// AbsentAPIs returns the APIs that the chart asked for, and was told no.
func (r *Result) AbsentAPIs() []string { return r.analyzer.absentAPIs() }
