package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/mapping/internal/read"
)

// Refresher does what Flux's intervals did. Argo CD keeps a render until the next commit, so by itself it would see neither a
// Secret that has changed in the cluster nor a new chart in a version range. It is not safe for concurrent use.
type Refresher struct {
	cluster   *cluster
	namespace string
	// refreshed has the last request for each Application.
	refreshed map[types.UID]refresh
}

type refresh struct {
	time time.Time
	// lastSync is the end of the last sync by then.
	lastSync time.Time
}

// NewRefresher returns one for the Applications on the plugin in Argo CD's namespace.
func NewRefresher(config *rest.Config, argoNamespace string) (*Refresher, error) {
	c, err := connect(config)
	return &Refresher{cluster: c, namespace: cmp.Or(argoNamespace, "argocd")}, err
}

// Refresh asks for a hard refresh of each Application whose interval has passed, or that has synced since the last one, after
// which its hooks are no longer due. At its interval it also syncs a Kustomization again whose sync has failed, as Flux does.
// It returns the names of the Applications. Call it every few seconds.
func (r *Refresher) Refresh(ctx context.Context, now time.Time) (names []string, err error) {
	all, err := read.All(ctx, r.cluster.as(""), argov1.ApplicationSchemaGroupVersionKind, client.InNamespace(r.namespace))
	if err != nil {
		return nil, err
	}
	known := r.refreshed
	r.refreshed = map[types.UID]refresh{}
	for _, object := range all {
		application, _ := asApplication(object) // What does not parse is not on the plugin.
		if application == nil || !argocd.IsOnPlugin(application) || application.DeletionTimestamp != nil {
			continue
		}
		last, next := known[application.UID], refresh{time: now}
		if state := application.Status.OperationState; state != nil && state.FinishedAt != nil {
			next.lastSync = state.FinishedAt.UTC()
		}
		interval, _ := time.ParseDuration(application.Annotations[policy.IntervalAnnotation])
		isDue := now.Sub(last.time) >= cmp.Or(interval, longestLifetime)
		if r.refreshed[application.UID] = last; application.Operation != nil || !isDue && next.lastSync.Equal(last.lastSync) {
			continue
		}
		if failure := r.request(ctx, object, isDue && needsRetry(application), application); failure != nil {
			err = errors.Join(err, fmt.Errorf("refreshing %s: %w", application.Name, failure))
			continue
		}
		r.refreshed[application.UID], names = next, append(names, application.Name)
	}
	return names, err
}

// needsRetry is for Kustomizations only. Flux does not try a failed upgrade again by default, and its hooks may not bear that.
func needsRetry(application *argov1.Application) bool {
	from, _ := policy.LinkOf(application)
	sync, state := application.Spec.SyncPolicy, application.Status.OperationState
	return from.Kind == policy.KustomizationKind && sync != nil && sync.IsAutomatedSyncEnabled() &&
		state != nil && state.Phase.Completed() && !state.Phase.Successful() && application.Status.Sync.Status == argov1.SyncStatusCodeOutOfSync
}

func (r *Refresher) request(ctx context.Context, object *unstructured.Unstructured, withSync bool, application *argov1.Application) error {
	metadata := map[string]any{"annotations": map[string]any{argov1.AnnotationKeyRefresh: argov1.RefreshTypeHard}}
	patch := map[string]any{"metadata": metadata}
	if sync := application.Spec.SyncPolicy; withSync {
		// With the version, the patch fails if the policy has just changed.
		metadata["resourceVersion"], patch["status"] = object.GetResourceVersion(), map[string]any{"operationState": nil}
		patch["operation"] = argov1.Operation{
			InitiatedBy: argov1.OperationInitiator{Automated: true},
			Sync:        &argov1.SyncOperation{Prune: sync.Automated.GetPrune(), SyncOptions: sync.SyncOptions},
		}
	}
	return r.cluster.as("").Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(jsontree.Canonical(patch))))
}
