// Package read gets objects from a cluster. An object that does not exist, or whose kind is not served, is no error.
package read

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/mapping/finding"
)

// Getter is mapping.Getter.
type Getter interface {
	Get(ctx context.Context, key client.ObjectKey, object client.Object, opts ...client.GetOption) error
}

// IsAbsent reports whether an error only says that the cluster lacks an object or its kind.
func IsAbsent(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

// One returns nil for an object that is absent.
func One(ctx context.Context, from Getter, kind schema.GroupVersionKind, key client.ObjectKey) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	switch err := from.Get(ctx, key, object); {
	case IsAbsent(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", finding.Object{Kind: kind.Kind, Namespace: key.Namespace, Name: key.Name}, err)
	}
	return object, nil
}

// All returns nil for a kind that is absent, and an empty list for one that has no objects.
func All(
	ctx context.Context, from client.Reader, kind schema.GroupVersionKind, opts ...client.ListOption,
) ([]*unstructured.Unstructured, error) {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	switch err := from.List(ctx, &list, opts...); {
	case IsAbsent(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("listing the objects of kind %s: %w", kind.Kind, err)
	}
	objects := make([]*unstructured.Unstructured, len(list.Items))
	for i := range list.Items {
		objects[i] = &list.Items[i]
	}
	return objects, nil
}
