package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// referenceIndex finds the Flux objects that refer to "Kind/namespace/name".
const referenceIndex = "references"

// Flux's objects are read without their Go types, which would drop the fields of newer versions.
var helmReleaseKind = schema.GroupVersionKind{Group: "helm.toolkit.fluxcd.io", Version: "v2", Kind: "HelmRelease"}

func newObject(kind schema.GroupVersionKind) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object
}

func (r *reconciler) watch(ctx context.Context, manager ctrl.Manager, argo cluster.Cluster) error {
	referrers := []schema.GroupVersionKind{helmReleaseKind}
	for _, kind := range []string{"HelmRepository", "OCIRepository", "GitRepository", "HelmChart"} {
		groupKind := schema.GroupKind{Group: "source.toolkit.fluxcd.io", Kind: kind}
		served, err := manager.GetRESTMapper().RESTMapping(groupKind, "v1", "v1beta2", "v1beta1")
		if err == nil {
			referrers = append(referrers, served.GroupVersionKind)
		} else if !meta.IsNoMatchError(err) {
			return err
		}
	}
	users := func(kind string) handler.EventHandler {
		return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
			return r.releasesUsing(ctx, referrers, reference(kind, client.ObjectKeyFromObject(object)))
		})
	}
	builder := ctrl.NewControllerManagedBy(manager).For(newObject(helmReleaseKind)).
		WithOptions(controller.Options{MaxConcurrentReconciles: r.concurrency}).
		WatchesMetadata(&corev1.ConfigMap{}, users("ConfigMap")).WatchesMetadata(&corev1.Secret{}, users("Secret"))
	for _, kind := range referrers {
		if err := manager.GetFieldIndexer().IndexField(ctx, newObject(kind), referenceIndex, references); err != nil {
			return fmt.Errorf("watching %s: %w", kind.Kind, err)
		}
		builder.Watches(newObject(kind), users(kind.Kind))
	}
	byRelease := func(object client.Object) []string { return []string{r.applications.releaseOf(object).String()} }
	if err := argo.GetFieldIndexer().IndexField(ctx, &argov1.Application{}, releaseIndex, byRelease); err != nil {
		return fmt.Errorf("watching Applications: %w", err)
	}
	builder.WatchesRawSource(source.Kind[client.Object](argo.GetCache(), &argov1.Application{}, handler.Funcs{
		UpdateFunc: func(ctx context.Context, change event.UpdateEvent, _ workqueue.TypedRateLimitingInterface[ctrl.Request]) {
			r.warnOfDeletion(ctx, change.ObjectOld, change.ObjectNew)
		},
	}))
	return builder.WatchesRawSource(source.Kind[client.Object](argo.GetCache(), &argov1.Application{},
		handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
			release := r.applications.releaseOf(object)
			if release.Name == "" {
				return nil
			}
			return append(r.releasesUsing(ctx, referrers[:1], reference(helmReleaseKind.Kind, release)),
				ctrl.Request{NamespacedName: release})
		}))).Complete(r)
}

// releasesUsing follows references backwards, as from a Secret to a source to its releases.
func (r *reconciler) releasesUsing(
	ctx context.Context, referrers []schema.GroupVersionKind, target string,
) []ctrl.Request {
	var requests []ctrl.Request
	for i, kind := range referrers {
		var found unstructured.UnstructuredList
		found.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		err := r.flux.List(ctx, &found, client.MatchingFields{referenceIndex: target}, client.UnsafeDisableDeepCopy)
		if err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "looking for what refers to an object", "object", target)
		}
		for _, item := range found.Items {
			key := client.ObjectKeyFromObject(&item)
			if kind == helmReleaseKind {
				requests = append(requests, ctrl.Request{NamespacedName: key})
			} else {
				others := slices.Delete(slices.Clone(referrers), i, i+1)
				requests = append(requests, r.releasesUsing(ctx, others, reference(kind.Kind, key))...)
			}
		}
	}
	return requests
}

func reference(kind string, key types.NamespacedName) string { return kind + "/" + key.String() }

// references lists what a HelmRelease or a source refers to.
func references(object client.Object) []string {
	flux, ok := object.(*unstructured.Unstructured)
	if !ok {
		return nil
	}
	var found []string
	add := func(kind string, path ...string) {
		for _, ref := range refsAt(flux, path...) {
			found = append(found, reference(cmp.Or(ref.kind, kind), ref.NamespacedName))
		}
	}
	add("", "chart", "spec", "sourceRef")
	add("Secret", "chart", "spec", "secretRef")
	add("Secret", "chart", "spec", "certSecretRef")
	add("", "chartRef")
	add("", "sourceRef")
	add("", "valuesFrom")
	add("Secret", "secretRef")
	add("Secret", "certSecretRef")
	add(helmReleaseKind.Kind, "dependsOn")
	return found
}

type objectRef struct {
	kind string
	types.NamespacedName
}

// refsAt reads the reference, or the list of them, at a path under spec.
func refsAt(object *unstructured.Unstructured, path ...string) []objectRef {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, append([]string{"spec"}, path...)...)
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	var refs []objectRef
	for _, item := range items {
		fields, _ := item.(map[string]any)
		text := func(key string) string { value, _ := fields[key].(string); return value }
		if text("name") != "" {
			refs = append(refs, objectRef{
				text("kind"),
				types.NamespacedName{Namespace: cmp.Or(text("namespace"), object.GetNamespace()), Name: text("name")},
			})
		}
	}
	return refs
}
