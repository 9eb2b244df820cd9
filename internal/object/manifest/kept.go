package manifest

import (
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// The annotations by which Argo CD treats one object differently from the others.
const (
	SyncOptionsAnnotation    = "argocd.argoproj.io/sync-options"
	CompareOptionsAnnotation = "argocd.argoproj.io/compare-options"
)

// IsKeptByHelm reports whether Helm leaves the object in the cluster when it leaves the chart, by its annotation.
func (o *Object) IsKeptByHelm() bool {
	return strings.EqualFold(strings.TrimSpace(o.Annotation("helm.sh/resource-policy")), "keep")
}

// FluxMark returns a selector for the objects that have one of kustomize-controller's marks as this one
// has it: as an annotation or a label, and in the same case. It returns nil if the object lacks the mark.
func FluxMark(content map[string]any, name, value string) *Selector {
	key := "kustomize.toolkit.fluxcd.io/" + name
	if found := jsontree.Get[string](content, "metadata", "annotations", key); strings.EqualFold(found, value) {
		return &Selector{AnnotationSelector: key + "=" + found}
	}
	if found := jsontree.Get[string](content, "metadata", "labels", key); strings.EqualFold(found, value) {
		return &Selector{LabelSelector: key + "=" + found}
	}
	return nil
}

// IsKeptByKustomization reports whether kustomize-controller leaves the object in the cluster when it leaves Git.
func (o *Object) IsKeptByKustomization() bool {
	has := func(name, value string) bool { return FluxMark(o.Content, name, value) != nil }
	return has("prune", "disabled") || has("reconcile", "disabled") || has("ssa", "Ignore")
}

// IsNeverPruned reports whether the object itself tells Argo CD not to prune it.
func (o *Object) IsNeverPruned() bool { return o.HasSyncOption("Prune=false") }

// IsCRD reports whether the key is that of a CustomResourceDefinition.
func (k Key) IsCRD() bool { return k.Is("apiextensions.k8s.io", "CustomResourceDefinition") }

// IsFromCRDsDirectory reports whether the object is from a chart's crds/, which Helm installs apart and never deletes.
func (o *Object) IsFromCRDsDirectory() bool {
	return strings.Contains("/"+o.Template, "/crds/") && !strings.Contains(o.Template, "/templates/")
}

// HoldsData reports whether deleting the object deletes data with it.
func (k Key) HoldsData() bool {
	return k.Is("", "PersistentVolumeClaim") || k.Is("", "PersistentVolume") || k.Is("", "Namespace") || k.IsCRD()
}
