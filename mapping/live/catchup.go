package live

import (
	"cmp"
	"context"
	"slices"
	"time"

	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/internal/deployed"
)

// catchUpTimeout is short because no step relies on an answer: without one, it takes the safe way.
const catchUpTimeout = 30 * time.Second

// fluxRef names a Flux object.
type fluxRef struct {
	kind schema.GroupKind
	key  types.NamespacedName
}

func sourceOf(kustomization *unstructured.Unstructured) fluxRef {
	field := func(name string) string { return jsontree.Get[string](kustomization.Object, "spec", "sourceRef", name) }
	key := types.NamespacedName{
		Namespace: cmp.Or(field("namespace"), kustomization.GetNamespace()), Name: field("name"),
	}
	return fluxRef{sourceKind(field("kind")), key}
}

// catchUp has Flux fetch and apply what was pushed, from the outermost Kustomization down to the given one.
// It reports whether Flux has confirmed that. Until then, an inventory may be about an older commit.
func (m *move) catchUp(ctx context.Context, key types.NamespacedName) (confirmed bool, err error) {
	var chain []fluxRef
	for key.Name != "" && !slices.Contains(chain, fluxRef{kustomizationKind, key}) {
		kustomization, err := m.Flux.find(ctx, kustomizationKind, key)
		if err != nil {
			return false, err
		}
		if kustomization == nil {
			break
		}
		chain = slices.Insert(chain, 0, sourceOf(kustomization), fluxRef{kustomizationKind, key})
		key = deployed.KustomizationOf(kustomization)
	}
	for _, ref := range chain {
		done, err := m.caughtUp.get(ref, func() (bool, error) { return m.reconcile(ctx, ref) })
		if err != nil || !done {
			return false, err
		}
	}
	return true, nil
}

// reconcile asks for what `flux reconcile` does, and reports whether the object is then up to date.
func (m *move) reconcile(ctx context.Context, ref fluxRef) (bool, error) {
	object, err := m.Flux.find(ctx, ref.kind, ref.key)
	// No controller answers for an artifact that a generator makes.
	if err != nil || object == nil || jsontree.Get[bool](object.Object, "spec", "suspend") ||
		ref.kind.Kind == "ExternalArtifact" {
		return false, err
	}
	token := time.Now().Format(time.RFC3339Nano)
	name := ref.kind.Kind + " " + ref.key.String()
	err = m.change("ask Flux to reconcile "+name, func() error {
		return mergePatch(ctx, m.Flux.client, object, annotationPatch(fluxmeta.ReconcileRequestAnnotation, token))
	})
	if err != nil {
		return false, err
	}
	answered, err := m.await(ctx, "Flux to reconcile "+name, min(m.Timeout, catchUpTimeout), func() (bool, error) {
		var err error
		if object, err = m.Flux.find(ctx, ref.kind, ref.key); err != nil || object == nil {
			return true, err
		}
		handled := jsontree.Get[string](object.Object, "status", "lastHandledReconcileAt")
		// A later request of someone else's serves as well as ours.
		return handled != "" && handled == object.GetAnnotations()[fluxmeta.ReconcileRequestAnnotation] &&
			!isAtWork(object), nil
	})
	return answered && object != nil && (m.DryRun || readyStatus(object) == "True"), err
}

func readyStatus(object *unstructured.Unstructured) string {
	for _, condition := range jsontree.Get[[]any](object.Object, "status", "conditions") {
		if jsontree.Get[string](condition, "type") == fluxmeta.ReadyCondition {
			return jsontree.Get[string](condition, "status")
		}
	}
	return ""
}

func isAtWork(object *unstructured.Unstructured) bool { return readyStatus(object) == "Unknown" }
