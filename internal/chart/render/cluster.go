package render

import (
	"cmp"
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

// cluster answers Helm's `lookup`: with the steering, or with what [Options.Lookup] finds.
type cluster struct {
	// ctx is that of the render, since Helm passes none on. Once it is done, every lookup fails.
	ctx      context.Context //nolint:containedctx // It lives no longer than the render.
	steering *steering
}

// GetClientFor implements Helm's engine.ClientProvider.
func (c cluster) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	c.steering.memory.checkpoint()
	return resource{cluster: c, query: Query{APIVersion: apiVersion, Kind: kind}}, true, c.ctx.Err()
}

// resource has the three methods that `lookup` calls.
type resource struct {
	dynamic.NamespaceableResourceInterface
	cluster
	query Query
}

// Namespace returns the resource within a namespace.
func (r resource) Namespace(namespace string) dynamic.ResourceInterface {
	r.query.Namespace = namespace
	return r
}

// Get finds one object.
func (r resource) Get(
	_ context.Context, name string, _ metav1.GetOptions, _ ...string,
) (*unstructured.Unstructured, error) {
	if r.query.APIVersion == steeringAPI {
		return &unstructured.Unstructured{Object: map[string]any{"it": r.steering}}, nil
	}
	r.query.Name = name
	objects, err := r.steering.lookUp(r.ctx, r.query)
	if len(objects) == 0 {
		return nil, cmp.Or(err, r.notFound())
	}
	return &unstructured.Unstructured{Object: objects[0]}, nil
}

// List finds all objects of the kind.
func (r resource) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	objects, err := r.steering.lookUp(r.ctx, r.query)
	if objects == nil {
		return nil, cmp.Or(err, r.notFound())
	}
	list := &unstructured.UnstructuredList{
		Object: map[string]any{"apiVersion": r.query.APIVersion, "kind": r.query.Kind + "List"},
	}
	for _, object := range objects {
		list.Items = append(list.Items, unstructured.Unstructured{Object: object})
	}
	return list, nil
}

// notFound returns the error that Helm turns into the empty map that `helm template` gives.
func (r resource) notFound() error {
	return apierrors.NewNotFound(schema.GroupResource{Resource: r.query.Kind}, r.query.Name)
}
