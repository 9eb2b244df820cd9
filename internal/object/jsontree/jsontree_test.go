package jsontree

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func tree(text string) (value any) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		panic(err)
	}
	return value
}

func TestChangedFields(t *testing.T) {
	for _, test := range []struct {
		before, after string
		want          []string
	}{
		{`{"a": 1, "b": [1]}`, `{"b": [1], "a": 1.0}`, nil},
		{`{"a": {"x/y": 1}}`, `{"a": {"x/y": 2}}`, []string{"/a/x~1y"}},
		{`{"a": 1}`, `{"b": 1}`, []string{"/a", "/b"}},
		{`{"a": [1, 2]}`, `{"a": [1, 3]}`, []string{"/a/1"}},
		{`{"a": [1]}`, `{"a": [1, 2]}`, []string{"/a"}},
		{`{"a": 1}`, `{"a": "1"}`, []string{"/a"}},
	} {
		if diff := cmp.Diff(test.want, ChangedFields(tree(test.before), tree(test.after))); diff != "" {
			t.Errorf("%s to %s: %s", test.before, test.after, diff)
		}
	}
}

func TestPointersKeepAnyKey(t *testing.T) {
	for _, key := range []string{"a", "", "a/b", "~1", "~/~0"} {
		pointer := Child("/top", key)
		if diff := cmp.Diff([]string{"top", key}, Split(pointer)); diff != "" || !Within(pointer, "/top") || Within(pointer, "/to") {
			t.Errorf("%q: %s", pointer, diff)
		}
	}
}

func TestMergeLeavesItsInputs(t *testing.T) {
	base, over := tree(`{"m": {"a": 1}, "l": [1]}`), tree(`{"m": {"b": 2}, "l": []}`)
	merged := Merge(Get[map[string]any](base), Get[map[string]any](over))
	if diff := cmp.Diff(`[{"l":[],"m":{"a":1,"b":2}},{"l":[1],"m":{"a":1}}]`, Canonical([]any{merged, base})); diff != "" {
		t.Error(diff)
	}
}
