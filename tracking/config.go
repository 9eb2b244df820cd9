package tracking

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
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
	// Method defaults to [Annotation].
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
		Method:         Method(argocdCM["application.resourceTrackingMethod"]),
		LabelKey:       argocdCM["application.instanceLabelKey"],
		InstallationID: argocdCM["installationID"],
		Namespace:      namespace,
	}
	return c, c.Validate()
}

// Validate returns an error for an unknown method or an invalid label key.
func (c Config) Validate() error {
	switch c.Method {
	case "", Annotation, AnnotationAndLabel, Label:
	default:
		return fmt.Errorf("the tracking method is label, annotation or annotation+label, not %q", c.Method)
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
