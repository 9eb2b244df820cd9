package bridge

import (
	"context"
	"fmt"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/charts"
	"github.com/argobridge/argobridge/mapping/internal/helmrelease"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

func newRenderer(opts Options) (*charts.Renderer, error) {
	return charts.NewRenderer(charts.Options{
		KubeVersion:      opts.KubeVersion,
		APIVersions:      opts.APIVersions,
		SkipClusterDrift: opts.SkipClusterDrift,
		Fetcher:          opts.Fetcher,
		ChartsDir:        opts.ChartsDir,
		DockerConfig:     opts.DockerConfig,
		Limits:           opts.Limits,
		Workers:          opts.Workers,
		CacheDir:         opts.CacheDir,
	})
}

func requestOf(release *mapping.Release) charts.Request {
	chart := release.Chart
	credentials := charts.FluxCredentials(chart.Credentials)
	credentials.PassToOtherHosts = chart.PassCredentials
	request := charts.Request{
		Source: fetch.Source{
			Kind:        fetch.Kind(chart.Kind),
			URL:         chart.URL,
			Chart:       chart.Name,
			Version:     chart.Version,
			PlainHTTP:   chart.PlainHTTP,
			Credentials: credentials,
		},
		ValuesFiles:              charts.FilesNamed(chart.ValuesFiles),
		IgnoreMissingValuesFiles: chart.IgnoreMissingValuesFiles,
		Values:                   chart.Values,
		ReleaseName:              chart.ReleaseName,
		Namespace:                chart.Namespace,
		SkipCRDs:                 chart.SkipCRDs,
		SkipSchemaValidation:     chart.SkipSchemaValidation,
		Confidential:             chart.Confidential,
		Helm:                     render.HelmOf(chart.ArgoVersion),
		Apply:                    applyOf(release.Application),
		FromFlux:                 true,
		VersionSuffixed:          chart.VersionSuffixed,
	}
	if chart.Folder != "" {
		request.Checkout = worktree.Open(chart.Folder, worktree.Options{})
	}
	if helmrelease.HasWrapper(release.Files) {
		request.PostRenderInput = release.Files
		request.PostRender = func(contents []map[string]any) ([]map[string]any, error) { return postRender(release, contents) }
	}
	return request
}

func applyOf(application *argov1.Application) analysis.Apply {
	if application == nil || application.Spec.SyncPolicy == nil {
		return analysis.AnyApply
	}
	switch options := application.Spec.SyncPolicy.SyncOptions; {
	case options.HasOption(policy.ServerSideApply):
		return analysis.ServerSide
	case options.HasOption(policy.Replace):
		// No object is too large to be replaced, so the Application will not turn to server-side apply.
		return analysis.AnyApply
	}
	return analysis.ClientSideIfPossible
}

func postRender(release *mapping.Release, contents []map[string]any) ([]map[string]any, error) {
	objects := make([]*unstructured.Unstructured, len(contents))
	for i, content := range contents {
		objects[i] = &unstructured.Unstructured{Object: content}
	}
	objects, err := release.PostRender(objects)
	patched := make([]map[string]any, len(objects))
	for i, object := range objects {
		patched[i] = object.Object
	}
	return patched, err
}

// renderRelease analyses a release's chart.
func renderRelease(
	ctx context.Context, renderer *charts.Renderer, release *mapping.Release, around surroundings, opts Options,
) mapping.Rendered {
	request := requestOf(release)
	logins := around.sources.subchartLogins(release)
	request.SubchartCredentials = logins.credentials
	work := charts.Work{Tasks: job.Analyse | job.KeepObjects | job.Contrast}
	lookups := chartLookups{objects: around.lookups}
	// The objects at hand are not those of a remote cluster.
	if around.lookups != nil && !release.Chart.Remote {
		work.Lookup = lookups.answer
	}
	if release.Existing != nil {
		work.Previous = previousOf(release)
		work.Deployed = func(ctx context.Context) (charts.Request, *fetch.Result) {
			return fetchDeployed(ctx, renderer, release)
		}
	}
	fetched, result, err := renderer.FetchAndRun(ctx, request, work)
	if err != nil {
		return failed(release, charts.Explain(err))
	}
	unlikeFlux, err := compareWithFlux(release, fetched, result)
	if err != nil {
		return failed(release, fmt.Sprintf("The chart cannot be compared with what Flux renders: %v.", err))
	}
	rendered := mapping.Rendered{
		Findings:        slices.Concat(result.Findings, unlikeFlux, lookups.findings(release)),
		Revision:        fetched.Revision,
		Digest:          fetched.Digest,
		CoversNewFields: true,
	}
	if fetched.StaleDigest {
		rendered.Findings = append(rendered.Findings, report.StaleDigest(placeOf(release))...)
	}
	rendered.Findings = append(rendered.Findings, logins.findings(release)...)
	if opts.FindRemedies {
		rendered.Findings = append(rendered.Findings, remedyFindings(ctx, renderer, release, request)...)
	}
	for _, object := range result.Objects {
		rendered.Objects = append(rendered.Objects, &unstructured.Unstructured{Object: object.Content})
		if object.IsCRD() && object.Template != "" && !object.IsFromCRDsDirectory() {
			rendered.TemplatedCRDs = append(rendered.TemplatedCRDs, object.Name)
		}
	}
	if work.Lookup != nil && !opts.KeptObjectsProtected && opts.Sync != mapping.SyncAdopt {
		if rendered.KeptInCluster, err = keptInCluster(ctx, around.lookups.lookup, result.Objects); err != nil {
			return failed(release, fmt.Sprintf("The chart's objects cannot be looked up: %v.", err))
		}
	}
	for _, rule := range result.Rules {
		rendered.Rules = append(rendered.Rules, argov1.ResourceIgnoreDifferences(rule))
	}
	return rendered
}

func placeOf(release *mapping.Release) report.Place {
	return report.Place{Object: finding.Object{Kind: "HelmRelease", Namespace: release.Namespace, Name: release.Name}}
}

func failed(release *mapping.Release, message string) mapping.Rendered {
	var findings report.List
	findings.Fail(finding.RenderFailed, placeOf(release), "%s", message)
	return mapping.Rendered{Findings: findings}
}
