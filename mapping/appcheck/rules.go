package appcheck

import (
	"fmt"
	"slices"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/appset"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/coverage"
	"github.com/argobridge/argobridge/mapping/internal/argo/traps"
)

// Most rules that people write are for controllers, whose changes no render shows. So such a rule is
// stale only if it names an object that is not there, and broad only if a render shows what it is for.
// Of our own rules we know that: each is for one field that needed it.

// mostFieldsNamed bounds the findings for one broad pointer or expression.
const mostFieldsNamed = 10

// isIdle reports whether one of the Application's rules names an object that it does not render.
func (a *application) isIdle(index int) bool {
	return a.Typed.Spec.IgnoreDifferences[index].Name != "" && !a.verdict.Uses[index].MatchesObject
}

// hasIdleRule reports whether a rule, or a part of one of ours, serves nothing in this render.
func (a *application) hasIdleRule() bool {
	for i, r := range a.ownRules() {
		isUnneeded := func(entry rule.Entry) bool { return !a.verdict.Uses[i].Entries[entry].Needed }
		if a.isIdle(i) || a.declaration.wrote(i) && slices.ContainsFunc(r.Entries(), isUnneeded) {
			return true
		}
	}
	return false
}

// holdsForAll reports whether a test of a rule is sure to hold for every Application that gets the rule.
func (d *declaration) holdsForAll(test func(*application) bool) bool {
	doubts := func(app *application) bool { return !app.isCertain || !test(app) }
	// A template that renders as it stands gives the same objects for whichever Applications there are.
	knowsAll := !d.mayHaveMore || slices.ContainsFunc(d.applications, func(app *application) bool { return app.IsStandIn() })
	return len(d.applications) > 0 && knowsAll && d.ownsRules && !slices.ContainsFunc(d.applications, doubts)
}

// isNeedless reports whether no Application needs an entry of one of our rules. An object that was not
// rendered shows nothing: the source may have been misread, and the rule may be keeping a live password.
func (d *declaration) isNeedless(index int, entry rule.Entry) bool {
	isInWrongForm := func(app *application) bool {
		effect := app.effectOf(index, entry)
		return effect != nil && (effect.NeedsDiff || len(effect.Blocks) > 0)
	}
	// The Applications of a set need not all have the object whose rule has to change its form.
	isToBeReplaced := slices.ContainsFunc(d.applications, isInWrongForm)
	return d.holdsForAll(func(app *application) bool {
		effect := app.effectOf(index, entry)
		if effect == nil || effect.Needed {
			return false
		}
		// An overlay or a values file that is not among the input may make another Application of the same place.
		mayDiffer := app.mayDiffer || d.IsBuilt
		isShown := app.verdict.Uses[index].MatchesObject && !mayDiffer && (len(effect.Hides) > 0 || !app.mayHaveMoreFields)
		return isShown || isToBeReplaced
	})
}

// effectOf returns nil if the Application was not rendered, or does not have the entry.
func (a *application) effectOf(index int, entry rule.Entry) *coverage.Effect {
	if a.verdict == nil || index >= len(a.verdict.Uses) {
		return nil
	}
	return a.verdict.Uses[index].Entries[entry]
}

func (d *declaration) reportStaleRules() {
	for i := range d.rules {
		isIdle := d.holdsForAll(func(app *application) bool { return app.isIdle(i) })
		isNeedless := map[rule.Entry]bool{}
		for _, entry := range d.rules[i].Entries() {
			isNeedless[entry] = !isIdle && d.wrote(i) && d.isNeedless(i, entry)
		}
		for _, app := range d.applications {
			switch {
			case isIdle:
				app.reportIdle(i)
			case app.verdict != nil && d.wrote(i) && app.verdict.Uses[i].MatchesObject:
				app.reportNeedless(i, isNeedless)
			}
		}
	}
}

func (a *application) reportIdle(index int) {
	r, at := a.Typed.Spec.IgnoreDifferences[index], a.at(jsontree.Index(rulesField, index))
	var findings report.List
	// A rule that cannot work has a finding of its own.
	if traps.CheckRule(&findings, at, r); len(findings) == 0 {
		findings.Warn(finding.StaleRule, at,
			"The Application renders no %s named %s, so the rule matches nothing. Correct its name, or remove it once Argo CD "+
				"no longer lists that object.", r.Kind, r.Name)
		a.addOwn(findings...)
	}
}

