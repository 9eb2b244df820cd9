package conformance

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
)

// pairMaker makes two objects that differ here and there. Each scalar that they
// share holds "same", and each of the others "differs", so a result can be judged by its text.
type pairMaker struct {
	*rand.Rand
	keys  []string
	count int
	// unfixable allows differences in order and shape.
	unfixable bool
}

func (m *pairMaker) pair(depth int) (a, b any) {
	m.count++
	switch kind := m.IntN(4 + 4*min(depth, 1)); {
	case kind < 3:
		same := fmt.Sprint("same", m.count)
		return same, same
	case kind == 3:
		prefix := []string{"", "--flag=", fmt.Sprint("--f", m.count, "=")}[m.IntN(3)]
		return fmt.Sprint(prefix, "differs", m.count, "a"), fmt.Sprint(prefix, "differs", m.count, "b")
	case kind < 6:
		x, y := map[string]any{}, map[string]any{}
		for range m.IntN(4) {
			key := m.keys[m.IntN(len(m.keys))]
			if x[key], y[key] = m.pair(depth - 1); m.unfixable && m.IntN(12) == 0 {
				delete(y, key)
			}
		}
		return x, y
	}
	x, y := []any{}, []any{}
	for range m.IntN(4) {
		first, second := m.pair(depth - 1)
		x, y = append(x, first), append(y, second)
	}
	if m.unfixable && m.IntN(6) == 0 {
		slices.Reverse(y)
	}
	return x, y
}

func scalars(object *unstructured.Unstructured, word string) (count int) {
	jsontree.Walk(object.Object["spec"], "", func(_ string, value any) {
		if text, _ := value.(string); strings.Contains(text, word) {
			count++
		}
	})
	return count
}

// FuzzRules checks, with Argo CD's normalizer, that for any pair of objects the
// rules hide each difference that no error covers, and nothing else.
func FuzzRules(f *testing.F) {
	for seed := range uint64(400) {
		f.Add(seed, []string{"a/b~c", `"\(x)`, "0", "-", "", "é", "end", "a.b"}[seed%8])
	}
	f.Fuzz(func(t *testing.T, seed uint64, key string) {
		if !utf8.ValidString(key) || len(key) > 200 {
			t.Skip()
		}
		m := pairMaker{
			Rand:      rand.New(rand.NewPCG(seed, 0)),
			keys:      []string{"name", "containers", "env", "value", key},
			unfixable: seed%3 == 0,
		}
		var objects [2]*unstructured.Unstructured
		var renders [][]byte
		first, second := m.pair(5)
		for i, spec := range []any{first, second} {
			objects[i] = testkit.Object([]string{"apiVersion: v1, kind: Pod", "apiVersion: x.io/v1, kind: X"}[seed%2] +
				", metadata: {name: o}")
			objects[i].Object["spec"] = map[string]any{"containers": spec}
			renders = append(renders, testkit.Must(yamlstream.Marshal(objects[i].Object)))
		}
		result, err := ignoregen.FromManifests(t.Context(), renders, ignoregen.ManifestOptions{})
		if err != nil {
			t.Fatalf("%v\n%s---\n%s", err, renders[0], renders[1])
		}
		for _, object := range objects {
			shared := scalars(object, "same")
			testkit.Check(normalizerFor(result.Rules).Normalize(object))
			// In a list that is both reordered and changed, what moved cannot be told from what varies.
			if !m.unfixable && scalars(object, "same") != shared {
				t.Errorf("the rules %v hide what does not differ in\n%s", result.Rules, renders[0])
			}
		}
		if !finding.HasError(result.Findings) {
			testkit.Equal(t, string(testkit.Must(json.Marshal(result))), objects[0], objects[1])
		}
	})
}
