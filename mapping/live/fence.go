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
func (f *fluxSide) patchOriginal(ctx context.Context, annotations func() map[string]any, spec map[string]any) error {
	return retryOnConflict(func() error {
		if err := f.reloadOriginal(ctx); err != nil {
			return err
		}
		return mergePatch(ctx, f.Flux.client, f.original, map[string]any{
			"metadata": map[string]any{
				"resourceVersion": f.original.GetResourceVersion(), "annotations": annotations(),
			},
			"spec": spec,
		})
	})
}

func (f *fluxSide) reloadOriginal(ctx context.Context) error {
	latest, err := f.Flux.find(ctx, f.kind, f.key)
	if err != nil {
		return err
	}
	if latest == nil || latest.GetDeletionTimestamp() != nil {
		return fmt.Errorf("the %s is being deleted", f.kind.Kind)
	}
	f.original = latest
	return nil
}

// raiseFence stops Flux from acting on the release, and makes sure that it has not acted since the comparison.
func (f *fluxSide) raiseFence(ctx context.Context, v *verification) error {
	if !f.isFenced() {
		description := "fence " + f.name() + ", so that Flux neither acts on it nor prunes it"
		err := f.change(description, func() error {
			return f.patchOriginal(ctx, f.fenceAnnotations, map[string]any{"suspend": true})
		})
		if err != nil {
			return err
		}
	}
	f.fenced.Store(f.atOriginal("").Object, true)
	atRest, err := f.awaitFluxAtRest(ctx)
	if err != nil {
		return err
	}
	if !atRest {
		return fmt.Errorf("it was fenced, but Flux was still at work on it after %s", f.Timeout)
	}
	before, now := v.status, f.fluxStatus()
	hasChanged := before.RunningVersion != now.RunningVersion ||
		f.kind == helmReleaseKind && jsontree.Canonical(before.History) != jsontree.Canonical(now.History)
	if hasChanged && !f.record.IsIdle() {
		f.findings.Block(finding.WrongState, f.atOriginal("/status/history"),
			"Flux has changed it since it was verified, so it was fenced but not synced. "+
				"Run the step again, or undo.")
	}
	return nil
}

func (p *planner) fenceAnnotations() map[string]any {
	// What a fence that is already there has saved is what was there before any.
	f, found := p.fence()
	if !found || f.Undone {
		saved := func(key string) *string {
			if value, set := p.original.GetAnnotations()[key]; set {
				return &value
			}
			return nil
		}
		f.Suspend, f.Reconcile = nil, saved(reconcileAnnotation)
		if suspend, set := jsontree.Get[any](p.original.Object, "spec", "suspend").(bool); set {
			f.Suspend = &suspend
		}
		if !f.Undone {
			f.Prune = saved(pruneAnnotation)
		}
	}
	f.Application, f.ArgoCluster, f.Undone = client.ObjectKeyFromObject(p.desired).String(), p.argoID, false
	return map[string]any{
		cutoverAnnotation: jsontree.Canonical(f), reconcileAnnotation: disabled, pruneAnnotation: disabled,
	}
}

// awaitFluxAtRest waits for the end of an install or an upgrade, and reports whether that came in time.
func (f *fluxSide) awaitFluxAtRest(ctx context.Context) (bool, error) {
	// A controller that is running acknowledges a change at once, or has by then said that it is at work.
	const grace = 5 * time.Second
	began := time.Now()
	return f.await(ctx, "Flux to finish with the release", f.Timeout, func() (bool, error) {
		if err := f.reloadOriginal(ctx); err != nil {
			return false, err
		}
		acknowledged := deployed.Of(f.original).ObservedGeneration >= f.original.GetGeneration()
		if acknowledged && jsontree.Get[bool](f.original.Object, "spec", "suspend") {
			return true, nil
		}
		return !isAtWork(f.original) && (acknowledged || time.Since(began) >= min(grace, f.Timeout/2)), nil
	})
}
