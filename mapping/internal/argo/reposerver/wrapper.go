package reposerver

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/wrapper"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/charts"
)

// WrapperRequest returns the request for an Application whose source is one of our
// Kustomize wrappers, given the files of the source's repository.
func WrapperRequest(application *argov1.Application, files fs.FS, argo *argocd.Installation) (charts.Request, error) {
	return wrapperRequest(application.Spec.GetSource(), application.Spec.Project, files, argo)
}

func wrapperRequest(
	source argov1.ApplicationSource, project string, files fs.FS, argo *argocd.Installation,
) (charts.Request, error) {
	layers, chart, err := wrapper.Read(files, folderOf(source))
	if err != nil {
		return charts.Request{}, err
	}
	values, err := render.Helm3.ReadValues([]byte(chart.Values))
	if err != nil {
		return charts.Request{}, errors.New("the wrapper's values are not a YAML map")
	}
	request := charts.Request{
		// Kustomize does not get Argo CD's logins.
		Source: fetch.Source{
			Kind: fetch.HelmRepository, URL: chart.Repo, Chart: chart.Name, Version: chart.Version,
			Anonymous: argo.Forbids(project, chart.Repo),
		},
		Values:          values,
		ReleaseName:     chart.ReleaseName,
		Namespace:       chart.Namespace,
		SkipCRDs:        !chart.IncludeCRDs,
		PostRender:      layers.Apply,
		PostRenderInput: jsontree.Canonical(layers),
	}
	switch {
	case chart.Repo == "":
		source.Path = path.Join(chart.Home, chart.Name)
		request.Source = SourceOf(source, project, argo)
	case strings.HasPrefix(chart.Repo, "oci://"):
		request.Source.Kind = fetch.OCI
	}
	return request, nil
}
