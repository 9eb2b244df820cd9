package analysis

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// maxProved is how many fields of one object are proved. Each costs a skip the whole object.
const maxProved = 64

// spreadOver returns at most count items, from all parts of the list.
func spreadOver[T any](items []T, count int) []T {
	if len(items) <= count {
		return items
	}
	chosen := make([]T, count)
	for i := range chosen {
		chosen[i] = items[i*(len(items)-1)/(count-1)]
	}
	return chosen
}

// prove runs the rules for the ignored fields on every sample. They have to remove from each form
// of an object as many values as they are for, and what remains may differ only where a finding says so.
func (e *evidence) prove(ignored []ignoredField) error {
	varying := map[*manifest.Object][]*difference{}
	for _, d := range e.varyingValues() {
		varying[d.object] = append(varying[d.object], d)
	}
	for object, fields := range fieldsByObject(ignored) {
		fields = spreadOver(fields, maxProved)
		if err := e.proveRule(fields, varying[object][0].forms, len(varying[object])-len(fields)); err != nil {
			return fmt.Errorf("the rule for %s failed its check, which is a bug in argobridge: %w", object.Ref(), err)
		}
	}
	return nil
}

// proveRule takes the forms of one object. Afterwards no more of their values may differ than were withheld.
func (e *evidence) proveRule(fields []ignoredField, forms []*manifest.Object, withheld int) error {
	rules := rule.Set{ruleFor(forms[0], fields, false)}
	normalized := make([]*manifest.Object, len(forms))
	for i, form := range forms {
		// With a UID a live-only rule applies too. YAML may have read the name as a number.
		identity := map[string]any{"metadata": map[string]any{"uid": "live", "name": form.Name}}
		whole := &unstructured.Unstructured{Object: jsontree.Merge(form.Content, identity)}
		rest := rules.Without(whole).Object
		if removed := countScalars(whole.Object) - countScalars(rest); removed != len(fields) {
			return fmt.Errorf("it removes %d values, not %d", removed, len(fields))
		}
		normalized[i] = manifest.New(rest, form.Template, form.Namespace)
	}

	left := slices.DeleteFunc(diffForms(e.samples, normalized), func(d *difference) bool { return d.kind != valueVaries })
	if len(left) > withheld {
		return fmt.Errorf("%s still differs", left[0].path.pointer())
	}
	return nil
}

func countScalars(content map[string]any) int {
	count := 0
	jsontree.Walk(content, "", func(string, any) { count++ })
	return count
}
