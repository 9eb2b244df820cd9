package reposerver

import (
	"path"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/wrapper"
)

// readWrapper gives one of our Kustomize wrappers its chart.
func (s *sourceReader) readWrapper() {
	layers, chart, err := wrapper.Read(s.Checkout.Files, folderOf(s.Spec))
	if err != nil || !s.Spec.Kustomize.IsZero() {
		return
	}
	values, err := render.Helm3.ReadValues([]byte(chart.Values))
	if err != nil {
		return
	}

	beside := s.Spec
	beside.Path = path.Join(chart.Home, chart.Name)
	from := s.locate(beside)
	if chart.Repo != "" {
		from = s.pulledByKustomize(chart.HelmChart)
	}
	s.startChart(from, render.Options{Values: values, ReleaseName: chart.ReleaseName, Namespace: chart.Namespace, SkipCRDs: !chart.IncludeCRDs})
	s.Chart.Wrapper = layers
}
