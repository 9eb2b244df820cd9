package live

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
)

func inventoryKey(kind schema.GroupKind, key types.NamespacedName) manifest.Key {
	return manifest.Key{Group: kind.Group, Kind: kind.Kind, Namespace: key.Namespace, Name: key.Name}
}

// fluxObjects returns all that can apply a HelmRelease, or wait for one. It is read anew for each
// release, just before that is deleted, since an answer from the start of a long run could be stale.
func (g *gate) fluxObjects(ctx context.Context) ([]*unstructured.Unstructured, error) {
	var all []*unstructured.Unstructured
	for _, kind := range []schema.GroupKind{kustomizationKind, resourceSetKind, helmReleaseKind, fluxInstanceKind} {
		objects, err := g.Flux.list(ctx, kind)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return slices.DeleteFunc(all, func(object *unstructured.Unstructured) bool {
		_, isDeleted := g.deleted.Load(finding.ObjectOf(object))
		return g.DryRun && isDeleted
	}), nil
}

// appliers returns the objects that have another in their inventory. One with a kubeConfig applies to another cluster.
func appliers(objects []*unstructured.Unstructured, applied manifest.Key) []*unstructured.Unstructured {
	var found []*unstructured.Unstructured
	for _, object := range objects {
		// The Kustomization of a bootstrap applies itself, which does not bring it back once it is deleted.
		isItself := finding.ObjectOf(object) == applied.Ref()
		if !isItself && jsontree.Get[any](object.Object, "spec", "kubeConfig") == nil && deployed.Applies(object, applied) {
			found = append(found, object)
		}
	}
	return found
}

// checkGate refuses while the HelmRelease could come back, or while something needs it.
func (g *gate) checkGate(ctx context.Context) error {
	objects, err := g.fluxObjects(ctx)
	if err != nil {
		return err
	}
	lagging, err := g.catchUp(ctx, g.nearestParent(objects, nil))
	if err != nil {
		return err
	}
	if objects, err = g.fluxObjects(ctx); err != nil {
		return err
	}
	stillApplying := appliers(objects, inventoryKey(g.kind, g.key))
	for _, applier := range stillApplying {
		g.reportStillApplied(applier)
	}
	if len(stillApplying) == 0 {
		parent := g.nearestParent(objects, g.reportParentStillApplied)
		g.checkParents(objects, parent)
		if lagging != nil {
			g.findings.Block(finding.UnknownParent, g.atOriginal(""),
				"%s has not confirmed that it is up to date, so Git may have the %s again. Flux would then install it anew. "+
					"See that it is Ready and not suspended, and run the step again.", lagging, g.kind.Kind)
		}
		if err := g.checkParentIsCurrent(ctx, parent); err != nil {
			return err
		}
	}
	for _, object := range objects {
		g.checkDependant(object)
		g.checkNamesake(object)
	}
	return g.checkChildrenAreFenced(ctx)
}

// labelledParent returns the Kustomization that has applied the Flux object, unless that is the object itself.
func (p *planner) labelledParent() types.NamespacedName {
	parent := deployed.KustomizationOf(p.original)
	if p.kind == kustomizationKind && parent == p.key {
		return types.NamespacedName{}
	}
	return parent
}

// nearestParent returns the Kustomization that could bring the object back. It skips those that have left
// Flux by this directory's cut-over, and tells stillApplied, which may be nil, of anything that would bring one of those back.
func (g *gate) nearestParent(
	objects []*unstructured.Unstructured, stillApplied func(parent types.NamespacedName, by *unstructured.Unstructured),
) types.NamespacedName {
	progress, hasProgress := g.progress()
	parent := progress.Kustomization
	if !hasProgress && g.original != nil {
		parent = g.labelledParent()
	}
	exists := func(object *unstructured.Unstructured) bool {
		return object.GetKind() == kustomizationKind.Kind && client.ObjectKeyFromObject(object) == parent
	}
	// The bound is for a directory whose records were edited into a ring.
	for range len(g.kustomizations) {
		record := g.kustomizations[parent]
		if record == nil || slices.ContainsFunc(objects, exists) {
			break
		}
		for _, applier := range appliers(objects, inventoryKey(kustomizationKind, parent)) {
			if stillApplied != nil {
				stillApplied(parent, applier)
			}
		}
		parent = record.Parent()
	}
	return parent
}

func (g *gate) reportParentStillApplied(parent types.NamespacedName, by *unstructured.Unstructured) {
	g.findings.Block(finding.StillApplied, g.atOriginal(""),
		"Kustomization %s has gone, but %s still applies it, and it would bring this back with it. Take it out of Git.",
		parent, finding.ObjectOf(by))
}

func (g *gate) reportStillApplied(applier *unstructured.Unstructured) {
	if isFencedOff(applier) {
		g.findings.Block(finding.StillApplied, g.atOriginal(""),
			"%s has started but not finished, and would bring this back if it were undone. Finish that one first.",
			finding.ObjectOf(applier))
		return
	}
	removal := g.record.Removal
	edit := removal.Instruction
	if removal.File != "" {
		edit = "In " + removal.File + ": " + edit
	}
	if removal.Patch != "" {
		edit += " The patch is in PLAN.md."
	}
	if g.record.OnPlugin && applier.GetKind() == kustomizationKind.Kind {
		g.findings.Block(finding.StillApplied, g.atOriginal(""),
			"%s still applies the %s, and would bring it back. %s", finding.ObjectOf(applier), g.kind.Kind, edit)
		return
	}
	if applier.GetKind() != kustomizationKind.Kind {
		edit = "Take the " + g.kind.Kind + " out of it."
	}
	if applier.GetKind() == fluxInstanceKind.Kind {
		edit = "Remove its spec.sync."
	}
	switch {
	case jsontree.Get[bool](applier.Object, "spec", "suspend"):
		edit += " It is suspended, and has to be resumed to take that in."
	case readyStatus(applier) == "False":
		edit += " It is not Ready, and has to be fixed to take that in."
	}
	at := g.atOriginal("")
	at.File = removal.File
	g.findings.Block(finding.StillApplied, at,
		"%s still applies the %s. It would bring it back, and later delete its objects. %s Then push.",
		finding.ObjectOf(applier), g.kind.Kind, edit)
}

// checkParents refuses if what has applied the HelmRelease gives no inventory to go by.
func (g *gate) checkParents(objects []*unstructured.Unstructured, parent types.NamespacedName) {
	unknown := func(format string, args ...any) {
		g.findings.Block(finding.UnknownParent, g.atOriginal(""),
			"%s, so nothing shows that it will not come back. Make sure that it has left its source.",
			fmt.Sprintf(format, args...))
	}
	hasInventory := func(kind schema.GroupKind, key types.NamespacedName) bool {
		return slices.ContainsFunc(objects, func(object *unstructured.Unstructured) bool {
			_, known := deployed.Inventory(object)
			return known && object.GetKind() == kind.Kind && client.ObjectKeyFromObject(object) == key
		})
	}
	progress, _ := g.progress()
	if g.record.Remote && progress.TargetCluster == g.fluxID {
		unknown("A Kustomization in another cluster has applied this")
		return
	}
	if parent.Name != "" && !hasInventory(kustomizationKind, parent) {
		unknown("Kustomization %s has applied this, but has gone or has no inventory", parent)
	}
	if g.original == nil {
		return
	}
	if parent := deployed.ReleaseOf(g.original); parent.Name != "" && !hasInventory(helmReleaseKind, parent) {
		unknown("The chart of HelmRelease %s has made this, and that one has gone or has no inventory",
			parent)
	}
	if instance, _, tracked := strings.Cut(g.original.GetAnnotations()[trackingAnnotation], ":"); tracked {
		unknown("Application %s has applied this", instance)
	}
}

// checkParentIsCurrent refuses while the inventory is about an older commit than Flux has fetched.
// The newer one may have the HelmRelease again.
func (g *gate) checkParentIsCurrent(ctx context.Context, key types.NamespacedName) error {
	if key.Name == "" {
		return nil
	}
	parent, err := g.Flux.find(ctx, kustomizationKind, key)
	if err != nil || parent == nil {
		return err
	}
	ref := sourceOf(parent)
	source, err := g.Flux.find(ctx, ref.kind, ref.key)
	if err != nil || source == nil {
		return err
	}
	fetched := jsontree.Get[string](source.Object, "status", "artifact", "revision")
	if fetched != "" && fetched != jsontree.Get[string](parent.Object, "status", "lastAppliedRevision") {
		g.findings.Block(finding.UnknownParent, g.atOriginal(""),
			"Kustomization %s has not finished applying %s, which may have the %s again. "+
				"See that it is Ready and not suspended.", key, fetched, g.kind.Kind)
	}
	return nil
}

// checkDependant lets a dependant pass that is fenced itself, since Flux no longer acts on that.
func (g *gate) checkDependant(object *unstructured.Unstructured) {
	if isFencedOff(object) {
		return
	}
	for _, wait := range deployed.Awaited(object, g.kind.Kind) {
		if wait.On != g.key {
			continue
		}
		name := finding.ObjectOf(object)
		where := "where it is declared"
		if file := g.record.Dependants[name.String()]; file != "" {
			where = "in " + file
		}
		g.findings.Block(finding.StillNeeded, report.Place{Object: name, Field: wait.Field},
			"This stays with Flux and waits for %s, so it would wait for ever. "+
				"Remove that entry %s and push, or move this one too.", g.name(), where)
	}
}

// checkNamesake keeps Helm's records of another HelmRelease from being deleted with ours.
func (g *gate) checkNamesake(object *unstructured.Unstructured) {
	if g.kind != helmReleaseKind || object.GetKind() != helmReleaseKind.Kind || client.ObjectKeyFromObject(object) == g.key {
		return
	}
	status := deployed.Of(object)
	isRemote := jsontree.Get[any](object.Object, "spec", "kubeConfig") != nil
	if status.Running == nil || isRemote || g.record.Remote {
		return
	}
	if status.Running.Name == g.record.ReleaseName && status.Record().Namespace == g.record.StorageNamespace {
		g.findings.Block(finding.SharedOwnership, g.atOriginal(""),
			"HelmRelease %s manages the same Helm release. Suspend that one, and then remove it.",
			client.ObjectKeyFromObject(object))
	}
}
