package harness

import (
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/identifier"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/internal/argo/appset"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// labeler works out the values for Harness labels, so that findings suggest what Fix writes.
type labeler struct {
	expander
	// repairs has a valid value for each value of each label, by the label's key and then the value.
	repairs map[string]map[string]string
	// expansions remembers what each set yields.
	expansions map[*unstructured.Unstructured]generated
}

// newLabeler takes all values of each label at once, so that different values get different repairs.
func newLabeler(objects []*unstructured.Unstructured, argo *argocd.Installation, sources map[string]fs.FS) *labeler {
	l := &labeler{
		clusters: argo.ClusterSecrets(), sources: sources,
		repairs:    map[string]map[string]string{},
		expansions: map[*unstructured.Unstructured]generated{},
	}
	for _, key := range harnessLabels {
		var values []string
		for _, object := range objects {
			if value, found := labelsOf(object)[key]; found && (isSet(object) || object.GetKind() == kindApplication) {
				values = append(values, value)
			}
			values = slices.AppendSeq(values, maps.Values(l.generatedBy(object).labels[key]))
		}
		l.repairs[key] = suggestions(values)
	}
	return l
}

// suggestions returns a valid value for each string, and different ones for different strings.
func suggestions(texts []string) map[string]string {
	byText := map[string]string{}
	for i, suggestion := range identifier.SuggestAll(texts) {
		byText[texts[i]] = suggestion
	}
	return byText
}

// generatedBy returns nothing for an object that is no ApplicationSet.
func (l *labeler) generatedBy(object *unstructured.Unstructured) generated {
	if _, isKnown := l.expansions[object]; !isKnown && isSet(object) {
		l.expansions[object] = l.expand(object)
	}
	return l.expansions[object]
}

// repairOf returns the value that fixes an invalid label, or "" if the label needs none or a person has to choose it.
func (l *labeler) repairOf(object *unstructured.Unstructured, key string) string {
	value := labelsOf(object)[key]
	switch {
	case value == "" || generatorOf(object) != "" || ordersSyncsBy(object, key):
		return ""
	case appset.HasPlaceholder(value) && isSet(object):
		if repaired := l.validTemplate(object, key, value); repaired != value {
			return repaired
		}
	case !appset.HasPlaceholder(value) && isInvalidValue(value):
		return l.repairs[key][value]
	}
	return ""
}

// ordersSyncsBy reports whether a set's rolling sync picks its Applications by a label. One that no step picks is never synced.
func ordersSyncsBy(set *unstructured.Unstructured, key string) bool {
	picks := false
	jsontree.Walk(jsontree.Get[any](set.Object, "spec", "strategy", "rollingSync"), "", func(pointer string, value any) {
		picks = picks || strings.HasSuffix(pointer, "/key") && value == key
	})
	return picks
}

// These match parts of an ApplicationSet's template, in either of its two syntaxes.
var (
	// templateAction captures what an action says, and how it closes.
	templateAction = regexp.MustCompile(`(?s)\{\{(.*?)(\s*-?\}\})`)
	endAction      = regexp.MustCompile(`\{\{-?\s*end\s*-?\}\}`)
	// invalidText matches a scope or an action, which stay, or else one character that no identifier has.
	invalidText = regexp.MustCompile(`(?s)^(?:account|org)\.|\s*\{\{-.*?\}\}|\{\{.*?-\}\}\s*|\{\{.*?\}\}|([^A-Za-z0-9_])`)
)

// hasInvalidText reports whether a template yields no identifier, whatever its parameters are.
func hasInvalidText(template string) bool {
	// With if or range, not all of the text between the actions appears in the value.
	return !endAction.MatchString(template) && isInvalidValue(templateAction.ReplaceAllString(template, "x"))
}

// validTemplate returns the least changed form of a template that yields only valid values in a set, or "".
// It never changes what a generator gives, since that names Applications and namespaces too.
func (l *labeler) validTemplate(set *unstructured.Unstructured, key, template string) string {
	underscored := invalidText.ReplaceAllStringFunc(template, func(match string) string {
		if invalidText.FindStringSubmatch(match)[1] == match {
			return "_"
		}
		return match
	})
	before := l.yieldsOf(set, key, template)
	isValid := func(candidate string) bool {
		return !hasInvalidText(candidate) && l.keepsMeaning(key, before, l.yieldsOf(set, key, candidate))
	}
	if isValid(template) {
		return template
	}
	if underscored != template && isValid(underscored) {
		return underscored
	}
	if piped := l.piped(set, key, underscored); piped != underscored && isValid(piped) {
		return piped
	}
	return ""
}

// piped has each action replace the dashes and the dots that it is seen to print.
// No other action gets the function, which fails for a number and would then stop the whole generator.
func (l *labeler) piped(set *unstructured.Unstructured, key, template string) string {
	if !jsontree.Get[bool](set.Object, "spec", "goTemplate") {
		return template
	}
	return templateAction.ReplaceAllStringFunc(template, func(action string) string {
		parts := templateAction.FindStringSubmatch(action)
		printed := strings.Join(slices.Collect(maps.Values(l.yieldsOf(set, key, action))), "")
		var pipeline strings.Builder
		pipeline.WriteString(parts[1])
		for _, character := range []string{"-", "."} {
			if strings.Contains(printed, character) {
				pipeline.WriteString(` | replace "` + character + `" "_"`)
			}
		}
		return "{{" + pipeline.String() + parts[2]
	})
}

// yieldsOf returns the label of each Application, made-up ones too, if the set had this template for it.
func (l *labeler) yieldsOf(set *unstructured.Unstructured, key, template string) map[string]string {
	var yield generated
	if labelsOf(set)[key] == template {
		yield = l.generatedBy(set)
	} else {
		metadata := map[string]any{"metadata": map[string]any{"labels": map[string]any{key: template}}}
		change := map[string]any{"spec": map[string]any{"template": metadata}}
		yield = l.expand(&unstructured.Unstructured{Object: jsontree.Merge(set.Object, change)})
	}
	return valuesOf(slices.Concat(yield.applications, yield.samples), key)
}

// keepsMeaning reports whether each value is valid afterwards, a valid one has not changed, and no two have become one,
// in this set or with another label of the input.
func (l *labeler) keepsMeaning(key string, before, after map[string]string) bool {
	origins := map[string]string{}
	for name, old := range before {
		value, found := after[name]
		origin, isTaken := origins[value]
		if !found || isInvalidValue(value) || !isInvalidValue(old) && value != old || isTaken && origin != old {
			return false
		}
		// A repair has a hash where the plain one is taken, and a template cannot yield that.
		if repair, isReal := l.repairs[key][old]; isReal && value != old && repair != identifier.Suggest(old) {
			return false
		}
		origins[value] = old
	}
	return true
}
