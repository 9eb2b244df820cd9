package forecast

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// prune deals with an object that has left the Application.
func (r *run) prune(live *item, syncs bool) {
	object := objectOf(live, Orphaned)
	switch {
	case r.changesCluster():
		object.Reason = "the Application goes to another cluster"
	case !r.After.prunes():
		object.Reason = "the Application does not prune"
	case r.After.hasOptionFor(live, "Prune", "false") || r.IsProtected != nil && r.IsProtected(live.Object):
		object.Reason = "it has Prune=false"
	case !syncs:
		object.Reason = "it has IgnoreExtraneous, so only the next sync prunes it"
		r.reportLoss(live, pruneRemedy)
	default:
		object.Change, object.Diff = Deleted, textOf(rule.AsLive(live.Placed()), nil, live)
		r.reportLoss(live, pruneRemedy)
	}
	r.Objects = append(r.Objects, object)
}

const pruneRemedy = "Argo CD goes by the live object, so to keep it, first deploy it with the annotation " +
	manifest.SyncOptionsAnnotation + ": Prune=false, and remove it in a later change."

// cascade deals with the objects of an Application that is deleted.
func (r *run) cascade() {
	all, _ := r.Before.items()
	cascades := slices.ContainsFunc(r.Before.Application.Finalizers, argocd.IsCascading)
	if cascades && slices.ContainsFunc(all, func(one *item) bool { return r.Before.hasOptionFor(one, "Delete", "confirm") }) {
		r.WaitsFor = "a person to confirm the deletion"
	}
	for _, live := range all {
		if live.isHook() && !staysAfterSync(live) {
			continue
		}
		object := objectOf(live, Orphaned)
		switch {
		case !cascades:
			object.Reason = "the Application has no finalizer"
		case live.IsCRD():
			object.Reason = "Argo CD does not delete a CRD with its Application"
		case r.Before.hasOptionFor(live, "Delete", "false"):
			object.Reason = "it has Delete=false"
		case live.IsKeptByHelm():
			object.Reason = "it has helm.sh/resource-policy: keep"
		default:
			object.Change, object.Diff = Deleted, textOf(rule.AsLive(live.Placed()), nil, live)
			r.reportLoss(live, "It goes with its Application, "+r.Before.Application.Name+". To keep it, first deploy it with the annotation "+
				manifest.SyncOptionsAnnotation+": Delete=false, and remove or rename the Application in a later change.")
		}
		r.left, r.Objects = append(r.left, live), append(r.Objects, object)
	}
	for _, o := range r.Before.Objects {
		if cascades && strings.Contains(strings.ToLower(cmp.Or(o.Annotation("argocd.argoproj.io/hook"), o.Annotation("helm.sh/hook"))), "delete") {
			r.Hooks = append(r.Hooks, o.Ref())
		}
	}
}
