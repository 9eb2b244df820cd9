package live

import (
	"context"
	"encoding/json"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

// cutoverAnnotation holds a [fence] on a HelmRelease or a Kustomization, and a [progress] on an Application, as JSON.
const cutoverAnnotation = ownPrefix + "cutover"

// The annotations with which kustomize-controller neither updates nor deletes an object.
const (
	reconcileAnnotation = "kustomize.toolkit.fluxcd.io/reconcile"
	pruneAnnotation     = "kustomize.toolkit.fluxcd.io/prune"
	disabled            = "disabled"
)

// fence says who has fenced a HelmRelease, and what Undo has to put back.
type fence struct {
	// Application is "namespace/name" in the cluster with the ID ArgoCluster.
	Application string `json:"application"`
	ArgoCluster string `json:"argoCluster"`
	// Suspend, Reconcile and Prune are the field and the annotations as they were. Nil is absent.
	Suspend   *bool   `json:"suspend,omitempty"`
	Reconcile *string `json:"reconcile,omitempty"`
	Prune     *string `json:"prune,omitempty"`
	// Undone is set if Undo has lifted all but the guard against pruning.
	Undone bool `json:"undone,omitempty"`
}

// progress says how far an Application's cut-over has come, and has what Finish needs once the HelmRelease has gone.
type progress struct {
	// FluxCluster has the HelmRelease, and TargetCluster the workloads.
	FluxCluster   string `json:"fluxCluster"`
	TargetCluster string `json:"targetCluster"`
	// Kustomization has applied the HelmRelease, and HelmChart is the one that Flux made for it. Either may be zero.
	Kustomization types.NamespacedName `json:"kustomization,omitzero"`
	HelmChart     types.NamespacedName `json:"helmChart,omitzero"`
	// ChartKind is set if that is an OCIRepository in place of a HelmChart.
	ChartKind string `json:"chartKind,omitempty"`
	Synced    bool   `json:"synced,omitempty"`
	Finishing bool   `json:"finishing,omitempty"`
}

func readMark[T any](object metav1.Object) (mark T, found bool) {
	text := object.GetAnnotations()[cutoverAnnotation]
	if err := json.Unmarshal([]byte(text), &mark); err != nil {
		// The fields before the fault have been filled.
		var blank T
		return blank, false
	}
	return mark, true
}

// hasDamagedMark reports whether an object has the annotation, with something in it that is no such mark.
func hasDamagedMark[T any](object metav1.Object) bool {
	_, isAnnotated := object.GetAnnotations()[cutoverAnnotation]
	_, isReadable := readMark[T](object)
	return isAnnotated && !isReadable
}

// checkMarks refuses every step for a mark that cannot be read. Taken for absent, it would make a release
// look finished before its time, or have Start save the fence itself as what Undo has to put back.
func (p *planner) checkMarks() {
	field := jsontree.Child("/metadata/annotations", cutoverAnnotation)
	if p.original != nil && hasDamagedMark[fence](p.original) {
		p.findings.Block(finding.InvalidInput, p.atOriginal(field),
			"The annotation has been edited, and cannot be read. Restore it. Or remove it alone, and run start again: "+
				"an undo then leaves the object suspended, with the annotations of the fence.")
	}
	if p.application != nil && hasDamagedMark[progress](p.application) {
		p.findings.Block(finding.InvalidInput, p.atApplication(field),
			"The annotation has been edited, and cannot be read. Restore it. Or, while Flux's object exists, remove it and run start again. "+
				"If you remove it later, the release counts as finished: delete Helm's records and switch automated sync on yourself.")
	}
}

func (p *planner) fence() (fence, bool) {
	if p.original == nil {
		return fence{}, false
	}
	return readMark[fence](p.original)
}

func (p *planner) progress() (progress, bool) {
	if p.application == nil {
		return progress{}, false
	}
	return readMark[progress](p.application)
}

// isFenced reports whether the whole fence stands. A person may have resumed the HelmRelease since.
func (p *planner) isFenced() bool {
	if _, found := p.fence(); !found {
		return false
	}
	annotations := p.original.GetAnnotations()
	return jsontree.Get[bool](p.original.Object, "spec", "suspend") &&
		annotations[reconcileAnnotation] == disabled && annotations[pruneAnnotation] == disabled
}

func (p *planner) isUndone() bool {
	f, _ := p.fence()
	return f.Undone
}

// saveProgress changes the Application's progress. A dry run may have no Application.
func (e *executor) saveProgress(ctx context.Context, change func(*progress)) error {
	if e.DryRun {
		return nil
	}
	if e.application == nil {
		return errors.New("the Application has gone")
	}
	p, _ := e.progress()
	change(&p)
	return mergePatch(ctx, e.Argo.client, e.application, annotationPatch(cutoverAnnotation, jsontree.Canonical(p)))
}

// annotationPatch sets an annotation, or removes it for nil.
func annotationPatch(key string, value any) map[string]any {
	return map[string]any{"metadata": map[string]any{"annotations": map[string]any{key: value}}}
}

// isFencedOff reports whether any cut-over has stopped Flux from acting on an object.
func isFencedOff(object *unstructured.Unstructured) bool {
	f, fenced := readMark[fence](object)
	return fenced && !f.Undone && jsontree.Get[bool](object.Object, "spec", "suspend")
}
