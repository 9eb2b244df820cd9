package controller

import (
	"context"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/mapping"
)

// lookupObjects returns what the release's chart may look up, or nil. That matters only before Argo CD's first
// sync, which would drop what Flux's Helm had read. Later a lookup would find the objects of Argo CD itself.
func (o *rollout) lookupObjects() mapping.Getter {
	if hasBeenSynced(o.current) {
		return nil
	}
	history, _, _ := unstructured.NestedSlice(o.Object, "status", "history")
	return tenantView{
		cluster: o.liveFlux, namespace: o.GetNamespace(), isConfined: !o.crossNamespaceLookups, ranUnderFlux: len(history) > 0,
	}
}

// hasBeenSynced does not count a dry run, a sync of some objects or one that has failed.
func hasBeenSynced(application *argov1.Application) bool {
	return application != nil && (len(application.Status.History) > 0 || lastWholeSync(application) != nil)
}

// tenantView keeps a tenant's chart from reading with the controller's rights, since findings become Events.
// The chart sees only ConfigMaps and Secrets that it asks for by name.
type tenantView struct {
	cluster client.Reader
	// namespace is the release's. With isConfined, nothing is read in another.
	namespace  string
	isConfined bool
	// ranUnderFlux is set if the chart may have found something that Argo CD's first sync would drop.
	ranUnderFlux bool
}

// Get gives the same answer for an object that the chart may not see, whether or not it exists.
func (v tenantView) Get(ctx context.Context, key client.ObjectKey, object client.Object, opts ...client.GetOption) error {
	kind := object.GetObjectKind().GroupVersionKind()
	holdsData := kind.Group == "" && (kind.Kind == "ConfigMap" || kind.Kind == "Secret")
	if !holdsData || v.isConfined && key.Namespace != v.namespace {
		return v.refusal()
	}
	return v.cluster.Get(ctx, key, object, opts...)
}

// List shows the chart nothing.
func (v tenantView) List(context.Context, client.ObjectList, ...client.ListOption) error {
	return v.refusal()
}

// refusal is Forbidden, which holds the release, only if it has something to lose.
func (v tenantView) refusal() error {
	if v.ranUnderFlux {
		return apierrors.NewForbidden(schema.GroupResource{}, "", nil)
	}
	return apierrors.NewNotFound(schema.GroupResource{}, "")
}
