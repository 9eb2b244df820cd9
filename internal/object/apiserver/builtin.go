package apiserver

import (
	"context"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/utils/kube/scheme"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// builtIn is one of Kubernetes' own kinds.
type builtIn struct{ gvk schema.GroupVersionKind }

func (b builtIn) store(_ context.Context, sent, live map[string]any) (map[string]any, []Refusal) {
	object, err := internalOf(sent)
	if err != nil {
		return sent, []Refusal{{Reason: withoutValues(err, b.gvk)}}
	}
	// A new object is validated as an update of itself, which leaves out only a few checks of names.
	earlier, err := internalOf(live)
	if err != nil {
		allocate(object)
		earlier = object.DeepCopyObject()
	}
	bind(earlier)
	carryOver(object, earlier)
	refusals := refusalsOf(validate(object, earlier))
	stored, err := encode(b.gvk, object)
	if err != nil {
		return sent, refusals
	}
	return stored, refusals
}

func decode(gvk schema.GroupVersionKind, content map[string]any) (runtime.Object, error) {
	object, err := scheme.Scheme.New(gvk)
	if err != nil {
		return nil, err
	}
	return object, utiljson.Unmarshal([]byte(jsontree.Canonical(content)), object)
}

// internalOf returns an object with its defaults, in the form that validation takes.
func internalOf(content map[string]any) (runtime.Object, error) {
	gvk := (&unstructured.Unstructured{Object: content}).GroupVersionKind()
	object, err := decode(gvk, content)
	if err != nil {
		return nil, err
	}
	scheme.Scheme.Default(object)
	return scheme.Scheme.ConvertToVersion(object, runtime.InternalGroupVersioner)
}

func encode(gvk schema.GroupVersionKind, object runtime.Object) (map[string]any, error) {
	versioned, err := scheme.Scheme.ConvertToVersion(object, gvk.GroupVersion())
	if err != nil {
		return nil, err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(versioned)
	delete(content, "status")
	unstructured.RemoveNestedField(content, "metadata", "managedFields")
	// The server counts this up with each change of a DaemonSet's template.
	unstructured.RemoveNestedField(content, "metadata", "annotations", appsv1.DeprecatedTemplateGeneration)
	return content, err
}
