package live

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
)

// patchOriginal applies a patch that is worked out from the latest HelmRelease. A merge
// patch keeps the fields that our types lack, and the version keeps it from undoing another's change.
func (m *move) patchOriginal(ctx context.Context, annotations func() map[string]any, spec map[string]any) error {
	return retryOnConflict(func() error {
		if err := m.reloadOriginal(ctx); err != nil {
			return err
		}
		return mergePatch(ctx, m.Flux.client, m.original, map[string]any{
			"metadata": map[string]any{
				"resourceVersion": m.original.GetResourceVersion(), "annotations": annotations(),
			},
			"spec": spec,
		})
	})
}

func (m *move) reloadOriginal(ctx context.Context) error {
	latest, err := m.Flux.find(ctx, m.kind, m.key)
	if err != nil {
		return err
	}
	if latest == nil || latest.GetDeletionTimestamp() != nil {
		return fmt.Errorf("the %s is being deleted", m.kind.Kind)
	}
	m.original = latest
	return nil
}

// raiseFence stops Flux from acting on the release, and makes sure that it has not acted since the comparison.
func (m *move) raiseFence(ctx context.Context, v *verification) error {
	if !m.isFenced() {
		description := "fence " + m.name() + ", so that Flux neither acts on it nor prunes it"
		err := m.change(description, func() error {
			return m.patchOriginal(ctx, m.fenceAnnotations, map[string]any{"suspend": true})
		})
		if err != nil {
			return err
		}
	}
	m.fenced.Store(m.atOriginal("").Object, true)
	atRest, err := m.awaitFluxAtRest(ctx)
	if err != nil {
		return err
	}
	if !atRest {
		return fmt.Errorf("it was fenced, but Flux was still at work on it after %s", m.Timeout)
	}
	before, now := v.status, m.fluxStatus()
	hasChanged := before.RunningVersion != now.RunningVersion ||
		m.kind == helmReleaseKind && jsontree.Canonical(before.History) != jsontree.Canonical(now.History)
	if hasChanged && !m.record.IsIdle() {
		m.findings.Block(finding.WrongState, m.atOriginal("/status/history"),
			"Flux has changed it since it was verified, so it was fenced but not synced. "+
				"Run the step again, or undo.")
	}
	return nil
}

func (m *move) fenceAnnotations() map[string]any {
	// What a fence that is already there has saved is what was there before any.
	f, found := m.fence()
	if !found || f.Undone {
		saved := func(key string) *string {
			if value, set := m.original.GetAnnotations()[key]; set {
				return &value
			}
			return nil
		}
		f.Suspend, f.Reconcile = nil, saved(reconcileAnnotation)
		if suspend, set := jsontree.Get[any](m.original.Object, "spec", "suspend").(bool); set {
			f.Suspend = &suspend
		}
		if !f.Undone {
			f.Prune = saved(pruneAnnotation)
		}
	}
	f.Application, f.ArgoCluster, f.Undone = client.ObjectKeyFromObject(m.desired).String(), m.argoID, false
	return map[string]any{
		cutoverAnnotation: jsontree.Canonical(f), reconcileAnnotation: disabled, pruneAnnotation: disabled,
	}
}

// awaitFluxAtRest waits for the end of an install or an upgrade, and reports whether that came in time.
func (m *move) awaitFluxAtRest(ctx context.Context) (bool, error) {
	// A controller that is running acknowledges a change at once, or has by then said that it is at work.
	const grace = 5 * time.Second
	began := time.Now()
	return m.await(ctx, "Flux to finish with the release", m.Timeout, func() (bool, error) {
		if err := m.reloadOriginal(ctx); err != nil {
			return false, err
		}
		acknowledged := deployed.Of(m.original).ObservedGeneration >= m.original.GetGeneration()
		if acknowledged && jsontree.Get[bool](m.original.Object, "spec", "suspend") {
			return true, nil
		}
		return !isAtWork(m.original) && (acknowledged || time.Since(began) >= min(grace, m.Timeout/2)), nil
	})
}
