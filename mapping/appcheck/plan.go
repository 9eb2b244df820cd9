package appcheck

import (
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/appset"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// plan is what a fix changes in one declaration.
type plan struct {
	// removed has the indexes of rules, in order.
	removed []int
	added   rule.Set
	options []string
	// unwritten is the new text of the annotation that lists new fields. It is nil if that stays.
	unwritten *string
	// unproven are the generated fields that get their first rule, and of which it is not known that they are live.
	unproven map[*application][]analysis.Ignored
	// changesOthersRules is set if the plan needs the option RespectIgnoreDifferences, and that would change what another rule does.
	changesOthersRules bool
}

func (p *plan) isEmpty() bool {
	return len(p.removed)+len(p.added)+len(p.options) == 0 && p.unwritten == nil
}

// wants reports whether findings of a code are to be fixed for an Application.
func (c *checker) wants(app *application, code string) bool {
	return !slices.Contains(c.Disable, code) && app.silence[code] == ""
}

func (c *checker) planFor(d *declaration) *plan {
	p := &plan{unproven: map[*application][]analysis.Ignored{}}
	if len(d.applications) == 0 {
		return p
	}
	c.planRemovals(p, d)
	for _, app := range d.applications {
		c.planAdditions(p, app)
	}
	for _, app := range d.applications {
		if c.wants(app, finding.LargeObject) {
			p.addOptions(app, app.lacksOptions...)
		}
	}
	c.planRespect(p, d)
	p.planUnwritten(d)
	return p
}

// planRespect adds the option without which a sync overwrites the ignored fields. It counts for every rule,
// so beside one that a person wrote it could keep real changes from being deployed.
func (c *checker) planRespect(p *plan, d *declaration) {
	isHarmless := !slices.ContainsFunc(d.applications, (*application).mayChangeWithRespect)
	for _, app := range d.applications {
		lacksRespect := finding.Has(app.findings, finding.RulesNotRespected) && c.wants(app, finding.RulesNotRespected)
		keepsRules := len(p.removed) == 0 || len(p.removed) < len(app.ownRules())
		if app.hasOption(argocd.RespectIgnoreDifferences) {
			continue
		}
		if len(p.added) > 0 || lacksRespect && keepsRules && (isHarmless || app.losesGeneratedValues) {
			p.addOptions(app, argocd.RespectIgnoreDifferences)
			p.changesOthersRules = !isHarmless
		}
	}
}

// mayChangeWithRespect reports whether the option could make a rule that is not ours keep a stable field from being deployed.
func (a *application) mayChangeWithRespect() bool {
	own := a.ownRules()
	isOthers := func(r rule.Rule) bool { return !a.declaration.wrote(r) }
	if !a.isWhole && slices.ContainsFunc(own, isOthers) {
		return true
	}
	if a.verdict == nil {
		return false
	}
	for i, use := range a.verdict.Uses {
		// The rules of argocd-cm come after the Application's own.
		if (i >= len(own) || isOthers(own[i])) && use.WouldKeepStableFields() {
			return true
		}
		// A field that the chart lacks today would not be deployed once it has it.
		for _, effect := range use.Entries {
			if i < len(own) && isOthers(own[i]) && use.MatchesObject && !effect.Needed {
				return true
			}
		}
	}
	return false
}

// planRemovals takes out each rule of ours that has a needless entry, and adds what is left of it anew.
func (c *checker) planRemovals(p *plan, d *declaration) {
	first := d.applications[0]
	for i, r := range first.ownRules() {
		if !d.wrote(r) {
			continue
		}
		entries := r.Entries()
		kept := slices.DeleteFunc(slices.Clone(entries), func(entry rule.Entry) bool {
			return d.isNeedless(i, entry) && c.wants(first, first.codeForNeedless(i, entry))
		})
		if len(kept) < len(entries) {
			p.removed = append(p.removed, i)
			p.addRule(r.WithEntries(kept...))
		}
	}
}

// codeForNeedless returns the code under which an entry of ours is reported if no Application needs it.
func (a *application) codeForNeedless(index int, entry rule.Entry) string {
	switch effect := a.verdict.Uses[index].Entries[entry]; {
	case len(effect.Blocks) > 0:
		return finding.NewField
	case effect.NeedsDiff:
		return finding.NeedsServerSideDiff
	case len(effect.Hides) > 0:
		return finding.BroadRule
	}
	return finding.StaleRule
}

func (c *checker) planAdditions(p *plan, app *application) {
	if app.verdict == nil {
		return
	}
	for _, field := range app.verdict.Wanting {
		code := finding.ClusterDrift
		if field.Generated {
			code = finding.MissingRule
		}
		r := field.Rule
		if !c.wants(app, code) || app.hasEntriesOf(r, p.removed) {
			continue
		}
		p.addRule(r)
		isKnown := c.base != nil || c.NewFieldsWritten || slices.ContainsFunc(r.Entries(), rule.Entry.IsLiveOnly) || len(r.Entries()) == 0
		if field.Generated && !isKnown {
			p.unproven[app] = append(p.unproven[app], field)
		}
	}
}

// hasEntriesOf reports whether a rule that stays already says all that another one does.
func (a *application) hasEntriesOf(wanted rule.Rule, removed []int) bool {
	for i, r := range a.ownRules() {
		lacks := func(entry rule.Entry) bool { return !slices.Contains(r.Entries(), entry) }
		if !slices.Contains(removed, i) && forSameObjects(r, wanted) && !slices.ContainsFunc(wanted.Entries(), lacks) {
			return true
		}
	}
	return false
}

func forSameObjects(a, b rule.Rule) bool {
	return a.Group == b.Group && a.Kind == b.Kind && a.Namespace == b.Namespace && a.Name == b.Name
}

// addRule joins the rules for one object.
func (p *plan) addRule(r rule.Rule) {
	for _, entry := range r.Entries() {
		i := slices.IndexFunc(p.added, func(other rule.Rule) bool { return forSameObjects(other, r) })
		if i < 0 {
			i, p.added = len(p.added), append(p.added, r.WithEntries())
		}
		if entries := p.added[i].Entries(); !slices.Contains(entries, entry) {
			p.added[i] = r.WithEntries(append(entries, entry)...)
		}
	}
}

func (p *plan) addOptions(app *application, options ...string) {
	for _, option := range options {
		if !app.hasOption(option) && !slices.Contains(p.options, option) {
			p.options = append(p.options, option)
		}
	}
}

// planUnwritten notes the new fields on the Application. Without that, the next fix would take
// them for live ones, and would give them a rule under which they are never written.
func (p *plan) planUnwritten(d *declaration) {
	var held []finding.Finding
	for _, app := range d.applications {
		if !app.isWhole {
			return
		}
		held = append(held, app.findings...)
	}
	var noted argov1.Application
	policy.RecordUnwritten(&noted, held)
	text := noted.Annotations[policy.UnwrittenAnnotation]
	if text != d.applications[0].typed.Annotations[policy.UnwrittenAnnotation] {
		p.unwritten = &text
	}
}

// obstacle says why a plan cannot be written into a declaration, or returns "".
func (p *plan) obstacle(d *declaration) string {
	changesRules := len(p.added)+len(p.removed) > 0
	switch {
	case p.changesOthersRules:
		return argocd.RespectIgnoreDifferences + " also counts for the rules that are there already, " +
			"and a sync would then no longer deploy a change to what they ignore. Narrow those rules first, or accept that"
	case !d.isSet():
		return ""
	case changesRules && !d.ownsRules():
		return "a patch or a generator of the ApplicationSet replaces the template's rules"
	case len(p.options) > 0 && strings.Contains(appset.Additions(d.Unstructured), "syncOptions"):
		return "a patch or a generator of the ApplicationSet replaces the template's sync options"
	case slices.ContainsFunc(p.added, func(r rule.Rule) bool {
		return appset.HasPlaceholder(jsontree.Canonical(r))
	}):
		return "the template would take a part of a rule for a placeholder"
	}
	return ""
}
