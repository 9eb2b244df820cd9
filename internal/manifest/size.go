package manifest

import (
	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/argobridge/argobridge/internal/jsontree"
)

// NeedsServerSideApply reports whether a copy of the object would not fit
// the annotation in which client-side apply records it.
func (o *Object) NeedsServerSideApply() bool {
	const trackingMarks = 2048
	annotations := jsontree.Get[any](o.Content, "metadata", "annotations")
	size := trackingMarks + len(jsontree.Canonical(o.Content)) + len(jsontree.Canonical(annotations))
	return size > validation.TotalAnnotationSizeLimitB
}
