package live

import (
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// Each function here asks the API server, by a dry run, what one of Argo CD's ways to write would make of a live object.

const (
	argoManager = "argocd-controller"
	// kubectlManager is the field manager of a client-side `kubectl apply`.
	kubectlManager = "kubectl-client-side-apply"
)

func dryRunReplace(ctx context.Context, c client.Client, target, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	result := target.DeepCopy()
	result.SetResourceVersion(live.GetResourceVersion())
	return result, c.Update(ctx, result, client.FieldOwner(argoManager), client.DryRunAll)
}

// dryRunClientSide patches as `kubectl apply` does, which removes what the last one has applied and the target lacks.
func dryRunClientSide(ctx context.Context, c client.Client, target, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	lastApplied := []byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation])
	wanted, err := json.Marshal(target)
	if err != nil {
		return nil, err
	}
	current, err := json.Marshal(live)
	if err != nil {
		return nil, err
	}
	var patch []byte
	patchType := types.StrategicMergePatchType
	if typed, unknownKind := scheme.Scheme.New(target.GroupVersionKind()); unknownKind != nil {
		patchType = types.MergePatchType
		patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(lastApplied, wanted, current)
	} else {
		lists := strategicpatch.PatchMetaFromStruct{T: strategicpatch.GetTagStructTypeOrDie(typed)}
		patch, err = strategicpatch.CreateThreeWayMergePatch(lastApplied, wanted, current, lists, true)
	}
	if err != nil {
		return nil, err
	}
	result := live.DeepCopy()
	return result, c.Patch(ctx, result, client.RawPatch(patchType, patch), client.FieldOwner(argoManager), client.DryRunAll)
}

// dryRunServerSide also removes the fields that Argo CD takes over from a client-side apply. It does that
// by a write to managedFields between two applies, which a dry run cannot make, so they are worked out here.
func dryRunServerSide(
	ctx context.Context, c client.Client, target, live *unstructured.Unstructured, migrates bool,
) (*unstructured.Unstructured, error) {
	result := target.DeepCopy()
	err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(result),
		client.FieldOwner(argoManager), client.ForceOwnership, client.DryRunAll)
	if err != nil {
		return nil, err
	}
	dropped, err := droppedByMigration(result.GetManagedFields(), migrates)
	if err != nil || dropped.Empty() {
		return result, err
	}
	// The server fills its defaults in again, so those do not count as removed.
	result.Object = jsontree.Get[map[string]any](without(result.Object, dropped))
	result.SetManagedFields(live.GetManagedFields())
	result.SetResourceVersion(live.GetResourceVersion())
	return result, c.Patch(ctx, result, client.MergeFrom(live), client.FieldOwner(argoManager), client.DryRunAll)
}

// droppedByMigration returns the fields that only a client-side apply owns. With migrates, Argo CD takes those of
// kubectl's manager. The kubectl within it always takes those of whoever owns the last-applied annotation.
func droppedByMigration(managers []metav1.ManagedFieldsEntry, migrates bool) (*fieldpath.Set, error) {
	taken, kept := fieldpath.NewSet(), fieldpath.NewSet()
	for _, entry := range managers {
		fields, err := fieldsOf(entry)
		if err != nil {
			return nil, err
		}
		isClientSide := migrates && entry.Manager == kubectlManager || fields.Has(annotationPath(corev1.LastAppliedConfigAnnotation))
		if isClientSide && entry.Operation == metav1.ManagedFieldsOperationUpdate && entry.Subresource == "" {
			taken = taken.Union(fields)
		} else {
			kept = kept.Union(fields)
		}
	}
	dropped := taken.Difference(kept)
	// A map or a list entry stays if another manager owns something in it.
	kept.Iterate(func(path fieldpath.Path) {
		for i := 1; i < len(path); i++ {
			if dropped.Has(path[:i]) {
				dropped = dropped.Difference(fieldpath.NewSet(path[:i].Copy()))
			}
		}
	})
	return dropped, nil
}

func fieldsOf(entry metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	fields := fieldpath.NewSet()
	if entry.FieldsV1 == nil {
		return fields, nil
	}
	return fields, fields.FromJSON(entry.FieldsV1.GetRawReader())
}

func annotationPath(key string) fieldpath.Path {
	return fieldpath.MakePathOrDie("metadata", "annotations", key)
}

// without returns a value without some fields. The library's own function needs the kind's schema.
func without(node any, fields *fieldpath.Set) any {
	switch node := node.(type) {
	case map[string]any:
		rest := map[string]any{}
		for name, child := range node {
			if element := (fieldpath.PathElement{FieldName: &name}); !fields.Members.Has(element) {
				rest[name] = without(child, fields.WithPrefix(element))
			}
		}
		return rest
	case []any:
		rest := []any{}
		for _, item := range node {
			if _, isDropped := elementFor(item, fields.Members.Iterate); isDropped {
				continue
			}
			if element, found := elementFor(item, fields.Children.Iterate); found {
				item = without(item, fields.WithPrefix(element))
			}
			rest = append(rest, item)
		}
		return rest
	}
	return node
}

// elementFor finds the path element that names an item of a list, by its keys or by its value.
func elementFor(item any, iterate func(func(fieldpath.PathElement))) (named fieldpath.PathElement, found bool) {
	differs := func(key value.Field) bool {
		return !value.Equals(key.Value, value.NewValueInterface(jsontree.Get[any](item, key.Name)))
	}
	iterate(func(element fieldpath.PathElement) {
		if element.Key != nil && !slices.ContainsFunc(*element.Key, differs) ||
			element.Value != nil && value.Equals(*element.Value, value.NewValueInterface(item)) {
			named, found = element, true
		}
	})
	return named, found
}
