package helmrelease

import (
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// The analysis of a chart compares it with what the existing Application has deployed.
// This file only holds a release for which that comparison has not been made.

const thenSayWritten = "Then convert again, saying that the new fields are written."

// holdUnwritten keeps up the holds of an earlier upgrade.
func (p *Projection) holdUnwritten() {
	if p.Existing == nil || p.Chart.NewFieldsWritten {
		return
	}
	for _, earlier := range policy.Unwritten(p.Existing) {
		p.Findings.Hold(earlier.Code, report.Place{Object: earlier.Object, Field: earlier.Field},
			"An earlier upgrade added this generated field, and it is not known to be written. "+
				"See to it that the live object has it. %s", thenSayWritten)
	}
}

// holdNewRules holds the release for each generated rule that the existing Application lacks.
func (p *Projection) holdNewRules(generated []argov1.ResourceIgnoreDifferences) {
	previous := p.Previous()
	if previous == nil || previous.SameSource {
		return
	}
	for _, lacking := range previous.Rules.Lacks(argocd.RuleSet(generated)) {
		at := report.Place{Object: finding.Object{Kind: lacking.Kind, Namespace: lacking.Namespace, Name: lacking.Name}}
		for _, entry := range lacking.Entries() {
			p.Findings.Hold(finding.UnwrittenField, at.At(entry.Field()).See(finding.SetNewFieldsWritten),
				"The rule for %s is new, and may keep the field from being written. Analyse the chart as an upgrade, or "+
					"first sync the new values once under the old rules. %s", entry.Text, thenSayWritten)
		}
	}
}

// Previous returns what is known of the existing Application, or nil if there is none.
func (p *Projection) Previous() *rule.Previous {
	if p.Existing == nil || p.Application == nil {
		return nil
	}
	previous := policy.PreviousOf(p.Existing)
	previous.NowWritten = p.Chart.NewFieldsWritten
	// What a file in Git held earlier is not known.
	isFixed := !p.Chart.Floating && len(p.Files) == 0
	previous.SameSource = isFixed && equality.Semantic.DeepEqual(p.Existing.Spec.Source, p.Application.Spec.Source)
	return &previous
}

// Git returns where the files of the release will be.
func (p *Projection) Git() policy.Git { return p.settings.Git }
