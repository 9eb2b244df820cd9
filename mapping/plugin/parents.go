package plugin

import (
	"maps"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
	"github.com/argobridge/argobridge/mapping/internal/kustomization"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// The annotations of an Application on the plugin.
const (
	// appliedByAnnotation names the tenants' Kustomizations between an Application and its parent, one on each line.
	appliedByAnnotation = "argobridge.github.io/applied-by"
	// awaitedAnnotation marks an Application that another depends on. The health check lets a sync wave wait only for those.
	awaitedAnnotation = "argobridge.github.io/awaited"
)

// link gives each Application its source and its parent. A tenant may not write Applications, so those of its
// children come from the nearest Kustomization above it that is no tenant's.
func (w *walk) link(t *Tree, projections []*kustomization.Projection) {
	type place struct {
		parent  *unit
		tenants []string
	}
	places := map[*unit]place{t.units[0]: {}}
	for _, p := range projections {
		u := t.byObject[p.Place.Object]
		at, isReached := places[u]
		if !isReached {
			continue
		}
		source := argov1.ApplicationSource{RepoURL: w.config.RepoURL, TargetRevision: w.config.Revision}
		if other := p.ArgoSource(); w.config.lists(other.RepoURL) && at.parent != nil && !w.config.isOwn(other.RepoURL, other.TargetRevision) {
			source = other
		}
		w.point(u, source)
		below := place{parent: u}
		if u.Tenant != "" && at.parent != nil {
			below = place{at.parent, append(slices.Clone(at.tenants), p.Key().String())}
			if p.Build().Failed {
				at.parent.Unknown = append(at.parent.Unknown, p.Key().String())
			}
		}
		if object, _ := t.set.Declared(schema.GroupKind{Group: sourcev1.GroupVersion.Group, Kind: p.Build().Source.Kind},
			types.NamespacedName{Namespace: p.Build().Source.Namespace, Name: p.Build().Source.Name}); object != nil && !p.Build().Location.Own {
			u.Interval = min(u.Interval, intervalOf(object))
		}
		below.parent.Interval = min(below.parent.Interval, u.Interval)
		for _, applied := range p.Build().Objects {
			child := t.byObject[finding.ObjectOf(applied.Object)]
			if _, isPlaced := places[child]; child == nil || isPlaced || !deployed.IsFluxKind(applied.Object.GroupVersionKind().Group) {
				continue
			}
			places[child], below.parent.Children = below, append(below.parent.Children, child)
			child.File = t.set.Origin(applied.Object).File
			w.point(child, source)
			markChild(child, below.tenants, jsontree.Get[bool](p.Object.Object, "spec", "prune"), applied.Object)
			t.markAwaited(applied.Object)
		}
	}
	t.markChildrenOfAwaited(projections)
	// What only a ResourceSet generates is the Flux Operator's, and no Application renders it.
	t.units = slices.DeleteFunc(t.units, func(u *unit) bool { return u.Application.Spec.Source == nil })
	maps.DeleteFunc(t.byObject, func(_ finding.Object, u *unit) bool { return u.Application.Spec.Source == nil })
}

// markChild gives an Application the protection against pruning that its Flux object has.
func markChild(child *unit, tenants []string, isPruned bool, object *unstructured.Unstructured) {
	if len(tenants) > 0 {
		child.Application.Annotations[appliedByAnnotation] = strings.Join(tenants, "\n")
	}
	if manifest.New(object.Object, "", "").IsKeptByKustomization() || len(tenants) > 0 && !isPruned {
		child.Application.Annotations = protected(child.Application.Annotations)
	}
}

// markAwaited marks what a Flux object names in its dependsOn or its healthChecks.
func (t *Tree) markAwaited(object *unstructured.Unstructured) {
	mark := func(kind string, key types.NamespacedName) {
		if u := t.byObject[finding.Object{Kind: kind, Namespace: key.Namespace, Name: key.Name}]; u != nil {
			u.Application.Annotations[awaitedAnnotation] = "true"
		}
	}
	for _, kind := range []string{policy.HelmReleaseKind, policy.KustomizationKind} {
		for _, wait := range deployed.Awaited(object, kind) {
			mark(kind, wait.On)
		}
	}
}

func (w *walk) point(u *unit, source argov1.ApplicationSource) {
	source.Path = "."
	source.Plugin = &argov1.ApplicationSourcePlugin{Name: argocd.PluginName}
	u.Application.Spec.Source = &source
	setParameter(u.Application, argocd.ObjectParameter, u.Object.Kind+"/"+u.Object.Namespace+"/"+u.Object.Name)
	setParameter(u.Application, argocd.ConfigParameter, w.config.File)
	if !w.config.isOwn(source.RepoURL, source.TargetRevision) {
		setParameter(u.Application, argocd.ConfigRepositoryParameter, w.config.RepoURL+"#"+w.config.Revision)
	}
}

func setParameter(application *argov1.Application, name, value string) {
	plugin := application.Spec.Source.Plugin
	plugin.Parameters = slices.DeleteFunc(plugin.Parameters, func(old argov1.ApplicationSourcePluginParameter) bool { return old.Name == name })
	plugin.Parameters = append(plugin.Parameters, argov1.ApplicationSourcePluginParameter{Name: name, String_: &value})
}

// markChildrenOfAwaited passes the mark on where a Kustomization is ready only with its children. Parents come first.
func (t *Tree) markChildrenOfAwaited(projections []*kustomization.Projection) {
	for _, p := range projections {
		if !jsontree.Get[bool](p.Object.Object, "spec", "wait") || p.Application.Annotations[awaitedAnnotation] == "" {
			continue
		}
		for _, child := range t.byObject[p.Place.Object].Children {
			child.Application.Annotations[awaitedAnnotation] = "true"
		}
	}
}
