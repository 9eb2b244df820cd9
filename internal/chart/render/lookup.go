package render

import (
	"context"
	"errors"
	"fmt"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// ErrLookup is wrapped by the error of a render whose [LookupFunc] failed.
var ErrLookup = errors.New("a lookup failed")

// Query is what a template asks `lookup` for. Without a Name it asks for a list,
// and without a Namespace for a cluster-scoped object, or for a list from all namespaces.
type Query struct {
	APIVersion, Kind, Namespace, Name string
}

// LookupFunc answers `lookup` with the objects that match a query. Nil means that nothing is found, which is
// all that Argo CD ever says. To give a template an empty list, as a cluster would, return an empty slice.
//
// A renderer asks each query once, and does not modify the objects. An error ends the render.
type LookupFunc func(ctx context.Context, query Query) ([]map[string]any, error)

// LookupIn returns a LookupFunc that finds the given objects. One that has
// no namespace is taken to be cluster-scoped, and so is found in any.
func LookupIn(objects []map[string]any) LookupFunc {
	return func(_ context.Context, query Query) ([]map[string]any, error) {
		var found []map[string]any
		for _, object := range objects {
			if query.matches(object) {
				found = append(found, object)
			}
		}
		return found, nil
	}
}

func (q Query) matches(object map[string]any) bool {
	namespace := jsontree.Get[string](object, "metadata", "namespace")
	listsAllNamespaces := q.Namespace == "" && q.Name == ""
	inNamespace := namespace == "" || namespace == q.Namespace || listsAllNamespaces
	hasName := q.Name == "" || q.Name == jsontree.Get[string](object, "metadata", "name")
	return object["apiVersion"] == q.APIVersion && object["kind"] == q.Kind && inNamespace && hasName
}

// lookUp returns a copy of the objects that match, and records the call. It returns nil if nothing is found.
func (s *steering) lookUp(ctx context.Context, query Query) ([]map[string]any, error) {
	objects, err := s.answer(ctx, query)
	if err != nil {
		// The engine would keep only the text of the error.
		s.abort(fmt.Errorf("%w: %w", ErrLookup, err))
		return nil, ErrLookup
	}
	if !isNotes(s.template) {
		s.trace.Lookups = append(s.trace.Lookups, Lookup{
			APIVersion: query.APIVersion,
			Kind:       query.Kind,
			Namespace:  query.Namespace,
			Name:       query.Name,
			Template:   s.template,
			Found:      len(objects) > 0,
		})
	}
	if objects == nil {
		return nil, nil
	}
	copies := make([]map[string]any, len(objects))
	for i, object := range objects {
		copies[i] = jsontree.Clone(object) // Templates may change what they get.
	}
	return copies, nil
}

// answer remembers what it is told, so that all variants see the same cluster.
func (r *Renderer) answer(ctx context.Context, query Query) ([]map[string]any, error) {
	objects, isKnown := r.answers[query]
	if isKnown || r.opts.Lookup == nil {
		return objects, nil
	}
	objects, err := r.opts.Lookup(ctx, query)
	if err != nil {
		return nil, err
	}
	r.answers[query] = objects
	return objects, nil
}