// reportNeedless is for a rule of ours. One with a placeholder can be broad for one Application, and needed by the others.
func (a *application) reportNeedless(index int, isNeedless map[rule.Entry]bool) {
	r := a.declaration.rules[index]
	for _, entry := range r.Entries() {
		effect, field := a.effectOf(index, entry), jsontree.Index(rulesField, index)+fieldOf(entry, r)
		switch {
		case effect == nil || effect.Needed || effect.NeedsDiff || len(effect.Blocks) > 0:
		case len(effect.Hides) > 0 && (isNeedless[entry] || appset.HasPlaceholder(r.Name) || a.declaration.IsBuilt):
			a.reportBroad(field, effect.Hides)
		case isNeedless[entry]:
			var findings report.List
			findings.Warn(finding.StaleRule, a.at(field), "The field that this was written for needs no rule any more.")
			a.addOwn(findings...)
		}
	}
}

// reportWrongRules reports the rules that do harm. Those of argocd-cm are not the Application's to fix, unless they block a field.
func (j judgement) reportWrongRules() {
	own := j.ownRules()
	for i, use := range j.verdict.Uses {
		for entry, effect := range use.Entries {
			if i >= len(own) {
				j.reportBlocked(j.sourceField(0), j.rules[i].Origin, effect)
				continue
			}
			field := jsontree.Index(rulesField, i) + fieldOf(entry, own[i])
			j.reportBlocked(field, "This rule", effect)
			if effect.IsBroad {
				j.reportBroad(field, effect.Hides)
			}
			if !j.declaration.wrote(i) {
				j.reportFrozenLists(field, effect.Freezes)
			}
			if effect.NeedsDiff {
				var findings report.List
				findings.Warn(finding.NeedsServerSideDiff, j.at(field),
					"The rule matches only live objects. It keeps the value, but without ServerSideDiff=true in the "+
						"annotation %s the Application never becomes Synced.", manifest.CompareOptionsAnnotation)
				j.addOwn(findings...)
			}
		}
	}
}

func (a *application) reportFrozenLists(field string, lists []coverage.Field) {
	var findings report.List
	for _, list := range lists {
		findings.Warn(finding.FrozenList, report.Place{Object: list.Object.Ref(), Field: list.Pointer, File: list.Template},
			"The rule names a field in this list, which has no merge key. With %s a sync keeps the whole list as it is "+
				"live, and deploys no change to it.", argocd.RespectIgnoreDifferences)
	}
	a.addAt(field, findings...)
}

func (a *application) reportBlocked(field, origin string, effect *coverage.Effect) {
	var findings report.List
	for _, blocked := range effect.Blocks {
		findings.Fail(finding.NewField, placeOf(blocked),
			"%s covers a generated field that the upgrade adds, so no sync would write it, and the Application "+
				"would show Synced. Leave the field out of the rule until one sync has written it.", origin)
	}
	a.addAt(field, findings...)
}

func (a *application) reportBroad(field string, hidden []coverage.Field) {
	var findings report.List
	more := ""
	if len(hidden) > mostFieldsNamed {
		more = fmt.Sprintf(" It hides %d such fields.", len(hidden))
	}
	for _, stable := range hidden[:min(len(hidden), mostFieldsNamed)] {
		at := report.Place{Object: stable.Object.Ref(), Field: stable.Pointer, File: stable.Template}
		findings.Warn(finding.BroadRule, at,
			"The rule hides this field, which is the same on every render. A change to it would show as Synced, "+
				"and not be deployed. Name only the fields that vary.%s", more)
	}
	a.addAt(field, findings...)
}

// fieldOf returns the JSON pointer of an entry within a rule that has it.
func fieldOf(entry rule.Entry, in rule.Rule) string {
	if entry.IsJQ {
		return jsontree.Index("/jqPathExpressions", slices.Index(in.JQPathExpressions, entry.Text))
	}
	return jsontree.Index("/jsonPointers", slices.Index(in.JSONPointers, entry.Text))
}
