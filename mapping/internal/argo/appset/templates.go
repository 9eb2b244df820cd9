package appset

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/safetemplate"
)

// parameters fill in a template once. Under Go templates they are a tree, and otherwise texts under dotted keys.
type parameters = map[string]any

// templates fills in texts in the one of Argo CD's two syntaxes that a set has chosen.
type templates struct {
	// base is nil unless the set uses Go templates.
	base   *template.Template
	parsed map[string]*template.Template
}

func templatesOf(set *unstructured.Unstructured) (templates, error) {
	if !jsontree.Get[bool](set.Object, "spec", "goTemplate") {
		return templates{}, nil
	}
	base := template.New("template").Funcs(functions())
	known := []any{"missingkey=error", "missingkey=zero", "missingkey=default", "missingkey=invalid"}
	for _, option := range jsontree.Get[[]any](set.Object, "spec", "goTemplateOptions") {
		if !slices.Contains(known, any(jsontree.Get[string](option))) {
			return templates{}, fmt.Errorf("there is no option %v for Go templates", option)
		}
		base.Option(jsontree.Get[string](option))
	}
	return templates{base: base, parsed: map[string]*template.Template{}}, nil
}

func (t templates) isGo() bool { return t.base != nil }

// HasPlaceholder reports whether a text of a template is filled in.
func HasPlaceholder(text string) bool { return strings.Contains(text, "{{") }

var placeholder = regexp.MustCompile(`(?s)\{\{(.*?)\}\}`)

func (t templates) fill(text string, from parameters) (string, error) {
	if !HasPlaceholder(text) {
		return text, nil
	}
	if !t.isGo() {
		return placeholder.ReplaceAllStringFunc(text, func(whole string) string {
			// What is not a parameter stays, since it may be meant for a chart.
			if value, isKnown := from[strings.TrimSpace(whole[2:len(whole)-2])].(string); isKnown {
				return value
			}
			return whole
		}), nil
	}
	if t.parsed[text] == nil {
		parsed, err := template.Must(t.base.Clone()).Parse(text) // Clone never fails.
		if err != nil {
			return "", err
		}
		t.parsed[text] = parsed
	}
	return safetemplate.Execute(t.parsed[text], from)
}

// fillTree returns a copy of fields in which each key and each text is filled in.
func (t templates) fillTree(fields map[string]any, from parameters) (map[string]any, error) {
	filled := make(map[string]any, len(fields))
	for _, key := range jsontree.Keys(fields) {
		newKey, keyErr := t.fill(key, from)
		value, valueErr := t.fillValue(fields[key], from)
		if err := cmp.Or(keyErr, valueErr); err != nil {
			return nil, err
		}
		filled[newKey] = value
	}
	return filled, nil
}

func (t templates) fillValue(value any, from parameters) (any, error) {
	switch value := value.(type) {
	case string:
		return t.fill(value, from)
	case map[string]any:
		return t.fillTree(value, from)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			var err error
			if items[i], err = t.fillValue(item, from); err != nil {
				return nil, err
			}
		}
		return items, nil
	}
	return value, nil
}

// decode reads YAML as Kubernetes does. Its error quotes nothing.
func decode(text string, into any) error {
	if yamlstream.CheckAliases(text) != nil || utilyaml.Unmarshal([]byte(text), into) != nil {
		return errors.New("it is not YAML of the expected form")
	}
	return nil
}
