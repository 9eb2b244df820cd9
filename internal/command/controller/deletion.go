package controller

import (
	"context"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// warnOfDeletion records an Event if someone else has just deleted an Application with its workloads.
// It looks at the change itself, since the Application can be gone before its release is next reconciled.
func (r *reconciler) warnOfDeletion(ctx context.Context, before, after client.Object) {
	cascades := slices.ContainsFunc(after.GetFinalizers(), func(name string) bool {
		return strings.HasPrefix(name, argov1.ResourcesFinalizerName)
	})
	if before.GetDeletionTimestamp() != nil || after.GetDeletionTimestamp() == nil || !cascades {
		return
	}
	release, key := newObject(helmReleaseKind), r.applications.releaseOf(after)
	if key.Name == "" || r.flux.Get(ctx, key, release) != nil || release.GetDeletionTimestamp() != nil {
		return
	}
	r.events.Eventf(release, corev1.EventTypeWarning, "ApplicationDeleted",
		"Application %s was deleted by hand, and its workloads and generated passwords go with it. "+
			"A new one gets new passwords, which will not open data on volumes that have stayed.", after.GetName())
}
