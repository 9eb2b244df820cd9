package analysis

import (
	"slices"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Ignored is one field that needs a rule. It lets a caller judge rules that someone else wrote.
type Ignored struct {
	Object   manifest.Key
	Template string
	// Field is a JSON pointer into the rendered object.
	Field string
	// Generated is set if the field varies between renders. Otherwise the cluster changes it.
	Generated bool
	// StringData is set for a key of a Secret's stringData, which the live object has under data.
	StringData bool
	// Rule ignores this field alone. It names no field if the next sync has to go without a rule.
	Rule Rule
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
	isNew := map[finding.Finding]bool{}
	for _, f := range r.Findings {
		isNew[finding.Finding{Code: f.Code, Object: f.Object, Field: f.Field}] = true
	}

	needsNamespace := namespaceTest(a.base().objects)
	all := slices.Concat(a.generatedFields(), a.drifting)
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
			New:        isNew[finding.Finding{Code: finding.NewField, Object: f.object.Ref(), Field: f.path.pointer()}],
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
