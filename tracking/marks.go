package tracking

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

const (
	idAnnotation           = "argocd.argoproj.io/tracking-id"
	installationAnnotation = "argocd.argoproj.io/installation-id"
)

// Stamp returns a copy of object with the marks that Argo CD writes for an
// Application with the given destination namespace. A CRD gets none.
func (c Config) Stamp(
	object *unstructured.Unstructured, application types.NamespacedName, destination string,
) (*unstructured.Unstructured, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	stamped := &unstructured.Unstructured{Object: jsontree.Clone(object.Object)}
	gvk := object.GroupVersionKind()
	if gvk.Group == "apiextensions.k8s.io" && gvk.Kind == "CustomResourceDefinition" {
		return stamped, nil
	}

	labelValue := c.labelValue(application)
	if application.Name == "" || len(validation.IsValidLabelValue(labelValue)) > 0 {
		return nil, fmt.Errorf("%q cannot name an Application under this tracking method: a label holds 63 characters",
			c.Instance(application))
	}
	if labelValue != "" {
		setMark(stamped, "labels", c.labelKey(), labelValue)
	}
	if c.Method == Label {
		return stamped, nil
	}

	id := ID{
		Instance:  c.Instance(application),
		Group:     gvk.Group,
		Kind:      gvk.Kind,
		Namespace: cmp.Or(object.GetNamespace(), destination),
		Name:      object.GetName(),
	}
	setMark(stamped, "annotations", idAnnotation, id.String())
	if c.InstallationID == "" {
		unstructured.RemoveNestedField(stamped.Object, "metadata", "annotations", installationAnnotation)
	} else {
		setMark(stamped, "annotations", installationAnnotation, c.InstallationID)
	}
	return stamped, nil
}

// Read returns the Application that owns a live object by its marks. A mark
// that was copied from another object, or is another installation's, does not count.
func (c Config) Read(object *unstructured.Unstructured) (types.NamespacedName, bool) {
	instance := c.markedInstance(object)
	if instance == "" {
		return types.NamespacedName{}, false
	}
	return c.Application(instance), true
}

// markedInstance returns the instance in the object's own mark, or "" if it has none.
func (c Config) markedInstance(object *unstructured.Unstructured) string {
	if c.Method == Label {
		if inheritsMarks(object) {
			return ""
		}
		return label(object, c.labelKey())
	}
	id, err := ParseID(annotation(object, idAnnotation))
	if err != nil || !id.describes(object) {
		return ""
	}
	if annotation(object, installationAnnotation) != c.InstallationID {
		return ""
	}
	return id.Instance
}

// labelValue returns what the method writes into the label, or "" if it writes none.
func (c Config) labelValue(application types.NamespacedName) string {
	instance := c.Instance(application)
	switch c.Method {
	case Label:
		return instance
	case AnnotationAndLabel:
		// Argo CD never reads this label, so it cuts a long name down to a valid value.
		shortened := instance[:min(len(instance), validation.LabelValueMaxLength)]
		isPunctuation := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
		return strings.TrimRightFunc(shortened, isPunctuation)
	default:
		return ""
	}
}

// setMark sets one label or annotation. It merges, because a manifest may have null in place of the map.
func setMark(object *unstructured.Unstructured, field, key, value string) {
	mark := map[string]any{"metadata": map[string]any{field: map[string]any{key: value}}}
	object.Object = jsontree.Merge(object.Object, mark)
}

// label reads one label. Unstructured's own getter returns nothing at all if any label is not a string.
func label(object *unstructured.Unstructured, key string) string {
	return jsontree.Get[string](object.Object, "metadata", "labels", key)
}

// annotation reads one annotation, in the way that label reads a label.
func annotation(object *unstructured.Unstructured, key string) string {
	return jsontree.Get[string](object.Object, "metadata", "annotations", key)
}
