package tracking

import (
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

// CheckChange says what happens to live objects if Argo CD changes from one
// configuration to another: which it loses, which it takes, and which selectors break.
func CheckChange(from, to Config, objects []*unstructured.Unstructured) []Finding {
	var findings []Finding
	owned := map[types.NamespacedName][]*unstructured.Unstructured{}
	for _, object := range objects {
		before, wasOwned := from.Read(object)
		after, isOwned := to.Read(object)
		report := func(code, format string, application types.NamespacedName) {
			findings = append(findings, Finding{
				Code: code, Severity: finding.Warning, Object: finding.ObjectOf(object), Field: "/metadata", Message: fmt.Sprintf(format, application),
			})
		}
		if wasOwned {
			owned[before] = append(owned[before], object)
		}
		if wasOwned && before != after {
			report(finding.Orphaned, "Application %s loses the object until it syncs, and will never prune it if it leaves Git before that. "+
				"Sync the Application right after the change.", before)
		}
		// A tracking ID names its object, so only a label can be there by chance.
		if isOwned && before != after && to.Method == Label {
			report(finding.Claimed, "An Application %s would take the object for its own, and prune it. "+
				"Choose a label key that only Argo CD writes, with application.instanceLabelKey.", after)
		}
	}
	for application, its := range owned {
		findings = append(findings, to.CheckSelectors(application, its)...)
	}
	return finding.Sorted(findings)
}

var (
	selectorField = regexp.MustCompile(`(?i)selector(?:/matchLabels)?/[^/]+$|selector/matchExpressions/\d+/key$`)
	// podSelector finds selectors for Pods inside an object of any kind.
	podSelector       = regexp.MustCompile(`(?i)affinity/|topologySpreadConstraints/|podSelector/|endpointSelector/`)
	podSelectingKinds = []string{
		"DaemonSet", "Deployment", "Job", "CronJob", "ReplicaSet", "ReplicationController", "StatefulSet", "Rollout",
		"Service", "PodDisruptionBudget", "PodMonitor", "VMPodScrape",
	}
)

// CheckSelectors reports the selectors among an Application's objects that stop
// matching when the tracking label is overwritten, as it is if the Application's
// name is not the Helm release's. Argo CD leaves Pod templates alone, so selectors
// for Pods are safe, unless the Pod itself is one of the objects.
func (c Config) CheckSelectors(application types.NamespacedName, objects []*unstructured.Unstructured) []Finding {
	written := c.labelValue(application)
	if written == "" {
		return nil
	}
	hasBarePod := slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool {
		return o.GetKind() == "Pod" && annotation(o, "helm.sh/hook") == "" && label(o, c.labelKey()) != ""
	})
	var findings []Finding
	for _, object := range objects {
		jsontree.Walk(object.Object["spec"], "/spec", func(pointer string, value any) {
			if !selectorField.MatchString(pointer) || !c.excludes(object, pointer, value, written) {
				return
			}
			selectsPods := slices.Contains(podSelectingKinds, object.GetKind()) || podSelector.MatchString(pointer)
			if !selectsPods || hasBarePod && object.GetKind() == "Service" {
				findings = append(findings, Finding{
					Code: finding.InstanceLabel, Severity: finding.Warning, Object: finding.ObjectOf(object), Field: pointer,
					Message: fmt.Sprintf("Argo CD sets the label %s to %q on the Application's objects, so this selector no longer finds them. "+
						"Track by annotation, or set application.instanceLabelKey.", c.labelKey(), written),
				})
			}
		})
	}
	return findings
}

// excludes reports whether the selector's term at pointer wants the tracking label to be other than written.
func (c Config) excludes(object *unstructured.Unstructured, pointer string, value any, written string) bool {
	keys := jsontree.Split(pointer)
	if keys[len(keys)-1] == c.labelKey() {
		return value != written
	}
	term := jsontree.Get[map[string]any](object.Object, keys[:len(keys)-1]...)
	return term["key"] == c.labelKey() && term["operator"] == "In" && !slices.Contains(jsontree.Get[[]any](term, "values"), any(written))
}
