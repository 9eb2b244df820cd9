package render

import (
	"context"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
)

const (
	steeringAPI = "argobridge.steering"
	// steer is the template expression for the render's *steering.
	steer = `(lookup "` + steeringAPI + `" "" "" "it").it`
	// checkpoint starts an action that prints nothing, and fails once the render is cancelled.
	checkpoint = `{{$argobridge := lookup "` + steeringAPI + `" "" "" "it"`
)

// enterTemplate tells the steering that a file is being executed. It prints nothing.
func enterTemplate(name string) string {
	return `{{` + steer + `.Enter ` + strconv.Quote(name) + ` .}}`
}

// emptyCluster answers Helm's `lookup`. Like Argo CD's repo server it finds no
// object, except the one that carries the steering.
type emptyCluster struct {
	cancelled func() error
	steering  *steering
}

// GetClientFor implements Helm's engine.ClientProvider.
func (c emptyCluster) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	return emptyResource{steering: c.steering, apiVersion: apiVersion, kind: kind}, true, c.cancelled()
}

// emptyResource has the three methods that `lookup` calls.
type emptyResource struct {
	dynamic.NamespaceableResourceInterface
	steering                    *steering
	apiVersion, kind, namespace string
}

func (r emptyResource) Namespace(namespace string) dynamic.ResourceInterface {
	r.namespace = namespace
	return r
}

func (r emptyResource) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	if r.apiVersion == steeringAPI {
		return &unstructured.Unstructured{Object: map[string]any{"it": r.steering}}, nil
	}
	return nil, r.notFound(name)
}

func (r emptyResource) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	return nil, r.notFound("")
}

// notFound records the call. Helm turns this error into the empty map that `helm template` gives.
func (r emptyResource) notFound(name string) error {
	if s := r.steering; !isNotes(s.template) {
		s.trace.Lookups = append(s.trace.Lookups, Lookup{Kind: r.kind, Namespace: r.namespace, Name: name, Template: s.template})
	}
	return apierrors.NewNotFound(schema.GroupResource{Resource: r.kind}, name)
}
