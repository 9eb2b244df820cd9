package reposerver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/charts"
)

// ChartRequest returns the request for an Application whose one source is a chart. It reads no repository.
func ChartRequest(ctx context.Context, application *argov1.Application, argo *argocd.Installation) (charts.Request, error) {
	s := sourceReader{Reader: &Reader{Argo: argo}, application: application, source: application.Spec.GetSource()}
	return s.chartRequest(ctx)
}

func (s sourceReader) chartRequest(ctx context.Context) (charts.Request, error) {
	helm := cmp.Or(s.source.Helm, &argov1.ApplicationSourceHelm{})
	request := charts.Request{
		Source:                   s.fetchSource(s.source),
		IgnoreMissingValuesFiles: helm.IgnoreMissingValueFiles,
		ReleaseName:              cmp.Or(helm.ReleaseName, s.application.Name),
		Namespace:                cmp.Or(helm.Namespace, s.application.Spec.Destination.Namespace),
		SkipCRDs:                 helm.SkipCrds,
		SkipSchemaValidation:     helm.SkipSchemaValidation,
		KubeVersion:              helm.KubeVersion,
		APIVersions:              helm.APIVersions,
		Helm:                     s.Helm,
	}
	request.Source.Credentials.PassToOtherHosts = helm.PassCredentials
	request.ForbidsSubchart = func(url string) bool { return s.Argo.Forbids(s.application.Spec.Project, url) }
	var err error
	request.Values, err = s.Helm.ReadValues(helm.ValuesYAML())
	if err != nil {
		return charts.Request{}, errors.New("the values are not a YAML map")
	}
	for _, name := range helm.ValueFiles {
		if strings.ContainsAny(name, "*?[") {
			return charts.Request{}, unsupported("the values file %s is a pattern", name)
		}
		file, err := s.file(ctx, name)
		if errors.Is(err, fs.ErrNotExist) && helm.IgnoreMissingValueFiles {
			continue
		}
		if err != nil {
			return charts.Request{}, err
		}
		request.ValuesFiles = append(request.ValuesFiles, file)
	}
	request.Parameters, err = s.parameters(ctx, helm)
	return request, err
}

func (s sourceReader) parameters(ctx context.Context, helm *argov1.ApplicationSourceHelm) ([]charts.Parameter, error) {
	var parameters []charts.Parameter
	for _, parameter := range helm.Parameters {
		kind := charts.Set
		if parameter.ForceString {
			kind = charts.SetString
		}
		value := escapeCommas(s.environment().Envsubst(parameter.Value))
		parameters = append(parameters, charts.Parameter{Kind: kind, Name: parameter.Name, Value: value})
	}
	for _, parameter := range helm.FileParameters {
		file, err := s.file(ctx, parameter.Path)
		if err != nil {
			return nil, err
		}
		parameters = append(parameters, charts.Parameter{Kind: charts.SetFile, Name: parameter.Name, File: file})
	}
	return parameters, nil
}

// escapeCommas keeps Helm from splitting a value, unless that is one of its lists, such as {a,b}.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, `,`, `\,`).Replace(value)
}

// file resolves the name of a values file, or of a parameter's file.
func (s sourceReader) file(ctx context.Context, name string) (charts.File, error) {
	ref, rest, _ := strings.Cut(name, "/")
	sources := s.application.Spec.Sources
	isReferred := func(source argov1.ApplicationSource) bool { return source.Ref != "" && "$"+source.Ref == ref }
	if i := slices.IndexFunc(sources, isReferred); i >= 0 {
		content, err := s.readFrom(ctx, sources[i], s.environment().Envsubst(rest))
		if err != nil {
			return charts.File{}, fmt.Errorf("%s: %w", name, err)
		}
		return charts.File{Name: name, Given: true, Content: content}, nil
	}

	name = s.environment().Envsubst(name)
	if scheme, _, isURL := strings.Cut(name, "://"); isURL {
		return charts.File{}, unsupported("a values file comes through %s://", scheme)
	}
	if s.fetchSource(s.source).Kind == fetch.Git && !path.IsAbs(name) {
		name = path.Join(s.source.Path, name)
	}
	return charts.File{Name: strings.TrimPrefix(name, "/")}, nil
}

func (s sourceReader) readFrom(ctx context.Context, source argov1.ApplicationSource, name string) ([]byte, error) {
	checkout, err := s.Open(ctx, s.fetchSource(source))
	if err != nil {
		return nil, err
	}
	content, err := fs.ReadFile(checkout.Files, path.Clean(strings.TrimLeft(name, "/")))
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		return nil, pathErr.Err // The caller names the file as the Application does.
	}
	return content, err
}
