package analysis

import (
	"github.com/argobridge/argobridge/internal/finding"
	"github.com/argobridge/argobridge/internal/manifest"
)

func (a *analyzer) reportLookups() {
	for _, s := range a.samples {
		for _, call := range s.trace.Lookups {
			a.findings = append(a.findings, finding.Finding{
				Code: finding.Lookup, Severity: finding.Warning, File: call.Template,
				Object: finding.Object{Kind: call.Kind, Namespace: call.Namespace, Name: call.Name},
				Message: "The template looks this up in the cluster, and under Argo CD finds nothing. The rules keep values that it " +
					"would generate instead; set anything else that it read from there in the values.",
			})
		}
	}
}

// reportReleaseState reports where an upgrade renders differently from the install that Argo CD always renders.
func (a *analyzer) reportReleaseState(upgrade sample) {
	type place struct {
		object  *manifest.Object
		pointer string
	}
	// An upgrade may draw its random values in another order.
	variesAnyway := map[place]bool{}
	for _, d := range a.differences {
		variesAnyway[place{d.object, d.path.pointer()}] = true
	}
	for _, d := range compare([]sample{a.samples[0], upgrade}) {
		switch {
		case variesAnyway[place{d.object, d.path.pointer()}]:
		case d.kind == nameVaries:
			a.report(finding.ReleaseState, finding.Warning, d.field,
				"The name follows the revision, which under Argo CD is always 1: a Job will not run again, and a change to it "+
					"fails to sync. Make it a hook, or name it after what it runs.")
		case d.kind == presenceVaries:
			a.report(finding.ReleaseState, finding.Warning, d.field,
				"The object is rendered only on install or only on upgrade, and Argo CD always renders an install. "+
					"Check that the release is sound that way, or switch the object in the values.")
		default:
			a.report(finding.ReleaseState, finding.Warning, d.field,
				"The field differs between install and upgrade, and Argo CD always renders revision 1 of an install. "+
					"If a running release needs the upgrade's value, set it in the values.")
		}
	}
}
