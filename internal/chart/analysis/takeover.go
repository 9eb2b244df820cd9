package analysis

import (
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// observeForTakeover reports what a caller who sees only findings, and no objects, needs in order to
// judge a release safely. What matters only if Flux has deployed the chart is an info, which package mapping regrades.
func (r *reporter) observeForTakeover(chartVersion string) {
	for _, object := range r.base().objects {
		at := report.Place{Object: object.Ref()}
		switch {
		case object.IsHookWithData():
			r.findings.Hold(finding.HookReruns, at.At("/metadata/annotations"), "%s", manifest.HookWithDataWarning)
		case object.Role() != manifest.Resource:
			continue
		case object.OptsOutOfFluxDrift():
			r.findings.Inform(finding.Approximate, at.At("/metadata"),
				"The object opts out of Flux's drift correction. Argo CD's self-heal has no such mark.")
		}
		if field := fixedFieldWith(object, chartVersion); field != "" && object.Role() == manifest.Resource {
			r.findings.Inform(finding.PodsRestart, at.At(field),
				"This holds the chart's version, and cannot be changed. If Flux has added a suffix to the version, "+
					"the first sync by Argo CD fails, or creates another object.")
		}
	}
}

// fixedFieldWith returns a field that cannot be changed and that holds a string, or "".
func fixedFieldWith(object *manifest.Object, text string) string {
	fixed := []string{"/metadata/name"}
	if object.PodTemplate() != "" {
		fixed = append(fixed, "/spec/selector", "/spec/volumeClaimTemplates")
	}
	if object.Is("batch", "Job") {
		fixed = append(fixed, "/spec/template/metadata")
	}
	for _, field := range fixed {
		if text != "" && strings.Contains(jsontree.Canonical(jsontree.Get[any](object.Content, jsontree.Split(field)...)), text) {
			return field
		}
	}
	return ""
}
