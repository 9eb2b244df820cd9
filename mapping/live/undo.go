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

// mayBePruned reports whether Flux may yet fetch a commit that removes the HelmRelease. Without
// its guard against pruning, the release would then be uninstalled. So Flux first has to catch up.
func (g *gate) mayBePruned(ctx context.Context) (bool, error) {
	key := g.labelledParent()
	if key.Name == "" {
		return false, nil
	}
	lagging, err := g.catchUp(ctx, key)
	if err != nil {
		return false, err
	}
	parent, err := g.Flux.find(ctx, kustomizationKind, key)
	switch {
	case err != nil:
		return false, err
	case parent == nil || !deployed.Applies(parent, inventoryKey(g.kind, g.key)):
		g.findings.Warn(finding.NotInGit, g.atOriginal(""),
			"Kustomization %s no longer applies the %s, so it runs on but does not follow Git. "+
				"Revert the commit that removed it.", key, g.kind.Kind)
		return false, nil
	case lagging == nil || !prunes(parent):
		return false, nil
	}
	g.findings.Warn(finding.NotInGit, g.atOriginal(""),
		"Flux has not confirmed that Kustomization %s is up to date, and a commit that removes the %s would "+
			"delete its objects. So it keeps its guard against pruning. Undo again once Flux is Ready.", key, g.kind.Kind)
	return true, nil
}

func prunes(kustomization *unstructured.Unstructured) bool {
	return jsontree.Get[bool](kustomization.Object, "spec", "prune")
}

func (f *fluxSide) liftFence(ctx context.Context, raised fence, keepPruneGuard bool) error {
	annotations := map[string]any{reconcileAnnotation: raised.Reconcile, pruneAnnotation: raised.Prune, cutoverAnnotation: nil}
	spec := map[string]any{"suspend": raised.Suspend}
	if raised.Undone {
		// Flux has had the rest back since the first undo, and may have changed it.
		delete(annotations, reconcileAnnotation)
		delete(spec, "suspend")
	}
	if keepPruneGuard {
		raised.Undone = true
		annotations[pruneAnnotation], annotations[cutoverAnnotation] = disabled, jsontree.Canonical(raised)
	}
	return f.change("lift the fence from "+f.name(), func() error {
		return f.patchOriginal(ctx, func() map[string]any { return annotations }, spec)
	})
}

func (f *fluxSide) warnOfLostDependencies(ctx context.Context) error {
	for _, wait := range deployed.Awaited(f.original, f.kind.Kind) {
		dependency, err := f.Flux.find(ctx, f.kind, wait.On)
		if err != nil {
			return err
		}
		if dependency == nil {
			f.findings.Warn(finding.MissingDependency, f.atOriginal(wait.Field),
				"%s %s has left Flux, and this one will wait for it for ever. Remove the entry.", f.kind.Kind, wait.On)
		}
	}
	return nil
}

// removeArgoMarks takes Argo CD's marks and our protection off the objects.
func (w *workloads) removeArgoMarks(ctx context.Context, target *Cluster) error {
	protector := w.protector(target)
	err := w.forEachObject(ctx, target, func(_ argov1.ResourceStatus, object *metav1.PartialObjectMetadata) error {
		return protector.withdraw(ctx, object)
	})
	if err != nil {
		return err
	}
	return w.removeMarks(ctx, target, w.argoMarks())
}

// giveBackToFlux lifts the fence, and keeps the guards against pruning for as long as Git may lack the object.
func (m *move) giveBackToFlux(ctx context.Context, target *Cluster) error {
	if err := m.warnOfLostDependencies(ctx); err != nil {
		return err
	}
	mayBePruned, err := m.mayBePruned(ctx)
	if err == nil && !mayBePruned {
		err = m.unguardNamespaces(ctx, target)
	}
	if err != nil {
		return err
	}
	f, _ := m.fence()
	return m.liftFence(ctx, f, mayBePruned)
}
