package helmrelease

import (
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/mapping/internal/rules"
)

// Package bridge compares a render with what the existing Application has deployed.
// This file does what can be done without that, from the two lists of rules alone.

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

// holdNewRules holds the release for each field that has a rule now, and had none in the existing Application.
func (p *Projection) holdNewRules(generated []argov1.ResourceIgnoreDifferences) {
	if p.Existing == nil || p.rendersAsExisting() {
		return
	}
	for _, rule := range generated {
		key := manifest.Key{Group: rule.Group, Kind: rule.Kind, Namespace: rule.Namespace, Name: rule.Name}
		var known []string
		for _, old := range p.Existing.Spec.IgnoreDifferences {
			if rules.Matches(old, key) {
				known = append(known, rules.Fields(old)...)
			}
		}
		for _, field := range rules.Fields(rule) {
			if slices.Contains(known, field) {
				continue
			}
			at := report.Place{Object: key.Ref()}
			if strings.HasPrefix(field, "/") {
				at.Field = field
			}
			p.Findings.Hold(finding.UnwrittenField, at,
				"The rule for %s is new. If the live object lacks the field, the rule may keep it from being written. "+
					"In that case, first sync the new values once under the old rules. %s", field, thenSayWritten)
		}
	}
}

// rendersAsExisting reports whether the existing Application has this very chart and these very values.
func (p *Projection) rendersAsExisting() bool {
	// What a file in Git held earlier is not known.
	isFixed := !p.Chart.Floating && len(p.Files) == 0
	return isFixed && equality.Semantic.DeepEqual(p.Existing.Spec.Source, p.Application.Spec.Source)
}
