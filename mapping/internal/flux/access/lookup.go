// Package access is what Flux lets a chart reach: the objects that it looks up, and the credentials of its source and its subcharts.
package access

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/internal/read"
)

// Lookup answers a chart's `lookup`. A Getter that cannot list is asked only for ConfigMaps and Secrets.
func Lookup(ctx context.Context, getter read.Getter, query render.Query) ([]map[string]any, error) {
	reader, canList := getter.(client.Reader)
	holdsData := query.APIVersion == "v1" && (query.Kind == "ConfigMap" || query.Kind == "Secret")
	kind := schema.FromAPIVersionAndKind(query.APIVersion, query.Kind)

	var found []*unstructured.Unstructured
	var err error
	switch {
	case query.Name == "" && canList:
		if found, err = read.All(ctx, reader, kind, client.InNamespace(query.Namespace)); found == nil {
			return nil, err
		}
	case query.Name == "", holdsData && query.Namespace == "":
	case holdsData || canList:
		object, err := read.One(ctx, getter, kind, client.ObjectKey{Namespace: query.Namespace, Name: query.Name})
		if object == nil {
			return nil, err
		}
		found = append(found, object)
	}
	contents := make([]map[string]any, len(found))
	for i, object := range found {
		contents[i] = manifest.New(object.Object, "", "").AsStored().Content
	}
	return contents, nil
}
