package tracking

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ID is the value of the annotation argocd.argoproj.io/tracking-id.
type ID struct {
	// Instance is the Application, as [Config.Instance] spells it.
	Instance    string
	Group, Kind string
	// Namespace of a cluster-scoped object is the Application's destination.
	Namespace, Name string
}

// ParseID parses "instance:group/kind:namespace/name". The name may hold colons.
func ParseID(text string) (ID, error) {
	parts := strings.SplitN(text, ":", 3)
	if len(parts) != 3 || strings.Count(parts[1], "/") != 1 || strings.Count(parts[2], "/") != 1 {
		return ID{}, fmt.Errorf("tracking ID %q is not of the form instance:group/kind:namespace/name", text)
	}
	id := ID{Instance: parts[0]}
	id.Group, id.Kind, _ = strings.Cut(parts[1], "/")
	id.Namespace, id.Name, _ = strings.Cut(parts[2], "/")
	return id, nil
}

// String returns the annotation's value.
func (id ID) String() string {
	return id.Instance + ":" + id.Group + "/" + id.Kind + ":" + id.Namespace + "/" + id.Name
}

// describes reports whether the ID names the object. If it does not, it was copied from another one.
func (id ID) describes(object *unstructured.Unstructured) bool {
	gvk := object.GroupVersionKind()
	sameKind := id.Group == gvk.Group && id.Kind == gvk.Kind
	// The ID of a cluster-scoped object has a namespace, although the object has none.
	namespaceFits := object.GetNamespace() == "" || id.Namespace == object.GetNamespace()
	return sameKind && namespaceFits && id.Name == object.GetName()
}
