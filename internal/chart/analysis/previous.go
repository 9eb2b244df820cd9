package analysis

import (
	"slices"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// Previous is what is known of the Application that an analysed chart upgrades.
type Previous struct {
	rule.Previous
	// Render analyses what the Application has deployed. It returns nil if that cannot be done. It is called once at most.
	Render func() *Result `cbor:"-"`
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

// hasRuleFor reports whether a rule of the Application is for this very field. A broader one says nothing of whether that is live.
func (p Previous) hasRuleFor(f field) bool {
	return slices.Contains(p.Rules.Ignored(rule.AsLive(f.object.Placed())), rule.StoredField(rule.ID(f.object.Key), f.path.pointer()))
}

// keeps reports whether a rule of the Application covers the field.
func (p Previous) keeps(f field) bool {
	return p.Rules.Covers(f.object.Placed(), f.path.pointer()).InCluster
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
	return p.Objects == nil || slices.ContainsFunc(p.Objects, func(key rule.ID) bool {
		// A render does not know whether a custom resource has a namespace.
		inNamespace := key.Namespace == "" || key.Namespace == o.Namespace
		return o.Is(key.Group, key.Kind) && key.Name == o.Name && inNamespace
	})
}

// object returns the base render's object that has the key, or nil.
func (e *evidence) object(key manifest.Key) *manifest.Object {
	for _, o := range e.base().objects {
		if o.Key == key && o.Role() == manifest.Resource {
			return o
		}
	}
	return nil
}

// historyOf says what this render, which is the deployed one, has in a field of a later render.
func (e *evidence) historyOf(f field) history {
	object := e.object(f.object.Key)
	if object == nil {
		return inNewObject
	}
	for _, p := range f.aliases() {
		pointer, found := p.locateIn(object)
		switch {
		case !found:
			continue
		case e.variesAt(field{object, pathTo(object, pointer)}):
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
	pointers := rule.Entry{Text: p.jq(), IsJQ: true}.Ignored(o.Placed())
	if len(pointers) == 0 {
		return "", false
	}
	_, found := jsontree.Lookup(o.Content, jsontree.Split(pointers[0])...)
	return pointers[0], found
}

// showsChangeFrom reports whether Argo CD is sure to see this render as OutOfSync with an earlier one.
// A removal does not count, since it shows only with pruning on, or if no one else owns the field.
func (a *analyzer) showsChangeFrom(earlier *analyzer) bool {
	ignored := map[fieldKey]bool{}
	for _, f := range slices.Concat(a.generatedFields(), a.driftingFields()) {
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
