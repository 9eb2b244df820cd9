package controller

import (
	"context"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/live"
)

// Only the deletion of a HelmRelease is to delete its workloads. So an Application has no cascading finalizer until then.

// keepOnDeletion also holds against `argocd app delete`, which adds that finalizer itself. Argo CD reads it from 3.4 on.
const keepOnDeletion = "Delete=false"

func isCascading(finalizer string) bool {
	return strings.HasPrefix(finalizer, argov1.ResourcesFinalizerName)
}

// spareWorkloads makes an Application leave its objects if someone deletes it.
func spareWorkloads(application *argov1.Application) {
	application.Finalizers = slices.DeleteFunc(application.Finalizers, isCascading)
	if application.Spec.SyncPolicy == nil {
		application.Spec.SyncPolicy = &argov1.SyncPolicy{}
	}
	application.Spec.SyncPolicy.SyncOptions = application.Spec.SyncPolicy.SyncOptions.AddOption(keepOnDeletion)
}

// spare does that to an Application that exists, which may be nil. One that cannot be rendered anew needs it too.
func (a applications) spare(ctx context.Context, application *argov1.Application) error {
	if application == nil {
		return nil
	}
	return a.edit(ctx, application, spareWorkloads)
}

// deleteWithWorkloads deletes the Application of a release that is being deleted.
func (a applications) deleteWithWorkloads(ctx context.Context, application *argov1.Application, how mapping.Deletion) error {
	err := a.edit(ctx, application, func(application *argov1.Application) {
		if sync := application.Spec.SyncPolicy; sync != nil {
			sync.SyncOptions = sync.SyncOptions.RemoveOption(keepOnDeletion)
		}
	})
	if err != nil {
		return err
	}
	return live.Delete(ctx, a.direct, application, how)
}

// edit patches an Application if the change makes a difference, unless it is already being deleted.
func (a applications) edit(ctx context.Context, application *argov1.Application, change func(*argov1.Application)) error {
	changed := application.DeepCopy()
	change(changed)
	if application.DeletionTimestamp != nil || equality.Semantic.DeepEqual(application, changed) {
		return nil
	}
	if err := a.direct.Patch(ctx, changed, client.MergeFromWithOptions(application, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	*application = *changed
	return nil
}

// warnOfDeletion records an Event if someone else has just deleted an Application with a cascade, which an older Argo CD obeys.
// It looks at the change itself, since the Application can be gone before its release is next reconciled.
func (r *reconciler) warnOfDeletion(ctx context.Context, before, after client.Object) {
	wasJustDeleted := before.GetDeletionTimestamp() == nil && after.GetDeletionTimestamp() != nil
	if !wasJustDeleted || !slices.ContainsFunc(after.GetFinalizers(), isCascading) {
		return
	}
	release, key := newObject(helmReleaseKind), r.applications.releaseOf(after)
	if key.Name == "" || r.flux.Get(ctx, key, release) != nil || release.GetDeletionTimestamp() != nil {
		return
	}
	r.events.Eventf(release, corev1.EventTypeWarning, "ApplicationDeleted",
		"Application %s was deleted by hand, with a cascade, and is made anew. From 3.4 on Argo CD leaves its workloads. "+
			"An older one deletes them, and the new passwords will not open data on volumes that have stayed.", after.GetName())
}
