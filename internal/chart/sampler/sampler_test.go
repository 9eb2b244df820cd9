package sampler

import (
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestOnlyAChartThatFailsForTheStandInsIsRenderedPlainly(t *testing.T) {
	for template, want := range map[string]string{
		"a: {{ randAlpha 4 }}":        "steered",
		`{{ fail "always" }}`:         "steered plain fails",
		`{{ repeat 2000000000 "x" }}`: "steered fails",
	} {
		c := &chart.Chart{Metadata: &chart.Metadata{Name: "a"}, Templates: []*chart.File{{Name: "templates/a.yaml", Data: []byte(template)}}}
		var got []string
		_, err := SteeredOrPlain(t.Context(), c, Options{ReleaseName: "r"}, manifest.NewParser(""), func(s *Sampler, isSteered bool) error {
			got = append(got, map[bool]string{true: "steered", false: "plain"}[isSteered])
			_, err := s.Sample(t.Context(), render.Variant{})
			return err
		})
		if err != nil {
			got = append(got, "fails")
		}
		testkit.Equal(t, template, want, strings.Join(got, " "))
	}
}
