package manifest

import (
	"testing"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

// FuzzDecodeDirectly holds the shortcut against Kubernetes' own reader.
func FuzzDecodeDirectly(f *testing.F) {
	for _, seed := range []string{
		"a: [1, on, ~, 2024-01-01, 0x10]",
		"a: &x {b: é}\nc: {<<: *x}",
		"1: 1.0",
		"a: !!binary /w==",
		"# nothing",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, ok := decodeDirectly(text); ok {
			var want map[string]any
			testkit.Check(utiljson.Unmarshal(testkit.Must(yaml.YAMLToJSON([]byte(text))), &want))
			testkit.Equal(t, text, want, got)
		}
	})
}
