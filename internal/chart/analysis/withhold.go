package analysis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
)

// withholdUnsafe returns the candidates that may be ignored, and reports the others. A rule would do harm
// on a field that has to follow a varying name or a hook's value, because those change whatever the rules say.
func (r *reporter) withholdUnsafe(candidates []*difference) []*difference {
	return r.withholdHookValues(r.withholdNameReferences(candidates))
}

// withholdNameReferences drops the candidates that hold the name of an object which is named anew on each render.
func (r *reporter) withholdNameReferences(candidates []*difference) []*difference {
	names := slices.DeleteFunc(slices.Clone(r.differences), func(d *difference) bool { return d.kind != nameVaries })
	var safe []*difference
	for _, d := range candidates {
		i := slices.IndexFunc(names, d.refersTo)
		if i < 0 {
			safe = append(safe, d)
			continue
		}
		renamed := names[i]
		code := finding.UnstableName
		if renamed.object.Role() == manifest.SyncHook {
			code = finding.UnstableHook
		}
		r.findings.Fail(code, d.place(),
			"The field refers to %s, which is named anew on each render. A rule would keep it pointing at the "+
				"old object, so there is none. Fix that name in the values.", renamed.placeWithStableName().Object)
	}
	return safe
}

// refersTo reports whether the field holds the varying name of other in every sample.
func (d *difference) refersTo(other *difference) bool {
	if other.object.Name == "" {
		return false
	}
	for i, value := range d.values {
		if !strings.Contains(fmt.Sprint(value), fmt.Sprint(other.values[i])) {
			return false
		}
	}
	return true
}

// withholdHookValues reports what varies in hooks, and drops the candidates that have to match such a value.
func (r *reporter) withholdHookValues(candidates []*difference) []*difference {
	renewed := r.reportHooks()
	if len(renewed) == 0 {
		return candidates
	}
	fromHooks := len(renewed)
	safe := mapSlice(candidates, r.generatedIn)
	// A field without a rule is renewed on each sync too, so the list grows while it is read.
	for i := 0; i < len(renewed); i++ {
		source := renewed[i]
		var stillSafe []generated
		for _, g := range safe {
			// A key has to match its certificate however far that is from the hook. A plain value has to
			// match only the hook's own: a password need not follow a string that merely quotes it.
			copiesHook := i < fromHooks && g.sharesValueWith(source)
			if !copiesHook && !g.credentials.belongsWith(source.credentials) {
				stillSafe = append(stillSafe, g)
				continue
			}
			r.findings.Fail(finding.UnstableHook, g.place(),
				"The field has to match %s, which is renewed on each sync. A rule would keep the old value and "+
					"show Synced while the two no longer match, so there is none. "+
					"Supply the value yourself, or use cert-manager.", source.placeWithStableName().Object)
			renewed = append(renewed, g)
		}
		safe = stillSafe
	}
	return mapSlice(safe, func(g generated) *difference { return g.difference })
}

// reportHooks reports what varies in hooks, and returns the values that they renew.
func (r *reporter) reportHooks() []generated {
	var renewed []generated
	for _, d := range r.differences {
		if d.object.Role() != manifest.SyncHook || d.kind == orderVaries {
			continue
		}
		if r.isHarmlessInHook(d) {
			r.findings.Inform(finding.UnstableHook, d.placeWithStableName(),
				"The hook differs here on each sync. "+
					"Hooks are not diffed and this is no generated secret, so nothing needs doing.")
			continue
		}
		r.findings.Fail(finding.UnstableHook, d.placeWithStableName(),
			"Argo CD runs the hook on every sync and no rule applies to hooks, so each sync replaces this value. "+
				"Set it in the values, or use an existing Secret or cert-manager.")
		if d.kind == valueVaries {
			renewed = append(renewed, r.generatedIn(d))
		}
	}
	return renewed
}

// isHarmlessInHook reports whether a difference is known not to be a generated secret.
func (e *evidence) isHarmlessInHook(d *difference) bool {
	if d.path.hasKey("metadata") {
		return true
	}
	if d.kind != valueVaries || d.object.Is("", "Secret") {
		return false
	}
	mayBeRandom := !e.isSteered() || e.variesWith(d, anotherDraw)
	return !mayBeRandom
}

// generated is the varying part of a field.
type generated struct {
	*difference
	words       []string
	credentials credentials
}

func (e *evidence) generatedIn(d *difference) generated {
	_, varying := splitWords(e.contrasts(d))
	return generated{difference: d, words: varying, credentials: parseCredentials(varying)}
}

// sharesValueWith reports whether the two fields are equal in every sample, or have a varying word in common.
func (g generated) sharesValueWith(other generated) bool {
	const shortestWord = 5 // Shorter words agree by chance.
	isShared := func(word string) bool { return len(word) >= shortestWord && slices.Contains(other.words, word) }
	return slices.Equal(g.values, other.values) || slices.ContainsFunc(g.words, isShared)
}
