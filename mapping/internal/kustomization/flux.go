package kustomization

import (
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
)

// reportNeedsFlux says which of Flux's own objects do work that no Application takes over.
func (p *Projection) reportNeedsFlux(o *object) {
	advice := map[string]string{
		"Alert":                 "It reports only on Flux's objects. Set up Argo CD's notifications in its place.",
		"Receiver":              "It tells only Flux of a push. Point that webhook at Argo CD's /api/webhook too.",
		"ImageUpdateAutomation": "It goes on updating Git as long as Flux's image controllers run. Keep those, or use Renovate or Argo CD Image Updater.",
		"ResourceSet":           "The Flux Operator goes on applying what it generates. Replace it with an ApplicationSet, or keep the operator.",
	}
	if advice[o.Kind] != "" {
		p.Findings.Warn(finding.NeedsFlux, o.at(""), "No Application replaces this object. %s", advice[o.Kind])
	}
}

// users says who names a Secret.
type users int

const (
	onlyFlux users = iota + 1
	others
)

// findSecretUsers goes by the name alone, and so errs on the side of other users. A release's values are the chart's, and not Flux's.
func (c *conversion) findSecretUsers() map[string]users {
	found := map[string]users{}
	for object := range c.appliedObjects {
		isFlux := deployed.IsFluxKind(object.GroupVersionKind().Group)
		jsontree.Walk(object.Object, "", func(pointer string, value any) {
			name, isText := value.(string)
			isReference := strings.HasSuffix(strings.ToLower(pointer), "secretref/name") ||
				jsontree.Within(pointer, "/spec/valuesFrom") || jsontree.Within(pointer, "/spec/postBuild/substituteFrom")
			switch {
			case !isText || jsontree.Within(pointer, "/metadata"):
			case !isFlux || jsontree.Within(pointer, "/spec/values"):
				found[name] = others
			case isReference:
				found[name] = max(found[name], onlyFlux)
			}
		})
	}
	return found
}
