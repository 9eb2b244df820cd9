package kustomization

import (
	"maps"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
)

// mark is a label or an annotation by which one object tells kustomize-controller how to treat it.
type mark struct{ name, value string }

// argoEqual has the annotation that tells Argo CD the same.
var argoEqual = []struct {
	mark
	key, value string
}{
	{mark{"prune", "disabled"}, manifest.SyncOptionsAnnotation, "Prune=false,Delete=false"},
	{mark{"reconcile", "disabled"}, "argocd.argoproj.io/hook", "Skip"},
	{mark{"ssa", "Ignore"}, "argocd.argoproj.io/hook", "Skip"},
	// Flux keeps what people add to these with `kubectl apply`. After its own apply, Argo CD removes the fields of
	// whoever owns this annotation. If that apply sets the annotation, nobody else owns it by then.
	{merged, corev1.LastAppliedConfigAnnotation, "{}"},
	{createdOnce, corev1.LastAppliedConfigAnnotation, "{}"},
}

// The marks of an object that Flux shares with people.
var merged, createdOnce = mark{"ssa", "Merge"}, mark{"ssa", "IfNotPresent"}

func (o *object) isShared() bool { return o.has(merged) || o.has(createdOnce) }

// selectorOn returns a selector for the objects that have the mark as this one has it, or nil if it has not.
func (m mark) selectorOn(object *unstructured.Unstructured) *types.Selector {
	found := manifest.FluxMark(object.Object, m.name, m.value)
	if found == nil {
		return nil
	}
	return &types.Selector{AnnotationSelector: found.AnnotationSelector, LabelSelector: found.LabelSelector}
}

func (o *object) has(m mark) bool { return m.selectorOn(o.applied.Object) != nil }

// markPatches select by the marks, so that they also serve an object which gets one later.
func (p *Projection) markPatches() []types.Patch {
	var patches []types.Patch
	for _, equal := range argoEqual {
		seen := map[types.Selector]bool{}
		for _, o := range p.kept {
			if target := equal.selectorOn(o.applied.Object); target != nil && !seen[*target] {
				seen[*target] = true
				patches = append(patches, annotating(target, map[string]string{equal.key: equal.value}))
			}
		}
	}
	return patches
}

// wanted returns the object as Argo CD is to apply it: as Flux does, with the equals of its marks.
func (o *object) wanted() map[string]any {
	added := map[string]string{}
	for _, equal := range argoEqual {
		// An annotation that the user has written must not be lost, so a patch that replaces it is a difference.
		if o.has(equal.mark) && o.Annotation(equal.key) == "" {
			added[equal.key] = equal.value
		}
	}
	if len(added) == 0 {
		return o.Content
	}
	marked := (&unstructured.Unstructured{Object: o.Content}).DeepCopy()
	marked.SetAnnotations(labels.Merge(marked.GetAnnotations(), added))
	return marked.Object
}

// rulesFor returns the rule for the fields that Flux leaves as they are in the cluster, if there are any.
func (p *Projection) rulesFor(o *object) []argov1.ResourceIgnoreDifferences {
	pointers := map[string]bool{}
	for i, rule := range p.spec.Ignore {
		matches, err := rule.Target.Matcher()
		if err != nil {
			p.Findings.Block(finding.InvalidInput, p.self.At(jsontree.Index("/spec/ignore", i)+"/target"),
				"A pattern or a selector of the target is not valid.")
			continue
		}
		for _, pointer := range rule.Paths {
			pointers[pointer] = pointers[pointer] || matches(o.Object)
		}
	}
	if o.has(createdOnce) || pointers[""] {
		p.Findings.Warn(finding.Approximate, o.at("/metadata"),
			"Flux creates this object and then leaves it alone. A rule keeps its content, but Argo CD still applies its metadata.")
		for field := range o.Content {
			pointers["/"+field] = !slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, field)
		}
		// The API server moves these keys, and a sync would write them again.
		if pointers["/stringData"] {
			p.Findings.Hold(finding.StringData, o.at("/stringData"),
				"No rule keeps stringData, so a sync would reset the values that Flux leaves alone. Write them under data.")
		}
	}
	maps.DeleteFunc(pointers, func(pointer string, ignored bool) bool { return !ignored || pointer == "" })
	if len(pointers) == 0 {
		return nil
	}
	return []argov1.ResourceIgnoreDifferences{{
		Group: o.Group, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, JSONPointers: jsontree.Keys(pointers),
	}}
}
