package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/health"
	"github.com/argobridge/argobridge/mapping"
)

const (
	finalizer        = ownPrefix + "finalizer"
	fargocdFinalizer = "fargocd.appscode.com/finalizer"
	// pollInterval is how often a release is looked at that waits for something which may send no event.
	pollInterval = 30 * time.Second
)

type reconciler struct {
	*config
	flux client.Client
	// liveFlux has no cache.
	liveFlux     client.Client
	events       record.EventRecorder
	applications applications
	capabilities *capabilityCache
	// schedules has a *schedule for each release. Losing it costs one more look at each source.
	schedules sync.Map
}

// helmRelease gives the few fields of a HelmRelease that the controller itself reads.
type helmRelease struct{ *unstructured.Unstructured }

func (h helmRelease) text(path ...string) string {
	value, _, _ := unstructured.NestedString(h.Object, path...)
	return value
}

func (h helmRelease) suspended() bool {
	value, _, _ := unstructured.NestedBool(h.Object, "spec", "suspend")
	return value
}

func (h helmRelease) interval() time.Duration {
	if interval, err := time.ParseDuration(h.text("spec", "interval")); err == nil && interval > 0 {
		return max(interval, time.Second)
	}
	return 10 * time.Minute
}

// request returns the value of the annotation that `flux reconcile` sets, and whether it is new.
func (h helmRelease) request() (string, bool) {
	value := h.GetAnnotations()["reconcile.fluxcd.io/requestedAt"]
	return value, value != "" && value != h.text("status", "lastHandledReconcileAt")
}

// Reconcile brings one release's Application and status up to date. Each step
// can be repeated, and all that it has to remember is on the two objects.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	h := helmRelease{newObject(helmReleaseKind)}
	if err := r.flux.Get(ctx, request.NamespacedName, h.Unstructured); err != nil {
		r.schedules.Delete(request.NamespacedName)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	var again time.Duration
	var err error
	switch {
	case h.GetDeletionTimestamp() != nil:
		again, err = r.finalize(ctx, h)
	case h.suspended():
		err = r.suspend(ctx, h)
	default:
		// The finalizer comes first, so that no Application outlives its release.
		err = r.setFinalizer(ctx, h, true)
		if err == nil {
			again, err = r.deploy(ctx, h)
		}
	}
	switch {
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err):
		return ctrl.Result{RequeueAfter: time.Second}, nil // A cache was behind.
	case err != nil && ctx.Err() == nil:
		// Whoever owns the release may not see the controller's log.
		state := health.State{Phase: health.PhaseWaiting, Reason: "ReconcileFailed", Message: err.Error()}
		return ctrl.Result{}, errors.Join(err, r.setStatus(ctx, h, state, nil))
	case err != nil:
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: again}, nil
}

func (r *reconciler) suspend(ctx context.Context, h helmRelease) error {
	application, err := r.applications.find(ctx, client.ObjectKeyFromObject(h))
	if err != nil {
		return err
	}
	if err := r.applications.spare(ctx, application); err != nil {
		return err
	}
	if err := r.applications.stopAutomation(ctx, application); err != nil {
		return err
	}
	// As in Flux, the conditions stay and the generation counts as seen, so that dependants can go on.
	status := h.status()
	status.ObservedGeneration = h.GetGeneration()
	_, err = r.patchStatus(ctx, h, status)
	return err
}

func (r *reconciler) finalize(ctx context.Context, h helmRelease) (time.Duration, error) {
	if !slices.ContainsFunc(h.GetFinalizers(), isOurs) {
		return 0, nil
	}
	application, _, err := r.applications.findLive(ctx, client.ObjectKeyFromObject(h), nil)
	switch {
	case err != nil:
		return 0, err
	case h.suspended():
		if err := r.applications.stopAutomation(ctx, application); err != nil {
			return 0, err
		}
	case application != nil:
		// Flux's "orphan" has no finalizer, like any other word.
		how := cmp.Or(mapping.Deletion(h.text("spec", "uninstall", "deletionPropagation")), mapping.DeletionBackground)
		return pollInterval, r.applications.deleteWithWorkloads(ctx, application, how)
	}
	return 0, client.IgnoreNotFound(r.setFinalizer(ctx, h, false))
}

func isOurs(name string) bool { return name == finalizer || name == fargocdFinalizer }

// setFinalizer adds or removes ours. It takes the place of fargocd's.
func (r *reconciler) setFinalizer(ctx context.Context, h helmRelease, present bool) error {
	current := h.GetFinalizers()
	if present && slices.Contains(current, finalizer) && !slices.Contains(current, fargocdFinalizer) {
		return nil
	}
	before, finalizers := h.DeepCopy(), slices.DeleteFunc(current, isOurs)
	if present {
		finalizers = append(finalizers, finalizer)
	}
	h.SetFinalizers(finalizers)
	return r.flux.Patch(ctx, h.Unstructured, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}
