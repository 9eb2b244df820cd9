package apptree

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// This file has the user's say in which findings are reported, and how.

// SilenceAnnotation is appcheck.SilenceAnnotation.
const SilenceAnnotation = "argobridge.github.io/silence"

// Silence has the reason for each silenced code.
type Silence map[string]string

// SilenceOf also returns a finding for each line that silences nothing.
func SilenceOf(object *unstructured.Unstructured) (Silence, report.List) {
	at := report.Place{Object: finding.ObjectOf(object), Field: jsontree.Child("/metadata/annotations", SilenceAnnotation)}
	reasons := Silence{}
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

// Silence returns what the Application and its set silence, and a finding for each line of its own that silences nothing.
func (a *Application) Silence() (Silence, report.List) {
	own, problems := SilenceOf(a.Object)
	all, _ := SilenceOf(a.Node.Unstructured)
	maps.Copy(all, own)
	return all, problems
}

// Graded returns the findings, sorted, as the settings want them reported.
func (s Settings) Graded(findings []finding.Finding) []finding.Finding {
	graded := slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return slices.Contains(s.Disable, f.Code) })
	for i := range graded {
		// Automated sync is not ours to switch off here.
		graded[i].Effect = ""
	}
	return finding.Sorted(finding.FailOn(graded, s.FailOn))
}
