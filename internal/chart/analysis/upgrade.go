package analysis

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// A rule keeps what a live object has in a field, and under a plain rule that includes having nothing there.
// This file finds the generated fields that an upgrade adds, and sees to it that each is written or reported.

// The advice for a conversion. [Previous] can bring other words.
const (
	firstStep = "First apply this Application, whose rules still let the field through, and sync it once by hand."
	lastStep  = "Then convert again, saying that the new fields are written."
)

// upgrade works out what one upgrade does to the generated fields.
type upgrade struct {
	*analyzer
	previous Previous
	// deployed returns the analysis of what the Application has deployed, or nil.
	deployed func() *analyzer
	// lostPasswords are the places of those that the rules have kept, and will keep no more.
	lostPasswords []report.Place
	// isNew has the fields that a rule has to let the next sync write.
	isNew    map[fieldKey]bool
	findings report.List
}

// AsUpgradeOf returns the result for an Application that exists. It has a finding that holds for each generated
// field that a sync would not write as the chart means it. The rules are then those for the one sync that does.
func (r *Result) AsUpgradeOf(previous Previous) *Result {
	u := upgrade{analyzer: r.analyzer, previous: previous, isNew: map[fieldKey]bool{},
		deployed: sync.OnceValue(func() *analyzer {
			if result := previous.Render(); result != nil {
				return result.analyzer
			}
			return nil
		})}

	u.lostPasswords = u.findLostPasswords()
	u.reportLostPasswords()

	histories := mapSlice(u.generated, u.historyOfField)
	var kept []*difference
	for i, d := range u.generated {
		if u.keepsLiveValue(d, histories[i]) {
			kept = append(kept, d)
		}
	}
	var ignored []ignoredField
	for i, d := range u.generated {
		if slices.Contains(kept, d) {
			ignored = append(ignored, u.inUsualForm([]field{d.field})...)
		} else {
			ignored = append(ignored, u.admit(d, histories[i], kept)...)
		}
	}

	upgraded := *r
	upgraded.isNew = u.isNew
	upgraded.ignored = slices.Concat(ignored, u.inUsualForm(u.driftingFields()))
	upgraded.Rules = buildRules(upgraded.ignored, u.base().objects)
	upgraded.Findings = finding.Sorted(slices.Concat(u.withoutOldHolds(r.Findings, kept), u.findings))
	return &upgraded
}

func (u *upgrade) historyOfField(d *difference) history {
	hasRule := u.previous.hasRuleFor(d.field)
	switch code := u.previous.unwrittenCode(d.field); {
	case code != "" && u.previous.NowWritten:
		return wasGenerated
	case code == finding.NewField && !hasRule:
		return wasBlank
	case code == finding.NewField:
		return wasAbsent
	case code != "":
		return historyUnknown
	case hasRule && u.previous.SameSource:
		return wasGenerated
	case u.deployed() != nil:
		return u.deployed().historyOf(d.field)
	case !u.previous.mayHave(d.object):
		return inNewObject
	case hasRule:
		return wasGenerated
	}
	return historyUnknown
}

// keepsLiveValue reports whether the field is live, and is right as it is.
func (u *upgrade) keepsLiveValue(d *difference, h history) bool {
	if h != wasFixed {
		return h == wasGenerated
	}
	// A password that has left the values is still the one in use. A string that has gained a generated part is not.
	contrasts := u.contrasts(d)
	return u.isChecksum(d, contrasts[0]) || !u.holdsConfiguration(contrasts, u.variesWith(d, laterClock))
}

