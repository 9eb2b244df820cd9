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
func (m *move) fluxObjects(ctx context.Context) ([]*unstructured.Unstructured, error) {
	var all []*unstructured.Unstructured
	for _, kind := range []schema.GroupKind{kustomizationKind, resourceSetKind, helmReleaseKind, fluxInstanceKind} {
		objects, err := m.Flux.list(ctx, kind)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return slices.DeleteFunc(all, func(object *unstructured.Unstructured) bool {
		_, isDeleted := m.deleted.Load(finding.ObjectOf(object))
		return m.DryRun && isDeleted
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
func (m *move) checkGate(ctx context.Context) error {
	objects, err := m.fluxObjects(ctx)
	if err != nil {
		return err
	}
	lagging, err := m.catchUp(ctx, m.nearestParent(objects, nil))
	if err != nil {
		return err
	}
	if objects, err = m.fluxObjects(ctx); err != nil {
		return err
	}
	stillApplying := appliers(objects, inventoryKey(m.kind, m.key))
	for _, applier := range stillApplying {
		m.reportStillApplied(applier)
	}
	if len(stillApplying) == 0 {
		parent := m.nearestParent(objects, m.reportParentStillApplied)
		m.checkParents(objects, parent)
		if lagging != nil {
			m.findings.Block(finding.UnknownParent, m.atOriginal(""),
				"%s has not confirmed that it is up to date, so Git may have the %s again. Flux would then install it anew. "+
					"See that it is Ready and not suspended, and run the step again.", lagging, m.kind.Kind)
		}
		if err := m.checkParentIsCurrent(ctx, parent); err != nil {
			return err
		}
	}
	for _, object := range objects {
		m.checkDependant(object)
		m.checkNamesake(object)
	}
	return m.checkChildrenAreFenced(ctx)
}

// labelledParent returns the Kustomization that has applied the Flux object, unless that is the object itself.
func (m *move) labelledParent() types.NamespacedName {
	parent := deployed.KustomizationOf(m.original)
	if m.kind == kustomizationKind && parent == m.key {
		return types.NamespacedName{}
	}
	return parent
}

// nearestParent returns the Kustomization that could bring the object back. It passes over those that have left
// Flux by this folder's cut-over, and tells stillApplied, which may be nil, of anything that would bring one of those back.
func (m *move) nearestParent(
	objects []*unstructured.Unstructured, stillApplied func(parent types.NamespacedName, by *unstructured.Unstructured),
) types.NamespacedName {
	progress, hasProgress := m.progress()
	parent := progress.Kustomization
	if !hasProgress && m.original != nil {
		parent = m.labelledParent()
	}
	exists := func(object *unstructured.Unstructured) bool {
		return object.GetKind() == kustomizationKind.Kind && client.ObjectKeyFromObject(object) == parent
	}
	// The bound is for a folder whose records were edited into a ring.
	for range len(m.kustomizations) {
		record := m.kustomizations[parent]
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

func (m *move) reportParentStillApplied(parent types.NamespacedName, by *unstructured.Unstructured) {
	m.findings.Block(finding.StillApplied, m.atOriginal(""),
		"Kustomization %s has gone, but %s still applies it, and it would bring this back with it. Take it out of Git.",
		parent, finding.ObjectOf(by))
}

func (m *move) reportStillApplied(applier *unstructured.Unstructured) {
	if isFencedOff(applier) {
		m.findings.Block(finding.StillApplied, m.atOriginal(""),
			"%s has started but not finished, and would bring this back if it were undone. Finish that one first.",
			finding.ObjectOf(applier))
		return
	}
	removal := m.record.Removal
	edit := removal.Instruction
	if removal.File != "" {
		edit = "In " + removal.File + ": " + edit
	}
	if removal.Patch != "" {
		edit += " The patch is in PLAN.md."
	}
	if applier.GetKind() != kustomizationKind.Kind {
		edit = "Take the " + m.kind.Kind + " out of it."
	}
	if applier.GetKind() == fluxInstanceKind.Kind {
		edit = "Remove its spec.sync."
	}
	switch {
	case jsontree.Get[bool](applier.Object, "spec", "suspend"):
		edit += " It is suspended, and has to be resumed to take that in."
	case readyStatus(applier) == "False":
		edit += " It is not Ready, and has to be mended to take that in."
	}
	at := m.atOriginal("")
	at.File = removal.File
	m.findings.Block(finding.StillApplied, at,
		"%s still applies the %s. It would bring it back, and later delete its objects. %s Then push.",
		finding.ObjectOf(applier), m.kind.Kind, edit)
}

// checkParents refuses if what has applied the HelmRelease gives no inventory to go by.
func (m *move) checkParents(objects []*unstructured.Unstructured, parent types.NamespacedName) {
	unknown := func(format string, args ...any) {
		m.findings.Block(finding.UnknownParent, m.atOriginal(""),
			"%s, so nothing shows that it will not come back. Make sure that it has left its source.",
			fmt.Sprintf(format, args...))
	}
	hasInventory := func(kind schema.GroupKind, key types.NamespacedName) bool {
		return slices.ContainsFunc(objects, func(object *unstructured.Unstructured) bool {
			_, known := deployed.Inventory(object)
			return known && object.GetKind() == kind.Kind && client.ObjectKeyFromObject(object) == key
		})
	}
	progress, _ := m.progress()
	if m.record.Remote && progress.TargetCluster == m.fluxID {
		unknown("A Kustomization in another cluster has applied this")
		return
	}
	if parent.Name != "" && !hasInventory(kustomizationKind, parent) {
		unknown("Kustomization %s has applied this, but has gone or has no inventory", parent)
	}
	if m.original == nil {
		return
	}
	if parent := deployed.ReleaseOf(m.original); parent.Name != "" && !hasInventory(helmReleaseKind, parent) {
		unknown("The chart of HelmRelease %s has made this, and that one has gone or has no inventory",
			parent)
	}
	if instance, _, tracked := strings.Cut(m.original.GetAnnotations()[trackingAnnotation], ":"); tracked {
		unknown("Application %s has applied this", instance)
	}
}

// checkParentIsCurrent refuses while the inventory is about an older commit than Flux has fetched.
// The newer one may have the HelmRelease again.
func (m *move) checkParentIsCurrent(ctx context.Context, key types.NamespacedName) error {
	if key.Name == "" {
		return nil
	}
	parent, err := m.Flux.find(ctx, kustomizationKind, key)
	if err != nil || parent == nil {
		return err
	}
	ref := sourceOf(parent)
	source, err := m.Flux.find(ctx, ref.kind, ref.key)
	if err != nil || source == nil {
		return err
	}
	fetched := jsontree.Get[string](source.Object, "status", "artifact", "revision")
	if fetched != "" && fetched != jsontree.Get[string](parent.Object, "status", "lastAppliedRevision") {
		m.findings.Block(finding.UnknownParent, m.atOriginal(""),
			"Kustomization %s has not finished applying %s, which may have the %s again. "+
				"See that it is Ready and not suspended.", key, fetched, m.kind.Kind)
	}
	return nil
}

// checkDependant lets a dependant pass that is fenced itself, since Flux no longer acts on that.
func (m *move) checkDependant(object *unstructured.Unstructured) {
	if isFencedOff(object) {
		return
	}
	for _, wait := range deployed.Awaited(object, m.kind.Kind) {
		if wait.On != m.key {
			continue
		}
		name := finding.ObjectOf(object)
		where := "where it is declared"
		if file := m.record.Dependants[name.String()]; file != "" {
			where = "in " + file
		}
		m.findings.Block(finding.StillNeeded, report.Place{Object: name, Field: wait.Field},
			"This stays with Flux and waits for %s, so it would wait for ever. "+
				"Remove that entry %s and push, or move this one too.", m.name(), where)
	}
}

// checkNamesake keeps Helm's records of another HelmRelease from being deleted with ours.
func (m *move) checkNamesake(object *unstructured.Unstructured) {
	if m.kind != helmReleaseKind || object.GetKind() != helmReleaseKind.Kind || client.ObjectKeyFromObject(object) == m.key {
		return
	}
	status := deployed.Of(object)
	isRemote := jsontree.Get[any](object.Object, "spec", "kubeConfig") != nil
	if status.Running == nil || isRemote || m.record.Remote {
		return
	}
	if status.Running.Name == m.record.ReleaseName && status.Record().Namespace == m.record.StorageNamespace {
		m.findings.Block(finding.SharedOwnership, m.atOriginal(""),
			"HelmRelease %s manages the same Helm release. Suspend that one, and then remove it.",
			client.ObjectKeyFromObject(object))
	}
}
