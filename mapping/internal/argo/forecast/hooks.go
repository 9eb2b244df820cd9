package forecast

import (
	"cmp"
	"context"
	"slices"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/common"
	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/hook"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/internal/shell"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// staysAfterSync reports whether a hook is still there, under its name, once the sync has succeeded.
func staysAfterSync(one *item) bool {
	return one.Name != "" && runsInSync(one) && !slices.Contains(hook.DeletePolicies(one.Placed()), common.HookDeletePolicyHookSucceeded)
}

func runsInSync(one *item) bool {
	return slices.ContainsFunc(hook.Types(one.Placed()), func(phase common.HookType) bool { return phase != common.HookTypeSyncFail })
}

func (r *run) runHooks(ctx context.Context, syncs bool) {
	for _, one := range slices.DeleteFunc(r.hooks, func(one *item) bool { return !runsInSync(one) }) {
		old := r.earlierHook(one)
		if !syncs {
			r.reportHookOnly(old, one)
			r.reportBecomingHook(old, one)
			continue
		}
		r.Hooks = append(r.Hooks, finding.Object{Kind: one.Kind, Namespace: one.Namespace, Name: nameOf(one)})
		if _, isConverted := policy.LinkOf(r.After.Application); isConverted && r.Before != nil && old == nil && one.RunsOnlyAtInstall() {
			r.Findings.Add(finding.HookReruns, r.severity(), one.place(""), "%s", manifest.InstallHookWarning)
		}
		switch {
		case !staysAfterSync(one) && old != nil && !old.isHook():
			object := objectOf(old, Deleted)
			object.Reason, object.Diff = "it becomes a hook that is deleted once it has run", textOf(rule.AsLive(old.Placed()), nil, old)
			r.Objects = append(r.Objects, object)
			r.reportLoss(old, hookRemedy)
		case !staysAfterSync(one):
		case old == nil || old.isHook() && !staysAfterSync(old):
			r.create(ctx, one)
		default:
			r.rerun(ctx, old, one)
		}
	}
}

// reportBecomingHook is for a live object that a later sync deletes, since it is a hook from now on.
func (r *run) reportBecomingHook(old, one *item) {
	isRecreated := slices.Contains(hook.DeletePolicies(one.Placed()), common.HookDeletePolicyBeforeHookCreation)
	if old != nil && !old.isHook() && (isRecreated || !staysAfterSync(one)) {
		r.reportLoss(old, hookRemedy)
	}
}

const hookRemedy = "It is a hook, which each sync deletes and makes anew. Make it no hook."

func nameOf(one *item) string { return cmp.Or(one.Name, one.Placed().GetGenerateName()) }

// earlierHook also finds one that has only a generateName.
func (r *run) earlierHook(one *item) *item {
	if one.Name != "" {
		return r.live[one.Key]
	}
	earlier, _ := r.Before.items()
	if i := slices.IndexFunc(earlier, func(old *item) bool { return old.Key == one.Key && nameOf(old) == nameOf(one) }); i >= 0 {
		return earlier[i]
	}
	return nil
}

// rerun deals with a hook that is live from the last sync.
func (r *run) rerun(ctx context.Context, old, one *item) {
	if !slices.Contains(hook.DeletePolicies(one.Placed()), common.HookDeletePolicyBeforeHookCreation) {
		if u := newUpdate(ctx, r.server, old, one); u != nil {
			r.apply(u, true)
		}
		return
	}
	u := &update{earlier: old, later: one, isRecreated: true}
	u.before, _ = r.server.Create(ctx, old.Placed())
	u.after, u.refusals = r.server.Create(ctx, u.target())
	object := objectOf(one, Changed)
	object.Recreated, object.Reason = true, "each sync makes a hook anew"
	object.Fields = append(object.Fields, jsontree.ChangedFields(u.before.Object, u.after.Object)...)
	object.Diff = textOf(u.before, u.after, old, one)
	if len(u.refusals) > 0 {
		object.Change = Refused
		r.reportRefused(one, u.refusals, correctIt)
	}
	r.reportRenewed(u)
	r.reportLoss(old, hookRemedy)
	r.Objects = append(r.Objects, object)
}

func (r *run) reportHookOnly(old, one *item) {
	if r.Before == nil || old != nil && stableFormOf(old) == stableFormOf(one) {
		return
	}
	severity := finding.Warning
	if _, isConverted := policy.LinkOf(r.After.Application); isConverted && r.WaitsFor == "" {
		// Flux would have run it.
		severity = finding.Error
	}
	r.Findings.Add(finding.HookOnly, severity,
		report.Place{Object: finding.Object{Kind: one.Kind, Namespace: one.Namespace, Name: nameOf(one)}},
		"Argo CD does not compare hooks, and nothing else changes. So no sync starts, and this hook would run later, with an unrelated change. "+
			"After the merge, run: argocd app sync %s.", shell.Word(r.After.Application.Name))
}

// stableFormOf returns the same text for all renders of an object.
func stableFormOf(one *item) string {
	var content any = one.Content
	for _, field := range one.varying {
		content = jsontree.With(content, field.Stable, jsontree.Split(field.Field)...)
	}
	return jsontree.Canonical(content)
}
