package inspect

import (
	"slices"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// PostHooks reports the objects that keep a post hook from running. Argo CD runs one only once all others are Healthy.
func PostHooks(findings *report.List, objects []*manifest.Object) {
	hasHook := slices.ContainsFunc(objects, (*manifest.Object).IsPostHook)
	for _, o := range objects {
		if o.Role() != manifest.Resource || !hasHook {
			continue
		}
		at := report.Place{Object: o.Ref()}
		if o.Kind == "Ingress" {
			findings.Warn(finding.HookWaits, at,
				"The chart has a post hook, which Argo CD runs only once this Ingress has an address in its status. "+
					"Helm does not wait for that. If the ingress controller publishes none, no sync ends.")
		}
	}
}
