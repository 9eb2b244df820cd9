package live

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
)

// answerTimeout is how long a controller may take to begin with a request. One that has begun gets the step's timeout.
const answerTimeout = 30 * time.Second

// fluxRef names a Flux object.
type fluxRef struct {
	kind schema.GroupKind
	key  types.NamespacedName
}

func (r fluxRef) String() string { return r.kind.Kind + " " + r.key.String() }

func sourceOf(object *unstructured.Unstructured) fluxRef {
	return referredSource(jsontree.Get[any](object.Object, "spec", "sourceRef"), object.GetNamespace())
}

func referredSource(reference any, ownNamespace string) fluxRef {
	field := func(name string) string { return jsontree.Get[string](reference, name) }
	key := types.NamespacedName{Namespace: cmp.Or(field("namespace"), ownNamespace), Name: field("name")}
	return fluxRef{sourceKind(field("kind")), key}
}

// catchUp has Flux fetch and apply what was pushed, from the outermost Kustomization down to the given one.
// It returns the first object for which Flux has not confirmed that, or nil. Until then, an inventory may be about an older commit.
func (g *gate) catchUp(ctx context.Context, key types.NamespacedName) (lagging *fluxRef, err error) {
	var chain []fluxRef
	for key.Name != "" && !slices.Contains(chain, fluxRef{kustomizationKind, key}) {
		kustomization, err := g.Flux.find(ctx, kustomizationKind, key)
		if err != nil {
			return nil, err
		}
		if kustomization == nil {
			break
		}
		sources, err := g.reconcilersOf(ctx, sourceOf(kustomization))
		if err != nil {
			return nil, err
		}
		chain = slices.Concat(sources, []fluxRef{{kustomizationKind, key}}, chain)
		key = deployed.KustomizationOf(kustomization)
	}
	for _, ref := range chain {
		done, err := g.caughtUp.get(ref, func() (bool, error) { return g.reconcile(ctx, ref) })
		if err != nil || !done {
			return &ref, err
		}
	}
	return nil, nil
}

// reconcilersOf returns what has to reconcile for a source to be up to date. No controller
// answers for an ExternalArtifact, so for that it is the generator's sources, and then the generator.
func (g *gate) reconcilersOf(ctx context.Context, source fluxRef) ([]fluxRef, error) {
	if source.kind.Kind != "ExternalArtifact" {
		return []fluxRef{source}, nil
	}
	artifact, err := g.Flux.find(ctx, source.kind, source.key)
	if err != nil || artifact == nil {
		return []fluxRef{source}, err
	}
	maker := sourceOf(artifact)
	maker.kind.Group, _, _ = strings.Cut(jsontree.Get[string](artifact.Object, "spec", "sourceRef", "apiVersion"), "/")
	generator, err := g.Flux.find(ctx, maker.kind, maker.key)
	if err != nil || generator == nil {
		return []fluxRef{maker}, err
	}
	var refs []fluxRef
	for _, input := range jsontree.Get[[]any](generator.Object, "spec", "sources") {
		refs = append(refs, referredSource(input, generator.GetNamespace()))
	}
	return append(refs, maker), nil
}

// reconcile asks for what `flux reconcile` does, and reports whether the object is then up to date.
func (g *gate) reconcile(ctx context.Context, ref fluxRef) (bool, error) {
	object, err := g.Flux.find(ctx, ref.kind, ref.key)
	if err != nil || object == nil || jsontree.Get[bool](object.Object, "spec", "suspend") {
		return false, err
	}
	began := time.Now()
	err = g.change("ask Flux to reconcile "+ref.String(), func() error {
		return mergePatch(ctx, g.Flux.client, object, annotationPatch(fluxmeta.ReconcileRequestAnnotation, began.Format(time.RFC3339Nano)))
	})
	if err != nil {
		return false, err
	}
	// A dry run asks for nothing, and so goes by the last answer.
	isAnswered := g.DryRun
	_, err = g.await(ctx, "Flux to reconcile "+ref.String(), g.Timeout, func() (bool, error) {
		var err error
		if object, err = g.Flux.find(ctx, ref.kind, ref.key); err != nil || object == nil {
			return true, err
		}
		// A new commit makes a Kustomization wait until its dependencies have applied it.
		if isAtWork(object) || readyCondition(object, "reason") == fluxmeta.DependencyNotReadyReason {
			return false, nil
		}
		handled := jsontree.Get[string](object.Object, "status", "lastHandledReconcileAt")
		// A later request of someone else's serves as well as ours.
		isAnswered = handled != "" && handled == object.GetAnnotations()[fluxmeta.ReconcileRequestAnnotation]
		return isAnswered || time.Since(began) >= answerTimeout, nil
	})
	return isAnswered && object != nil && readyStatus(object) == "True", err
}

func readyStatus(object *unstructured.Unstructured) string { return readyCondition(object, "status") }

// readyCondition returns one field of the condition Ready.
func readyCondition(object *unstructured.Unstructured, field string) string {
	for _, condition := range jsontree.Get[[]any](object.Object, "status", "conditions") {
		if jsontree.Get[string](condition, "type") == fluxmeta.ReadyCondition {
			return jsontree.Get[string](condition, field)
		}
	}
	return ""
}

func isAtWork(object *unstructured.Unstructured) bool { return readyStatus(object) == "Unknown" }
