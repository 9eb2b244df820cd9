package analysis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
)

func (a *analyzer) reportInvalidObjects() {
	for _, object := range a.samples[0].objects {
		if object.Kind == "" {
			a.report(finding.InvalidManifest, finding.Error, field{object, keyPath("kind")},
				"A document has no kind, so Argo CD will refuse all of the manifests. Mend the template or the values that feed it.")
		}
	}
}

// reportUnfixable reports the differences in ordinary objects that no rule can hide.
func (a *analyzer) reportUnfixable() {
	for _, d := range a.differences {
		if d.object.Role() != manifest.Resource {
			continue
		}
		switch d.kind {
		case nameVaries:
			a.report(finding.UnstableName, finding.Error, d.withStableName(),
				"The object is named anew on each render, so the Application is never Synced and each sync replaces it. "+
					"No rule can help: fix the name in the values, or make the object a hook.")
		case orderVaries:
			a.report(finding.UnstableOrder, finding.Error, d.field,
				"Only the order varies, so the Application flips between Synced and OutOfSync, and a rule would hide real changes. "+
					"Sort in the template, as in `keys . | sortAlpha`.")
		case shapeVaries:
			a.report(finding.UnstableShape, finding.Error, d.field,
				"The keys or entries here vary between renders, so the Application will not stay Synced, and no rule can name them. "+
					"Fix them in the values or the template.")
		case presenceVaries:
			a.report(finding.UnstableShape, finding.Error, d.field,
				"Only some renders have this object, so syncs will create and prune it by turns. Fix its condition in the values or the template.")
		case valueVaries:
		}
	}
}

// withStableName returns the field with * for the part of its object's name
// that varies: the name in the base render is a stand-in.
func (d *difference) withStableName() field {
	if d.forms == nil {
		return d.field
	}
	object := *d.object
	for _, form := range d.forms {
		object.Name, object.Namespace = commonStart(object.Name, form.Name), commonStart(object.Namespace, form.Namespace)
	}
	return field{&object, d.path}
}

func commonStart(a, b string) string {
	if a == b {
		return a
	}
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	return a[:strings.LastIndexAny(a[:same], "-.")+1] + "*"
}

// generated is the varying part of a field.
type generated struct {
	*difference
	words       []string
	credentials credentials
}

func (a *analyzer) generatedIn(d *difference) generated {
	_, varying := splitWords(a.contrasts(d))
	return generated{difference: d, words: varying, credentials: parseCredentials(varying)}
}

func (g generated) sharesValueWith(other generated) bool {
	const distinctive = 5 // shorter words agree by chance
	return slices.Equal(g.values, other.values) || slices.ContainsFunc(g.words, func(word string) bool {
		return len(word) >= distinctive && slices.Contains(other.words, word)
	})
}

// withholdUnsafe returns the candidates that may be ignored. A rule would do
// harm on a field that has to follow a hook's value or a varying name.
func (a *analyzer) withholdUnsafe(candidates []*difference) []*difference {
	candidates = slices.DeleteFunc(candidates, a.reportNameReference)
	renewed := a.reportHooks()
	if len(renewed) == 0 {
		return candidates
	}
	free, hooks := collect(candidates, a.generatedIn), len(renewed)
	for i := 0; i < len(renewed); i++ {
		source := renewed[i]
		free = slices.DeleteFunc(free, func(g generated) bool {
			// A key follows its certificate however far from the hook; a
			// password does not follow a text that merely quotes it.
			if !g.credentials.belongsWith(source.credentials) && (i >= hooks || !g.sharesValueWith(source)) {
				return false
			}
			a.report(finding.UnstableHook, finding.Error, g.field,
				"The field has to match %s, which is renewed on each sync. A rule would keep the old value and show Synced "+
					"while the two no longer match, so there is none. Supply the value yourself, or use cert-manager.",
				source.withStableName().object.Ref())
			renewed = append(renewed, g)
			return true
		})
	}
	return collect(free, func(g generated) *difference { return g.difference })
}

// reportNameReference reports whether the field holds the name of an object that is named anew on each render.
func (a *analyzer) reportNameReference(d *difference) bool {
	for _, renamed := range a.differences {
		refers := renamed.kind == nameVaries && renamed.object.Name != ""
		for i := 0; refers && i < len(d.values); i++ {
			refers = strings.Contains(fmt.Sprint(d.values[i]), fmt.Sprint(renamed.values[i]))
		}
		if !refers {
			continue
		}
		code := finding.UnstableName
		if renamed.object.Role() == manifest.SyncHook {
			code = finding.UnstableHook
		}
		a.report(code, finding.Error, d.field,
			"The field refers to %s, which is named anew on each render. A rule would keep it pointing at the old object, "+
				"so there is none. Fix that name in the values.", renamed.withStableName().object.Ref())
		return true
	}
	return false
}

// reportHooks reports what varies in hooks, and returns the values that they renew.
func (a *analyzer) reportHooks() []generated {
	var renewed []generated
	for _, d := range a.differences {
		if d.object.Role() != manifest.SyncHook || d.kind == orderVaries {
			continue
		}
		if d.path.hasKey("metadata") || d.kind == valueVaries && !a.isRandom(d) && !d.object.Is("", "Secret") {
			a.report(finding.UnstableHook, finding.Info, d.withStableName(),
				"The hook differs here on each sync. Hooks are not diffed and this is no generated secret, so nothing needs doing.")
			continue
		}
		a.report(finding.UnstableHook, finding.Error, d.withStableName(),
			"Argo CD runs the hook on every sync and no rule applies to hooks, so each sync replaces this value. "+
				"Set it in the values, or use an existing Secret or cert-manager.")
		if d.kind == valueVaries {
			renewed = append(renewed, a.generatedIn(d))
		}
	}
	return renewed
}
