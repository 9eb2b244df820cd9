package render

import (
	"flag"
	"fmt"
	"io"
	"log"
	"path/filepath"
	"testing"

	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

var chartsFolder = flag.String("charts", "../../../ignoregen/testdata/charts",
	"directory of charts for TestShortcutsChangeNothing")

// TestShortcutsChangeNothing holds partial renders against whole ones,
// and the renders of charts in which nothing varies against Helm's own functions.
func TestShortcutsChangeNothing(t *testing.T) {
	log.SetOutput(io.Discard)
	opts := Options{ReleaseName: "rel", Namespace: "ns"}
	filesOf := func(r *Renderer, variant Variant) []File {
		return testkit.Must(r.Render(t.Context(), variant)).Files
	}
	for _, file := range testkit.Must(filepath.Glob(filepath.Join(*chartsFolder, "*", "Chart.yaml"))) {
		c := testkit.Must(loader.Load(filepath.Dir(file)))
		partial := testkit.Must(Steered(c, opts))

		// This one never renders the base, so none of its renders is partial.
		whole := testkit.Must(Steered(c, opts))
		// The two have to agree on the time and on their certificates.
		whole.now = partial.now
		whole.generated = partial.generated

		base := testkit.Must(partial.Render(t.Context(), Variant{}))
		if !base.Trace.Has(Random | Clock | Order) {
			plain := testkit.Must(Plain(c, opts))
			testkit.Equal(t, file, filesOf(plain, Variant{}), base.Files)
		}
		for _, variant := range []Variant{{Draw: 1}, {Later: true}, {Order: 1}, {Upgrade: true}} {
			if base.Trace.Has(variant.sources()) {
				testkit.Equal(t, file, filesOf(whole, variant), filesOf(partial, variant))
			}
		}
	}
}

func TestTheDefinitionOfTheHighestLibraryCopyWins(t *testing.T) {
	const library = "type: library"
	define := func(text string) string { return `{{define "name"}}` + text + `{{end}}` }
	for _, texts := range [][3]string{{"a", "a", "a"}, {"a", "b", "a"}, {"b", "a", "a"}, {"a", "a", "b"}} {
		f := files{
			"templates/t.yaml":      `{{include "name" .}}`,
			"charts/one/Chart.yaml": "", "charts/two/Chart.yaml": "",
			"charts/zed/Chart.yaml": library, "charts/zed/templates/_h.tpl": define(texts[0]),
			"charts/one/charts/lib/Chart.yaml": library, "charts/one/charts/lib/templates/_h.tpl": define(texts[1]),
			"charts/two/charts/lib/Chart.yaml": library, "charts/two/charts/lib/templates/_h.tpl": define(texts[2]),
		}
		for _, construct := range []constructor{Plain, Steered} {
			testkit.Equal(t, fmt.Sprint(texts), texts[0], testkit.Must(renderText(t, construct, f, Options{})))
		}
	}
}
