package analysis

import (
	"slices"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// A server-side diff sends the chart's output, with no rule applied, to the API server as a dry run.
// If the server refuses one object, Argo CD compares none. This file foresees such refusals.

// obstacle is a field for which the API server would refuse the dry run.
type obstacle struct {
	field
	why string
}

func (a *analyzer) dryRunObstacles() []obstacle {
	var obstacles []obstacle
	schemas := schemasIn(a.base().objects)
	for _, d := range a.generated {
		if isImmutable(d.field) || schemas.forbidsChange(d.field) {
			obstacles = append(obstacles, obstacle{d.field, "The generated field cannot be changed"})
		}
	}
	for _, o := range a.resources() {
		if o.HasSyncOption("Force=true") {
			obstacles = append(obstacles, obstacle{
				field{o, keyPath("metadata", "annotations", manifest.SyncOptionsAnnotation)},
				"The object expects changes that only making it anew can bring about",
			})
		}
		if o.Is("", "PersistentVolumeClaim") {
			for _, f := range a.assignedBlanks(o) {
				obstacles = append(obstacles, obstacle{f, "The value that the cluster assigns here cannot be removed"})
			}
		}
		for _, f := range invalidConversionBundle(o) {
			obstacles = append(obstacles, obstacle{f, "The placeholder cannot take the place of a real CA bundle"})
		}
	}
	return obstacles
}

// immutableFields are the parts of Kubernetes' own kinds that an update must leave as they are.
// Its types do not record that; only the API server's validation knows.
var immutableFields = map[manifest.Key][]string{
	{Kind: "PersistentVolume"}:      {"/spec"},
	{Kind: "PersistentVolumeClaim"}: {"/spec"},
	{Kind: "Pod"}:                   {"/spec"},
	{Kind: "Secret"}:                {"/type"},
	{Kind: "Service"}:               {"/spec/clusterIP", "/spec/clusterIPs", "/spec/healthCheckNodePort"},

	{Group: "apps", Kind: "DaemonSet"}:  {"/spec/selector"},
	{Group: "apps", Kind: "Deployment"}: {"/spec/selector"},
	{Group: "apps", Kind: "ReplicaSet"}: {"/spec/selector"},
	{Group: "apps", Kind: "StatefulSet"}: {
		"/spec/selector", "/spec/serviceName", "/spec/podManagementPolicy", "/spec/volumeClaimTemplates",
	},
	{Group: "batch", Kind: "Job"}: {"/spec/selector", "/spec/template", "/spec/completions"},

	{Group: "rbac.authorization.k8s.io", Kind: "ClusterRoleBinding"}: {"/roleRef"},
	{Group: "rbac.authorization.k8s.io", Kind: "RoleBinding"}:        {"/roleRef"},
	{Group: "scheduling.k8s.io", Kind: "PriorityClass"}:              {"/value"},
	{Group: "storage.k8s.io", Kind: "StorageClass"}:                  {"/parameters", "/provisioner"},
}

func isImmutable(f field) bool {
	roots := immutableFields[manifest.Key{Group: f.object.Group, Kind: f.object.Kind}]
	if f.object.Group == "" && f.object.Content["immutable"] == true {
		roots = []string{"/data", "/stringData", "/binaryData", "/type"}
	}
	return slices.ContainsFunc(roots, func(root string) bool { return jsontree.Within(f.path.pointer(), root) })
}

// invalidConversionBundle returns a CRD's CA bundle if it is neither empty nor a certificate.
// Since Kubernetes 1.31, an established CRD that has a valid bundle cannot be given an invalid one.
func invalidConversionBundle(o *manifest.Object) []field {
	if !isCRD(o) {
		return nil
	}
	return slices.DeleteFunc(caBundles(o), func(f field) bool {
		return f.text() == "" || len(certificatesIn(f.text())) > 0
	})
}
