package appcheck

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// SilenceAnnotation is for an Application or an ApplicationSet. It has a line "CODE: REASON"
// for each kind of finding that is not to be reported for it, nor fixed.
const SilenceAnnotation = "argobridge.github.io/silence"

// Silenced is a finding that an Application has asked not to get.
type Silenced struct {
	finding.Finding
	Reason string `json:"reason"`
}

// silence has the reason for each silenced code.
type silence map[string]string

// silenceOf also returns a finding for each line that silences nothing.
func silenceOf(object *unstructured.Unstructured) (silence, report.List) {
	at := report.Place{Object: finding.ObjectOf(object), Field: jsontree.Child("/metadata/annotations", SilenceAnnotation)}
	reasons := silence{}
	var problems report.List
	for line := range strings.Lines(jsontree.Get[string](object.Object, jsontree.Split(at.Field)...)) {
		code, reason, _ := strings.Cut(line, ":")
		code, reason = strings.TrimSpace(code), strings.TrimSpace(reason)
		switch {
		case code == "" && reason == "":
		case !finding.IsCode(code):
			problems.Warn(finding.InvalidInput, at, "No finding has the code %q, so this line silences nothing.", code)
		case reason == "":
			problems.Warn(finding.InvalidInput, at, "A finding is silenced only with a reason. Write \"%s: REASON\".", code)
		default:
			reasons[code] = reason
		}
	}
	return reasons, problems
}

func (s silence) sort(findings []finding.Finding) (reported []finding.Finding, silenced []Silenced) {
	for _, f := range findings {
		if reason := s[f.Code]; reason != "" {
			silenced = append(silenced, Silenced{Finding: f, Reason: reason})
		} else {
			reported = append(reported, f)
		}
	}
	return reported, silenced
}
