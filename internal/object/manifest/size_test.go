package manifest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func randomSchema(random *rand.Rand, depth int) any {
	scalars := []any{
		"string", 12, true, nil, "", "it's <b> & \"c\"", "a: b", "ends with:", "- dash", "\tä\u2028", "# no comment", `^\d+$`,
		"one\n    two:\n\n- three\n", strings.Repeat("a long line that is folded, ", 9), map[string]any{}, []any{},
	}
	if depth == 0 || random.IntN(4) == 0 {
		return scalars[random.IntN(len(scalars))]
	}
	items, entries := []any{}, map[string]any{}
	for i := range 1 + random.IntN(4) {
		items = append(items, randomSchema(random, depth-1))
		entries[fmt.Sprint("key", i)] = items[i]
	}
	if random.IntN(3) == 0 {
		return items
	}
	return entries
}

func TestTheSizeAsJSONIsWithinItsBounds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		schema := map[string]any{"spec": randomSchema(random, 4)}
		text, size := string(testkit.Must(yaml.Marshal(schema))), len(jsontree.Canonical(schema))
		if least, most := sizeAsJSON(text); size < least || size > most {
			t.Fatalf("%d bytes are not between %d and %d:\n%s", size, least, most, text)
		}
	}
}

func TestAHashedCRDKnowsWhetherItIsTooLarge(t *testing.T) {
	const head = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: queues.example.com\n" +
		"spec:\n  versions:\n  - schema:\n      openAPIV3Schema:\n        properties:\n"
	for properties, want := range map[int]bool{1000: false, 8900: false, 9000: true, 20_000: true} {
		var text strings.Builder
		for i := range properties {
			fmt.Fprintf(&text, "          key%05d:\n            type: string\n", i)
		}
		for _, hashes := range []bool{false, true} {
			parser := NewParser("")
			parser.HashSchemas = hashes
			objects := testkit.Must(parser.Parse("", head+text.String()))
			testkit.Check(parser.RestoreSchemas(objects))
			testkit.Equal(t, fmt.Sprint(properties, " properties, hashed: ", hashes), want, objects[0].NeedsServerSideApply())
		}
	}
}
