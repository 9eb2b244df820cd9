package argocd

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
)

// ConfigName is the name of Argo CD's main ConfigMap.
const ConfigName = "argocd-cm"

// PartOfLabel has the value argocd on the objects of an installation.
const PartOfLabel = "app.kubernetes.io/part-of"

// Is reports whether an object has one of Argo CD's own kinds.
func Is(object *unstructured.Unstructured, kind string) bool {
	return object.GetKind() == kind && object.GroupVersionKind().Group == "argoproj.io"
}

// IsConfig reports whether an object is argocd-cm.
func IsConfig(object *unstructured.Unstructured) bool {
	return object.GetKind() == "ConfigMap" && object.GetName() == ConfigName
}

// FromObjects picks an installation's objects from any. A repository often has a ConfigMap as a base
// and as patches of it, so the data of namesakes is joined. An object of the wrong shape is left out.
func FromObjects(objects []*unstructured.Unstructured) *Installation {
	in := &Installation{}
	configMaps := map[string]*map[string]string{
		ConfigName:                  &in.Config,
		"argocd-cmd-params-cm":      &in.Parameters,
		"argocd-tls-certs-cm":       &in.TLSCerts,
		"argocd-ssh-known-hosts-cm": &in.KnownHosts,
	}
	for _, object := range objects {
		switch kind := object.GetKind(); {
		case kind == "ConfigMap" && configMaps[object.GetName()] != nil:
			addData(configMaps[object.GetName()], object)
			in.Namespace = cmp.Or(in.Namespace, object.GetNamespace())
		case kind == "Secret" && jsontree.Get[string](object.Object, "metadata", "labels", repository.TypeLabel) != "":
			if secret, ok := typed[corev1.Secret](withTextData(object)); ok {
				in.Secrets = append(in.Secrets, secret)
			}
		case versionRunBy(object) != "":
			in.Version = cmp.Or(in.Version, versionRunBy(object))
		case Is(object, "AppProject"):
			if project, ok := typed[argov1.AppProject](object.Object); ok {
				in.Projects = append(in.Projects, project)
			}
		}
	}
	return in
}

func typed[T any](content map[string]any) (T, bool) {
	var object T
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, &object)
	return object, err == nil
}

// withTextData forgives a Secret an unquoted true or number.
func withTextData(secret *unstructured.Unstructured) map[string]any {
	texts := map[string]any{}
	for key, text := range Texts(secret, "stringData") {
		texts[key] = text
	}
	return jsontree.Merge(secret.Object, map[string]any{"stringData": texts})
}

// Texts returns a field such as a ConfigMap's data. People leave true unquoted there.
func Texts(object *unstructured.Unstructured, keys ...string) map[string]string {
	texts := map[string]string{}
	for key, value := range jsontree.Get[map[string]any](object.Object, keys...) {
		if value != nil {
			texts[key] = fmt.Sprint(value)
		}
	}
	return texts
}

func addData(into *map[string]string, configMap *unstructured.Unstructured) {
	if *into == nil {
		*into = map[string]string{}
	}
	maps.Copy(*into, Texts(configMap, "data"))
}

// IsSetting reports whether [FromObjects] takes anything from an object.
func IsSetting(object *unstructured.Unstructured) bool {
	isConfigMap := object.GetKind() == "ConfigMap" && strings.HasPrefix(object.GetName(), "argocd-") &&
		strings.HasSuffix(object.GetName(), "-cm")
	isSecret := object.GetKind() == "Secret" && object.GetLabels()[repository.TypeLabel] != ""
	return isConfigMap || isSecret || Is(object, "AppProject") || versionRunBy(object) != ""
}
