package tracking

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// LinkAnnotation on an Application names the HelmRelease that it was made from, as "namespace/name".
const LinkAnnotation = "argobridge.github.io/helmrelease"

// Link returns the HelmRelease that an Application was made from, if it has a valid [LinkAnnotation].
func Link(application metav1.Object) (types.NamespacedName, bool) {
	namespace, name, _ := strings.Cut(application.GetAnnotations()[LinkAnnotation], "/")
	if namespace == "" || name == "" || strings.Contains(name, "/") {
		return types.NamespacedName{}, false
	}
	return types.NamespacedName{Namespace: namespace, Name: name}, true
}
