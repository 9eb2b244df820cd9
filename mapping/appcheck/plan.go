package appcheck

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/appset"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/coverage"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// plan is what a fix changes in one declaration.
type plan struct {
	// removed has the indexes of rules, in order.
	removed []int
	added   rule.Set
	// wanted are the additions as each Application is to have them, and places has the index in added for each object.
	wanted  map[*application]rule.Set
	places  map[ruleTarget]int
	options []string
	// annotations has the new text of each that changes. An empty one is removed.
	annotations map[string]string
	restart     restart
	// sourceName, if set, is the first source's new name.
	sourceName string
	// unproven are the generated fields that get their first rule, and of which it is not known that they are live.
	unproven map[*application][]analysis.Ignored
	// changesOthersRules is set if the plan needs the option RespectIgnoreDifferences, and that would change what another rule does.
	changesOthersRules bool
}

func (p *plan) isEmpty() bool {
	return len(p.removed)+len(p.added)+len(p.options)+len(p.annotations)+len(p.restart.parameters) == 0
}

// wants reports whether findings of a code are to be fixed for an Application.
func (r *repository) wants(app *application, code string) bool {
	return !slices.Contains(r.Settings.Disable, code) && app.silence[code] == ""
}

// wantsFixed reports whether an Application has a finding of a code that is to be fixed, and is not known.
func (r *repository) wantsFixed(app *application, code string) bool {
	return r.wants(app, code) && finding.Has(app.reported(), code)
}

func (r *repository) planFor(d *declaration) *plan {
	p := &plan{unproven: map[*application][]analysis.Ignored{}, wanted: map[*application]rule.Set{}, places: map[ruleTarget]int{}}
	if p.annotations = map[string]string{}; len(d.applications) == 0 {
		return p
	}
	r.planRemovals(p, d)
	for _, app := range d.applications {
		r.planAdditions(p, app)
	}
	p.addWanted(d)
	for _, app := range d.applications {
		if r.wantsFixed(app, finding.LargeObject) {
			p.addOptions(app, app.lacksOptions...)
		}
	}
	r.planRespect(p, d)
	p.planUnwritten(d)
	p.planSync(d)
	// What stands in a shared place would restart the Pods of all its Applications.
	if app := d.applications[0]; len(d.applications) == 1 && !app.Node.IsSet() {
		if r.wantsFixed(app, finding.HiddenChange) {
			p.restart = app.restart
		}
		if r.wantsFixed(app, finding.UnwatchedPath) {
			p.annotations[argov1.AnnotationKeyManifestGeneratePaths] = app.watchedPaths
		}
	}
	return p
}

// syncMark ends the name of a source that a fix has renamed.
var syncMark = regexp.MustCompile(`-?rules-[0-9a-f]{8}$`)

// planSync renames the source if a rule goes that hides a change. Argo CD may see the new commit before the parent has brought
// the new rules. It then takes the commit for deployed, and without self-heal only a changed source starts another sync.
func (p *plan) planSync(d *declaration) {
	missesChange := func(app *application) bool {
		sync := app.Typed.Spec.SyncPolicy
		if sync == nil || !sync.IsAutomatedSyncEnabled() || sync.Automated.GetSelfHeal() || app.Typed.Spec.SourceHydrator != nil {
			return false
		}
		readsGit := slices.ContainsFunc(app.Typed.Spec.GetSources(), func(source argov1.ApplicationSource) bool { return source.Chart == "" })
		return readsGit && slices.ContainsFunc(p.removed, func(index int) bool {
			hides := func(entry rule.Entry) bool {
				return len(cmp.Or(app.effectOf(index, entry), &coverage.Effect{}).Hides) > 0
			}
			return slices.ContainsFunc(d.rules[index].Entries(), hides)
		})
	}
	if app := d.applications[0]; d.Written != nil && slices.ContainsFunc(d.applications, missesChange) {
		name := jsontree.Get[string](d.Object.Object, jsontree.Split(d.prefix+app.sourceField(0)+"/name")...)
		digest := sha256.Sum256([]byte(name + jsontree.Canonical(d.rules)))
		p.sourceName = strings.TrimPrefix(fmt.Sprintf("%s-rules-%.4x", syncMark.ReplaceAllString(name, ""), digest), "-")
	}
}

