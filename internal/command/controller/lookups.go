package controller

import (
	"context"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/mapping"
)

// lookupObjects returns what the release's chart may look up, or nil. That matters only before Argo CD's first
// sync, which would drop what Flux's Helm had read. Later a lookup would find the objects of Argo CD itself.
func (o *rollout) lookupObjects() mapping.Getter {
	if hasBeenSynced(o.current) {
		return nil
	}
	return tenantView{cluster: o.liveFlux, namespace: o.GetNamespace(), isConfined: o.options.NoCrossNamespaceRefs}
}

// hasBeenSynced does not count a dry run, a sync of some objects or one that has failed.
func hasBeenSynced(application *argov1.Application) bool {
	return application != nil && (len(application.Status.History) > 0 || lastWholeSync(application) != nil)
}

// tenantView keeps a tenant's chart from reading with the controller's rights, since findings become Events.
// It cannot list, and so is asked only for ConfigMaps and Secrets.
type tenantView struct {
	cluster client.Reader
	// namespace is the release's. Secrets are read only there, and with isConfined ConfigMaps too.
	namespace  string
	isConfined bool
}

// Get answers Forbidden for an object that the chart may not see, whether or not it exists.
func (v tenantView) Get(ctx context.Context, key client.ObjectKey, object client.Object, opts ...client.GetOption) error {
	kind := object.GetObjectKind().GroupVersionKind().Kind
	if key.Namespace != v.namespace && (v.isConfined || kind != "ConfigMap") {
		return apierrors.NewForbidden(corev1.Resource(kind), key.Name, nil)
	}
	return v.cluster.Get(ctx, key, object, opts...)
}
