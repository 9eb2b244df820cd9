package controller

import (
	"context"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/live"
)

// reachesWorkloads reports whether a release deploys to the cluster that has the HelmReleases. Only there can the controller
// protect the objects that Helm keeps. Elsewhere an Application with such an object does not prune.
func (r *reconciler) reachesWorkloads(h helmRelease) bool {
	_, isRemote, _ := unstructured.NestedFieldNoCopy(h.Object, "spec", "kubeConfig")
	isOwnCluster := r.bridge.DestinationServer == defaultServer || r.bridge.DestinationName == argov1.KubernetesInClusterName
	return !isRemote && (isOwnCluster || r.mode == modeManaged)
}

// protect protects the objects of the Application as it is now, and returns a finding for each that it could not.
func (o *rollout) protect(ctx context.Context) ([]finding.Finding, error) {
	if o.current == nil || !o.options.KeptObjectsProtected {
		return nil, nil
	}
	// The cache leaves the list of objects out.
	var whole argov1.Application
	if err := o.applications.direct.Get(ctx, client.ObjectKeyFromObject(o.current), &whole); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return live.Protect(ctx, o.liveFlux, &whole)
}

// protectOnceSynced protects what a sync has made, so that an edit of the Application by hand does not prune it either.
// An object that it cannot protect is found again before the next change.
func (o *rollout) protectOnceSynced(ctx context.Context) error {
	if o.schedule.isProtected || o.current.Status.Sync.Status != argov1.SyncStatusCodeSynced || o.current.Operation != nil {
		return nil
	}
	_, err := o.protect(ctx)
	o.schedule.isProtected = err == nil && o.current.Status.Sync.ComparedTo.Source.Equals(o.current.Spec.Source)
	return err
}

// awaitsRunningSync reports whether a change has to wait, since a sync may yet create an object that the next one would prune
// before it is protected. Argo CD would not begin that next one any sooner. A sync that keeps failing holds up no fix.
func (o *rollout) awaitsRunningSync() bool {
	// A hold is not to wait. The release has not been rendered yet, which is none.
	isHeld := slices.ContainsFunc(holdingCodes(o.release.Findings), func(code string) bool { return code != finding.NotRendered })
	if o.current == nil || o.current.Operation == nil || isHeld {
		return false
	}
	running := o.current.Status.OperationState
	return running == nil || running.Phase.Completed() || running.RetryCount == 0
}
