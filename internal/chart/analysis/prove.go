package analysis

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/itchyny/gojq"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// maxProved is how many fields of one object are proved. Each costs a pass over the whole object.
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

// prove applies the rules for the ignored fields as Argo CD does. In every
// sample each pointer and expression has to remove exactly one value, and what
// remains may differ only where a finding says so.
func (a *analyzer) prove(ctx context.Context, ignored []ignoredField) error {
	varying := map[*manifest.Object][]*difference{}
	for _, d := range a.varyingValues() {
		varying[d.object] = append(varying[d.object], d)
	}
	for object, fields := range fieldsByObject(ignored) {
		fields = spreadOver(fields, maxProved)
		for i := range fields {
			fields[i].masked = false // No render has a mask.
		}
		withheld := len(varying[object]) - len(fields)
		forms := varying[object][0].forms
		if err := a.proveRule(ctx, ruleFor(object, fields, false), forms, withheld); err != nil {
			return fmt.Errorf("the rule for %s failed its check, which is a bug in argobridge: %w", object.Ref(), err)
		}
	}
	return nil
}

// proveRule applies a rule to each form of an object. Afterwards no more values may differ than were withheld.
func (a *analyzer) proveRule(ctx context.Context, rule Rule, forms []*manifest.Object, withheld int) error {
	normalized := make([]*manifest.Object, len(forms))
	for i, form := range forms {
		content, err := applyRule(ctx, rule, withStoredForm(form, rule))
		if err != nil {
			return err
		}
		normalized[i] = manifest.New(content, form.Template, form.Namespace)
	}
	left := diffForms(a.samples, normalized)
	left = slices.DeleteFunc(left, func(d *difference) bool { return d.kind != valueVaries })
	if len(left) > withheld {
		return fmt.Errorf("%s still differs", left[0].path.pointer())
	}
	return nil
}

// withStoredForm returns a copy of the object's content, with a UID as a live object has one. To a Secret
// it adds the keys under data that the API server makes of the ignored keys under stringData.
func withStoredForm(object *manifest.Object, rule Rule) map[string]any {
	content := jsontree.Clone(object.Content)
	if metadata := jsontree.Get[map[string]any](content, "metadata"); metadata != nil && metadata["uid"] == nil {
		metadata["uid"] = "live"
	}
	if !object.Is("", "Secret") {
		return content
	}
	for key, value := range jsontree.Get[map[string]any](content, "stringData") {
		if !slices.Contains(rule.JSONPointers, jsontree.Child("/stringData", key)) {
			continue
		}
		data := jsontree.Get[map[string]any](content, "data")
		if data == nil {
			data = map[string]any{}
			content["data"] = data
		}
		data[key] = fmt.Sprint(value)
	}
	return content
}

// applyRule returns the content without what the rule ignores. It fails unless that is one value for each entry.
func applyRule(ctx context.Context, rule Rule, content map[string]any) (map[string]any, error) {
	want := countScalars(content) - len(rule.JSONPointers) - len(rule.JQPathExpressions)
	document, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	for _, pointer := range rule.JSONPointers {
		document, err = removePointer(document, pointer)
		if err != nil {
			return nil, fmt.Errorf("%s removes nothing", pointer)
		}
	}
	for _, expression := range rule.JQPathExpressions {
		document, err = removeExpression(ctx, document, expression)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", expression, err)
		}
	}
	var normalized map[string]any
	if err := utiljson.Unmarshal(document, &normalized); err != nil {
		return nil, err
	}
	if got := countScalars(normalized); got != want {
		return nil, fmt.Errorf("it leaves %d values, not %d", got, want)
	}
	return normalized, nil
}

func removePointer(document []byte, pointer string) ([]byte, error) {
	patch, err := jsonpatch.DecodePatch([]byte(`[{"op":"remove","path":` + jqLiteral(pointer) + `}]`))
	if err != nil {
		return nil, err
	}
	return patch.Apply(document)
}

func removeExpression(ctx context.Context, document []byte, expression string) ([]byte, error) {
	query, err := gojq.Parse("del(" + expression + ")")
	if err != nil {
		return nil, err
	}
	var input any
	if err := json.Unmarshal(document, &input); err != nil {
		return nil, err
	}
	output, _ := query.RunWithContext(ctx, input).Next()
	if _, failed := output.(error); failed {
		// The text of a jq error quotes the value, which may be a secret.
		return nil, errors.Join(errors.New("it does not run"), ctx.Err())
	}
	return json.Marshal(output)
}

func countScalars(content map[string]any) int {
	count := 0
	jsontree.Walk(content, "", func(string, any) { count++ })
	return count
}
