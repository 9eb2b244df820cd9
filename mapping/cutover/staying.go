package cutover

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// A Kustomization cannot leave Flux while anything that it applies stays there, and nor can its parents.
// To take one out of Git all the same would make Flux delete all its objects.

// stayingFor returns, for each Kustomization that has to stay with Flux, the object that keeps it there.
// For one that is blocked, that is itself.
func (m Migration) stayingFor() map[finding.Object]finding.Object {
	moves, staying := map[finding.Object]bool{}, map[finding.Object]finding.Object{}
	for _, release := range m.Releases {
		object := finding.Object{Kind: policy.HelmReleaseKind, Namespace: release.Namespace, Name: release.Name}
		moves[object] = release.Decided().Application != nil
	}
	for _, k := range m.Kustomizations {
		if moves[k.object()] = !finding.Blocked(k.Findings); !moves[k.object()] {
			staying[k.object()] = k.object()
		}
	}
	if m.Source == nil || m.Kustomizations == nil {
		return staying
	}
	// Children come after their parents, so they are settled first.
	for _, build := range slices.Backward(m.Source.Builds()) {
		self := objectOf(build)
		for _, applied := range build.Objects {
			child := finding.ObjectOf(applied.Object)
			if moves[self] && child != self && deploys(applied.Object) && !moves[child] {
				moves[self], staying[self] = false, child
			}
		}
	}
	return staying
}

func deploys(object *unstructured.Unstructured) bool {
	return deployed.Deploys(object.GroupVersionKind().GroupKind())
}

// objectOf takes an entry that no Kustomization describes for the one that a bootstrap makes.
func objectOf(build fluxrepo.Build) finding.Object {
	if build.Kustomization == nil {
		return finding.Object{Kind: policy.KustomizationKind, Namespace: deployed.BootstrapName, Name: deployed.BootstrapName}
	}
	return finding.ObjectOf(build.Kustomization)
}

func (k Kustomization) object() finding.Object {
	return finding.Object{Kind: policy.KustomizationKind, Namespace: k.Namespace, Name: k.Name}
}

// holdStaying keeps Argo CD from syncing what Flux goes on applying.
func (m Migration) holdStaying() {
	staying := m.stayingFor()
	for _, k := range m.Kustomizations {
		child, stays := staying[k.object()]
		if !stays || k.Application == nil {
			continue
		}
		findings := report.List(k.Findings)
		findings.Hold(finding.StillNeeded, report.Place{Object: k.object()},
			"The Kustomization stays with Flux, since it applies %s, which cannot move. "+
				"Resolve that, or give it a Kustomization of its own, and convert again.", child)
		k.Findings = finding.Sorted(findings)
		policy.StopAutomation(k.Application)
	}
}
