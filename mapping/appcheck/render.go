package appcheck

import (
	"bytes"
	"context"
	"slices"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
)

// render analyses the sources of an Application for the mode that it has, and as an upgrade if it is one.
func (r *repository) render(ctx context.Context, server reposerver.Environment, app *application) *reposerver.Rendering {
	apply := analysis.Apply{Mode: server.Argo.ModeOf(app.Typed, server.Version), Choice: analysis.FixedMode,
		Replaces: argocd.HasOption(app.Typed, argocd.Replace)}
	return server.Render(ctx, app.Typed, func(source *reposerver.Source) charts.Work {
		work := charts.Work{Tasks: job.Analyse | job.ListIgnored, OnlyUsedSchemas: true, ClusterDrift: true, Apply: apply, RulesAreGiven: true}
		if source.Chart != nil {
			r.addUpgrade(ctx, &work, server, app, source)
		}
		return work
	})
}

// guessesVersion reports whether a source's chart asks for the Kubernetes version, and none was given.
func guessesVersion(source *reposerver.Source) bool {
	return source.Fetched != nil && source.Chart.KubeVersion == "" && asksForKubeVersion(source.Fetched.Chart)
}

func asksForKubeVersion(c *chart.Chart) bool {
	asks := func(template *chart.File) bool { return bytes.Contains(template.Data, []byte("KubeVersion")) }
	return slices.ContainsFunc(c.Templates, asks) || slices.ContainsFunc(c.Dependencies(), asksForKubeVersion)
}

func (a *application) hasOption(option string) bool { return argocd.HasOption(a.Typed, option) }
