package reposerver

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	argohelm "github.com/argoproj/argo-cd/v3/util/helm"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
)

func (s *sourceReader) readChart(ctx context.Context) (err error) {
	helm := cmp.Or(s.Spec.Helm, &argov1.ApplicationSourceHelm{})
	if err := argohelm.ValidateReleaseName(helm.ReleaseName); err != nil && helm.ReleaseName != "" {
		return errors.New("its releaseName is not valid")
	}

	s.startChart(s.locate(s.Spec), render.Options{
		ReleaseName:          cmp.Or(helm.ReleaseName, s.application.Name),
		Namespace:            cmp.Or(helm.Namespace, s.application.Spec.Destination.Namespace),
		SkipCRDs:             helm.SkipCrds,
		SkipTests:            helm.SkipTests,
		SkipSchemaValidation: helm.SkipSchemaValidation,
		KubeVersion:          helm.KubeVersion,
		APIVersions:          helm.APIVersions,
	})
	request := s.Chart
	request.Source.Credentials.PassToOtherHosts = request.Source.Credentials.PassToOtherHosts || helm.PassCredentials
	request.IgnoreMissingValuesFiles = helm.IgnoreMissingValueFiles
	if request.Values, err = request.Helm.ReadValues(helm.ValuesYAML()); err != nil {
		return errors.New("the values are not a YAML map")
	}
	if request.ValuesFiles, err = s.valuesFiles(ctx, helm); err != nil {
		return err
	}
	request.Parameters, err = s.parameters(ctx, helm)
	return err
}

// startChart adds to some options what follows from the environment.
func (s *sourceReader) startChart(from fetch.Source, opts render.Options) {
	opts.Helm, opts.KubeVersion = render.HelmOf(s.Version.String()), cmp.Or(opts.KubeVersion, s.KubeVersion)
	opts.Destination = s.application.Spec.Destination.Namespace
	if len(opts.APIVersions) == 0 {
		opts.APIVersions = s.APIVersions
	}
	s.Tool = argov1.ApplicationSourceTypeHelm
	s.Chart = &charts.Request{Source: from, Options: opts, Confidential: s.Confidential}
	s.Chart.CompleteSubchart = func(ctx context.Context, subchart *fetch.Source) error {
		return s.completeSubchart(ctx, subchart, s.application.Spec.Project)
	}
	// The fetcher gives the facts about a chart that it has fetched whole, but it knows no submodule, and no path in an artifact.
	switch files := s.Checkout.Files; {
	case files == nil:
	case from.Kind == fetch.OCI && folderOf(s.Spec) != "." && s.Spec.IsOCI():
		s.Chart.Checkout, s.Chart.Source.Chart = files, folderOf(s.Spec)
	case from.Kind == fetch.Git && (s.Checkout.OnDisk || s.Checkout.HasSubmodules()) && checkFolder(files, from.Chart) == nil:
		s.Chart.Checkout = files
	}
}

// parameters has one for each name and kind, since Argo CD keeps them in maps.
func (s *sourceReader) parameters(ctx context.Context, helm *argov1.ApplicationSourceHelm) ([]charts.Parameter, error) {
	var parameters []charts.Parameter
	add := func(parameter charts.Parameter) {
		isReplaced := func(old charts.Parameter) bool { return old.Kind == parameter.Kind && old.Name == parameter.Name }
		parameters = append(slices.DeleteFunc(parameters, isReplaced), parameter)
	}
	for _, parameter := range helm.Parameters {
		kind := charts.Set
		if parameter.ForceString {
			kind = charts.SetString
		}
		add(charts.Parameter{Kind: kind, Name: parameter.Name, Value: escapeCommas(s.environment().Envsubst(parameter.Value))})
	}
	for _, parameter := range helm.FileParameters {
		place, err := s.resolve(ctx, parameter.Path)
		if err != nil {
			return nil, err
		}
		file, err := place.read()
		if err != nil {
			return nil, err
		}
		add(charts.Parameter{Kind: charts.SetFile, Name: parameter.Name, File: file})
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
