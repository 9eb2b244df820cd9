package bridge

import (
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/internal/argo/inspect"
)

func inventoryOf(release *mapping.Release, rendered mapping.Rendered) inspect.Inventory {
	inventory := inspect.Inventory{
		Owner:       placeOf(release).Object.String(),
		Destination: release.Application.Spec.Destination,
	}
	for _, object := range rendered.Objects {
		inventory.Add(manifest.New(object.Object, "", release.Chart.Namespace))
	}
	return inventory
}

// reportSharedObjects tells each release of the objects that another one applies to the same cluster.
// The inventories are in the order of the releases.
func reportSharedObjects(releases []*mapping.Release, inventories []inspect.Inventory) {
	for i, release := range releases {
		if release.Application == nil {
			inventories[i] = inspect.Inventory{}
		}
	}
	for i, findings := range inspect.SharedObjects(inventories) {
		if len(findings) > 0 {
			releases[i].Add(findings...)
		}
	}
}
