package apiserver

import (
	"cmp"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/utils/kube/scheme"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// applyOnClient returns the live object with the patch that kubectl makes from the last manifest and the new one.
func applyOnClient(gvk schema.GroupVersionKind, earlier, later, live map[string]any) (patched map[string]any, err error) {
	typed, _ := scheme.Scheme.New(gvk) // The kind is built in.
	lists, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return nil, err
	}
	asJSON := func(content map[string]any) []byte { return []byte(jsontree.Canonical(content)) }
	patch, err := strategicpatch.CreateThreeWayMergePatch(asJSON(earlier), asJSON(later), asJSON(live), lists, true)
	if err != nil {
		return nil, err
	}
	merged, err := strategicpatch.StrategicMergePatchUsingLookupPatchMeta(asJSON(live), patch, lists)
	if err != nil {
		return nil, err
	}
	return patched, utiljson.Unmarshal(merged, &patched)
}

// applyOnServer returns the live object after a second apply by the manager that has made it.
// A default belongs to no manager, so it stays even where the new manifest rules it out.
func (s *Server) applyOnServer(gvk schema.GroupVersionKind, earlier, later, live map[string]any) (map[string]any, error) {
	const manager = "argocd-controller"
	fields, err := managedfields.NewDefaultFieldManager(s.types(), scheme.Scheme, scheme.Scheme, scheme.Scheme, gvk,
		gvk.GroupVersion(), "", nil)
	if err != nil {
		return nil, err
	}
	blank, _ := scheme.Scheme.New(gvk) // The kind is built in.
	blank.GetObjectKind().SetGroupVersionKind(gvk)
	created, err := fields.Apply(blank, &unstructured.Unstructured{Object: earlier}, manager, true)
	current, decodeErr := decode(gvk, live)
	if cmp.Or(err, decodeErr) != nil {
		// Only client-side apply can have made such an object.
		return later, nil //nolint:nilerr // The fault is not the new manifest's.
	}
	current.(metav1.Object).SetManagedFields(created.(metav1.Object).GetManagedFields()) //nolint:forcetypeassert // Each has metadata.
	applied, err := fields.Apply(current, &unstructured.Unstructured{Object: later}, manager, true)
	if err != nil {
		return nil, err
	}
	return encode(gvk, applied)
}
