package forecast

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/internal/shell"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// severity makes a danger an error, unless a person will see it in Argo CD before it happens.
func (r *Result) severity() finding.Severity {
	if r.WaitsFor != "" {
		return finding.Warning
	}
	return finding.Error
}

// reportLoss is called for each object that is deleted.
func (r *run) reportLoss(live *item, remedy string) {
	var what string
	switch {
	case live.Is("", "Namespace"):
		what = "this Namespace, and everything in it"
	case live.IsCRD():
		what = "this CRD, and every object of its kind"
	case live.HoldsData():
		what = "this object, and the data in its volume may go with it"
	case jsontree.At(live.Content, "/spec/persistentVolumeClaimRetentionPolicy/whenDeleted") == "Delete":
		what = "this StatefulSet, and by its retention policy its claims"
	case live.IsKeptByHelm() || live.IsKeptByKustomization():
		what = "this object, although it is marked to be kept"
	default:
		return
	}
	r.Findings.Add(finding.DataLoss, r.severity(), live.place(""), "Argo CD deletes %s. %s", what, remedy)
}

// reportPruningSwitchedOn is for the objects that have left Git earlier, and that no render shows any more.
func (r *run) reportPruningSwitchedOn() {
	if r.Before == nil || r.Before.prunes() || !r.After.prunes() || r.WaitsFor != "" {
		return
	}
	_, rendered := r.Before.items()
	r.Findings.Warn(finding.DataLoss, placeOf(r.After.Application).At("/spec/syncPolicy/automated/prune"),
		"Pruning is switched on, so Argo CD also deletes what has left Git while it was off. Look at the Application's diff in Argo CD first.")
	for _, kept := range policy.Kept(r.Before.Application) {
		isRendered := func(key manifest.Key) bool { return key.Ref() == kept }
		if r.IsProtected == nil && !slices.ContainsFunc(slices.Collect(maps.Keys(rendered)), isRendered) {
			r.Findings.Fail(finding.DataLoss, report.Place{Object: kept},
				"The object has left the chart, and pruning was off for its sake. Annotate the live object with %s: Prune=false first.",
				manifest.SyncOptionsAnnotation)
		}
	}
}

func (r *run) reportRenewed(u *update) {
	for _, field := range u.renewed {
		was, _ := u.earlier.counterpart(field)
		switch {
		case field.Content != analysis.Password:
		case u.earlier.keeps(was):
			r.Findings.Add(finding.NewPassword, r.severity(), u.later.place(field.Field),
				"A rule has kept this generated value, and does so no more, so the sync replaces it. Put the rule and %s back.",
				argocd.RespectIgnoreDifferences)
		default:
			r.Findings.Warn(finding.NewPassword, u.later.place(field.Field), "No rule keeps this generated value, so the sync replaces it.")
		}
	}
}

// password is a generated key of a Secret.
type password struct {
	*item
	field analysis.Varying
}

func passwordsIn(items ...*item) (all []password) {
	for _, one := range items {
		for _, field := range one.varying {
			if field.Content == analysis.Password {
				all = append(all, password{one, field})
			}
		}
	}
	return all
}

// reportRenamedPasswords looks for a password that goes, and one that comes with its key or from its template.
func (r *run) reportRenamedPasswords() {
	going, coming := passwordsIn(r.left...), passwordsIn(r.added...)
	for _, u := range r.updates {
		isIn := func(object *unstructured.Unstructured) func(password) bool {
			return func(p password) bool {
				return jsontree.At(object.Object, rule.StoredField(rule.ID(p.Key), p.field.Field)) != nil
			}
		}
		going = append(going, slices.DeleteFunc(passwordsIn(u.earlier), isIn(u.meant))...)
		coming = append(coming, slices.DeleteFunc(passwordsIn(u.later), isIn(u.before))...)
	}
	r.reportSuccessors(going, coming, func(old, next password) bool {
		return old.field.Path == next.field.Path || old.Template == next.Template
	})
}

func (r *Result) reportSuccessors(going, coming []password, isSame func(old, next password) bool) {
	for _, next := range coming {
		if i := slices.IndexFunc(going, func(old password) bool { return isSame(old, next) }); i >= 0 {
			r.Findings.Add(finding.NewPassword, r.severity(), next.place(next.field.Field),
				"This value is generated anew, in the place of %s %s. Whatever has stored the old one, such as a database, will refuse it. "+
					"Keep the names of the Application and the release, or first copy the live value here.", going[i].Ref(), going[i].field.Field)
		}
	}
}

func (r *run) reportHidden(u *update, hidden []string) {
	covered, name := u.later.rules().Ignored(u.before), shell.Word(r.After.Application.Name)
	covered = append(covered, u.later.rules().Ignored(u.meant)...)
	for _, pointer := range hidden {
		at := u.later.place(pointer)
		switch field, isStale := fieldAt(u.stale, pointer); {
		case isStale && field.Content == analysis.Certificate:
			r.Findings.Add(finding.HiddenChange, r.severity(), at,
				"The host names of this certificate change, but a rule keeps the live one. Give the chart a certificate of your own, "+
					"or after the merge remove the certificate, its key and each copy of its CA from the live objects, and sync without their rules.")
		case isStale:
			r.Findings.Add(finding.HiddenChange, r.severity(), at,
				"The configuration in this field changes, but a rule keeps the field for its generated part, and %s would show Synced. "+
					"Set the generated part in the values, to what is live, and fix the rules.", name)
		case slices.ContainsFunc(covered, func(root string) bool { return jsontree.Within(pointer, root) }):
			r.Findings.Warn(finding.HiddenChange, at, "An ignore rule covers this field, so its change is not deployed.")
		default:
			r.Findings.Add(finding.HiddenChange, r.severity(), at,
				"A rule names a field in this list, which has no merge key, so a sync keeps the whole list as it is live. "+
					"Remove the cause of that rule, or make this change to the live object too.")
		}
	}
}
