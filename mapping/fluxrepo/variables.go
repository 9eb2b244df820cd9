package fluxrepo

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/envsubst"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
)

// withheld is a variable whose value is unknown or must not be used. A marker
// takes its place, and so travels through child Kustomizations as the value would.
type withheld struct {
	name string
	// problem is the finding for an object that ends up with the marker.
	problem finding.Finding
}

var markerPattern = regexp.MustCompile(`(?i)argobridgewithheld(\d+)x`)

func (w *walker) withhold(name, code, format string, args ...any) string {
	var problem report.List
	problem.Block(code, report.Place{Setting: finding.SetVariables}, format, args...)
	variable := withheld{name, problem[0]}
	i := slices.Index(w.withheld, variable)
	if i < 0 {
		i = len(w.withheld)
		w.withheld = append(w.withheld, variable)
	}
	return "argobridgewithheld" + strconv.Itoa(i) + "x"
}

func (w *walker) behind(marker string) (withheld, bool) {
	i, err := strconv.Atoi(markerPattern.FindStringSubmatch(marker)[1])
	if err != nil || i >= len(w.withheld) {
		return withheld{}, false
	}
	return w.withheld[i], true
}

// unmark turns markers back into the variables that they stand for.
func (w *walker) unmark(text string) string {
	return markerPattern.ReplaceAllStringFunc(text, func(marker string) string {
		if variable, ok := w.behind(marker); ok {
			return "${" + variable.name + "}"
		}
		return marker
	})
}

// scope is the variables of one Kustomization.
type scope struct {
	values map[string]string
	// confidential has the names whose values come from a Secret.
	confidential map[string]bool
	// unreadable names the objects that may define more: absent, or encrypted whole.
	unreadable []string
	// overridable has, for each name, how many of those were passed when it was set; later ones would win.
	overridable map[string]int
	// imageMarks are the values that image automation updates in the objects which hold the variables.
	imageMarks []string
	// isGiven has the names whose values are not from the repository, and given those of them that are used, with their values.
	isGiven map[string]bool
	given   map[string]string
}

func (s *scope) set(name, value string, confidential bool) {
	s.values[name], s.confidential[name], s.overridable[name] = oneLine(value), confidential, len(s.unreadable)
	delete(s.isGiven, name)
}

// scopeOf returns nil if Flux substitutes nothing in the Kustomization.
func (w *walker) scopeOf(k *kustomization) *scope {
	s := &scope{values: map[string]string{}, confidential: map[string]bool{}, overridable: map[string]int{}, isGiven: map[string]bool{}}
	k.given = map[string]string{}
	s.given = k.given
	if postBuild := k.spec.PostBuild; postBuild != nil {
		for _, ref := range postBuild.SubstituteFrom {
			w.loadVariables(s, k, ref)
		}
		for name, value := range postBuild.Substitute {
			s.set(name, value, false)
		}
	} else if k.entry != nil {
		return nil
	}
	for name, value := range labels.Merge(w.opts.Variables, w.opts.VariablesFor[k.key.namespacedName().String()]) {
		s.set(name, value, false)
		s.isGiven[name] = true
	}
	always := k.entry != nil &&
		jsontree.Get[string](k.entry.object.Object, "spec", "postBuild", "substituteStrategy") == "Always"
	if len(s.values)+len(s.unreadable) == 0 && !always {
		return nil
	}
	return s
}

func (w *walker) loadVariables(s *scope, k *kustomization, ref kustomizev1.SubstituteReference) {
	from := newKey("", ref.Kind, k.key.namespace, ref.Name)
	e, isCertain := w.lookupFor(k, from)
	if e == nil && isCertain {
		if !ref.Optional {
			k.failure = cmp.Or(k.failure, fmt.Errorf("%s, which has its variables, is neither in Git nor in the cluster", from.ref()))
		}
		return
	}
	spoilsAll := func(f finding.Finding) bool { return f.Severity == finding.Error && f.Field == "" }
	if e == nil || slices.ContainsFunc(e.findings, spoilsAll) {
		s.unreadable = append(s.unreadable, from.ref().String())
		return
	}
	s.imageMarks = append(s.imageMarks, e.imageMarks...)
	for _, field := range []string{"data", "stringData"} {
		data := jsontree.Get[map[string]any](e.withMarkers(), field)
		for _, name := range jsontree.Keys(data) {
			value := fmt.Sprint(cmp.Or(data[name], any("")))
			isEncoded := from.Kind == "Secret" && field == "data"
			if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && isEncoded {
				value = string(decoded)
			}
			switch {
			case strings.Contains(value, fluxobject.SOPSMark):
				value = w.withhold(name, finding.UnresolvedVariable,
					"${%s} comes from %s, which is encrypted. Give its value, or add a decrypted copy to the input.",
					name, from.ref())
			case from.Kind == "Secret" && !w.opts.AllowSecretValues:
				value = w.withhold(name, finding.SecretValues,
					"${%s} comes from %s, and would become plain text in the Application. "+
						"Give its value, or allow plain text.", name, from.ref())
			}
			s.set(name, value, from.Kind == "Secret" && w.opts.AllowSecretValues || e.origin.Confidential)
			s.isGiven[name] = e.built == nil && e.generator == nil && from.Kind != "Secret"
		}
	}
}

