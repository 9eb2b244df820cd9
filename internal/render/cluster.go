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
	// steeringAPI is the made-up API version under which `lookup` finds the steering.
	steeringAPI = "argobridge.steering"
	// steeringExpr is the template expression for the render's *steering.
	steeringExpr = `(lookup "` + steeringAPI + `" "" "" "it").it`
	// checkpointOpening is an action without its closing delimiter.
	// The action prints nothing, and fails once the render is cancelled.
	checkpointOpening = `{{$argobridge := lookup "` + steeringAPI + `" "" "" "it"`
)

// enterAction returns the action that tells the steering that a file is being executed. It prints nothing.
func enterAction(name string) string {
	return `{{` + steeringExpr + `.Enter ` + strconv.Quote(name) + ` .}}`
}

// emptyCluster answers Helm's `lookup`. Like Argo CD's repo server it finds no
// object, except the one that carries the steering.
type emptyCluster struct {
	// cancelled makes every lookup fail once the render should stop.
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

// Namespace returns the resource within a namespace.
func (r emptyResource) Namespace(namespace string) dynamic.ResourceInterface {
	r.namespace = namespace
	return r
}

// Get finds the steering, and nothing else.
func (r emptyResource) Get(
	_ context.Context, name string, _ metav1.GetOptions, _ ...string,
) (*unstructured.Unstructured, error) {
	if r.apiVersion == steeringAPI {
		return &unstructured.Unstructured{Object: map[string]any{"it": r.steering}}, nil
	}
	return nil, r.notFound(name)
}

// List finds nothing.
func (r emptyResource) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	return nil, r.notFound("")
}

// notFound records the call. Helm turns this error into the empty map that `helm template` gives.
func (r emptyResource) notFound(name string) error {
	if s := r.steering; !isNotes(s.template) {
		call := Lookup{Kind: r.kind, Namespace: r.namespace, Name: name, Template: s.template}
		s.trace.Lookups = append(s.trace.Lookups, call)
	}
	return apierrors.NewNotFound(schema.GroupResource{Resource: r.kind}, name)
}
