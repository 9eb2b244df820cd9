// Package tracking reads and writes the marks that say whose an object is:
// Argo CD's tracking marks, those of Flux and Helm, and argobridge's link from
// an Application to its HelmRelease. It needs no running Argo CD, and none of its code.
package tracking

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Finding is something to know or fix. It has a stable Code, a Severity, the
// Object, the Field as a JSON pointer, and a Message with the remedy.
type Finding = finding.Finding

const (
	idAnnotation           = "argocd.argoproj.io/tracking-id"
	installationAnnotation = "argocd.argoproj.io/installation-id"
)

// Method is a value of application.resourceTrackingMethod.
type Method string

// The tracking methods.
const (
	// Annotation is the default since Argo CD 3.0.
	Annotation Method = "annotation"
	// AnnotationAndLabel also writes the label, for other tools; Argo CD never reads it.
	AnnotationAndLabel Method = "annotation+label"
	// Label is the default before Argo CD 3.0.
	Label Method = "label"
)

// Config is how one Argo CD tracks objects. The zero value is Argo CD 3's default.
type Config struct {
	Method Method
	// LabelKey defaults to app.kubernetes.io/instance.
	LabelKey string
	// InstallationID tells several Argo CDs on one cluster apart. Label tracking ignores it.
	InstallationID string
	// Namespace is Argo CD's own; the default is "argocd".
	Namespace string
}

// ConfigFrom reads the data of the ConfigMap argocd-cm, which lives in namespace.
func ConfigFrom(namespace string, argocdCM map[string]string) (Config, error) {
	c := Config{
		Method: Method(argocdCM["application.resourceTrackingMethod"]), LabelKey: argocdCM["application.instanceLabelKey"],
		InstallationID: argocdCM["installationID"], Namespace: namespace,
	}
	return c, c.Validate()
}

// Validate returns an error for an unknown method or an invalid label key.
func (c Config) Validate() error {
	if m := c.Method; m != "" && m != Annotation && m != AnnotationAndLabel && m != Label {
		return fmt.Errorf("the tracking method is label, annotation or annotation+label, not %q", m)
	}
	if len(validation.IsQualifiedName(c.labelKey())) > 0 {
		return fmt.Errorf("%q is not a valid label key", c.LabelKey)
	}
	return nil
}

func (c Config) labelKey() string  { return cmp.Or(c.LabelKey, "app.kubernetes.io/instance") }
func (c Config) namespace() string { return cmp.Or(c.Namespace, "argocd") }

// Instance returns what marks call an Application: its name, or "namespace_name" outside Argo CD's own namespace.
func (c Config) Instance(application types.NamespacedName) string {
	if application.Namespace == "" || application.Namespace == c.namespace() {
		return application.Name
	}
	return application.Namespace + "_" + application.Name
}

// Application is the inverse of [Config.Instance].
func (c Config) Application(instance string) types.NamespacedName {
	if namespace, name, found := strings.Cut(instance, "_"); found {
		return types.NamespacedName{Namespace: namespace, Name: name}
	}
	return types.NamespacedName{Namespace: c.namespace(), Name: instance}
}

// labelValue returns what the method writes into the label, or "" if it writes none.
func (c Config) labelValue(application types.NamespacedName) string {
	instance := c.Instance(application)
	switch c.Method {
	case Label:
		return instance
	case AnnotationAndLabel:
		return strings.TrimRightFunc(instance[:min(len(instance), validation.LabelValueMaxLength)],
			func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	default:
		return ""
	}
}

// Stamp returns a copy of object with the marks that Argo CD writes for an
// Application with the given destination namespace. A CRD gets none.
func (c Config) Stamp(object *unstructured.Unstructured, application types.NamespacedName, destination string) (*unstructured.Unstructured, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	stamped, gvk := &unstructured.Unstructured{Object: jsontree.Clone(object.Object)}, object.GroupVersionKind()
	if gvk.Group == "apiextensions.k8s.io" && gvk.Kind == "CustomResourceDefinition" {
		return stamped, nil
	}
	label := c.labelValue(application)
	if application.Name == "" || len(validation.IsValidLabelValue(label)) > 0 {
		return nil, fmt.Errorf("%q cannot name an Application under this tracking method: a label holds 63 characters", c.Instance(application))
	}
	marks := map[string]map[string]any{"labels": {}, "annotations": {}}
	if label != "" {
		marks["labels"][c.labelKey()] = label
	}
	if c.Method != Label {
		id := ID{c.Instance(application), gvk.Group, gvk.Kind, cmp.Or(object.GetNamespace(), destination), object.GetName()}
		marks["annotations"][idAnnotation] = id.String()
		unstructured.RemoveNestedField(stamped.Object, "metadata", "annotations", installationAnnotation)
		if c.InstallationID != "" {
			marks["annotations"][installationAnnotation] = c.InstallationID
		}
	}
	for field, pairs := range marks {
		if len(pairs) > 0 {
			stamped.Object = jsontree.Merge(stamped.Object, map[string]any{"metadata": map[string]any{field: pairs}})
		}
	}
	return stamped, nil
}

// Read returns the Application that owns a live object by its marks. A mark
// that was copied from another object, or is another installation's, does not count.
func (c Config) Read(object *unstructured.Unstructured) (types.NamespacedName, bool) {
	instance := ""
	if c.Method == Label {
		if !inheritsMarks(object) {
			instance = label(object, c.labelKey())
		}
	} else if id, err := ParseID(annotation(object, idAnnotation)); err == nil && id.describes(object) &&
		annotation(object, installationAnnotation) == c.InstallationID {
		instance = id.Instance
	}
	if instance == "" {
		return types.NamespacedName{}, false
	}
	return c.Application(instance), true
}

// label and annotation read one entry. Unstructured's getters return nothing at all if any entry is no string.
func label(object *unstructured.Unstructured, key string) string {
	return jsontree.Get[string](object.Object, "metadata", "labels", key)
}

func annotation(object *unstructured.Unstructured, key string) string {
	return jsontree.Get[string](object.Object, "metadata", "annotations", key)
}
