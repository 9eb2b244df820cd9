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

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/deployed"
)

func inventoryKey(kind schema.GroupKind, key types.NamespacedName) manifest.Key {
	return manifest.Key{Group: kind.Group, Kind: kind.Kind, Namespace: key.Namespace, Name: key.Name}
}

// fluxObjects returns all that can apply a HelmRelease, or wait for one. It is read anew for each
// release, just before that is deleted, since an answer from the start of a long run could be stale.
func (m *move) fluxObjects(ctx context.Context) ([]*unstructured.Unstructured, error) {
	var all []*unstructured.Unstructured
	for _, kind := range []schema.GroupKind{kustomizationKind, resourceSetKind, helmReleaseKind} {
		objects, err := m.Flux.list(ctx, kind)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}

// appliers returns the objects that have another in their inventory. One with a kubeConfig applies to another cluster.
func appliers(objects []*unstructured.Unstructured, applied manifest.Key) []*unstructured.Unstructured {
	var found []*unstructured.Unstructured
	for _, object := range objects {
		if jsontree.Get[any](object.Object, "spec", "kubeConfig") == nil && deployed.Applies(object, applied) {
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
	stillApplying := appliers(objects, inventoryKey(helmReleaseKind, m.key))
	for _, applier := range stillApplying {
		m.reportStillApplied(applier)
	}
	if len(stillApplying) == 0 {
		m.checkParents(objects)
		if err := m.checkParentIsCurrent(ctx); err != nil {
			return err
		}
	}
	for _, object := range objects {
		m.checkDependant(object)
		m.checkNamesake(object)
	}
	return nil
}

func (m *move) reportStillApplied(applier *unstructured.Unstructured) {
	removal := m.record.Removal
	edit := removal.Instruction
	if removal.File != "" {
		edit = "In " + removal.File + ": " + edit
	}
	if removal.Patch != "" {
		edit += " The patch is in PLAN.md."
	}
	if applier.GetKind() != kustomizationKind.Kind {
		edit = "Take the HelmRelease out of it."
	}
	switch {
	case jsontree.Get[bool](applier.Object, "spec", "suspend"):
		edit += " It is suspended, and has to be resumed to take that in."
	case readyStatus(applier) == "False":
		edit += " It is not Ready, and has to be mended to take that in."
	}
	at := m.atRelease("")
	at.File = removal.File
	m.findings.Block(finding.StillApplied, at,
		"%s still applies the HelmRelease. It would bring it back, and later uninstall the release. %s Then push.",
		finding.ObjectOf(applier), edit)
}

// checkParents refuses if what has applied the HelmRelease gives no inventory to go by.
func (m *move) checkParents(objects []*unstructured.Unstructured) {
	unknown := func(format string, args ...any) {
		m.findings.Block(finding.UnknownParent, m.atRelease(""),
			"%s, so nothing shows that the HelmRelease will not come back. Make sure that it has left its source.",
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
		unknown("A Kustomization in another cluster has applied the HelmRelease")
		return
	}
	if parent := progress.Kustomization; parent.Name != "" && !hasInventory(kustomizationKind, parent) {
		unknown("Kustomization %s has applied the HelmRelease, but has gone or has no inventory", parent)
	}
	if m.helmRelease == nil {
		return
	}
	if parent := deployed.ReleaseOf(m.helmRelease); parent.Name != "" && !hasInventory(helmReleaseKind, parent) {
		unknown("The chart of HelmRelease %s has made this HelmRelease, and that one has gone or has no inventory",
			parent)
	}
	if instance, _, tracked := strings.Cut(m.helmRelease.GetAnnotations()[trackingAnnotation], ":"); tracked {
		unknown("Application %s has applied the HelmRelease", instance)
	}
}

// checkParentIsCurrent refuses while the inventory is about an older commit than Flux has fetched.
// The newer one may have the HelmRelease again.
func (m *move) checkParentIsCurrent(ctx context.Context) error {
	progress, _ := m.progress()
	if progress.Kustomization.Name == "" {
		return nil
	}
	parent, err := m.Flux.find(ctx, kustomizationKind, progress.Kustomization)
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
		m.findings.Block(finding.UnknownParent, m.atRelease(""),
			"Kustomization %s has not finished applying %s, which may have the HelmRelease again. "+
				"See that it is Ready and not suspended.", progress.Kustomization, fetched)
	}
	return nil
}

// checkDependant lets a dependant pass that is fenced itself, since Flux no longer acts on that.
func (m *move) checkDependant(object *unstructured.Unstructured) {
	if f, fenced := readMark[fence](object); fenced && !f.Undone {
		return
	}
	for _, wait := range deployed.AwaitedReleases(object) {
		if wait.Release != m.key {
			continue
		}
		name := finding.ObjectOf(object)
		where := "where it is declared"
		if file := m.record.Dependants[name.String()]; file != "" {
			where = "in " + file
		}
		m.findings.Block(finding.StillNeeded, report.Place{Object: name, Field: wait.Field},
			"This stays with Flux and waits for HelmRelease %s, so it would wait for ever. "+
				"Remove that entry %s and push, or move this one too.", m.key, where)
	}
}

// checkNamesake keeps Helm's records of another HelmRelease from being deleted with ours.
func (m *move) checkNamesake(object *unstructured.Unstructured) {
	if object.GetKind() != helmReleaseKind.Kind || client.ObjectKeyFromObject(object) == m.key {
		return
	}
	status := deployed.Of(object)
	isRemote := jsontree.Get[any](object.Object, "spec", "kubeConfig") != nil
	if status.Running == nil || isRemote || m.record.Remote {
		return
	}
	if status.Running.Name == m.record.ReleaseName && status.Record().Namespace == m.record.StorageNamespace {
		m.findings.Block(finding.SharedOwnership, m.atRelease(""),
			"HelmRelease %s manages the same Helm release. Suspend that one, and then remove it.",
			client.ObjectKeyFromObject(object))
	}
}