// substitute does Flux's post-build substitution on one object.
func (w *walker) substitute(e *entry, s *scope) {
	if s == nil || e.optsOutOfSubstitution() {
		return
	}
	if hasDollar(e.object.Object) {
		e.imageMarks = slices.Concat(e.imageMarks, s.imageMarks)
	}
	e.rewrite(func(text string) (string, error) {
		needed := map[string]bool{} // used at least once without a default
		for _, use := range variableUse.FindAllStringSubmatch(text, -1) {
			needed[use[2]] = needed[use[2]] || use[3] == ""
		}
		var inserted []string
		result, err := envsubst.Eval(text, func(name string) (string, bool) {
			value := w.valueOf(name, needed[name], s, e)
			inserted = append(inserted, markerPattern.FindAllString(value, -1)...)
			return value, true
		})
		// An expression such as ${VAR:0:3} cuts a marker up, and then where it went is unknown.
		for _, marker := range inserted {
			uses := strings.Count(strings.Join(inserted, " "), marker)
			whole := strings.Count(strings.ToLower(result), strings.ToLower(marker))
			if variable, ok := w.behind(marker); ok && err == nil && whole < uses {
				e.addWithheld(variable, "")
			}
		}
		return result, err
	})
}

func (w *walker) valueOf(name string, needed bool, s *scope, e *entry) string {
	if value, defined := s.values[name]; defined {
		w.set.noteUse(variableOption, name)
		e.origin.Confidential = e.origin.Confidential || s.confidential[name]
		// What only a Secret or one of Flux's other objects uses stands in no Application, and may be a password.
		if k := e.key(); s.isGiven[name] && k.Kind != "Secret" && (!deployed.IsFluxKind(k.Group) || deployed.Deploys(k.GroupKind)) {
			s.given[name] = value
		}
		if later := s.unreadable[s.overridable[name]:]; len(later) > 0 && !markerPattern.MatchString(value) {
			e.noteMissing(name)
			e.findings.Hold(finding.UnresolvedVariable, e.at("").See(finding.SetVariables),
				"${%s} may be set anew by %s, which the repository does not hold. "+
					"Give its value, or add that object to the input.",
				name, strings.Join(later, " or "))
		}
		return value
	}
	shown := "${" + name + "}"
	if e.key().Kind == "Secret" {
		shown = "A variable" // its name is part of the Secret's text
	}
	switch from := strings.Join(s.unreadable, " or "); {
	case from != "" && needed:
		return w.withhold(name, finding.UnresolvedVariable,
			"%s can only come from %s, which the repository does not hold. "+
				"Give its value, or add that object to the input.",
			shown, from)
	case from != "":
		e.noteMissing(name)
		e.findings.Hold(finding.UnresolvedVariable, e.at("").See(finding.SetVariables),
			"%s gets its default, but %s, which the repository does not hold, may set it. Give its value.", shown, from)
	case needed:
		e.noteMissing(name)
		e.findings.Hold(finding.EmptyVariable, e.at(""),
			"%s is not defined. Flux from kustomize-controller 1.9 fails the build for that, "+
				"and an older one makes it "+
				"empty, as it is here. Define it, or write $${...} to keep it.", shown)
	}
	return ""
}

// resolveMarkers reports each withheld variable that reached the object, and puts its name back.
func (w *walker) resolveMarkers(e *entry) {
	if len(w.withheld) == 0 {
		return
	}
	found := false
	jsontree.Walk(e.object.Object, "", func(pointer string, value any) {
		text, _ := value.(string)
		for _, marker := range markerPattern.FindAllString(pointer+" "+text, -1) {
			found = true
			switch variable, ok := w.behind(marker); {
			case !ok:
			case jsontree.Within(pointer, "/metadata/annotations") || jsontree.Within(pointer, "/metadata/labels"):
				variable.problem.Field = w.unmark(pointer)
				e.inMetadata = append(e.inMetadata, variable.problem)
				e.noteIfMissing(variable)
			default:
				e.addWithheld(variable, w.unmark(pointer))
			}
		}
	})
	if found {
		e.marked = e.object.Object
		e.object.Object = jsontree.Get[map[string]any](jsontree.Map(e.marked, func(scalar any) any {
			if text, ok := scalar.(string); ok {
				return w.unmark(text)
			}
			return scalar
		}))
	}
}

func (e *entry) addWithheld(variable withheld, field string) {
	variable.problem.Field = field
	e.findings = append(e.findings, variable.problem)
	e.noteIfMissing(variable)
}

func (e *entry) noteIfMissing(variable withheld) {
	if variable.problem.Code == finding.UnresolvedVariable {
		e.noteMissing(variable.name)
	}
}

func (e *entry) withMarkers() map[string]any {
	if e.marked != nil {
		return e.marked
	}
	return e.object.Object
}
