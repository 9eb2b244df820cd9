package reposerver

import (
	"path"
	"strings"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/wrapper"
)

// readWrapper reports whether the source is one of our Kustomize wrappers, and then gives it the wrapper's chart.
func (s *sourceReader) readWrapper() bool {
	layers, chart, err := wrapper.Read(s.Checkout.Files, folderOf(s.Spec))
	if err != nil || !s.Spec.Kustomize.IsZero() {
		return false
	}
	values, err := render.Helm3.ReadValues([]byte(chart.Values))
	if err != nil {
		return false
	}

	beside := s.Spec
	beside.Path = path.Join(chart.Home, chart.Name)
	from := s.locate(beside)
	if chart.Repo != "" {
		// Kustomize does not get Argo CD's credentials.
		from = fetch.Source{Kind: fetch.HelmRepository, URL: chart.Repo, Chart: chart.Name, Version: chart.Version,
			Anonymous: s.Argo.Forbids(s.application.Spec.Project, chart.Repo)}
		if strings.HasPrefix(chart.Repo, "oci://") {
			from.Kind = fetch.OCI
		}
		if s.Credentials != nil {
			s.Credentials(&from)
		}
	}
	s.startChart(from, render.Options{Values: values, ReleaseName: chart.ReleaseName, Namespace: chart.Namespace, SkipCRDs: !chart.IncludeCRDs})
	s.Chart.Wrapper = layers
	return true
}
