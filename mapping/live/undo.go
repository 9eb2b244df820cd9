package live

import (
	"context"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
)

// undo takes Argo CD off the release before it lets Flux back on, so that the two never act at once.
func (m *move) undo(ctx context.Context) error {
	if state := m.state(); state == StateFinishing || state == StateFinished {
		m.findings.Block(finding.WrongState, m.atOriginal(""),
			"The release is %s, and there is no way back from there.", state)
		return nil
	}
	target, _ := m.target()
	if target == nil {
		return nil
	}
	if err := m.withdrawArgo(ctx, target); err != nil || m.refused() {
		return err
	}
	f, fenced := m.fence()
	if !fenced {
		return nil
	}
	if err := m.warnOfLostDependencies(ctx); err != nil {
		return err
	}
	mayBePruned, err := m.mayBePruned(ctx)
	if err != nil {
		return err
	}
	if !mayBePruned {
		if err := m.unguardNamespaces(ctx, target); err != nil {
			return err
		}
	}
	return m.liftFence(ctx, f, mayBePruned)
}

// withdrawArgo leaves alone an Application that no cut-over has made, unless its HelmRelease is fenced for it.
func (m *move) withdrawArgo(ctx context.Context, target *Cluster) error {
	if m.application == nil || m.state() == StateFlux {
		return nil
	}
	if m.application.Spec.SyncPolicy != nil && m.application.Spec.SyncPolicy.Automated != nil {
		err := m.change("switch automated sync off", func() error {
			return StopAutomation(ctx, m.Argo.client, m.application)
		})
		if err != nil {
			return err
		}
	}
	if err := m.stopSync(ctx); err != nil || m.refused() {
		return err
	}
	protector := m.protector(target)
	err := m.forEachObject(ctx, target, func(_ argov1.ResourceStatus, object *metav1.PartialObjectMetadata) error {
		return protector.withdraw(ctx, object)
	})
	if err != nil {
		return err
	}
	if err := m.removeMarks(ctx, target, m.argoMarks()); err != nil {
		return err
	}
	return m.deleteApplication(ctx)
}

// mayBePruned reports whether Flux may yet fetch a commit that removes the HelmRelease. Without
// its guard against pruning, the release would then be uninstalled. So Flux first has to catch up.
func (m *move) mayBePruned(ctx context.Context) (bool, error) {
	key := m.labelledParent()
	if key.Name == "" {
		return false, nil
	}
	lagging, err := m.catchUp(ctx, key)
	if err != nil {
		return false, err
	}
	parent, err := m.Flux.find(ctx, kustomizationKind, key)
	switch {
	case err != nil:
		return false, err
	case parent == nil || !deployed.Applies(parent, inventoryKey(m.kind, m.key)):
		m.findings.Warn(finding.NotInGit, m.atOriginal(""),
			"Kustomization %s no longer applies the %s, so it runs on but does not follow Git. "+
				"Revert the commit that removed it.", key, m.kind.Kind)
		return false, nil
	case lagging == nil || !prunes(parent):
		return false, nil
	}
	m.findings.Warn(finding.NotInGit, m.atOriginal(""),
		"Flux has not confirmed that Kustomization %s is up to date, and a commit that removes the %s would "+
			"delete its objects. So it keeps its guard against pruning. Undo again once Flux is Ready.", key, m.kind.Kind)
	return true, nil
}

func prunes(kustomization *unstructured.Unstructured) bool {
	return jsontree.Get[bool](kustomization.Object, "spec", "prune")
}

func (m *move) liftFence(ctx context.Context, f fence, keepPruneGuard bool) error {
	annotations := map[string]any{reconcileAnnotation: f.Reconcile, pruneAnnotation: f.Prune, cutoverAnnotation: nil}
	spec := map[string]any{"suspend": f.Suspend}
	if f.Undone {
		// Flux has had the rest back since the first undo, and may have changed it.
		delete(annotations, reconcileAnnotation)
		delete(spec, "suspend")
	}
	if keepPruneGuard {
		f.Undone = true
		annotations[pruneAnnotation], annotations[cutoverAnnotation] = disabled, jsontree.Canonical(f)
	}
	return m.change("lift the fence from "+m.name(), func() error {
		return m.patchOriginal(ctx, func() map[string]any { return annotations }, spec)
	})
}

func (m *move) warnOfLostDependencies(ctx context.Context) error {
	for _, wait := range deployed.Awaited(m.original, m.kind.Kind) {
		dependency, err := m.Flux.find(ctx, m.kind, wait.On)
		if err != nil {
			return err
		}
		if dependency == nil {
			m.findings.Warn(finding.MissingDependency, m.atOriginal(wait.Field),
				"%s %s has left Flux, and this one will wait for it for ever. Remove the entry.", m.kind.Kind, wait.On)
		}
	}
	return nil
}
