package tracking

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

var (
	// selectorTerm matches the JSON pointer of a label in a selector, or of the key of a match expression.
	selectorTerm = regexp.MustCompile(`(?i)selector(?:/matchLabels)?/[^/]+$|selector/matchExpressions/\d+/key$`)
	// podSelector matches the JSON pointer of a selector for Pods, inside an object of any kind.
	podSelector = regexp.MustCompile(`(?i)affinity/|topologySpreadConstraints/|podSelector/|endpointSelector/`)
	// podSelectingKinds are the kinds whose selectors are all for Pods.
	podSelectingKinds = []string{
		"DaemonSet", "Deployment", "Job", "CronJob", "ReplicaSet", "ReplicationController", "StatefulSet", "Rollout",
		"Service", "PodDisruptionBudget", "PodMonitor", "VMPodScrape",
	}
)

// CheckSelectors reports the selectors among an Application's objects that stop
// matching when the tracking label is overwritten, as it is if the Application's
// name is not the Helm release's. Argo CD leaves Pod templates alone, so selectors
// for Pods are safe, unless the Pod itself is one of the objects.
func (c Config) CheckSelectors(application types.NamespacedName, objects []*unstructured.Unstructured) []finding.Finding {
	written := c.labelValue(application)
	if written == "" {
		return nil
	}
	relabelsPod := slices.ContainsFunc(objects, c.isLabelledPod)
	var findings report.List
	for _, object := range objects {
		jsontree.Walk(object.Object["spec"], "/spec", func(pointer string, value any) {
			if !selectorTerm.MatchString(pointer) || !c.wantsOtherValue(object, pointer, value, written) {
				return
			}
			selectsPods := slices.Contains(podSelectingKinds, object.GetKind()) || podSelector.MatchString(pointer)
			mayLosePod := relabelsPod && object.GetKind() == "Service"
			if selectsPods && !mayLosePod {
				return
			}
			findings.Warn(finding.InstanceLabel, placeIn(object, pointer),
				"Argo CD sets the label %s to %q on the Application's objects, so this selector no longer finds them. "+
					"Track by annotation, or set application.instanceLabelKey.", c.labelKey(), written)
		})
	}
	return findings
}

// isLabelledPod reports whether the object is a Pod, other than a hook, whose label Argo CD will overwrite.
func (c Config) isLabelledPod(object *unstructured.Unstructured) bool {
	return object.GetKind() == "Pod" && annotation(object, "helm.sh/hook") == "" && label(object, c.labelKey()) != ""
}

// wantsOtherValue reports whether the selector's term at pointer asks for the
// tracking label with a value other than the one that Argo CD has written.
func (c Config) wantsOtherValue(object *unstructured.Unstructured, pointer string, value any, written string) bool {
	keys := jsontree.Split(pointer)
	if keys[len(keys)-1] == c.labelKey() {
		return value != written
	}
	expression := jsontree.Get[map[string]any](object.Object, keys[:len(keys)-1]...)
	if expression["key"] != c.labelKey() || expression["operator"] != "In" {
		return false
	}
	return !slices.Contains(jsontree.Get[[]any](expression, "values"), any(written))
}
