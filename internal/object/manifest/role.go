package manifest

import (
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

const (
	argoHookAnnotation = "argocd.argoproj.io/hook"
	helmHookAnnotation = "helm.sh/hook"
)

// Role is what Argo CD does with an object.
type Role int

// The roles.
const (
	// Resource is diffed and applied.
	Resource Role = iota
	// SyncHook is created anew on every full sync, and never diffed.
	SyncHook
	// IdleHook takes no part in a sync: tests, delete and rollback hooks, skipped objects.
	IdleHook
)

// Role classifies the object by its hook annotations; Argo CD's own wins over Helm's.
func (o *Object) Role() Role {
	annotations := jsontree.Get[map[string]any](o.Content, "metadata", "annotations")
	_, isArgoHook := annotations[argoHookAnnotation]
	helmEvents, hasHelmEvents := annotations[helmHookAnnotation]
	// Argo CD takes Helm 2's crd-install hook for an ordinary object.
	isHelmHook := hasHelmEvents && helmEvents != "crd-install"
	switch {
	case !isArgoHook && !isHelmHook:
		return Resource
	case o.annotationLists(argoHookAnnotation, "PreSync", "Sync", "PostSync", "SyncFail"):
		return SyncHook
	case o.annotationLists(argoHookAnnotation, "Skip"):
		return IdleHook
	case o.annotationLists(helmHookAnnotation, "pre-install", "pre-upgrade", "post-install", "post-upgrade"):
		return SyncHook
	}
	return IdleHook
}

// IsPostHook reports whether Argo CD runs the object only once all others are Healthy.
func (o *Object) IsPostHook() bool {
	if o.Annotation(argoHookAnnotation) != "" {
		return o.annotationLists(argoHookAnnotation, "PostSync")
	}
	return o.annotationLists(helmHookAnnotation, "post-install", "post-upgrade")
}

// IsPreHook reports whether Argo CD runs the object before all others.
func (o *Object) IsPreHook() bool {
	if o.Annotation(argoHookAnnotation) != "" {
		return o.annotationLists(argoHookAnnotation, "PreSync")
	}
	return o.annotationLists(helmHookAnnotation, "pre-install", "pre-upgrade")
}

// HasSyncOption reports whether the object's own annotation has an option such as "Force=true".
func (o *Object) HasSyncOption(option string) bool {
	return o.annotationLists(SyncOptionsAnnotation, option)
}

// annotationLists reports whether a comma-separated annotation holds any of the words.
func (o *Object) annotationLists(annotation string, words ...string) bool {
	for word := range strings.SplitSeq(o.Annotation(annotation), ",") {
		if slices.Contains(words, strings.TrimSpace(word)) {
			return true
		}
	}
	return false
}

// IsTest reports whether the object is a hook of `helm test`.
func (o *Object) IsTest() bool { return o.annotationLists("helm.sh/hook", "test", "test-success") }
