package forecast

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/apiserver"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// Sync is one Application's way from a live revision to another.
type Sync struct {
	// Before is nil for a new Application, and After for one that is deleted.
	Before, After *State
	// FindCRD, if set, looks for a CRD that the Application does not render.
	FindCRD func(schema.GroupKind) map[string]any
	// IsProtected, if set, says which live objects have got Prune=false in the cluster.
	IsProtected func(*manifest.Object) bool

	// adopted finds a live object that another Application gives up.
	adopted func(manifest.Key) *item
	// heldUp is set if a person has to sync a parent first.
	heldUp string
	// server, if set, is shared between Applications.
	server *apiserver.Server
}

// run is the work on one [Sync].
type run struct {
	Sync
	Result
	updates []*update
	// hooks are those of the later revision. live has all objects of the earlier one, and wanted those of the later.
	hooks        []*item
	live, wanted map[manifest.Key]*item
	// adopts is set if an object gets another Application's tracking mark replaced.
	adopts bool
}

// Forecast returns what will happen.
func (s Sync) Forecast(ctx context.Context) *Result {
	r := &run{Sync: s, WaitsFor: s.heldUp, after: s.After}
	r.stored, r.unrestarted = map[manifest.Key]*unstructured.Unstructured{}, map[manifest.Key]string{}
	if r.server == nil {
		r.server = apiserver.New(r.crdOf)
	}
	if s.After == nil {
		r.cascade()
		return &r.Result
	}
	r.match(ctx)
	r.WaitsFor = cmp.Or(r.WaitsFor, r.waitsFor())
	starts := r.adopts || r.starts()
	for _, one := range r.left {
		r.prune(one, starts)
	}
	for _, one := range r.added {
		r.create(ctx, one)
	}
	for _, u := range r.updates {
		r.apply(u, starts && (u.isOutOfSync || !argocd.HasOption(s.After.Application, "ApplyOutOfSyncOnly=true")))
	}
	r.runHooks(ctx, starts)
	r.reportMissedRestarts()
	r.reportRenamedPasswords()
	r.reportPruningSwitchedOn()
	return &r.Result
}

func (r *run) crdOf(kind schema.GroupKind) map[string]any {
	if crd := manifest.CRDOf(kind, r.After.Objects); crd != nil || r.FindCRD == nil {
		return crd
	}
	return r.FindCRD(kind)
}

func (r *run) changesCluster() bool {
	return r.Before != nil && clusterOf(r.Before) != clusterOf(r.After)
}

// clusterOf gives one name to all spellings of a destination that are known to be one cluster.
func clusterOf(s *State) string {
	destination := s.Application.Spec.Destination
	if cluster := s.Server.Argo.Cluster(destination); cluster != nil {
		return cluster.Server
	}
	return destination.Name + strings.TrimRight(destination.Server, "/")
}

// match sorts the objects into those that leave, come and stay.
func (r *run) match(ctx context.Context) {
	earlier, live := r.Before.items()
	later, wanted := r.After.items()
	if r.live, r.wanted = live, wanted; r.changesCluster() {
		r.live, wanted = nil, nil
	}
	for _, one := range earlier {
		if wanted[one.Key] == nil && !one.isHook() {
			r.left = append(r.left, one)
		}
	}
	for _, one := range later {
		old := r.live[one.Key]
		if old == nil && r.adopted != nil && !one.isHook() {
			old = r.adopted(one.Key)
			r.adopts = r.adopts || old != nil
		}
		switch {
		case one.isHook():
			r.hooks = append(r.hooks, one)
		case old == nil:
			r.added = append(r.added, one)
		default:
			if u := newUpdate(ctx, r.server, old, one); u != nil {
				r.updates = append(r.updates, u)
			}
		}
	}
}

func (r *run) waitsFor() string {
	if waits := r.After.waitsFor(); waits != "" || !r.After.prunes() || r.changesCluster() {
		return waits
	}
	isResource := func(o *manifest.Object) bool { return o.Role() == manifest.Resource }
	switch {
	case len(r.left) > 0 && !slices.ContainsFunc(r.After.Objects, isResource) && !r.After.Application.Spec.SyncPolicy.Automated.GetAllowEmpty():
		return "a manual sync, since Argo CD does not prune all objects without allowEmpty"
	case slices.ContainsFunc(r.left, func(one *item) bool { return r.After.hasOptionFor(one, "Prune", "confirm") }):
		return "a person to confirm the pruning"
	}
	return ""
}

// starts reports whether the Application gets OutOfSync in a way that makes Argo CD sync it.
func (r *run) starts() bool {
	isExtraneous := func(one *item) bool {
		return r.After.prunes() && !r.changesCluster() && !strings.Contains(one.Annotation(manifest.CompareOptionsAnnotation), "IgnoreExtraneous")
	}
	isOutOfSync := func(u *update) bool { return u.isOutOfSync }
	return len(r.added) > 0 || slices.ContainsFunc(r.left, isExtraneous) || slices.ContainsFunc(r.updates, isOutOfSync)
}

func (r *run) create(ctx context.Context, one *item) {
	object := objectOf(one, Added)
	_, refusals := r.server.Create(ctx, one.Placed())
	if refusals = append(refusals, misusedForce(one, nil)...); len(refusals) > 0 {
		object.Change = Refused
		r.reportRefused(one, refusals, correctIt)
	}
	object.Diff = textOf(nil, rule.AsLive(one.Placed()), one)
	r.Objects = append(r.Objects, object)
}

func (r *run) apply(u *update, isSynced bool) {
	if hidden := u.hiddenFields(isSynced); len(hidden) > 0 && len(u.refusals) == 0 && !u.isRecreated {
		object, outcome := objectOf(u.later, Ignored), u.before
		if isSynced {
			outcome = u.after
		}
		meant := any(outcome.Object)
		for _, pointer := range hidden {
			meant = withField(meant, u.meant.Object, jsontree.Split(pointer))
		}
		object.Fields = hidden
		object.Diff = textOf(outcome, &unstructured.Unstructured{Object: jsontree.Get[map[string]any](meant)}, u.earlier, u.later)
		r.Ignored = append(r.Ignored, object)
		r.reportHidden(u, hidden)
	}
	object := objectOf(u.later, Changed)
	object.Fields = append(object.Fields, jsontree.ChangedFields(u.before.Object, u.after.Object)...)
	if !isSynced || len(object.Fields)+len(u.refusals) == 0 && !u.isRecreated {
		return
	}
	object.Restarts, object.Recreated, object.Diff = u.restarts(), u.isRecreated, textOf(u.before, u.after, u.earlier, u.later)
	if len(u.refusals) > 0 {
		object.Change = Refused
		r.reportRefused(u.later, u.refusals, u.wayThrough)
	} else {
		r.stored[u.later.Key] = u.after
		r.reportRenewed(u)
	}
	if u.isRecreated {
		object.Reason = "Argo CD deletes it and makes it anew"
		r.reportLoss(u.earlier, "Remove Force=true from the object first.")
	}
	r.Objects = append(r.Objects, object)
}

// withField returns a tree that has at some keys what another one has, or lacks, there.
func withField(tree, from any, keys []string) any {
	for ; len(keys) > 0; keys = keys[:len(keys)-1] {
		if _, exists := jsontree.Lookup(tree, keys...); exists && jsontree.Get[any](from, keys...) != nil {
			break
		}
	}
	return jsontree.With(tree, jsontree.Get[any](from, keys...), keys...)
}
