package manifest

import (
	"slices"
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

// HasFluxMark reports whether the object has one of kustomize-controller's marks, as an annotation or a label.
func (o *Object) HasFluxMark(name, value string) bool {
	key := "kustomize.toolkit.fluxcd.io/" + name
	return slices.ContainsFunc([]string{o.Annotation(key), jsontree.Get[string](o.Content, "metadata", "labels", key)},
		func(found string) bool { return strings.EqualFold(found, value) })
}

// IsKeptByKustomization reports whether kustomize-controller leaves the object in the cluster when it leaves Git.
func (o *Object) IsKeptByKustomization() bool {
	return o.HasFluxMark("prune", "disabled") || o.HasFluxMark("reconcile", "disabled") || o.HasFluxMark("ssa", "Ignore")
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
