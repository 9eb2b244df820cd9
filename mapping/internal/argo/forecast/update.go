package forecast

import (
	"context"
	"reflect"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/object/apiserver"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// update is what a sync does to an object that is live, and that stays in the Application.
type update struct {
	earlier, later *item
	// before is the live object, and after what the sync makes of it. meant is what it would make without the rules.
	before, after, meant *unstructured.Unstructured
	refusals             []apiserver.Refusal
	// wayThrough says how a person gets past the refusals.
	wayThrough               string
	isRecreated, isOutOfSync bool
	// renewed are the generated fields that get a new value, and stale those that should but are kept.
	renewed, stale []analysis.Varying
}

// methodFor returns how Argo CD sends an object. The live one may be nil.
func methodFor(later, live *item) apiserver.Method {
	switch {
	case later.hasOption(argocd.Replace) || live != nil && live.HasSyncOption(argocd.Replace):
		return apiserver.Replace
	case later.hasOption(argocd.ServerSideApply) && !later.HasSyncOption("ServerSideApply=false"):
		return apiserver.ServerSideApply
	}
	return apiserver.ClientSideApply
}

func (u *update) method() apiserver.Method { return methodFor(u.later, u.earlier) }

// Only an object itself can have this option.
const force = "Force=true"

// misusedForce returns kubectl's refusal of an option that server-side apply does not have.
func misusedForce(later, live *item) []apiserver.Refusal {
	if methodFor(later, live) != apiserver.ServerSideApply || !later.HasSyncOption(force) && (live == nil || !live.HasSyncOption(force)) {
		return nil
	}
	return []apiserver.Refusal{{Reason: force + " does not go with server-side apply, so add ServerSideApply=false to the object"}}
}

// isForced reports whether Argo CD deletes the object to make it anew, if the API server refuses the change.
func (u *update) isForced() bool {
	asks := u.later.HasSyncOption(force) || u.earlier.HasSyncOption(force)
	// Before an apply Argo CD runs `kubectl auth reconcile`, which does that to a binding whose role changes.
	isReconciled := u.later.Group == rbacv1.GroupName
	switch u.method() {
	case apiserver.ClientSideApply:
		return asks || isReconciled
	case apiserver.ServerSideApply:
		return isReconciled && !u.later.of.Server.Version.AtLeast(3, 5)
	default:
		return asks && !u.later.IsCRD() && !u.later.Is("", "Namespace")
	}
}

// newUpdate returns nil if a sync is sure to leave the object as it is.
func newUpdate(ctx context.Context, server *apiserver.Server, earlier, later *item) *update {
	u := &update{earlier: earlier, later: later}
	old, target := earlier.Placed(), u.target()
	if u.method() != apiserver.Replace && reflect.DeepEqual(old.Object, target.Object) {
		return nil
	}
	u.before, _ = server.Create(ctx, old)
	u.meant, u.refusals = server.Update(ctx, old, target, u.method())
	u.after = u.meant
	rules := later.rules()
	if len(rules) > 0 && later.respectsRules() {
		// Argo CD too applies the manifest as it is if that fails.
		if applied, err := rules.Applied(target, u.before); err == nil {
			target = applied
			u.after, u.refusals = server.Update(ctx, old, target, u.method())
		}
	}
	// Argo CD compares the result of an apply, also for an object that it then replaces.
	compared := u.meant
	if u.method() == apiserver.Replace {
		compared, _ = server.Update(ctx, old, target, apiserver.ClientSideApply)
	}
	u.isOutOfSync = len(jsontree.ChangedFields(rules.Without(u.before).Object, rules.Without(compared).Object)) > 0 ||
		len(u.refusals) > 0 && u.method() == apiserver.ServerSideApply
	if u.isRecreated = u.isForced() && (len(u.refusals) > 0 || u.method() == apiserver.Replace); u.isRecreated {
		u.after, u.refusals = server.Create(ctx, target)
	}
	if len(u.refusals) > 0 {
		u.wayThrough = wayThrough(ctx, server, old, target)
	}
	if misuse := misusedForce(later, earlier); misuse != nil {
		u.refusals, u.wayThrough = misuse, correctIt
	}
	return u
}

// target returns the new manifest. A generated field has its live value there only if a rule keeps that, and it is still right.
func (u *update) target() *unstructured.Unstructured {
	var content any = u.later.Placed().Object
	for _, field := range u.later.varying {
		value := field.Other
		switch was, wasGenerated := u.earlier.counterpart(field); {
		case !wasGenerated:
		case !u.later.keeps(field):
			u.renewed = append(u.renewed, field)
		case was.Stable != field.Stable:
			u.stale = append(u.stale, field)
		default:
			value = jsontree.At(u.earlier.Content, was.Field)
		}
		content = jsontree.With(content, value, jsontree.Split(field.Field)...)
	}
	return &unstructured.Unstructured{Object: jsontree.Get[map[string]any](content)}
}

// hiddenFields returns those in which the object does not become what its manifest says, for want of a sync or by a rule.
func (u *update) hiddenFields(isSynced bool) []string {
	outcome := u.before
	if isSynced {
		outcome = u.after
	}
	isHidden := func(pointer string) bool {
		return jsontree.Canonical(jsontree.At(outcome.Object, pointer)) != jsontree.Canonical(jsontree.At(u.meant.Object, pointer))
	}
	return slices.DeleteFunc(jsontree.ChangedFields(u.before.Object, u.meant.Object), func(pointer string) bool {
		_, isGenerated := fieldAt(u.later.varying, pointer)
		field, isStale := fieldAt(u.stale, pointer)
		// A checksum matters only for a restart.
		return !isHidden(pointer) || isGenerated && (!isStale || field.Content == analysis.Checksum)
	})
}

// fieldAt finds a generated field by its pointer in the live object.
func fieldAt(fields []analysis.Varying, pointer string) (analysis.Varying, bool) {
	i := slices.IndexFunc(fields, func(field analysis.Varying) bool {
		return rule.StoredField(rule.ID(field.Object), field.Field) == pointer
	})
	if i < 0 {
		return analysis.Varying{}, false
	}
	return fields[i], true
}

// restarts reports whether the workload replaces its running Pods.
func (u *update) restarts() bool {
	const template = "/spec/template"
	if u.later.PodTemplate() != template || u.later.Kind == "Job" || u.later.Kind == "ReplicaSet" || len(u.refusals) > 0 {
		return false
	}
	waits := jsontree.At(u.after.Object, "/spec/updateStrategy/type") == "OnDelete" || jsontree.At(u.after.Object, "/spec/paused") == true
	changed := jsontree.ChangedFields(jsontree.At(u.before.Object, template), jsontree.At(u.after.Object, template))
	return u.isRecreated || !waits && len(changed) > 0
}
