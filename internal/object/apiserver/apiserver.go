// Package apiserver foresees what Kubernetes' API server makes of a manifest, without a cluster.
//
// It calls the server's own code for defaults, for both kinds of apply and for validation. Only what the server
// allocates, such as a Service's address, is imitated. Admission webhooks and controllers are not seen, but a claim counts as bound.
package apiserver

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/utils/kube/scheme"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/applyconfigurations"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// Method is how a manifest is sent.
type Method int

// The methods.
const (
	ClientSideApply Method = iota
	ServerSideApply
	Replace
)

// Refusal is one reason for which the server turns a request down.
type Refusal struct {
	// Field is in the server's own spelling, such as spec.selector. It may be empty.
	Field string
	// Reason can quote a value, but not one of a Secret's data.
	Reason string
}

// Server knows Kubernetes' own kinds, and those of some CRDs. It is safe for concurrent use.
type Server struct {
	findCRD func(schema.GroupKind) map[string]any
	kinds   sync.Map
	// types is slow to build, and only server-side apply needs it.
	types func() managedfields.TypeConverter
}

// New takes a function that returns the CRD of a kind, or nil.
func New(findCRD func(schema.GroupKind) map[string]any) *Server {
	return &Server{findCRD: findCRD, types: sync.OnceValue(newTypes)}
}

func newTypes() managedfields.TypeConverter {
	return applyconfigurations.NewTypeConverter(scheme.Scheme)
}

// kind is what the server does for the objects of one kind and version.
type kind interface {
	// store returns the object that is kept for a request, and why that would be refused. For a new object, live is nil.
	store(ctx context.Context, sent, live map[string]any) (map[string]any, []Refusal)
}

func (s *Server) kindOf(gvk schema.GroupVersionKind) kind {
	known, _ := s.kinds.LoadOrStore(gvk, sync.OnceValue(func() kind {
		switch {
		case gvk == apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"):
			return definition{}
		case scheme.Scheme.Recognizes(gvk):
			return builtIn{gvk}
		}
		return customKind(s.findCRD(gvk.GroupKind()), gvk.Version)
	}))
	return known.(func() kind)() //nolint:forcetypeassert // The map holds nothing else.
}

// Create returns a new object as the server keeps it, or why it does not. The manifest has to name its namespace.
func (s *Server) Create(ctx context.Context, manifest *unstructured.Unstructured) (*unstructured.Unstructured, []Refusal) {
	stored, refusals := s.kindOf(manifest.GroupVersionKind()).store(ctx, asRequest(manifest.Object), nil)
	return &unstructured.Unstructured{Object: stored}, refusals
}

// Update returns what becomes of the object that was made from an earlier manifest. The result is valid even if it is refused.
// A fault that the earlier manifest has too does not count, since that one is taken to be live.
func (s *Server) Update(
	ctx context.Context, earlier, later *unstructured.Unstructured, method Method,
) (*unstructured.Unstructured, []Refusal) {
	created, knownFaults := s.Create(ctx, earlier)
	gvk, live := later.GroupVersionKind(), created.Object
	sent, err := asRequest(later.Object), error(nil)
	_, isBuiltIn := s.kindOf(gvk).(builtIn)
	switch {
	case !isBuiltIn || method == Replace || earlier.GroupVersionKind() != gvk:
		// Without lists that are merged or defaults that stick, an apply gives the manifest itself.
	case method == ServerSideApply:
		sent, err = s.applyOnServer(gvk, asRequest(earlier.Object), sent, live)
	default:
		sent, err = applyOnClient(gvk, asRequest(earlier.Object), sent, live)
	}
	if err != nil {
		stored, _ := s.Create(ctx, later)
		return stored, []Refusal{{Reason: withoutValues(err, gvk)}}
	}
	stored, refusals := s.kindOf(gvk).store(ctx, sent, live)
	isKnown := func(r Refusal) bool { return slices.Contains(knownFaults, r) }
	return &unstructured.Unstructured{Object: stored}, slices.DeleteFunc(refusals, isKnown)
}

// asRequest returns a copy with the numbers of JSON, and with the metadata that a live object has.
func asRequest(manifest map[string]any) (request map[string]any) {
	stored := jsontree.Merge(manifest, map[string]any{"metadata": map[string]any{"uid": "live", "resourceVersion": "1"}})
	delete(stored, "status")
	_ = utiljson.Unmarshal([]byte(jsontree.Canonical(stored)), &request) // It has just been encoded.
	unstructured.RemoveNestedField(request, "metadata", "creationTimestamp")
	return request
}

func withoutValues(err error, gvk schema.GroupVersionKind) string {
	if gvk.Kind == "Secret" {
		return "a field is unknown, or has the wrong type"
	}
	line, _, _ := strings.Cut(strings.Replace(err.Error(), "errors:\n", "", 1), "\n")
	// A failed merge goes on to quote both objects.
	line, _, _ = strings.Cut(line, "map[")
	return strings.Join(strings.Fields(line), " ")
}

func refusalsOf(faults field.ErrorList) []Refusal {
	var refusals []Refusal
	for _, fault := range faults {
		reason, _, _ := strings.Cut(cmp.Or(fault.Detail, strings.ToLower(fault.Type.String())), "\n")
		// The setting behind this is on in any cluster that has a network plugin.
		if refusal := (Refusal{fault.Field, reason}); !strings.Contains(reason, "by cluster policy") && !slices.Contains(refusals, refusal) {
			refusals = append(refusals, refusal)
		}
	}
	return refusals
}
