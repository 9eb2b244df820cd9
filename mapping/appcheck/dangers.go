package appcheck

import (
	"context"
	"slices"

	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/apptree"
	"github.com/argobridge/argobridge/mapping/internal/argo/forecast"
)

// reportDangers adds what the change since the base revision would do that it must not do unasked.
func (r *repository) reportDangers(ctx context.Context, input *apptree.Input) error {
	outcomes, general, err := forecast.Between(ctx, input, r.Tree, r.comparison.Base)
	// The check has its own findings for what does not render.
	dangersIn := func(findings []finding.Finding) []finding.Finding {
		return slices.DeleteFunc(findings, func(f finding.Finding) bool { return forecast.NameOf(f) == "" })
	}
	byTree := map[*apptree.Application]*application{}
	for _, app := range r.applications {
		byTree[app.Application] = app
	}
	r.findings = append(r.findings, dangersIn(general)...)
	for _, outcome := range outcomes {
		switch app := byTree[outcome.Later]; {
		case app == nil:
			r.findings = append(r.findings, dangersIn(outcome.Findings)...)
		case outcome.Change == forecast.Unknown && app.isWhole:
			app.findings = append(app.findings, outcome.Findings...)
		default:
			app.findings = append(app.findings, dangersIn(outcome.Findings)...)
		}
	}
	return err
}
