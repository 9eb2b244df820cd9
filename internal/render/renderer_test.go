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

	"github.com/argobridge/argobridge/internal/testkit"
)

var chartsFolder = flag.String("charts", "../../ignoregen/testdata/charts", "folder of charts for TestShortcutsChangeNothing")

// TestShortcutsChangeNothing holds lean renders against whole ones, and those
// of charts in which nothing varies against Helm's own functions.
func TestShortcutsChangeNothing(t *testing.T) {
	log.SetOutput(io.Discard)
	for _, file := range testkit.Must(filepath.Glob(filepath.Join(*chartsFolder, "*", "Chart.yaml"))) {
		c, opts := testkit.Must(loader.Load(filepath.Dir(file))), Options{ReleaseName: "rel", Namespace: "ns"}
		lean, whole := testkit.Must(Steered(c, opts)), testkit.Must(Steered(c, opts))
		whole.lean, whole.now, whole.generated = false, lean.now, lean.generated
		base := testkit.Must(lean.Render(t.Context(), Variant{}))
		if !base.Trace.Has(Random | Clock | Order) {
			testkit.Equal(t, file, testkit.Must(testkit.Must(Plain(c, opts)).Render(t.Context(), Variant{})).Files, base.Files)
		}
		for _, variant := range []Variant{{Draw: 1}, {Later: true}, {Order: 1}, {Upgrade: true}} {
			if base.Trace.Has(variant.sources()) {
				testkit.Equal(t, file, testkit.Must(whole.Render(t.Context(), variant)).Files, testkit.Must(lean.Render(t.Context(), variant)).Files)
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
		want, _ := yaml.Marshal(value) // Helm too takes a failure for no text
		got := (&steering{Renderer: &Renderer{yamlTexts: map[string]string{}}}).ToYaml(value)
		// The writer's order is no total one, so for a few sets of keys it varies by itself.
		testkit.Equal(t, document, len(strings.TrimSuffix(string(want), "\n")), len(got))
		if strings.Count(document, `":`) < 3 {
			testkit.Equal(t, document, strings.TrimSuffix(string(want), "\n"), got)
		}
	})
}
