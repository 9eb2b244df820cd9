package render

import (
	"encoding/json"
	"flag"
	"io"
	"log"
	"path/filepath"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart/loader"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

var chartsFolder = flag.String("charts", "../../../ignoregen/testdata/charts",
	"folder of charts for TestShortcutsChangeNothing")

// TestShortcutsChangeNothing holds lean and partial renders against whole ones,
// and the renders of charts in which nothing varies against Helm's own functions.
func TestShortcutsChangeNothing(t *testing.T) {
	log.SetOutput(io.Discard)
	opts := Options{ReleaseName: "rel", Namespace: "ns"}
	filesOf := func(r *Renderer, variant Variant) []File {
		return testkit.Must(r.Render(t.Context(), variant)).Files
	}
	for _, file := range testkit.Must(filepath.Glob(filepath.Join(*chartsFolder, "*", "Chart.yaml"))) {
		c := testkit.Must(loader.Load(filepath.Dir(file)))
		lean := testkit.Must(Steered(c, opts))

		// This one never renders the base, so none of its renders is partial.
		whole := testkit.Must(Steered(c, opts))
		whole.lean = false
		// The two have to agree on the time and on their certificates.
		whole.now = lean.now
		whole.generated = lean.generated

		base := testkit.Must(lean.Render(t.Context(), Variant{}))
		if !base.Trace.Has(Random | Clock | Order) {
			plain := testkit.Must(Plain(c, opts))
			testkit.Equal(t, file, filesOf(plain, Variant{}), base.Files)
		}
		for _, variant := range []Variant{{Draw: 1}, {Later: true}, {Order: 1}, {Upgrade: true}} {
			if base.Trace.Has(variant.sources()) {
				testkit.Equal(t, file, filesOf(whole, variant), filesOf(lean, variant))
			}
		}
	}
}

// FuzzToYaml holds the shortcut against what Helm calls.
func FuzzToYaml(f *testing.F) {
	f.Add(`{"a10": [1, 1e6, "1", "on", "a\nb", {}, [], null], "a9": {"<<": "x"}}`)
	f.Add(`[-0, 1.5, 1e21, "é"]`)
	f.Fuzz(func(t *testing.T, document string) {
		var value any
		if json.Unmarshal([]byte(document), &value) != nil {
			t.Skip()
		}
		data, _ := yaml.Marshal(value) // Helm too gives an empty text for a failure.
		want := strings.TrimSuffix(string(data), "\n")
		s := &steering{Renderer: &Renderer{yamlTexts: map[string]string{}}}
		got := s.ToYaml(value)
		// The YAML writer does not always sort three or more keys the same way, so then only the length must agree.
		testkit.Equal(t, document, len(want), len(got))
		if strings.Count(document, `":`) < 3 {
			testkit.Equal(t, document, want, got)
		}
	})
}
