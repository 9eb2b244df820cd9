package forecast

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"

	setutils "github.com/argoproj/argo-cd/v3/applicationset/utils"
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/appset"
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
	fails := func(problem appset.Problem) bool { return !problem.LacksInput }
	if later := f.later[app.Earlier]; later != nil && later.Node == set || slices.ContainsFunc(set.Problems, fails) {
		return ""
	}
	if set.StandIn != nil {
		app.Reason = "none of the generators that could be expanded gives it any more"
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
func (f *forest) unknownSets(ctx context.Context) (findings report.List) {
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
		if cause := f.whyUnknownApplicationsGo(ctx, set); cause != "" {
			var lost report.List
			lost.Fail(finding.DataLoss, report.Place{Object: finding.ObjectOf(set)},
				"%s Applications and objects that are not known here. To keep the objects, first deploy the set "+
					"with preserveResourcesOnDeletion: true.", cause)
			findings = append(findings, f.Base.Place(set, Accept(lost, f.IsAccepted))...)
		}
	}
	return findings
}

// whyUnknownApplicationsGo returns the start of a sentence if a set of the base may delete objects that no render shows.
func (f *forest) whyUnknownApplicationsGo(ctx context.Context, set *apptree.Node) string {
	const name = "/spec/template/metadata/name"
	later := f.sameSet(set)
	switch {
	case len(set.Problems) == 0 || jsontree.At(set.Object, "/spec/syncPolicy/preserveResourcesOnDeletion") == true:
		return ""
	case later == nil && !f.Head.HasUnknownRoot():
		return "The set is deleted, and with it"
	case later == nil || set.StandIn == nil || !f.policyOf(later).AllowDelete():
		return ""
	case !appset.MeanTheSame(jsontree.At(set.Object, name), jsontree.At(later.Object, name)):
		return "The name in its template changes, so the set deletes"
	}
	for _, problem := range set.Problems {
		isSame := func(generator any) bool { return appset.MeanTheSame(generator, jsontree.At(set.Object, problem.Field)) }
		if problem.LacksInput && !slices.ContainsFunc(jsontree.Get[[]any](later.Object, "spec", "generators"), isSame) {
			return "A generator that is not expanded changes or goes, so the set may delete"
		}
	}
	if lost := f.LostGeneratorPath(ctx, set); lost != "" {
		return "A generator that is not expanded loses " + lost + ", so the set may delete"
	}
	return ""
}
