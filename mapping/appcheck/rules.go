package appcheck

import (
	"fmt"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/coverage"
	"github.com/argobridge/argobridge/mapping/internal/argo/traps"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

// Most rules that people write are for controllers, whose changes no render shows. So such a rule is
// stale only if it names an object that is not there, and broad only if a render shows what it is for.
// Of our own rules we know that: each is for one field that needed it.

// mostFieldsNamed bounds the findings for one broad pointer or expression.
const mostFieldsNamed = 10

// wrote reports whether argobridge has written a rule for a render, and nobody has edited it since.
func (d *declaration) wrote(r rule.Rule) bool {
	digest := outdir.RuleDigest(r)
	return slices.Contains(d.commented, digest) || slices.Contains(d.record.Rules, digest)
}

// isIdle reports whether one of the Application's rules names an object that it does not render.
func (a *application) isIdle(index int) bool {
	return a.ownRules()[index].Name != "" && !a.verdict.Uses[index].MatchesObject
}

// hasIdleRule reports whether a rule, or a part of one of ours, serves nothing in this render.
func (a *application) hasIdleRule() bool {
	for i, r := range a.ownRules() {
		isUnneeded := func(entry rule.Entry) bool { return !a.verdict.Uses[i].Entries[entry].Needed }
		if a.isIdle(i) || a.declaration.wrote(r) && slices.ContainsFunc(r.Entries(), isUnneeded) {
			return true
		}
	}
	return false
}

// holdsForAll reports whether a test of a rule is sure to hold for every Application that gets the rule.
func (d *declaration) holdsForAll(test func(*application) bool) bool {
	doubts := func(app *application) bool { return !app.isCertain || !test(app) }
	// A template that renders as it stands gives the same objects for whichever Applications there are.
	knowsAll := !d.mayHaveMore || slices.ContainsFunc(d.applications, func(app *application) bool { return app.isStandIn })
	return len(d.applications) > 0 && knowsAll && d.ownsRules() && !slices.ContainsFunc(d.applications, doubts)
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
		isShown := app.verdict.Uses[index].MatchesObject && !app.mayDiffer && (len(effect.Hides) > 0 || !app.mayHaveMoreFields)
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
	for _, app := range d.applications {
		if app.verdict == nil {
			continue
		}
		for i, r := range app.ownRules() {
			app.reportIfStale(i, r)
		}
	}
}

func (a *application) reportIfStale(index int, r rule.Rule) {
	d, at := a.declaration, a.at(jsontree.Index(rulesField, index))
	if d.holdsForAll(func(app *application) bool { return app.isIdle(index) }) {
		var findings report.List
		// A rule that cannot work has a finding of its own.
		if traps.CheckRule(&findings, at, argov1.ResourceIgnoreDifferences(r)); len(findings) == 0 {
			findings.Warn(finding.StaleRule, at,
				"The Application renders no %s named %s, so the rule matches nothing. "+
					"Correct its name, or remove it once Argo CD no longer lists that object.",
				r.Kind, r.Name)
			a.addOwn(findings...)
		}
		return
	}
	if !d.wrote(r) || !a.verdict.Uses[index].MatchesObject {
		return
	}
	for _, entry := range r.Entries() {
		effect, field := a.verdict.Uses[index].Entries[entry], at.Field+fieldOf(entry, r)
		switch {
		case !d.isNeedless(index, entry) || effect.NeedsDiff || len(effect.Blocks) > 0:
		case len(effect.Hides) > 0:
			a.reportBroad(field, effect.Hides)
		default:
			var findings report.List
			findings.Warn(finding.StaleRule, at.At(field), "The field that this was written for needs no rule any more.")
			a.addOwn(findings...)
		}
	}
}

// reportWrongRules reports the rules that do harm. Those of argocd-cm are not the Application's to mend, unless they block a field.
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
			if !j.declaration.wrote(own[i]) {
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
