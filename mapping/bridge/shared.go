package bridge

import (
	"crypto/sha256"
	"strings"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// inventory has a digest of each object that a release applies. It takes far less memory than the objects.
type inventory map[manifest.Key][sha256.Size]byte

func inventoryOf(rendered mapping.Rendered, namespace string) inventory {
	digests := inventory{}
	for _, object := range rendered.Objects {
		o := manifest.New(object.Object, "", namespace)
		if o.Role() != manifest.Resource || o.Name == "" {
			continue
		}
		// By convention, a custom kind such as ClusterIssuer has no namespace.
		if strings.HasPrefix(o.Kind, "Cluster") && o.Kind != "Cluster" && object.GetNamespace() == "" {
			o.Namespace = ""
		}
		digests[o.Key] = sha256.Sum256([]byte(jsontree.Canonical(o.Content)))
	}
	return digests
}

// reportSharedObjects tells each release of the objects that another one applies to the same cluster.
// The inventories are in the order of the releases.
func reportSharedObjects(releases []*mapping.Release, inventories []inventory) {
	owners := map[manifest.Key][]int{}
	for i, objects := range inventories {
		for key := range objects {
			owners[key] = append(owners[key], i)
		}
	}
	for i, release := range releases {
		var findings report.List
		for key, digest := range inventories[i] {
			var equal, different []string
			for _, j := range owners[key] {
				other := releases[j]
				switch {
				case j == i || !inOneCluster(release, other):
				case inventories[j][key] == digest:
					equal = append(equal, other.Namespace+"/"+other.Name)
				default:
					different = append(different, other.Namespace+"/"+other.Name)
				}
			}
			reportSharedObject(&findings, key, equal, different)
		}
		if len(findings) > 0 {
			release.Add(findings...)
		}
	}
}

func inOneCluster(a, b *mapping.Release) bool {
	if a.Application == nil || b.Application == nil {
		return false
	}
	return policy.SameCluster(a.Application.Spec.Destination, b.Application.Spec.Destination)
}

// reportSharedObject is given the other releases whose copy of an object is equal, and those whose copy is not.
func reportSharedObject(findings *report.List, key manifest.Key, equal, different []string) {
	const remedy = "Leave it to one release, in the values or by skipping the chart's CRDs."
	at := report.Place{Object: key.Ref()}
	switch {
	case len(different) > 0:
		findings.Hold(finding.SharedObject, at,
			"HelmRelease %s renders this object too, and differently, "+
				"so the Applications would overwrite it by turns. %s", different[0], remedy)
	case len(equal) > 0:
		findings.Warn(finding.SharedObject, at,
			"HelmRelease %s renders the same object. Each Application will claim it, which can show the other as "+
				"OutOfSync, and either may delete it. %s", equal[0], remedy)
	}
}
