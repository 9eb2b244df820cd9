package plugin

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/parallel"
	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/mapping/internal/read"
)

// keeper keeps Argo CD from deleting what Flux would leave in the cluster.
type keeper struct {
	*request
	tenant string
	isKept func(*manifest.Object) bool
}

// protected returns annotations with the options of [policy.Protection] added.
func protected(annotations map[string]string) map[string]string {
	annotations = labels.Merge(annotations, nil)
	for key, options := range policy.Protection() {
		own := strings.FieldsFunc(annotations[key], func(r rune) bool { return r == ',' || r == ' ' })
		missing := slices.DeleteFunc(options, func(option string) bool { return slices.Contains(own, option) })
		annotations[key] = strings.Join(append(own, missing...), ",")
	}
	return annotations
}

func withAnnotations(o *manifest.Object, edit func(map[string]string) map[string]string) *manifest.Object {
	annotations := map[string]any{}
	for key, value := range edit(argocd.Texts(o.Placed(), "metadata", "annotations")) {
		annotations[key] = value
	}
	edited := *o
	edited.Content = jsontree.Merge(o.Content, map[string]any{"metadata": map[string]any{"annotations": annotations}})
	return &edited
}

// markByLive protects each object that is marked to be kept, in its manifest or only in the cluster.
func (k keeper) markByLive(ctx context.Context, objects []*manifest.Object) ([]*manifest.Object, error) {
	return parallel.Map(ctx, objects, func(o *manifest.Object) (*manifest.Object, error) {
		isKept := k.isKept(o)
		if !isKept && k.cluster != nil && o.Name != "" {
			live, err := read.One(ctx, k.cluster.as(k.tenant), o.GVK(), types.NamespacedName{Namespace: o.Namespace, Name: o.Name})
			if err != nil {
				return nil, err
			}
			isKept = live != nil && k.isKept(manifest.New(policy.WithoutGuard(live).Object, "", ""))
		}
		if isKept {
			return withAnnotations(o, protected), nil
		}
		return o, nil
	})
}

// withLeaving adds each live object that leaves the render, is to be kept, and has no protection yet. Argo CD goes by the
// live object when it prunes, so one sync has to give it that first.
func (k keeper) withLeaving(ctx context.Context, objects []*manifest.Object) ([]apprender.Object, error) {
	result, isRendered := make([]apprender.Object, len(objects)), map[manifest.Key]bool{}
	for i, o := range objects {
		// Argo CD lists an object without its namespace if its kind has none, which only the cluster knows.
		result[i], isRendered[o.Key] = apprender.Object{Unstructured: &unstructured.Unstructured{Object: o.Content}, Template: o.Template}, true
		isRendered[manifest.Key{Group: o.Group, Kind: o.Kind, Name: o.Name}] = true
	}
	for _, resource := range k.application.Status.Resources {
		key := manifest.Key{Group: resource.Group, Kind: resource.Kind, Namespace: resource.Namespace, Name: resource.Name}
		if isRendered[key] || resource.Hook || key.Name == "" || k.cluster == nil || key.Is("argoproj.io", "Application") {
			continue
		}
		live, err := read.One(ctx, k.cluster.as(k.tenant), resource.GroupVersionKind(),
			types.NamespacedName{Namespace: key.Namespace, Name: key.Name})
		if err != nil {
			return nil, err
		}
		if live == nil || live.GetDeletionTimestamp() != nil {
			continue
		}
		if o := manifest.New(policy.WithoutGuard(live).Object, "", ""); k.isKept(o) && !o.IsNeverPruned() && o.Role() == manifest.Resource {
			result = append(result, apprender.Object{Unstructured: asManifest(live)})
		}
	}
	return result, nil
}

// asManifest returns a protected manifest whose apply changes nothing else in a live object.
func asManifest(live *unstructured.Unstructured) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: maps.Clone(live.Object)}
	delete(object.Object, "status")
	delete(object.Object, "metadata")
	annotations := protected(live.GetAnnotations())
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	object.SetNamespace(live.GetNamespace())
	object.SetName(live.GetName())
	object.SetLabels(live.GetLabels())
	object.SetAnnotations(annotations)
	return object
}
