package manifest

import (
	"slices"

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

func isClusterScoped(key Key) bool {
	kinds := clusterScopedKinds[key.Group]
	return slices.Contains(kinds, "*") || slices.Contains(kinds, key.Kind)
}

// KnownNamespaced reports whether the object is certain to have a namespace in
// the cluster. A custom resource is not, whatever its manifest says.
func (o *Object) KnownNamespaced() bool {
	return !isClusterScoped(o.Key) && scheme.Scheme.Recognizes(o.GVK())
}
