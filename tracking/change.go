package tracking

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// CheckChange says what happens to live objects if Argo CD changes from one
// configuration to another: which it loses, which it takes, and which selectors break.
func CheckChange(from, to Config, objects []*unstructured.Unstructured) []finding.Finding {
	var findings report.List
	objectsByOwner := map[types.NamespacedName][]*unstructured.Unstructured{}
	for _, object := range objects {
		oldOwner, wasOwned := from.Read(object)
		newOwner, isOwned := to.Read(object)
		if wasOwned {
			objectsByOwner[oldOwner] = append(objectsByOwner[oldOwner], object)
		}
		if oldOwner == newOwner {
			continue
		}
		if wasOwned {
			findings.Warn(finding.Orphaned, placeIn(object, "/metadata"),
				"Application %s loses the object until it syncs, and will never prune it "+
					"if it leaves Git before that. Sync the Application right after the change.", oldOwner)
		}
		// A tracking ID names its object, so only a label can be there by chance.
		if isOwned && to.Method == Label {
			findings.Warn(finding.Claimed, placeIn(object, "/metadata"),
				"An Application %s would take the object for its own, and prune it. "+
					"Choose a label key that only Argo CD writes, with application.instanceLabelKey.", newOwner)
		}
	}
	for application, owned := range objectsByOwner {
		findings = append(findings, to.CheckSelectors(application, owned)...)
	}
	return finding.Sorted(findings)
}

func placeIn(object *unstructured.Unstructured, field string) report.Place {
	return report.Place{Object: finding.ObjectOf(object), Field: field}
}
