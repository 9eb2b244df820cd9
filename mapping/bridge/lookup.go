package bridge

import (
	"context"
	"encoding/base64"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	templates "github.com/argobridge/argobridge/internal/render"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/internal/charts"
)

// lookupIn answers `lookup` with the ConfigMaps and Secrets of a Getter, which is asked for no other kind.
// It returns nil if there is no Getter.
func lookupIn(objects mapping.Getter) charts.Lookup {
	if objects == nil {
		return nil
	}
	var oneAtATime sync.Mutex
	return func(ctx context.Context, query templates.Query) ([]map[string]any, error) {
		isKnownKind := query.APIVersion == "v1" && (query.Kind == "ConfigMap" || query.Kind == "Secret")
		if !isKnownKind || query.Name == "" || query.Namespace == "" {
			return nil, nil
		}
		object := &unstructured.Unstructured{}
		object.SetAPIVersion(query.APIVersion)
		object.SetKind(query.Kind)

		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		err := objects.Get(ctx, client.ObjectKey{Namespace: query.Namespace, Name: query.Name}, object)
		// For an object that cannot be seen, the warning about the lookup stands.
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		return []map[string]any{asStored(object.Object)}, nil
	}
}

// asStored moves a Secret's stringData into its data, as the API server does.
func asStored(object map[string]any) map[string]any {
	texts, _, _ := unstructured.NestedStringMap(object, "stringData")
	for key, text := range texts {
		// This fails only if data is no map, and the API server would not have stored such a Secret.
		_ = unstructured.SetNestedField(object, base64.StdEncoding.EncodeToString([]byte(text)), "data", key)
	}
	delete(object, "stringData")
	return object
}
