package deployed

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// The labels with which Flux marks what a HelmRelease has deployed.
const (
	ReleaseNameLabel      = "helm.toolkit.fluxcd.io/name"
	ReleaseNamespaceLabel = "helm.toolkit.fluxcd.io/namespace"
)

// The labels with which Flux marks what a Kustomization has applied.
const (
	KustomizationNameLabel      = "kustomize.toolkit.fluxcd.io/name"
	KustomizationNamespaceLabel = "kustomize.toolkit.fluxcd.io/namespace"
)

// ReleaseOf returns the HelmRelease that has deployed an object, or the zero name.
func ReleaseOf(object *unstructured.Unstructured) types.NamespacedName {
	labels := object.GetLabels()
	return types.NamespacedName{Namespace: labels[ReleaseNamespaceLabel], Name: labels[ReleaseNameLabel]}
}

// KustomizationOf returns the Kustomization that has applied an object, or the zero name.
func KustomizationOf(object *unstructured.Unstructured) types.NamespacedName {
	labels := object.GetLabels()
	return types.NamespacedName{Namespace: labels[KustomizationNamespaceLabel], Name: labels[KustomizationNameLabel]}
}

// FluxGroups is a pattern for the API groups of Flux and of its operator.
const FluxGroups = `.*\.toolkit\.fluxcd\.io|.*\.extensions\.fluxcd\.io|fluxcd\.controlplane\.io`

var fluxGroup = regexp.MustCompile(`^(?:` + FluxGroups + `)$`)

// IsFluxKind reports whether the objects of an API group mean nothing without Flux.
func IsFluxKind(group string) bool { return fluxGroup.MatchString(group) }

// Deploys reports whether Flux deploys further objects from one of this kind.
func Deploys(kind schema.GroupKind) bool {
	return IsFluxKind(kind.Group) && slices.Contains([]string{"HelmRelease", "Kustomization", "ResourceSet"}, kind.Kind)
}

// BootstrapName is the namespace and the name of what `flux bootstrap` and the Flux Operator make.
const BootstrapName = "flux-system"

// The objects of Flux's own installation have this label, and one of these kinds.
// The label alone is not enough, since people give it to their monitors and dashboards too.
const (
	PartOfLabel       = "app.kubernetes.io/part-of"
	InstallationKinds = "Namespace|CustomResourceDefinition|ClusterRole|ClusterRoleBinding|ServiceAccount|Service|" +
		"Deployment|NetworkPolicy|ResourceQuota"
)

// IsPartOfFlux reports whether an object belongs to Flux's own installation.
func IsPartOfFlux(object *unstructured.Unstructured) bool {
	return object.GetLabels()[PartOfLabel] == "flux" && slices.Contains(strings.Split(InstallationKinds, "|"), object.GetKind())
}

// Wait is one place where a Flux object waits for another to be Ready.
type Wait struct {
	On    types.NamespacedName
	Field string
}

// Awaited returns the objects of one kind that a HelmRelease, a Kustomization or a ResourceSet waits for.
func Awaited(object *unstructured.Unstructured, kind string) []Wait {
	var waits []Wait
	for _, list := range []string{"dependsOn", "healthChecks"} {
		for i, item := range jsontree.Get[[]any](object.Object, "spec", list) {
			// An entry without a kind names an object of the waiting one's own.
			if cmp.Or(jsontree.Get[string](item, "kind"), object.GetKind()) != kind {
				continue
			}
			key := types.NamespacedName{
				Namespace: cmp.Or(jsontree.Get[string](item, "namespace"), object.GetNamespace()),
				Name:      jsontree.Get[string](item, "name"),
			}
			waits = append(waits, Wait{On: key, Field: jsontree.Index("/spec/"+list, i)})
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
