package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// The API server answers a write with success even if an admission webhook or an older CRD
// has dropped a part of it. So each of these looks at the object that comes back.

// mergePatch patches an object, and leaves the result in it.
func mergePatch(ctx context.Context, c client.Client, object client.Object, patch map[string]any) error {
	data, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	if err := c.Patch(ctx, object, client.RawPatch(types.MergePatchType, data)); err != nil {
		return err
	}
	return confirm(object, patch)
}

// applyAnnotations makes these the only annotations that a field manager has on an object. It never creates the object.
func applyAnnotations(
	ctx context.Context, c client.Client, object client.Object, annotations map[string]string, opts ...client.ApplyOption,
) error {
	applied := &unstructured.Unstructured{}
	applied.SetGroupVersionKind(object.GetObjectKind().GroupVersionKind())
	applied.SetNamespace(object.GetNamespace())
	applied.SetName(object.GetName())
	applied.SetUID(object.GetUID())
	applied.SetAnnotations(annotations)
	wanted := jsontree.Clone(applied.Object)
	if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), opts...); err != nil {
		return err
	}
	return confirm(applied, wanted)
}

// confirm fails unless an object's spec, labels and annotations are as a merge patch has asked for.
func confirm(object client.Object, patch map[string]any) error {
	stored := []byte(jsontree.Canonical(object))
	patched, err := jsonpatch.MergePatch(stored, []byte(jsontree.Canonical(patch)))
	if err != nil {
		return err
	}
	var got, wanted map[string]any
	if err := errors.Join(json.Unmarshal(stored, &got), json.Unmarshal(patched, &wanted)); err != nil {
		return err
	}
	missed := slices.DeleteFunc(jsontree.ChangedFields(got, wanted), func(field string) bool {
		return !slices.ContainsFunc([]string{"/spec", "/metadata/labels", "/metadata/annotations"},
			func(root string) bool { return jsontree.Within(field, root) })
	})
	if len(missed) > 0 {
		return fmt.Errorf("the cluster has not kept the change to %s, as happens if an admission webhook undoes it",
			strings.Join(missed, " and "))
	}
	return nil
}

func isManagedBy(object metav1.Object, manager string) bool {
	return slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager })
}
