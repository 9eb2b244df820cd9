// Package coverage holds the ignore rules that an Application has against the fields that need one.
//
// People spell a rule in many ways, so it is not compared as text. Each pointer and expression is
// run on the rendered object, once as the chart gives it and once as the cluster would store it.
// A rule keeps a value if it removes the field from the live form. If it removes it from the
// chart's form too, it also keeps the field from being written where the live object lacks it.
package coverage

import (
	"slices"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Rule is an ignore rule of an Application, or of argocd-cm.
type Rule struct {
	rule.Rule
	// Origin says where a rule stands that is not the Application's own, as the start of a sentence.
	Origin string
	// Ours is set if argobridge has written it for a render, and nobody has edited it.
	Ours bool
}

// Verdict is what some rules do to a render.
type Verdict struct {
	// Missing are the fields that no rule keeps.
	Missing []analysis.Ignored
	// Wanting are those, and the fields that only one of our rules keeps, and in the wrong form.
	Wanting []analysis.Ignored
	// Uses are in the order of the rules.
	Uses []Use
}

// Use is what one rule does.
type Use struct {
	MatchesObject bool
	Entries       map[rule.Entry]*Effect
	// IsOpaque is set if a render cannot show which stable fields the rule ignores.
	IsOpaque bool
}

// WouldKeepStableFields reports whether a sync that respects the rule may leave out a real change.
func (u Use) WouldKeepStableFields() bool {
	for _, effect := range u.Entries {
		if len(effect.Hides)+len(effect.Freezes) > 0 {
			return true
		}
	}
	return u.IsOpaque
}

// Effect is what one pointer or expression does.
type Effect struct {
	// Needed is set if it serves a field that needs a rule, or may do so.
	Needed bool
	// Hides are the stable fields that it removes too.
	Hides []Field
	// Freezes are the lists that a sync keeps whole because of it, although it serves no generated field.
	Freezes []Field
	// IsBroad is set if nothing suggests that those are meant.
	IsBroad bool
	// Blocks are the new fields that it keeps from being written.
	Blocks []analysis.Ignored
	// NeedsDiff is set if it keeps a value, but leaves it OutOfSync without a server-side diff.
	NeedsDiff bool
}

// Field is a JSON pointer into a rendered object.
type Field struct {
	Object            manifest.Key
	Template, Pointer string
}

// Judge takes whether the Application has a server-side diff.
func Judge(render *job.Result, all []Rule, serverSideDiff bool) Verdict {
	verdict := Verdict{Uses: make([]Use, len(all))}
	for i, r := range all {
		verdict.Uses[i].Entries = map[rule.Entry]*Effect{}
		for _, entry := range r.Entries() {
			verdict.Uses[i].Entries[entry] = &Effect{}
		}
	}
	needs := map[manifest.Key][]*need{}
	for _, field := range render.Ignored {
		needs[field.Object] = append(needs[field.Object], newNeed(field))
	}
	unstable := unstableKinds(render.Findings)
	for _, object := range render.Objects {
		o := judgedObject{Object: object, serverSideDiff: serverSideDiff, isUnstable: unstable[object.Kind]}
		if object.Role() == manifest.Resource {
			o.needs = needs[object.Key]
		}
		for i, r := range all {
			// An object whose name varies may be the one that a rule names.
			mayMatch := o.isUnstable && r.Kind == object.Kind
			if mayMatch || r.Matches(rule.ID(object.Key)) {
				verdict.Uses[i].MatchesObject = true
				isOpaque := o.isUnstable || len(r.ManagedFieldsManagers) > 0
				verdict.Uses[i].IsOpaque = verdict.Uses[i].IsOpaque || isOpaque && object.Role() == manifest.Resource
				o.apply(r, verdict.Uses[i])
			}
		}
		for _, n := range o.needs {
			verdict.add(n)
		}
	}
	return verdict
}

func (v *Verdict) add(n *need) {
	if !n.isKept() {
		v.Missing = append(v.Missing, n.Ignored)
	}
	if !n.isKept() || !n.isSettled {
		v.Wanting = append(v.Wanting, n.Ignored)
	}
}

// AlsoServes adds what the same rules do for another render that the Application may have.
func (v *Verdict) AlsoServes(other Verdict) {
	for i, use := range other.Uses {
		v.Uses[i].MatchesObject = v.Uses[i].MatchesObject || use.MatchesObject
		for entry, effect := range use.Entries {
			v.Uses[i].Entries[entry].Needed = v.Uses[i].Entries[entry].Needed || effect.Needed
		}
	}
}

// unstableKinds returns the kinds with an object that varies in a way that gets no rule.
// What is stable in those, and which rule is of no use, is not known.
func unstableKinds(findings []finding.Finding) map[string]bool {
	codes := []string{finding.UnstableName, finding.UnstableOrder, finding.UnstableShape, finding.UnstableHook}
	kinds := map[string]bool{}
	for _, f := range findings {
		if f.Severity == finding.Error && slices.Contains(codes, f.Code) {
			kinds[f.Object.Kind] = true
		}
	}
	return kinds
}
