package traps

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/tracking"
)

// Related is what the checks need of the objects around an Application. It is worked out once for all Applications.
type Related struct {
	// parents has the names of the Applications that manage another one.
	parents map[string]bool
	// secrets has those with stringData by their name, and all of them under "".
	secrets map[string][]*unstructured.Unstructured
}

// Relate looks through the objects, which may be nil.
func Relate(objects []*unstructured.Unstructured) *Related {
	r := &Related{parents: map[string]bool{}, secrets: map[string][]*unstructured.Unstructured{}}
	for _, object := range objects {
		switch kind := object.GetKind(); {
		case kind == "Application":
			r.addParentOf(object)
		case kind == "Secret" && object.Object["stringData"] != nil && object.GetName() != "":
			r.secrets[""] = append(r.secrets[""], object)
			r.secrets[object.GetName()] = append(r.secrets[object.GetName()], object)
		}
	}
	return r
}

func (r *Related) addParentOf(application *unstructured.Unstructured) {
	for _, method := range []tracking.Method{tracking.Annotation, tracking.Label} {
		parent, _ := tracking.Config{Method: method}.Read(application)
		if parent.Name != "" && parent.Name != application.GetName() {
			r.parents[parent.Name] = true
		}
	}
}

func (r *Related) stringDataSecrets(name string) []*unstructured.Unstructured { return r.secrets[name] }
