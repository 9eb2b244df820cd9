package rule

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// Rule is one entry of spec.ignoreDifferences. It converts to Argo CD's
// ResourceIgnoreDifferences with a plain Go conversion.
type Rule struct {
	// Group and Kind may be patterns. Group is empty for the core API.
	Group string `json:"group,omitempty"`
	Kind  string `json:"kind"`
	// Name and Namespace match exactly. One that is empty matches every object.
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`

	// JSONPointers name the ignored fields that are reached through maps alone.
	JSONPointers []string `json:"jsonPointers,omitempty"`
	// JQPathExpressions name the others: those in lists, those ignored only while
	// they have a certain value, and those ignored only in the live object.
	JQPathExpressions []string `json:"jqPathExpressions,omitempty"`
	// ManagedFieldsManagers is never set in a generated rule.
	ManagedFieldsManagers []string `json:"managedFieldsManagers,omitempty"`
}

// ID identifies an object. Its Namespace is the one that the object ends up in, and is empty for a cluster-scoped kind.
type ID struct {
	Group, Kind, Namespace, Name string
}

func idOf(object *unstructured.Unstructured) ID {
	return ID{Group: object.GroupVersionKind().Group, Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

// Matches reports whether Argo CD applies the rule to an object.
func (r Rule) Matches(id ID) bool {
	hasName := r.Name == "" || r.Name == id.Name
	inNamespace := r.Namespace == "" || r.Namespace == id.Namespace
	return hasName && inNamespace && matchesPattern(r.Kind, id.Kind) && matchesPattern(r.Group, id.Group)
}

func matchesPattern(pattern, text string) bool {
	compiled, err := glob.Compile(pattern)
	return err == nil && compiled.Match(text)
}

// Entries returns the rule's pointers, and then its expressions. Argo CD applies them in that order.
func (r Rule) Entries() []Entry {
	var entries []Entry
	for _, pointer := range r.JSONPointers {
		entries = append(entries, Entry{Text: pointer})
	}
	for _, expression := range r.JQPathExpressions {
		entries = append(entries, Entry{Text: expression, IsJQ: true})
	}
	return entries
}

// WithEntries returns a rule for the same objects that has exactly these entries.
func (r Rule) WithEntries(entries ...Entry) Rule {
	r.JSONPointers, r.JQPathExpressions = nil, nil
	for _, entry := range entries {
		if entry.IsJQ {
			r.JQPathExpressions = append(r.JQPathExpressions, entry.Text)
		} else {
			r.JSONPointers = append(r.JSONPointers, entry.Text)
		}
	}
	return r
}

// Validate returns an error for a rule that can match nothing, or that Argo CD cannot compile.
func (r Rule) Validate() error {
	isNoPointer := func(pointer string) bool { return !strings.HasPrefix(pointer, "/") }
	switch {
	case r.Kind == "":
		return errors.New("it has no kind")
	case r.Group == "core" || strings.Contains(r.Group, "/"):
		return errors.New("its group must have no version, and is empty for core kinds")
	case strings.Contains(r.Name+r.Namespace, "*"):
		return errors.New("its name and namespace match exactly; leave one out to match all")
	case len(r.Entries())+len(r.ManagedFieldsManagers) == 0:
		return errors.New("it names no field")
	}
	if i := slices.IndexFunc(r.JSONPointers, isNoPointer); i >= 0 {
		return fmt.Errorf("%q is no JSON pointer", r.JSONPointers[i])
	}
	for _, expression := range r.JQPathExpressions {
		if _, err := compile("del(" + expression + ")"); err != nil {
			return fmt.Errorf("the expression %q: %w", expression, err)
		}
	}
	return nil
}

// OfAnnotation returns the rule in a manifest's annotation argocd.argoproj.io/ignore-differences, which
// Argo CD reads from 3.6 on. Like Argo CD, it takes only jsonPointers, and skips a string that it cannot parse.
func OfAnnotation(manifest *unstructured.Unstructured) (_ Rule, found bool) {
	text := jsontree.Get[string](manifest.Object, "metadata", "annotations", "argocd.argoproj.io/ignore-differences")
	var annotated struct {
		JSONPointers []string `json:"jsonPointers"`
	}
	if text == "" || yamlstream.CheckAliases(text) != nil || yaml.Unmarshal([]byte(text), &annotated) != nil {
		return Rule{}, false
	}
	id := idOf(manifest)
	return Rule{Group: id.Group, Kind: id.Kind, Namespace: id.Namespace, Name: id.Name, JSONPointers: annotated.JSONPointers},
		len(annotated.JSONPointers) > 0
}
