package deployed

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/manifest"
)

// The labels with which Flux marks what a HelmRelease has deployed.
const (
	ReleaseNameLabel      = "helm.toolkit.fluxcd.io/name"
	ReleaseNamespaceLabel = "helm.toolkit.fluxcd.io/namespace"
)

// ReleaseOf returns the HelmRelease that has deployed an object, or the zero name.
func ReleaseOf(object *unstructured.Unstructured) types.NamespacedName {
	labels := object.GetLabels()
	return types.NamespacedName{Namespace: labels[ReleaseNamespaceLabel], Name: labels[ReleaseNameLabel]}
}

// KustomizationOf returns the Kustomization that has applied an object, or the zero name.
func KustomizationOf(object *unstructured.Unstructured) types.NamespacedName {
	labels := object.GetLabels()
	return types.NamespacedName{
		Namespace: labels["kustomize.toolkit.fluxcd.io/namespace"], Name: labels["kustomize.toolkit.fluxcd.io/name"],
	}
}

// Wait is one place where a Flux object waits for a HelmRelease to be Ready.
type Wait struct {
	Release types.NamespacedName
	Field   string
}

// AwaitedReleases returns the HelmReleases that a HelmRelease, a Kustomization or a ResourceSet waits for.
func AwaitedReleases(object *unstructured.Unstructured) []Wait {
	var waits []Wait
	for _, list := range []string{"dependsOn", "healthChecks"} {
		for i, item := range jsontree.Get[[]any](object.Object, "spec", list) {
			// An entry without a kind names an object of the waiting one's own.
			if cmp.Or(jsontree.Get[string](item, "kind"), object.GetKind()) != "HelmRelease" {
				continue
			}
			release := types.NamespacedName{
				Namespace: cmp.Or(jsontree.Get[string](item, "namespace"), object.GetNamespace()),
				Name:      jsontree.Get[string](item, "name"),
			}
			waits = append(waits, Wait{Release: release, Field: jsontree.Index("/spec/"+list, i)})
		}
	}
	return waits
}

// Item is one object in the inventory of a Flux object.
type Item struct {
	manifest.Key
	Version string
}

// Inventory returns what a HelmRelease, a Kustomization or a ResourceSet has applied.
// A HelmRelease has one from helm-controller 1.5.
func Inventory(object *unstructured.Unstructured) (items []Item, known bool) {
	_, known = jsontree.Lookup(object.Object, "status", "inventory")
	for _, entry := range jsontree.Get[[]any](object.Object, "status", "inventory", "entries") {
		// An ID is namespace_name_group_kind, and a colon in the name is two underscores.
		parts := strings.Split(jsontree.Get[string](entry, "id"), "_")
		if len(parts) < 4 {
			continue
		}
		last := len(parts) - 1
		name := strings.ReplaceAll(strings.Join(parts[1:last-1], "_"), "__", ":")
		key := manifest.Key{Namespace: parts[0], Name: name, Group: parts[last-1], Kind: parts[last]}
		items = append(items, Item{Key: key, Version: jsontree.Get[string](entry, "v")})
	}
	return items, known
}

// Applies reports whether an object's inventory has the given one.
func Applies(object *unstructured.Unstructured, key manifest.Key) bool {
	items, _ := Inventory(object)
	return slices.ContainsFunc(items, func(item Item) bool { return item.Key == key })
}
