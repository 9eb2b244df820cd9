package appcheck

import (
	"context"
	"slices"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// addUpgrade tells the analysis of a source what the Application has deployed, if that may differ.
func (r *repository) addUpgrade(
	ctx context.Context, work *charts.Work, server reposerver.Environment, app *application, source *reposerver.Source,
) {
	if r.NewFieldsWritten {
		return
	}

	// An annotation lists the fields that are known to be new. Without a base, all else is taken to be live.
	previous, deployed := policy.PreviousOf(app.Typed), source
	previous.SameSource = true
	if earlier := r.earlier(app); earlier != nil && r.comparison.Touches(app.Application) {
		then := server
		then.Argo, then.Checkouts = r.comparison.Base.Server.Argo, r.comparison.Base.Server.Checkouts
		before := reposerver.ChartLike(source, then.Read(ctx, earlier.Typed))
		if before == nil || !server.Charts.RenderAlike(ctx, *before.Chart, *source.Chart) {
			unwritten := previous.Unwritten
			previous, deployed = policy.PreviousOf(earlier.Typed), before
			// What was noted since the base is found again by the comparison.
			previous.Unwritten = slices.DeleteFunc(previous.Unwritten, func(f finding.Finding) bool { return !slices.Contains(unwritten, f) })
		}
	}
	if previous.SameSource && len(previous.Unwritten) == 0 {
		return
	}

	work.Previous = &analysis.Previous{
		Previous:  previous,
		FirstStep: "First fix the rules, which then let the field through, and sync once.",
		LastStep:  "Then fix the rules again, saying that the new fields are written.",
	}
	work.Deployed = func(ctx context.Context) (charts.Request, *fetch.Result) {
		if deployed == nil {
			return charts.Request{}, nil
		}
		fetched, _ := server.Charts.Fetch(ctx, *deployed.Chart) // Without a chart, what was deployed counts as not known.
		return *deployed.Chart, fetched
	}
}
