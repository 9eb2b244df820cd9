package inspect

import (
	"cmp"
	"crypto/sha256"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// Inventory is what one Application applies. It takes far less memory than the objects.
type Inventory struct {
	// Owner is how a message names the Application, or what it was made from.
	Owner       string
	Destination argov1.ApplicationDestination

	digests map[manifest.Key][sha256.Size]byte
}

// Add takes any rendered object.
func (inv *Inventory) Add(o *manifest.Object) {
	if o.Role() != manifest.Resource || o.Name == "" {
		return
	}
	key := o.Key
	// By convention, a custom kind such as ClusterIssuer has no namespace.
	namesNamespace := jsontree.Get[string](o.Content, "metadata", "namespace") != ""
	if strings.HasPrefix(o.Kind, "Cluster") && o.Kind != "Cluster" && !namesNamespace {
		key.Namespace = ""
	}
	if inv.digests == nil {
		inv.digests = map[manifest.Key][sha256.Size]byte{}
	}
	if o.Digest == nil {
		o = o.Summary(false)
	}
	inv.digests[key] = *o.Digest
}

// SharedObjects returns, for each inventory, the findings about objects that another one applies to the same cluster.
func SharedObjects(inventories []Inventory) []report.List {
	owners := map[manifest.Key][]int{}
	for i, inventory := range inventories {
		for key := range inventory.digests {
			owners[key] = append(owners[key], i)
		}
	}
	findings := make([]report.List, len(inventories))
	for i, inventory := range inventories {
		for key, digest := range inventory.digests {
			var equal, different string
			for _, j := range owners[key] {
				other := inventories[j]
				switch {
				case other.Owner == inventory.Owner || !argocd.SameCluster(inventory.Destination, other.Destination):
				case other.digests[key] == digest:
					equal = cmp.Or(equal, other.Owner)
				default:
					different = cmp.Or(different, other.Owner)
				}
			}
			reportShared(&findings[i], key, equal, different)
		}
	}
	return findings
}

// reportShared is given another owner whose copy of an object is equal, and one whose copy is not. Either may be "".
func reportShared(findings *report.List, key manifest.Key, equal, different string) {
	const remedy = "Leave it to one of them: for a chart, in the values or by skipping its CRDs."
	at := report.Place{Object: key.Ref()}
	switch {
	case different != "":
		findings.Hold(finding.SharedObject, at,
			"%s renders this object too, and differently, so the Applications would overwrite it by turns. %s",
			different, remedy)
	case equal != "":
		findings.Warn(finding.SharedObject, at,
			"%s renders the same object. Each Application will claim it, which can show the other as "+
				"OutOfSync, and either may delete it. %s", equal, remedy)
	}
}
