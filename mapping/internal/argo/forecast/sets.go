package forecast

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strconv"

	setutils "github.com/argoproj/argo-cd/v3/applicationset/utils"
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/apptree"
)

// sameSet returns the set of the head that a node of the base has become, or nil.
func (f *forest) sameSet(earlier *apptree.Node) *apptree.Node { return f.Counterpart(earlier, f.Head) }

// policyOf returns what the controller may do to the Applications of a set.
func (f *forest) policyOf(set *apptree.Node) argov1.ApplicationsSyncPolicy {
	parameters := f.Head.Server.Argo.Parameters
	general := parameters["applicationsetcontroller.policy"]
	mayOverride := cmp.Or(parameters["applicationsetcontroller.enable.policy.override"], strconv.FormatBool(general == "")) == "true"
	own := argov1.ApplicationsSyncPolicy(jsontree.Get[string](set.Object, "spec", "syncPolicy", "applicationsSync"))
	if own != "" && mayOverride {
		return own
	}
	return cmp.Or(setutils.Policies[general], argov1.ApplicationsSyncPolicySync)
}

// updatedBySet returns what a set's controller makes of an Application that it has generated before.
func (f *forest) updatedBySet(later, earlier *apptree.Application) *unstructured.Unstructured {
	if !f.policyOf(later.Node).AllowUpdate() {
		return earlier.Object
	}
	var rules rule.Set
	declared := jsontree.At(later.Node.Object, "/spec/ignoreApplicationDifferences")
	_ = json.Unmarshal([]byte(jsontree.Canonical(declared)), &rules) // The check reports a wrong type.
	for i := range rules {
		rules[i].Group, rules[i].Kind = "*", "*"
	}
	if len(rules) > 0 {
		if applied, err := rules.Applied(later.Object, earlier.Object); err == nil {
			return applied
		}
	}
	return later.Object
}

// changeInSet returns what happens to an Application whose set stays. A set with a failing generator deletes nothing.
func (f *forest) changeInSet(app *Application, set *apptree.Node) Change {
	if later := f.later[app.Earlier]; later != nil && later.Node == set || len(set.Problems) > 0 {
		return ""
	}
	if parent := f.staying[set.Parent]; parent != nil && parent.WaitsFor != "" && parent.changeOf(keyOf(set)) != "" {
		app.heldUp = "a sync of " + parent.Either().Typed.Name
	}
	if !f.policyOf(set).AllowDelete() {
		app.Reason = "the policy of its ApplicationSet forbids deletion"
		return Orphaned
	}
	return Deleted
}

// unknownSets reports the sets that the change may reach, and whose Applications are not all known.
func (f *forest) unknownSets() (findings report.List) {
	for _, set := range f.Head.Nodes() {
		if len(set.Problems) == 0 {
			continue
		}
		earlier := f.Counterpart(set, f.Base)
		hasChanged := earlier == nil || len(earlier.Problems) != len(set.Problems) || !reflect.DeepEqual(earlier.Object, set.Object)
		if hasChanged || set.StandIn != nil && (f.Touches(set.StandIn) || f.MayTouch(set.StandIn)) {
			findings = append(findings, f.Head.ProblemsOf(set)...)
		}
	}
	for _, set := range f.Base.Nodes() {
		if set.IsSet() && len(set.Problems) > 0 && f.sameSet(set) == nil && !f.Head.HasUnknownRoot() &&
			jsontree.At(set.Object, "/spec/syncPolicy/preserveResourcesOnDeletion") != true {
			var lost report.List
			lost.Fail(finding.DataLoss, report.Place{Object: finding.ObjectOf(set)},
				"The set is deleted, and with it Applications and objects that are not known here. To keep the objects, first deploy it "+
					"with preserveResourcesOnDeletion: true.")
			findings = append(findings, f.Base.Place(set, Accept(lost, f.IsAccepted))...)
		}
	}
	return findings
}