// planRespect adds the option without which a sync overwrites the ignored fields. It counts for every rule,
// so beside one that a person wrote it could keep real changes from being deployed.
func (r *repository) planRespect(p *plan, d *declaration) {
	isHarmless := !slices.ContainsFunc(d.applications, (*application).mayChangeWithRespect)
	for _, app := range d.applications {
		lacksRespect := r.wantsFixed(app, finding.RulesNotRespected)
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
	own := a.Typed.Spec.IgnoreDifferences
	isOthers := func(index int) bool { return !a.declaration.wrote(index) }
	for i := range own {
		if !a.isWhole && isOthers(i) {
			return true
		}
	}
	if a.verdict == nil {
		return false
	}
	for i, use := range a.verdict.Uses {
		// The rules of argocd-cm come after the Application's own.
		if isOthers(i) && use.WouldKeepStableFields() {
			return true
		}
		// A field that the chart lacks today would not be deployed once it has it.
		for _, effect := range use.Entries {
			if i < len(own) && isOthers(i) && use.MatchesObject && !effect.Needed {
				return true
			}
		}
	}
	return false
}

// planRemovals takes out each rule of ours that has a needless entry, and adds what is left of it anew.
func (r *repository) planRemovals(p *plan, d *declaration) {
	for i, own := range d.rules {
		if !d.wrote(i) {
			continue
		}
		entries := own.Entries()
		kept := slices.DeleteFunc(slices.Clone(entries), func(entry rule.Entry) bool {
			isToBeFixed := func(app *application) bool { return r.wantsFixed(app, app.codeForNeedless(i, entry)) }
			return d.isNeedless(i, entry) && slices.ContainsFunc(d.applications, isToBeFixed)
		})
		if len(kept) < len(entries) {
			p.removed = append(p.removed, i)
			p.addRule(own.WithEntries(kept...))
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

func (r *repository) planAdditions(p *plan, app *application) {
	if app.verdict == nil {
		return
	}
	for _, field := range app.verdict.Wanting {
		code := finding.ClusterDrift
		if field.Generated {
			code = finding.MissingRule
		}
		// A rule that is removed for its form comes back in another.
		isKnown := app.known.hasAbout(code, field.Object.Ref(), field.Field) && len(p.removed) == 0
		if !r.wants(app, code) || isKnown || app.hasEntriesOf(field.Rule, p.removed) {
			continue
		}
		p.wanted[app] = append(p.wanted[app], field.Rule)
		entries := field.Rule.Entries()
		isLive := r.Base != "" || r.NewFieldsWritten || slices.ContainsFunc(entries, rule.Entry.IsLiveOnly) || len(entries) == 0
		if field.Generated && !isLive {
			p.unproven[app] = append(p.unproven[app], field)
		}
	}
}

// addWanted gives a set one rule with placeholders for a field that each of its Applications has under its own name.
// That also serves the Applications that the set will have later.
func (p *plan) addWanted(d *declaration) {
	wantedBy := map[string]int{}
	for app, rules := range p.wanted {
		for _, wanted := range rules {
			wantedBy[jsontree.Canonical(app.asTemplate(wanted))]++
		}
	}
	for _, app := range d.applications {
		for _, wanted := range p.wanted[app] {
			if general := app.asTemplate(wanted); len(d.applications) > 1 && wantedBy[jsontree.Canonical(general)] == len(d.applications) {
				wanted = general
			}
			p.addRule(wanted)
		}
	}
}

// asTemplate puts the placeholders of an Application's set into the name and the namespace of a rule.
func (a *application) asTemplate(r rule.Rule) rule.Rule {
	if !a.Node.IsSet() {
		return r
	}
	template := appset.Template(a.Node.Unstructured).Object
	withPlaceholder := func(text string) (best string) {
		best, longest := text, 0
		jsontree.Walk(template, "", func(pointer string, field any) {
			unfilled, filled := jsontree.Get[string](field), jsontree.Get[string](a.Object.Object, jsontree.Split(pointer)...)
			if appset.HasPlaceholder(unfilled) && len(filled) > longest && strings.Contains(text, filled) && !strings.HasPrefix(pointer, rulesField) {
				best, longest = strings.Replace(text, filled, unfilled, 1), len(filled)
			}
		})
		return best
	}
	r.Name = withPlaceholder(r.Name)
	if unfilled := jsontree.Get[string](template, "spec", "destination", "namespace"); r.Namespace == a.Typed.Spec.Destination.Namespace {
		r.Namespace = unfilled
	}
	return r
}

// hasEntriesOf reports whether a rule that stays already says all that another one does.
func (a *application) hasEntriesOf(wanted rule.Rule, removed []int) bool {
	for i, r := range a.ownRules() {
		lacks := func(entry rule.Entry) bool { return !slices.Contains(r.Entries(), entry) }
		if !slices.Contains(removed, i) && targetOf(r) == targetOf(wanted) && !slices.ContainsFunc(wanted.Entries(), lacks) {
			return true
		}
	}
	return false
}

// ruleTarget is the objects that a rule is for.
type ruleTarget struct{ group, kind, namespace, name string }

func targetOf(r rule.Rule) ruleTarget { return ruleTarget{r.Group, r.Kind, r.Namespace, r.Name} }

// addRule joins the rules for one object.
func (p *plan) addRule(r rule.Rule) {
	for _, entry := range r.Entries() {
		i, isThere := p.places[targetOf(r)]
		if !isThere {
			i, p.added = len(p.added), append(p.added, r.WithEntries())
			p.places[targetOf(r)] = i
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
	isUntouched := true
	for _, app := range d.applications {
		if !app.isWhole {
			return
		}
		isUntouched = isUntouched && app.known.isAll
		held = append(held, app.findings...)
	}
	var noted argov1.Application
	policy.RecordUnwritten(&noted, held)
	text := noted.Annotations[policy.UnwrittenAnnotation]
	if !isUntouched && text != d.applications[0].Typed.Annotations[policy.UnwrittenAnnotation] {
		p.annotations[policy.UnwrittenAnnotation] = text
	}
}

// obstacle says why a plan cannot be written into a declaration, or returns "".
func (p *plan) obstacle(d *declaration) string {
	node := d.applications[0].Node
	hasBraces := false
	for _, wanted := range p.wanted {
		hasBraces = hasBraces || slices.ContainsFunc(wanted, func(r rule.Rule) bool { return appset.HasPlaceholder(jsontree.Canonical(r)) })
	}
	switch {
	case p.changesOthersRules:
		return argocd.RespectIgnoreDifferences + " also counts for the rules that are there already, " +
			"and a sync would then no longer deploy a change to what they ignore. Narrow those rules first, or accept that"
	case d.Written == nil:
		return "a template or a patch makes the Application's rules"
	case d.Masked != nil && appset.HasPlaceholder(jsontree.Canonical(p.added)), node.IsSet() && hasBraces:
		return "the template would take a part of a rule for a placeholder"
	case len(p.added)+len(p.removed) > 0 && !d.ownsRules:
		return "a patch or a generator of the ApplicationSet replaces the template's rules"
	case len(p.options) > 0 && node.IsSet() && strings.Contains(appset.Additions(node.Unstructured), "syncOptions"):
		return "a patch or a generator of the ApplicationSet replaces the template's sync options"
	}
	return ""
}
