package analysis

import (
	"slices"

	"github.com/itchyny/gojq"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Previous is what is known of the Application that an analysed chart upgrades.
type Previous struct {
	// Rules are the Application's.
	Rules []Rule
	// Unwritten are findings about the fields that an earlier upgrade has left to be written.
	// Only their Code, Object and Field count.
	Unwritten []finding.Finding
	// NowWritten is set if the user says that those fields are live by now.
	NowWritten bool
	// Render analyses what the Application has deployed. It returns nil if that cannot be done.
	// It is called once at most, and only if a generated field has no rule yet, or a Secret's rule no field.
	Render func() *Result `cbor:"-"`
	// Objects are those that the Application is known to have. It is nil if they are not known.
	Objects []manifest.Key
	// FirstStep and LastStep, if set, replace the sentences that tell the user of a conversion how to go on.
	FirstStep, LastStep string
}

// history is what a live object has in a field that the chart now generates.
type history int

const (
	// wasGenerated is a value that the rule will keep.
	wasGenerated history = iota
	// inNewObject is a field of an object that is not live yet. Creating it writes every field.
	inNewObject
	// wasAbsent is a field that the live object lacks.
	wasAbsent
	// wasBlank is a field that the live object has, but without a value.
	wasBlank
	// wasFixed is a value that the chart did not generate.
	wasFixed
	// historyUnknown is a field that had no rule, and of which nothing else is known.
	historyUnknown
)

// hasRuleFor reports whether the Application names the field as this package does, in either form.
func (p Previous) hasRuleFor(f field) bool {
	return slices.ContainsFunc(p.Rules, func(rule Rule) bool {
		inNamespace := rule.Namespace == "" || rule.Namespace == f.object.Namespace
		if !f.object.Is(rule.Group, rule.Kind) || rule.Name != f.object.Name || !inNamespace {
			return false
		}
		return slices.Contains(rule.JSONPointers, f.path.pointer()) ||
			slices.Contains(rule.JQPathExpressions, f.path.jq()) ||
			slices.Contains(rule.JQPathExpressions, f.path.liveOnlyJQ())
	})
}

// unwrittenCode returns the code of the finding with which an earlier upgrade has left the field, or "".
func (p Previous) unwrittenCode(f field) string {
	for _, earlier := range p.Unwritten {
		if earlier.Object == f.object.Ref() && earlier.Field == f.path.pointer() {
			return earlier.Code
		}
	}
	return ""
}

// mayHave reports whether the object may be live.
func (p Previous) mayHave(o *manifest.Object) bool {
	return p.Objects == nil || slices.ContainsFunc(p.Objects, func(key manifest.Key) bool {
		// A render does not know whether a custom resource has a namespace.
		inNamespace := key.Namespace == "" || key.Namespace == o.Namespace
		return o.Is(key.Group, key.Kind) && key.Name == o.Name && inNamespace
	})
}

// object returns the base render's object that has the key, or nil.
func (a *analyzer) object(key manifest.Key) *manifest.Object {
	for _, o := range a.base().objects {
		if o.Key == key && o.Role() == manifest.Resource {
			return o
		}
	}
	return nil
}

// historyOf says what this render, which is the deployed one, has in a field of a later render.
func (a *analyzer) historyOf(f field) history {
	object := a.object(f.object.Key)
	if object == nil {
		return inNewObject
	}
	for _, p := range f.aliases() {
		pointer, found := p.locateIn(object)
		switch {
		case !found:
			continue
		case a.variesAt(field{object, pathTo(object, pointer)}):
			return wasGenerated
		case isBlank(jsontree.Get[any](object.Content, jsontree.Split(pointer)...)):
			return wasBlank
		}
		return wasFixed
	}
	return wasAbsent
}

// aliases returns the paths at which a manifest can set the field. A key of a Secret has two.
func (f field) aliases() []path {
	if f.isSecretKey() {
		return []path{keyPath("stringData", f.path[1].key), keyPath("data", f.path[1].key)}
	}
	return []path{f.path}
}

// locateIn returns the JSON pointer at which the path's rule would match in an object of another render.
func (p path) locateIn(o *manifest.Object) (string, bool) {
	query, err := gojq.Parse("path(" + p.jq() + ")")
	if err != nil {
		return "", false
	}
	// The renders share their objects, and gojq may change the numbers in its input.
	output, _ := query.Run(withJQNumbers(o.Content)).Next()
	steps, isPath := output.([]any)
	pointer := ""
	for _, s := range steps {
		if index, isIndex := s.(int); isIndex {
			pointer = jsontree.Index(pointer, index)
		} else {
			pointer = jsontree.Child(pointer, jsontree.Get[string](s))
		}
	}
	_, found := jsontree.Lookup(o.Content, jsontree.Split(pointer)...)
	return pointer, isPath && found
}

// withJQNumbers returns a copy of content whose integers have the type that gojq works with.
func withJQNumbers(content map[string]any) any {
	return jsontree.Map(content, func(scalar any) any {
		if number, isInteger := scalar.(int64); isInteger {
			return int(number)
		}
		return scalar
	})
}

// showsChangeFrom reports whether Argo CD is sure to see this render as OutOfSync with an earlier one.
// A removal does not count, since it shows only with pruning on, or if no one else owns the field.
func (a *analyzer) showsChangeFrom(earlier *analyzer) bool {
	ignored := map[fieldKey]bool{}
	for _, f := range slices.Concat(a.generatedFields(), a.drifting) {
		ignored[f.key()] = true
	}
	for _, o := range a.resources() {
		before := earlier.object(o.Key)
		if before == nil {
			return true
		}
		changed := false
		jsontree.Walk(o.Content, "", func(pointer string, value any) {
			if !isBlank(value) && !ignored[fieldKey{o, pointer}] {
				changed = changed || value != jsontree.Get[any](before.Content, jsontree.Split(pointer)...)
			}
		})
		if changed {
			return true
		}
	}
	return false
}
