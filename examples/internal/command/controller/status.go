package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/health"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/tracking"
)

const reasonDependency = "DependencyNotReady"

// releaseStatus is the part of a HelmRelease's status that the controller writes.
type releaseStatus struct {
	health.ReleaseStatus   `json:",inline"`
	LastHandledReconcileAt string `json:"lastHandledReconcileAt,omitempty"`
	LastAttemptedRevision  string `json:"lastAttemptedRevision,omitempty"`
}

func (h helmRelease) status() releaseStatus {
	var status releaseStatus
	fields, _ := h.Object["status"].(map[string]any)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status) // the API server has checked it
	return status
}

func (r *reconciler) patchStatus(ctx context.Context, h helmRelease, status releaseStatus) (changed bool, err error) {
	if equality.Semantic.DeepEqual(h.status(), status) {
		return false, nil
	}
	patch, err := json.Marshal(map[string]any{
		"metadata": map[string]string{"resourceVersion": h.GetResourceVersion()}, "status": status,
	})
	if err == nil {
		err = r.flux.Status().Patch(ctx, h.Unstructured, client.RawPatch(types.MergePatchType, patch))
	}
	return err == nil, client.IgnoreNotFound(err)
}

// setStatus writes a state, and records an Event if its reason is new.
func (r *reconciler) setStatus(
	ctx context.Context, h helmRelease, state health.State, application *argov1.Application,
) error {
	before := h.status()
	after := before
	after.ReleaseStatus = state.Status(h.GetGeneration(), before.Conditions, time.Now())
	if request, isNew := h.request(); isNew {
		after.LastHandledReconcileAt = request
	}
	if application != nil {
		after.LastAttemptedRevision = application.Spec.GetSource().TargetRevision
	}
	changed, err := r.patchStatus(ctx, h, after)
	if !changed {
		return err
	}
	if was := meta.FindStatusCondition(before.Conditions, "Ready"); was == nil || was.Reason != state.Reason {
		switch state.Phase {
		case health.PhaseReady:
			r.events.Event(h.Unstructured, corev1.EventTypeNormal, state.Reason, state.Message)
		case health.PhaseWaiting, health.PhaseStalled:
			r.events.Event(h.Unstructured, corev1.EventTypeWarning, state.Reason, state.Message)
		case health.PhaseWorking:
		}
	}
	return nil
}

// stateOf adds to an Application's state why it does not sync by itself.
func stateOf(application *argov1.Application) health.State {
	state := health.StateOf(application)
	if held := application.Annotations[heldAnnotation]; held != "" && state.Reason == "OutOfSync" {
		state.Phase, state.Reason, state.Message = health.PhaseStalled, "SyncHeld", held
	}
	return state
}

// blockedState waits for an object that may yet appear, and stalls on anything else.
func blockedState(findings []finding.Finding) health.State {
	state := health.State{Phase: health.PhaseWaiting, Reason: reasonOf(findings[0].Code)}
	var messages []string
	for _, f := range findings {
		if f.Severity == finding.Error {
			messages = append(messages, describe(f))
			if f.Code != finding.MissingSource && f.Code != finding.MissingValues {
				state.Phase = health.PhaseStalled
			}
		}
	}
	state.Message = strings.Join(messages, "\n")
	return state
}

// announce records an Event for each finding that is more than information.
func (r *reconciler) announce(h helmRelease, findings []finding.Finding) {
	// The client drops an object's Events past a burst of 25; the most serious come first.
	const most = 10
	for _, f := range findings[:min(len(findings), most)] {
		if f.Severity != finding.Info {
			r.events.Event(h.Unstructured, corev1.EventTypeWarning, reasonOf(f.Code), describe(f))
		}
	}
}

func describe(f finding.Finding) string {
	return fmt.Sprintf("%s: %s", strings.TrimSpace(f.Object.String()+" "+f.Field), f.Message)
}

func holdingCodes(findings []finding.Finding) []string {
	var codes []string
	for _, f := range findings {
		if f.Effect != finding.Informs {
			codes = append(codes, f.Code)
		}
	}
	return slices.Compact(codes)
}

// reasonOf turns missing-source into MissingSource.
func reasonOf(code string) string {
	var reason strings.Builder
	for word := range strings.SplitSeq(code, "-") {
		reason.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return reason.String()
}

// unmetDependencies says what a release waits for, or returns "". As in Flux, a
// dependency has to be Ready at its current generation; its Application has to be too.
func (r *reconciler) unmetDependencies(ctx context.Context, h helmRelease) (string, error) {
	for _, ref := range refsAt(h.Unstructured, "dependsOn") {
		// It may belong to another shard, and so not be in the cache.
		dependency := helmRelease{newObject(helmReleaseKind)}
		if err := r.liveFlux.Get(ctx, ref.NamespacedName, dependency.Unstructured); err != nil {
			return fmt.Sprintf("Dependency %s does not exist", ref.NamespacedName), client.IgnoreNotFound(err)
		}
		application, err := r.applications.find(ctx, ref.NamespacedName)
		if err != nil {
			return "", err
		}
		if application != nil {
			// fargocd's lack it
			metav1.SetMetaDataAnnotation(&application.ObjectMeta, tracking.LinkAnnotation, ref.String())
			needs := []types.NamespacedName{ref.NamespacedName}
			if waits := health.Gate(h.GetNamespace(), needs, []argov1.Application{*application}); len(waits) > 0 {
				return fmt.Sprintf("Dependency %s is not ready: %s", ref.NamespacedName, waits[0].Reason), nil
			}
		}
		status := dependency.status()
		isCurrent := status.ObservedGeneration == dependency.GetGeneration()
		if !isCurrent || !meta.IsStatusConditionTrue(status.Conditions, "Ready") {
			return fmt.Sprintf("Dependency %s is not ready", ref.NamespacedName), nil
		}
	}
	return "", nil
}
