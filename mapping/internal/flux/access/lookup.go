// Package access is what Flux lets a chart reach: the objects that it looks up, and the credentials of its source and its subcharts.
package access

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// Getter is mapping.Getter.
type Getter interface {
	Get(ctx context.Context, key client.ObjectKey, object client.Object, opts ...client.GetOption) error
}

// Lookup answers a chart's `lookup`. A Getter that cannot list is asked only for ConfigMaps and Secrets.
func Lookup(ctx context.Context, getter Getter, query render.Query) ([]map[string]any, error) {
	reader, canList := getter.(client.Reader)
	holdsData := query.APIVersion == "v1" && (query.Kind == "ConfigMap" || query.Kind == "Secret")

	var found []unstructured.Unstructured
	var err error
	switch {
	case query.Name == "" && canList:
		found, err = list(ctx, reader, query)
	case query.Name == "", holdsData && query.Namespace == "":
	case holdsData || canList:
		found, err = get(ctx, getter, query)
	}
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	contents := make([]map[string]any, len(found))
	for i, object := range found {
		contents[i] = manifest.New(object.Object, "", "").AsStored().Content
	}
	return contents, nil
}

func get(ctx context.Context, getter Getter, query render.Query) ([]unstructured.Unstructured, error) {
	var object unstructured.Unstructured
	object.SetAPIVersion(query.APIVersion)
	object.SetKind(query.Kind)
	err := getter.Get(ctx, client.ObjectKey{Namespace: query.Namespace, Name: query.Name}, &object)
	return []unstructured.Unstructured{object}, err
}

func list(ctx context.Context, reader client.Reader, query render.Query) ([]unstructured.Unstructured, error) {
	var objects unstructured.UnstructuredList
	objects.SetAPIVersion(query.APIVersion)
	objects.SetKind(query.Kind + "List")
	err := reader.List(ctx, &objects, client.InNamespace(query.Namespace))
	return objects.Items, err
}
