package manifest

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

// clusterScopedKinds are Kubernetes' own, by group; "*" is every kind of the group.
// The API types do not record their scope, only a server's discovery does.
var clusterScopedKinds = map[string][]string{
	"":                             {"ComponentStatus", "Namespace", "Node", "PersistentVolume"},
	"admissionregistration.k8s.io": {"*"},
	"apiextensions.k8s.io":         {"*"},
	"apiregistration.k8s.io":       {"*"},
	"certificates.k8s.io":          {"CertificateSigningRequest", "ClusterTrustBundle"},
	"extensions":                   {"PodSecurityPolicy"},
	"flowcontrol.apiserver.k8s.io": {"*"},
	"internal.apiserver.k8s.io":    {"*"},
	"networking.k8s.io":            {"IngressClass", "IPAddress", "ServiceCIDR"},
	"node.k8s.io":                  {"*"},
	"policy":                       {"PodSecurityPolicy"},
	"rbac.authorization.k8s.io":    {"ClusterRole", "ClusterRoleBinding"},
	"resource.k8s.io":              {"DeviceClass", "DeviceTaintRule", "ResourceSlice"},
	"scheduling.k8s.io":            {"PriorityClass"},
	"storage.k8s.io": {
		"CSIDriver", "CSINode", "StorageClass", "VolumeAttachment", "VolumeAttributesClass",
	},
	"storagemigration.k8s.io": {"*"},
}

// IsClusterScoped reports whether the key has one of Kubernetes' own kinds that have no namespace.
func (k Key) IsClusterScoped() bool {
	kinds := clusterScopedKinds[k.Group]
	return slices.Contains(kinds, "*") || slices.Contains(kinds, k.Kind)
}

// KnownNamespaced reports whether the object is certain to have a namespace in
// the cluster. A custom resource is not, whatever its manifest says.
func (o *Object) KnownNamespaced() bool {
	return !o.IsClusterScoped() && scheme.Scheme.Recognizes(o.GVK())
}

// GroupsOf returns the API groups in which Kubernetes itself has a kind, or nil.
func GroupsOf(kind string) []string { return slices.Clone(builtInGroups()[kind]) }

// IsBuiltInGroup reports whether Kubernetes itself has, or had, an API group.
func IsBuiltInGroup(group string) bool {
	return scheme.Scheme.IsGroupRegistered(group) || clusterScopedKinds[group] != nil
}

var builtInGroups = sync.OnceValue(func() map[string][]string {
	// These two have their types outside client-go.
	groups := map[string][]string{
		"CustomResourceDefinition": {"apiextensions.k8s.io"},
		"APIService":               {"apiregistration.k8s.io"},
	}
	// The shared scheme may have a program's own kinds.
	own := runtime.NewScheme()
	_ = scheme.AddToScheme(own) // Kubernetes' types do not conflict.
	for kind := range own.AllKnownTypes() {
		// No cluster serves the group extensions any more.
		if kind.Group != "extensions" && !slices.Contains(groups[kind.Kind], kind.Group) {
			groups[kind.Kind] = append(groups[kind.Kind], kind.Group)
			slices.Sort(groups[kind.Kind])
		}
	}
	return groups
})
