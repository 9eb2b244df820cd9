package bridge

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/argo/inspect"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
)

// complete gives a release its rules, and guards it if it is an upgrade.
func complete(
	ctx context.Context, server reposerver.Environment, release *mapping.Release, around surroundings, opts Options,
) inspect.Inventory {
	keepRestartParameters(release)
	logins := around.sources.subchartLogins(release)
	rendered := renderRelease(ctx, environmentOf(server, release, logins), release, around, opts)
	rendered.Findings = append(rendered.Findings, logins.findings(release)...)
	inventory := inventoryOf(release, rendered)
	if release.Attach(rendered); isUpgrade(release, opts) && len(rendered.Objects) > 0 {
		// Attaching may have pinned the version in the release's files.
		server = environmentOf(server, release, logins)
		upgrade{release, server, deployedOf(server, release, opts.Output), opts}.guard(ctx)
	}
	return inventory
}

// renderRelease renders the Application that a release has just got, and analyses its chart.
func renderRelease(
	ctx context.Context, server reposerver.Environment, release *mapping.Release, around surroundings, opts Options,
) mapping.Rendered {
	work := charts.Work{
		Tasks: job.Analyse | job.KeepObjects | job.Contrast, ClusterDrift: !opts.SkipClusterDrift,
		FindRetyped: true, VersionSuffixed: release.Chart.VersionSuffixed,

		// No object is too large to be replaced, so an Application without a mode stays as it is.
		Apply: analysis.Apply{Choice: analysis.FixedMode, Replaces: argocd.HasOption(release.Adopted(), argocd.Replace)}}
	if mode := release.Mode(); mode != nil {
		work.Apply.Mode, work.Apply.Choice = *mode, analysis.ChooseMode
	}
	lookups := chartLookups{objects: around.lookups}
	// The objects at hand are not those of a remote cluster.
	if around.lookups != nil && !release.Chart.Remote {
		work.Lookup = lookups.answer
	}
	if previous := release.Previous(); previous != nil {
		work.Previous = &analysis.Previous{Previous: *previous}
		work.Deployed = func(ctx context.Context) (charts.Request, *fetch.Result) {
			return deployedOf(server, release, opts.Output).fetch(ctx, release)
		}
	}

	rendering := server.Render(ctx, release.Application, func(*reposerver.Source) charts.Work { return work })
	if len(rendering.Sources) == 0 || rendering.Sources[0].Fetched == nil || !rendering.IsWhole() {
		return failed(release, rendering)
	}
	source := rendering.Sources[0]
	if len(release.Files) > 0 {
		reposerver.WatchOnly(release.Application, rendering.Sources)
	}
	rendered := renderedOf(source)
	rendered.Findings = slices.Concat(rendered.Findings, source.Problems(server.Version, placeOf(release)),
		compareWithFlux(release, source), lookups.findings(release))
	// Only other values lift such a hold.
	hidesConfiguration := func(f finding.Finding) bool {
		return f.Effect == finding.Holds && (f.Code == finding.HiddenText || f.Code == finding.FrozenList)
	}
	if opts.FindRemedies || slices.ContainsFunc(rendered.Findings, hidesConfiguration) {
		rendered.Findings = append(rendered.Findings, remedyFindings(ctx, server.Charts, release, *source.Chart)...)
	}
	if work.Lookup != nil && !opts.KeptObjectsProtected && opts.Sync != mapping.SyncAdopt {
		var err error
		if rendered.KeptInCluster, err = keptInCluster(ctx, around.lookups.lookup, source.Result.Objects); err != nil {
			var findings report.List
			findings.Fail(finding.RenderFailed, placeOf(release), "The chart's objects cannot be looked up: %v.", err)
			return mapping.Rendered{Findings: findings}
		}
	}
	return rendered
}

func renderedOf(source *reposerver.Source) mapping.Rendered {
	result := source.Result
	rendered := mapping.Rendered{
		Rules: argocd.IgnoreDifferences(result.Rules), Findings: result.Findings, Mode: result.Mode,
		Revision: source.Fetched.Revision, Digest: source.Fetched.Digest, CoversNewFields: true,
	}
	for _, object := range result.Objects {
		rendered.Objects = append(rendered.Objects, &unstructured.Unstructured{Object: object.Content})
		if object.IsCRD() && object.Template != "" && !object.IsFromCRDsDirectory() {
			rendered.TemplatedCRDs = append(rendered.TemplatedCRDs, object.Name)
		}
	}
	return rendered
}

func placeOf(release *mapping.Release) report.Place {
	return report.Place{Object: finding.Object{Kind: "HelmRelease", Namespace: release.Namespace, Name: release.Name}}
}

func failed(release *mapping.Release, rendering *reposerver.Rendering) mapping.Rendered {
	for _, source := range rendering.Sources {
		if findings := source.Failure(placeOf(release)); findings != nil {
			return mapping.Rendered{Findings: findings}
		}
	}
	var findings report.List
	findings.Fail(finding.RenderFailed, placeOf(release), "The Application's source is not a chart.")
	return mapping.Rendered{Findings: findings}
}
