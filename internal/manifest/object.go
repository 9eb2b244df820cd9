// Package manifest holds rendered Kubernetes objects as Argo CD sees them.
package manifest

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Key identifies an object within an Application.
type Key struct {
	Group, Kind, Namespace, Name string
}

// Ref returns the key in the form that findings use.
func (k Key) Ref() finding.Object {
	return finding.Object{Kind: k.Kind, Namespace: k.Namespace, Name: k.Name}
}

// Is reports whether the key has the given group and kind.
func (k Key) Is(group, kind string) bool {
	return k.Group == group && k.Kind == kind
}

// Object is one rendered object. Renders share the objects in which they
// agree, so Content is read-only.
type Object struct {
	Key
	Version string
	// Template is the file that produced the object, where known.
	Template string
	Content  map[string]any
}

// New wraps content. The namespace is that of the Application's destination.
func New(content map[string]any, template, namespace string) *Object {
	group, version, found := strings.Cut(jsontree.Get[string](content, "apiVersion"), "/")
	if !found {
		group, version = "", group
	}
	key := Key{
		Group:     group,
		Kind:      jsontree.Get[string](content, "kind"),
		Namespace: jsontree.Get[string](content, "metadata", "namespace"),
	}
	if name := jsontree.Get[any](content, "metadata", "name"); name != nil {
		key.Name = fmt.Sprint(name)
	}
	if isClusterScoped(key) {
		key.Namespace = ""
	} else if key.Namespace == "" {
		key.Namespace = namespace
	}
	return &Object{Key: key, Version: version, Template: template, Content: content}
}

// GVK returns the object's group, version and kind.
func (o *Object) GVK() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: o.Group, Version: o.Version, Kind: o.Kind}
}

// Annotation returns the value of an annotation, or "".
func (o *Object) Annotation(name string) string {
	return jsontree.Get[string](o.Content, "metadata", "annotations", name)
}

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
	_, argoHook := annotations["argocd.argoproj.io/hook"]
	helmEvents, helmHook := annotations["helm.sh/hook"]
	switch {
	case !argoHook && (!helmHook || helmEvents == "crd-install"):
		return Resource
	case o.lists("argocd.argoproj.io/hook", "PreSync", "Sync", "PostSync", "SyncFail"):
		return SyncHook
	case o.lists("argocd.argoproj.io/hook", "Skip"):
		return IdleHook
	case o.lists("helm.sh/hook", "pre-install", "pre-upgrade", "post-install", "post-upgrade"):
		return SyncHook
	}
	return IdleHook
}

// lists reports whether a comma-separated annotation holds any of the words.
func (o *Object) lists(annotation string, words ...string) bool {
	for word := range strings.SplitSeq(o.Annotation(annotation), ",") {
		if slices.Contains(words, strings.TrimSpace(word)) {
			return true
		}
	}
	return false
}

// PodTemplate returns the JSON pointer of the object's Pod template, or "" if it has none.
func (o *Object) PodTemplate() string {
	for _, pointer := range []string{"/spec/template", "/spec/jobTemplate/spec/template"} {
		if _, ok := jsontree.Lookup(o.Content, jsontree.Split(pointer+"/spec/containers")...); ok {
			return pointer
		}
	}
	return ""
}
