package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/gobwas/glob"
	"github.com/itchyny/gojq"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// liveOnlyPrefix starts an expression that matches a live object, but not a chart's output.
const liveOnlyPrefix = "select(.metadata.uid != null) | "

// maskSuffix ends the expression that goes with a live-only one for a key of a Secret.
// It matches only the copy in which Argo CD has hidden the values.
const maskSuffix = ` | select(. == "++++++++")`

// HasLiveOnly reports whether a rule has an expression that matches only live objects.
func HasLiveOnly(rule argov1.ResourceIgnoreDifferences) bool {
	return slices.ContainsFunc(EntriesOf(rule), Entry.IsLiveOnly)
}

// Fields returns what a rule ignores, spelled the same for a plain and a live-only
// rule: as a JSON pointer where there is one, and otherwise as a plain expression.
func Fields(rule argov1.ResourceIgnoreDifferences) []string {
	fields := slices.Clone(rule.JSONPointers)
	for _, expression := range rule.JQPathExpressions {
		if !strings.HasSuffix(expression, maskSuffix) {
			fields = append(fields, asPointer(strings.TrimPrefix(expression, liveOnlyPrefix)))
		}
	}
	return fields
}

// AllKept reports whether each field that one of the old rules ignores is sure to have a rule among the new.
func AllKept(old, replacement []argov1.ResourceIgnoreDifferences) bool {
	for _, rule := range old {
		var kept, managers []string
		for _, other := range replacement {
			if Matches(other, manifest.Key{Group: rule.Group, Kind: rule.Kind, Namespace: rule.Namespace, Name: rule.Name}) {
				kept, managers = append(kept, Fields(other)...), append(managers, other.ManagedFieldsManagers...)
			}
		}
		if !sets.New(kept...).HasAll(Fields(rule)...) || !sets.New(managers...).HasAll(rule.ManagedFieldsManagers...) {
			return false
		}
	}
	return true
}

// asPointer returns the JSON pointer for an expression that only leads through maps, and any other as it is.
func asPointer(expression string) string {
	query, err := gojq.Parse(expression)
	if err != nil || query.Term == nil || query.Term.Index == nil {
		return expression
	}
	indexes := []*gojq.Index{query.Term.Index}
	for _, suffix := range query.Term.SuffixList {
		indexes = append(indexes, suffix.Index)
	}
	pointer := ""
	for _, index := range indexes {
		key, isKey := keyOf(index)
		if !isKey {
			return expression
		}
		pointer = jsontree.Child(pointer, key)
	}
	return pointer
}

// keyOf returns the key in .key or ["key"].
func keyOf(index *gojq.Index) (string, bool) {
	switch {
	case index == nil:
		return "", false
	case index.Start != nil && index.Start.Term != nil && index.Start.Term.Str != nil:
		return index.Start.Term.Str.Str, true
	}
	return index.Name, index.Name != ""
}

// Matches reports whether Argo CD applies a rule to an object. Groups and kinds may be patterns, names may not.
func Matches(rule argov1.ResourceIgnoreDifferences, key manifest.Key) bool {
	matches := func(pattern, text string) bool {
		compiled, err := glob.Compile(pattern)
		return err == nil && compiled.Match(text)
	}
	hasName := rule.Name == "" || rule.Name == key.Name
	inNamespace := rule.Namespace == "" || rule.Namespace == key.Namespace
	return hasName && inNamespace && matches(rule.Group, key.Group) && matches(rule.Kind, key.Kind)
}

// Validate returns an error for a rule that Argo CD would skip without a word.
func Validate(rule argov1.ResourceIgnoreDifferences) error {
	switch {
	case rule.Kind == "":
		return errors.New("it has no kind")
	case rule.Group == "core" || strings.Contains(rule.Group, "/"):
		return errors.New("its group must have no version, and is empty for core kinds")
	case strings.Contains(rule.Name+rule.Namespace, "*"):
		return errors.New("its name and namespace match exactly; leave one out to match all")
	case len(rule.JSONPointers)+len(rule.JQPathExpressions)+len(rule.ManagedFieldsManagers) == 0:
		return errors.New("it names no field")
	}
	for _, pointer := range rule.JSONPointers {
		if !strings.HasPrefix(pointer, "/") {
			return fmt.Errorf("%q is no JSON pointer", pointer)
		}
	}
	_, err := Compile([]argov1.ResourceIgnoreDifferences{rule})
	return err
}