// admit reports what a new field needs in order to be written, and returns its rule until then, if it has one.
func (u *upgrade) admit(d *difference, h history, kept []*difference) []ignoredField {
	usual := u.inUsualForm([]field{d.field})
	lastStep := cmp.Or(u.previous.LastStep, lastStep)
	twoSteps := cmp.Or(u.previous.FirstStep, firstStep) + " " + lastStep
	if partner := u.keptPartner(d, kept); partner != nil {
		u.findings.Fail(finding.SharedValue, d.place().See(finding.SetNewFieldsWritten),
			"The field is new, and has to match %s %s, which the rules keep. A sync would give it another value or "+
				"none, and show Synced. Supply that value yourself, or copy the live one here after a sync by hand. %s",
			partner.object.Ref(), partner.path.pointer(), lastStep)
		return usual
	}
	switch {
	case u.mayReplaceLostPassword(d):
		lost := u.lostPasswords[0]
		u.findings.Hold(finding.UnwrittenField, d.place(),
			"The upgrade generates this password anew, and drops one that the rules have kept, in %s. If it is the same one "+
				"under another name, a sync would replace it. Before any sync, put the live value here, or any value if it is "+
				"to be a new one; create the Secret if need be. %s",
			strings.TrimSpace(lost.Object.String()+" "+lost.Field), lastStep)
		return usual
	case h == inNewObject:
		return usual
	case sharesFrozenList(d, kept):
		u.findings.Hold(finding.UnwrittenField, d.place().See(finding.SetNewFieldsWritten),
			"The field is new in a list that a sync keeps whole, for the sake of another generated value. "+
				"Add it to the live object by hand. %s", lastStep)
		return usual
	case u.awaitsPerson(d):
		u.findings.Hold(u.previous.unwrittenCode(d.field), d.place(),
			"An earlier upgrade added this generated field, and it is not known to be written. See to it that "+
				"the live object has it. %s", lastStep)
		return usual
	case h == historyUnknown && d.isStringData():
		u.findings.Hold(finding.UnwrittenField, d.place().See(finding.SetNewFieldsWritten),
			"The key had no rule, and it is not known whether the live Secret has it. If so, a sync without the rule "+
				"would replace it, and if not, no sync with the rule writes it. Add it to the live Secret if it is "+
				"missing. %s", lastStep)
		return usual
	case h == wasBlank || h == wasFixed || d.isStringData():
		u.isNew[d.key()] = true
		// Any rule would keep what is there now, or would not let the key through.
		u.findings.Hold(finding.NewField, d.place().See(finding.SetNewFieldsWritten),
			"The chart now generates this field, and under its rule no sync would write it. %s", twoSteps)
		return nil
	case !u.hasLiveOnlyRules():
		u.findings.Hold(finding.NewField, d.place().See(finding.SetNewFieldsWritten),
			"The upgrade adds this generated field to a live object, and under its rule no sync would write it. %s",
			twoSteps)
	case !u.startsSync():
		u.findings.Hold(finding.NewField, d.place().See(finding.SetNewFieldsWritten),
			"The upgrade adds this generated field to a live object. If nothing else changes, the Application "+
				"shows Synced, and no sync starts that would write it. %s", twoSteps)
	default:
		u.findings.Inform(finding.NewField, d.place(),
			"The upgrade adds this generated field to a live object. The next sync writes it, and later ones keep it.")
	}
	u.isNew[d.key()] = true
	// Should the live object have the field after all, this form keeps it.
	return []ignoredField{u.inLiveOnlyForm(d.field)}
}

// awaitsPerson reports whether an earlier upgrade has found that a sync alone does not write the field.
func (u *upgrade) awaitsPerson(d *difference) bool {
	code := u.previous.unwrittenCode(d.field)
	return code != "" && code != finding.NewField
}

// startsSync reports whether automated sync is sure to start, although a live-only rule hides the new field.
func (u *upgrade) startsSync() bool {
	return u.deployed() != nil && u.showsChangeFrom(u.deployed())
}

// keptPartner returns a kept field that is made from the same generated value as a new one, or nil.
func (u *upgrade) keptPartner(d *difference, kept []*difference) *difference {
	if u.previous.unwrittenCode(d.field) == finding.NewField {
		// It had none when it was added. Any partner that has a rule by now came with it, in a new object.
		return nil
	}
	own := u.ingredientsOf(d)
	for _, other := range kept {
		if own.mustMatch(u.ingredientsOf(other)) {
			return other
		}
	}
	return nil
}

// sharesFrozenList reports whether a new field lies in a list that a sync copies from the live object for a kept one.
func sharesFrozenList(d *difference, kept []*difference) bool {
	list, isFrozen := d.path.frozenList()
	return isFrozen && slices.ContainsFunc(kept, func(other *difference) bool {
		otherList, isOtherFrozen := other.path.frozenList()
		return isOtherFrozen && other.object == d.object && otherList.pointer() == list.pointer()
	})
}

// withoutOldHolds does not hold an Application for a rule that it is running with. The comparison of its revisions finds what that hides.
func (u *upgrade) withoutOldHolds(findings []finding.Finding, kept []*difference) []finding.Finding {
	findings = slices.Clone(findings)
	for i, f := range findings {
		isOld := func(d *difference) bool {
			return d.place().Object == f.Object && d.place().Field == f.Field && u.previous.keeps(d.field)
		}
		if u.previous.IsInUse && (f.Code == finding.HiddenText || f.Code == finding.FrozenList) && slices.ContainsFunc(kept, isOld) {
			findings[i].Effect = finding.Informs
		}
	}
	return findings
}
