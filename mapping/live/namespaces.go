package live

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/naming"
)

// A Namespace often stands in one file with its HelmRelease or Kustomization, and to remove the whole
// file would delete every workload. So the cut-over keeps Flux from pruning the Namespaces of what it moves.

// The Flux Operator has its own label for what a ResourceSet applies, and its own mark against pruning.
const (
	resourceSetLabel           = "resourceset.fluxcd.controlplane.io/name"
	resourceSetPruneAnnotation = "fluxcd.controlplane.io/prune"
)

var namespaceKind = schema.GroupKind{Kind: "Namespace"}

// namespaceGuard is the annotations that one Namespace is to get.
type namespaceGuard struct {
	namespace   *unstructured.Unstructured
	annotations map[string]string
}

// planGuards finds the Namespaces that lack their guard, and refuses if one cannot have it.
func (r *verifier) planGuards(ctx context.Context, v *verification) error {
	names := []string{r.desired.Spec.Destination.Namespace}
	for _, object := range v.objects {
		names = append(names, object.Namespace)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if name == "" {
			continue
		}
		namespace, err := v.target.find(ctx, namespaceKind, types.NamespacedName{Name: name})
		if err != nil {
			return err
		}
		if namespace != nil {
			r.planGuard(v, namespace)
		}
	}
	return nil
}

func (r *verifier) planGuard(v *verification, namespace *unstructured.Unstructured) {
	var marks []string
	// A Kustomization that is fenced prunes nothing, so its own Namespaces need no guard.
	if applier := deployed.KustomizationOf(namespace); applier.Name != "" && (r.kind != kustomizationKind || applier != r.key) {
		marks = append(marks, pruneAnnotation)
	}
	if namespace.GetLabels()[resourceSetLabel] != "" {
		marks = append(marks, resourceSetPruneAnnotation)
	}
	guard := namespaceGuard{namespace: namespace, annotations: map[string]string{}}
	for _, mark := range marks {
		value, isSet := namespace.GetAnnotations()[mark]
		switch {
		case !isSet:
			guard.annotations[mark] = disabled
		case strings.EqualFold(value, disabled):
			// As its co-owner, the cut-over keeps the annotation in place if it leaves Git.
			guard.annotations[mark] = value
		default:
			at := report.Place{Object: finding.ObjectOf(namespace), Field: jsontree.Child("/metadata/annotations", mark)}
			r.findings.Block(finding.KeepPolicy, at,
				"Flux would delete this Namespace, and the workloads in it, if it left Git along with %s. The guard against that "+
					"needs this annotation, which has another value. Remove it in Git, or set it to disabled.", r.name())
		}
	}
	if len(guard.annotations) > 0 && !isManagedBy(namespace, r.guardManager()) {
		v.guards = append(v.guards, guard)
	}
}

func (w *workloads) guardNamespaces(ctx context.Context, v *verification) error {
	for _, guard := range v.guards {
		err := w.change("keep Flux from pruning Namespace "+guard.namespace.GetName(), func() error {
			return applyAnnotations(ctx, v.target.client, guard.namespace, guard.annotations, client.FieldOwner(w.guardManager()))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *workloads) unguardNamespaces(ctx context.Context, target *Cluster) error {
	namespaces, err := target.list(ctx, namespaceKind)
	if err != nil {
		return err
	}
	for _, namespace := range namespaces {
		if !isManagedBy(namespace, w.guardManager()) {
			continue
		}
		err := w.change("withdraw the guard from Namespace "+namespace.GetName(), func() error {
			return applyAnnotations(ctx, target.client, namespace, nil, client.FieldOwner(w.guardManager()))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// guardManager is a field manager for this move alone. So the annotation stays as long as any move wants it.
func (p *planner) guardManager() string {
	name := naming.UniqueApplication(p.key.Namespace, p.key.Name)
	if p.kind == kustomizationKind {
		name += ".kustomization"
	}
	return policy.GuardPrefix + name
}
