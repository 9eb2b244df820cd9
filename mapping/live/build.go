package live

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
)

const kustomizeController = "kustomize-controller"

// compareBuild builds a Kustomization's Application from Git as Argo CD will, and holds that against the live objects.
func (r *verifier) compareBuild(ctx context.Context, v *verification) error {
	objects, err := r.build(ctx, v)
	r.checkPermitted(v, objects)
	if err != nil {
		r.findings.Block(finding.RenderFailed, r.atApplication("/spec/source"),
			"The Application cannot be built here, so it was not compared with what runs: %s.", r.quote(err.Error()))
		return nil
	}
	c := newComparison(r, v, objects, nil)
	running, err := r.appliedBesideFlux(ctx, v.target)
	if err != nil {
		return err
	}
	c.compareInventory(running)
	for _, object := range objects {
		if running[object.Key] && object.Role() == manifest.Resource {
			if err := c.compareWithLive(ctx, v.target, object); err != nil {
				return err
			}
		}
	}
	v.objects = objects
	return c.tryFirstSync(ctx, v)
}

func (r *verifier) build(ctx context.Context, v *verification) ([]*manifest.Object, error) {
	if r.record.OnPlugin {
		_, objects, err := r.renderOnPlugin(ctx, v)
		return objects, err
	}
	source, err := r.readSources(ctx, v)
	if err != nil {
		return nil, err
	}
	if source.ReadsOutside {
		r.findings.Block(finding.LoadRestrictor, r.atApplication("/spec/source"),
			"The build reads a file outside its directory, and argocd-cm does not allow that. Apply argocd-cm.patch.yaml, as the plan says.")
	}
	return withTrueScope(v.target, source.Objects), nil
}

// appliedBesideFlux returns the objects in a Kustomization's inventory that do not go with Flux.
func (r *verifier) appliedBesideFlux(ctx context.Context, target *Cluster) (map[manifest.Key]bool, error) {
	applied, err := target.appliedBesideFlux(ctx, r.original)
	for key := range applied {
		if slices.Contains(r.record.LeftOut, key.Ref()) {
			delete(applied, key)
		}
	}
	return applied, err
}

func (c *Cluster) appliedBesideFlux(ctx context.Context, applier *unstructured.Unstructured) (map[manifest.Key]bool, error) {
	inventory, _ := deployed.Inventory(applier)
	applied := map[manifest.Key]bool{}
	for _, item := range inventory {
		applied[item.Key] = true
		goesWithFlux := deployed.IsFluxKind(item.Group)
		if !goesWithFlux && slices.Contains(strings.Split(deployed.InstallationKinds, "|"), item.Kind) {
			live, err := c.findKey(ctx, item.Key)
			if err != nil {
				return nil, err
			}
			goesWithFlux = live != nil && deployed.IsPartOfFlux(live)
		}
		if goesWithFlux {
			delete(applied, item.Key)
		}
	}
	return applied, nil
}

func (c *Cluster) findKey(ctx context.Context, key manifest.Key) (*unstructured.Unstructured, error) {
	return c.find(ctx, schema.GroupKind{Group: key.Group, Kind: key.Kind}, types.NamespacedName{Namespace: key.Namespace, Name: key.Name})
}

// compareWithLive asks the API server what would change if Flux applied our object. Flux keeps no record of
// what it has applied, but the server knows its fields, so this also shows one that our object lacks.
func (c *comparison) compareWithLive(ctx context.Context, target *Cluster, object *manifest.Object) error {
	live, err := target.liveObject(ctx, object)
	if err != nil {
		return err
	}
	if live == nil {
		c.findings.Block(finding.InventoryDiffers, placeOf(object, ""),
			"Flux has applied this object, but it has gone. The first sync would create it.")
		return nil
	}
	ours := placed(object)
	ours.SetLabels(labels.Merge(ours.GetLabels(), map[string]string{
		deployed.KustomizationNameLabel: c.key.Name, deployed.KustomizationNamespaceLabel: c.key.Namespace,
	}))
	err = target.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(ours),
		client.FieldOwner(kustomizeController), client.ForceOwnership, client.DryRunAll)
	if err != nil {
		c.reportRefusedDryRun(object, err)
		return ctx.Err()
	}
	c.judged[object.Key] = jsontree.ChangedFields(
		ignoring(c.given, object.Key, withoutBookkeeping(live)), ignoring(c.given, object.Key, withoutBookkeeping(ours)))
	for _, field := range c.judged[object.Key] {
		c.findings.Block(finding.ManifestDiffers, placeOf(object, field),
			"Argo CD would set a different value than the one that Flux applied. "+
				"Let Flux apply the newest commit, and convert again from that one, with the cluster's variables.")
	}
	return nil
}
