package render

import (
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

// Helm executes z before a, so a prints what z has left in a map that they share.
func TestRandomValuePassedThroughSharedState(t *testing.T) {
	for _, c := range []struct {
		holder, key string
		helm        Helm
	}{
		{holder: "$", key: "password"},
		{holder: "$", key: "Files"},
		{holder: "$.Values", key: "password"},
		{holder: "$.Release", key: "password"},
		{holder: "$.Subcharts", key: "password"},
		{holder: "$.Subcharts.db", key: "password"},
		{holder: "$.Subcharts.db.Subcharts", key: "password"},
		{holder: "$.Chart", key: "Name", helm: Helm4},
	} {
		chart := files{
			"charts/db/Chart.yaml": "",
			"templates/z":          `{{ $_ := set ` + c.holder + ` "` + c.key + `" (randAlphaNum 16) }}`,
			"templates/a":          `{{ ` + c.holder + `.` + c.key + ` }}`,
		}
		r := testkit.Must(Steered(chart.load(), Options{ReleaseName: "rel", Helm: c.helm}))
		first := testkit.Must(r.Render(t.Context(), Variant{})).Files[0]
		second := testkit.Must(r.Render(t.Context(), Variant{Draw: 1})).Files[0]
		if first == second {
			t.Errorf("%s.%s: both draws give %q", c.holder, c.key, first.Text)
		}
	}
}

func TestUntouchedSharedStateAllowsPartialRenders(t *testing.T) {
	chart := files{"charts/db/Chart.yaml": "", "charts/db/templates/a": "a", "templates/a": "{{ randAlphaNum 8 }}"}
	for _, helm := range []Helm{Helm3, Helm4} {
		r := testkit.Must(Steered(chart.load(), Options{ReleaseName: "rel", Helm: helm}))
		testkit.Must(r.Render(t.Context(), Variant{}))
		testkit.Equal(t, helm.String(), true, r.base != nil)
	}
}
