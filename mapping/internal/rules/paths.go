package rules

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/itchyny/gojq"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// Entry is one pointer or one expression of a rule.
type Entry struct {
	Text string
	IsJQ bool
}

// EntriesOf returns a rule's pointers, and then its expressions.
func EntriesOf(rule argov1.ResourceIgnoreDifferences) []Entry {
	var entries []Entry
	for _, pointer := range rule.JSONPointers {
		entries = append(entries, Entry{Text: pointer})
	}
	for _, expression := range rule.JQPathExpressions {
		entries = append(entries, Entry{Text: expression, IsJQ: true})
	}
	return entries
}

// WithEntries returns a rule for the same objects that has exactly these entries.
func WithEntries(rule argov1.ResourceIgnoreDifferences, entries []Entry) argov1.ResourceIgnoreDifferences {
	rule.JSONPointers, rule.JQPathExpressions = nil, nil
	for _, entry := range entries {
		if entry.IsJQ {
			rule.JQPathExpressions = append(rule.JQPathExpressions, entry.Text)
		} else {
			rule.JSONPointers = append(rule.JSONPointers, entry.Text)
		}
	}
	return rule
}

// IsLiveOnly reports whether the entry is our spelling of one that matches only live objects.
func (e Entry) IsLiveOnly() bool { return e.IsJQ && strings.HasPrefix(e.Text, liveOnlyPrefix) }

// IsForMask reports whether the entry only goes with a live-only one, and matches no real object.
func (e Entry) IsForMask() bool { return e.IsJQ && strings.HasSuffix(e.Text, maskSuffix) }

// MaskedField returns the pointer of the field that such an entry is for.
func (e Entry) MaskedField() string { return asPointer(strings.TrimSuffix(e.Text, maskSuffix)) }

// FieldIn returns the JSON pointer of the entry within a rule that has it.
func (e Entry) FieldIn(rule argov1.ResourceIgnoreDifferences) string {
	if e.IsJQ {
		return jsontree.Index("/jqPathExpressions", slices.Index(rule.JQPathExpressions, e.Text))
	}
	return jsontree.Index("/jsonPointers", slices.Index(rule.JSONPointers, e.Text))
}

// Removes returns the pointers of what the entry removes from an object, whether or not that has it.
// An expression that fails, or takes more than Argo CD's one second, removes nothing.
func (e Entry) Removes(content map[string]any) []string {
	if !e.IsJQ {
		if !strings.HasPrefix(e.Text, "/") {
			return nil
		}
		return []string{e.Text}
	}
	query, err := gojq.Parse("[path(" + e.Text + ")]")
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	// gojq changes the numbers in its input, and the content may be shared.
	output, _ := query.RunWithContext(ctx, jsontree.Clone(content)).Next()
	var pointers []string
	for _, steps := range jsontree.Get[[]any](output) {
		pointer := ""
		for _, step := range jsontree.Get[[]any](steps) {
			pointer = jsontree.Child(pointer, fmt.Sprint(step))
		}
		pointers = append(pointers, pointer)
	}
	return pointers
}

// Digest is how a file or a record names a rule that argobridge has written. Any edit of the rule changes it.
func Digest(rule argov1.ResourceIgnoreDifferences) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %q %q", rule.Group, rule.Kind, rule.Namespace, rule.Name,
		rule.JSONPointers, rule.JQPathExpressions, rule.ManagedFieldsManagers))
	return fmt.Sprintf("%x", sum[:4])
}
