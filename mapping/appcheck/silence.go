package appcheck

import (
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/apptree"
)

// SilenceAnnotation is argobridge.github.io/silence, for an Application or an ApplicationSet.
// It has a line "CODE: REASON" for each kind of finding that is not to be reported for it, nor fixed.
const SilenceAnnotation = apptree.SilenceAnnotation

// Silenced is a finding that an Application has asked not to get.
type Silenced struct {
	finding.Finding
	Reason string `json:"reason"`
}

func sortOut(s apptree.Silence, findings []finding.Finding) (reported []finding.Finding, silenced []Silenced) {
	for _, f := range findings {
		if reason := s[f.Code]; reason != "" {
			silenced = append(silenced, Silenced{Finding: f, Reason: reason})
		} else {
			reported = append(reported, f)
		}
	}
	return reported, silenced
}
