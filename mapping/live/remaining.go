package live

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

// NeedingFlux returns the objects of the cluster that would stop working without Flux, whether an output directory has them
// or not. Those are the HelmReleases, the ResourceSets, the image automations, and the Kustomizations that apply more than
// Flux's own objects. If there are none, Flux can be removed. It only reads.
func (c *Cluster) NeedingFlux(ctx context.Context) ([]finding.Object, error) {
	automationKind := schema.GroupKind{Group: "image.toolkit.fluxcd.io", Kind: "ImageUpdateAutomation"}
	needing := []finding.Object{}
	for _, kind := range []schema.GroupKind{helmReleaseKind, kustomizationKind, resourceSetKind, automationKind} {
		objects, err := c.list(ctx, kind)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			idle, err := c.isIdleKustomization(ctx, object)
			if err != nil {
				return nil, err
			}
			if !idle {
				needing = append(needing, finding.ObjectOf(object))
			}
		}
	}
	return needing, nil
}

func (c *Cluster) isIdleKustomization(ctx context.Context, object *unstructured.Unstructured) (bool, error) {
	// Of one that has applied nothing yet, or that applies to another cluster, nothing can be said here.
	isKnown := jsontree.Get[any](object.Object, "status", "inventory") != nil &&
		jsontree.Get[any](object.Object, "spec", "kubeConfig") == nil
	if object.GetKind() != kustomizationKind.Kind || !isKnown {
		return false, nil
	}
	applied, err := c.appliedBesideFlux(ctx, object)
	return len(applied) == 0, err
}
