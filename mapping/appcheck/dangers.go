package appcheck

import (
	"context"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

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
	r.findings = slices.Concat(r.findings, dangersIn(general), r.comparison.SourcesInDoubt())
	for _, outcome := range outcomes {
		switch app := byTree[outcome.Later]; {
		case app == nil:
			r.findings = append(r.findings, dangersIn(outcome.Findings)...)
		case outcome.Change == forecast.Unknown && app.isWhole:
			app.findings = append(app.findings, outcome.Findings...)
		default:
			app.addDangers(dangersIn(outcome.Findings))
			if r.Fix {
				app.restart.source, app.restart.parameters = outcome.RestartParameters(ctx)
			}
		}
	}
	return err
}

// restart is what makes Pods restart although a rule keeps their checksum.
type restart struct {
	source     int
	parameters []argov1.HelmParameter
}

// addDangers leaves out what a finding about the rule says already.
func (a *application) addDangers(dangers []finding.Finding) {
	for _, danger := range dangers {
		isSame := func(f finding.Finding) bool {
			return f.Code == finding.BroadRule && f.Object == danger.Object && f.Field == danger.Field
		}
		if danger.Severity == finding.Error || !slices.ContainsFunc(a.findings, isSame) {
			a.findings = append(a.findings, danger)
		}
	}
}
