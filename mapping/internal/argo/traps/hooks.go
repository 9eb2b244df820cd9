package traps

import (
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

const (
	argoHook = "argocd.argoproj.io/hook"
	helmHook = "helm.sh/hook"
)

// CheckHooks looks for the known traps in the hooks among some objects.
func CheckHooks(objects []*manifest.Object) []finding.Finding {
	hasArgoHooks := map[string]bool{}
	for _, o := range objects {
		hasArgoHooks[o.Namespace] = hasArgoHooks[o.Namespace] || o.Annotation(argoHook) != ""
	}
	var findings report.List
	for _, o := range objects {
		at := report.Place{Object: o.Ref(), Field: "/metadata/annotations", File: o.Template}
		phases, events := o.Annotation(argoHook), o.Annotation(helmHook)
		switch {
		case phases != "" && events != "" && losesPhase(phases, events):
			findings.Warn(finding.MixedHooks, at.Under(helmHook),
				"Argo CD ignores this, since the object has its own hook annotation too. Name every phase in that one.")
		case phases == "" && o.Role() == manifest.SyncHook && hasArgoHooks[o.Namespace]:
			findings.Inform(finding.MixedHooks, at.Under(helmHook),
				"Other objects have Argo CD's own hook annotation. By its documentation it then ignores all of Helm's, "+
					"though its code does so only on one object. Use one kind.")
		}
		hasDeadline := jsontree.Get[any](o.Content, "spec", "activeDeadlineSeconds") != nil ||
			o.PodSpec()["activeDeadlineSeconds"] != nil
		if strings.Contains(phases, "PreDelete") && o.Is("batch", "Job") && !hasDeadline {
			findings.Warn(finding.UnboundedHook, at.At("/spec"),
				"The Application cannot be deleted until this PreDelete hook has succeeded, and it has no deadline. "+
					"Set activeDeadlineSeconds, so that a Job that hangs fails and says so.")
		}
	}
	return findings
}

// losesPhase reports whether Helm's annotation has an event that Argo CD's does not repeat. Charts often give both on purpose.
func losesPhase(phases, events string) bool {
	// A hook of the phase Sync is how a chart keeps a post hook from waiting, and Skip how it switches one off.
	listed := strings.Split(strings.ReplaceAll(phases, " ", ""), ",")
	if slices.Contains(listed, "Sync") || slices.Contains(listed, "Skip") {
		return false
	}
	for event, phase := range map[string]string{
		"pre-install": "PreSync", "pre-upgrade": "PreSync", "post-install": "PostSync", "post-upgrade": "PostSync",
		"pre-delete": "PreDelete", "post-delete": "PostDelete",
	} {
		if strings.Contains(events, event) && !slices.Contains(listed, phase) {
			return true
		}
	}
	return false
}
