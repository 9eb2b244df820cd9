package policy

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/argobridge/argobridge/internal/object/manifest"
)

// GuardPrefix starts the field managers with which the cut-over keeps Flux from pruning a Namespace.
const GuardPrefix = "argobridge-"

// WithoutGuard returns a live object without the annotation of such a guard, which says nothing of what its owners want.
func WithoutGuard(live *unstructured.Unstructured) *unstructured.Unstructured {
	const annotation = "kustomize.toolkit.fluxcd.io/prune"
	if _, isMarked := live.GetAnnotations()[annotation]; !isMarked {
		return live
	}
	owners := OwnersOf(live, annotation)
	if len(owners) > 0 && !slices.ContainsFunc(owners, func(owner string) bool { return !strings.HasPrefix(owner, GuardPrefix) }) {
		live = live.DeepCopy()
		unstructured.RemoveNestedField(live.Object, "metadata", "annotations", annotation)
	}
	return live
}

// OwnersOf returns the field managers of an annotation.
func OwnersOf(object metav1.Object, annotation string) (owners []string) {
	for _, entry := range object.GetManagedFields() {
		fields := fieldpath.NewSet()
		if entry.FieldsV1 != nil && fields.FromJSON(entry.FieldsV1.GetRawReader()) == nil &&
			fields.Has(fieldpath.MakePathOrDie("metadata", "annotations", annotation)) {
			owners = append(owners, entry.Manager)
		}
	}
	return owners
}

// Protection returns, by annotation, the options of an object that Argo CD must never delete.
// IgnoreExtraneous keeps the Application Synced once the object has left it.
func Protection() map[string][]string {
	return map[string][]string{
		manifest.SyncOptionsAnnotation:    {"Prune=false", "Delete=false"},
		manifest.CompareOptionsAnnotation: {"IgnoreExtraneous"},
	}
}
