// Package apprender reads an Argo CD Application as Argo CD's repo server does,
// and says which chart it renders, and with what.
package apprender

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"helm.sh/helm/v3/pkg/strvals"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/render"
	"github.com/argobridge/argobridge/internal/wrapper"
	"github.com/argobridge/argobridge/mapping/internal/argocd"
	"github.com/argobridge/argobridge/mapping/internal/charts"
	"github.com/argobridge/argobridge/mapping/internal/repository"
)

// SourceOf returns where Argo CD fetches a source from, with the login that it has for that place.
func SourceOf(source argov1.ApplicationSource, project string, argo *argocd.Installation) fetch.Source {
	from := fetch.Source{URL: source.RepoURL, Chart: source.Chart, Version: source.TargetRevision}
	switch {
	case source.IsOCI():
		from.Kind, from.Chart = fetch.OCI, ""
	case source.Chart == "":
		from.Kind, from.Chart = fetch.Git, path.Clean(source.Path)
	case strings.Contains(source.RepoURL, "://"):
		from.Kind = fetch.HelmRepository
	default:
		from.Kind, from.URL = fetch.OCI, "oci://"+source.RepoURL
	}
	if secret := argo.Repository(source.RepoURL, project); secret != nil {
		from.PlainHTTP = repository.Value(secret, "insecureOCIForceHttp") == "true"
	}
	if secret := argo.Login(source.RepoURL, project); secret != nil {
		from.Credentials = fetch.Credentials{
			Username:    repository.Value(secret, "username"),
			Password:    repository.Value(secret, "password"),
			BearerToken: repository.Value(secret, "bearerToken"),
			ClientCert:  []byte(repository.Value(secret, "tlsClientCertData")),
			ClientKey:   []byte(repository.Value(secret, "tlsClientCertKey")),
			SSHKey:      []byte(repository.Value(secret, "sshPrivateKey")),
			KnownHosts:  []byte(argo.KnownHosts["ssh_known_hosts"]),
		}
	}
	from.Credentials.CA = []byte(argo.CA(source.RepoURL))
	return from
}

// ChartRequest returns the request for an Application whose one source is a chart.
func ChartRequest(application *argov1.Application, argo *argocd.Installation) (charts.Request, error) {
	source := application.Spec.GetSource()
	helm := cmp.Or(source.Helm, &argov1.ApplicationSourceHelm{})
	request := charts.Request{
		Source:                   SourceOf(source, application.Spec.Project, argo),
		IgnoreMissingValuesFiles: helm.IgnoreMissingValueFiles,
		ReleaseName:              cmp.Or(helm.ReleaseName, application.Name),
		Namespace:                cmp.Or(helm.Namespace, application.Spec.Destination.Namespace),
		SkipCRDs:                 helm.SkipCrds,
		SkipSchemaValidation:     helm.SkipSchemaValidation,
	}
	request.Source.Credentials.PassToOtherHosts = helm.PassCredentials
	for _, name := range helm.ValueFiles {
		name = strings.ReplaceAll(name, "$$", "$")
		if request.Source.Kind == fetch.Git && !path.IsAbs(name) {
			name = path.Join(source.Path, name)
		}
		request.Source.Files = append(request.Source.Files, strings.TrimPrefix(name, "/"))
	}
	var err error
	request.Values, err = valuesOf(helm)
	return request, err
}

// valuesOf returns what the Application itself sets. Its errors quote no value.
func valuesOf(helm *argov1.ApplicationSourceHelm) (map[string]any, error) {
	values, err := render.Helm3.ReadValues(helm.ValuesYAML())
	if err != nil {
		return nil, errors.New("the values are not a YAML map")
	}
	for _, parameter := range helm.Parameters {
		set := strvals.ParseInto
		if parameter.ForceString {
			set = strvals.ParseIntoString
		}
		if set(parameter.Name+"="+parameter.Value, values) != nil {
			return nil, fmt.Errorf("the parameter %s cannot be set", parameter.Name)
		}
	}
	return values, nil
}

// WrapperRequest returns the request for an Application whose source is one of our
// Kustomize wrappers, given the files of the source's repository.
func WrapperRequest(application *argov1.Application, files fs.FS, argo *argocd.Installation) (charts.Request, error) {
	source := application.Spec.GetSource()
	layers, chart, err := wrapper.Read(files, path.Clean(source.Path))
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
		},
		Values:      values,
		ReleaseName: chart.ReleaseName,
		Namespace:   chart.Namespace,
		SkipCRDs:    !chart.IncludeCRDs,
		PostRender:  layers.Apply,
	}
	switch {
	case chart.Repo == "":
		source.Path = path.Join(chart.Home, chart.Name)
		request.Source = SourceOf(source, application.Spec.Project, argo)
	case strings.HasPrefix(chart.Repo, "oci://"):
		request.Source.Kind = fetch.OCI
	}
	return request, nil
}
