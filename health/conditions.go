package health

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ReleaseStatus is the part of a HelmRelease's status that Flux's tools read.
type ReleaseStatus struct {
	ObservedGeneration int64              `json:"observedGeneration"`
	Conditions         []metav1.Condition `json:"conditions"`
}

// Status returns the status for a HelmRelease of the given generation. A
// condition that keeps its status keeps its time from previous, so an unchanged
// state gives an unchanged result. Conditions of other controllers stay.
func (s State) Status(generation int64, previous []metav1.Condition, now time.Time) ReleaseStatus {
	var conditions []metav1.Condition
	for _, condition := range s.conditions() {
		// Argo CD can have several errors of one type, but a HelmRelease has one condition of each.
		if meta.FindStatusCondition(conditions, condition.Type) != nil {
			continue
		}
		condition.ObservedGeneration = generation
		condition.LastTransitionTime = metav1.NewTime(now.Truncate(time.Second))
		before := meta.FindStatusCondition(previous, condition.Type)
		if before != nil && before.Status == condition.Status {
			condition.LastTransitionTime = before.LastTransitionTime
		}
		conditions = append(conditions, condition)
	}
	for _, condition := range previous {
		if isForeign(condition) {
			conditions = append(conditions, condition)
		}
	}
	return ReleaseStatus{ObservedGeneration: generation, Conditions: conditions}
}

// conditions returns the conditions that the state stands for, without their generation and time.
func (s State) conditions() []metav1.Condition {
	var conditions []metav1.Condition
	add := func(conditionType string, status metav1.ConditionStatus, reason, message string) {
		conditions = append(conditions, metav1.Condition{
			Type:    conditionType,
			Status:  status,
			Reason:  cmp.Or(reason, string(s.Phase)),
			Message: shortened(message),
		})
	}
	switch s.Phase {
	case PhaseReady:
		add("Ready", metav1.ConditionTrue, s.Reason, s.Message)
	case PhaseStalled:
		add("Stalled", metav1.ConditionTrue, s.Reason, s.Message)
		add("Ready", metav1.ConditionFalse, s.Reason, s.Message)
	case PhaseWaiting:
		add("Reconciling", metav1.ConditionTrue, "ProgressingWithRetry", s.Message)
		add("Ready", metav1.ConditionFalse, s.Reason, s.Message)
	default:
		add("Reconciling", metav1.ConditionTrue, "Progressing", s.Message)
		add("Ready", metav1.ConditionUnknown, s.Reason, s.Message)
	}
	switch {
	case s.Released || s.Phase == PhaseReady:
		add("Released", metav1.ConditionTrue, "Synced", "Argo CD has applied the release")
	case s.Phase == PhaseStalled:
		add("Released", metav1.ConditionFalse, s.Reason, s.Message)
	}
	for _, failure := range s.Errors {
		add(failure.Type, metav1.ConditionTrue, failure.Type, failure.Message)
	}
	return conditions
}

// shortened cuts a message to well below the 32,768 characters that the CRD allows.
func shortened(message string) string {
	const maxBytes = 20_000
	return strings.ToValidUTF8(message[:min(len(message), maxBytes)], "")
}

// fluxConditionTypes are those that helm-controller writes. Even the ones that are never
// written here have to be removed: Argo CD's check of a HelmRelease counts a TestSuccess that was left.
var fluxConditionTypes = []string{"Ready", "Reconciling", "Stalled", "Released", "TestSuccess", "Remediated", "Drifted"}

// isForeign reports whether a condition is neither helm-controller's nor a copy of one of Argo CD's errors.
func isForeign(condition metav1.Condition) bool {
	isCopiedError := strings.HasSuffix(condition.Type, "Error") && condition.Reason == condition.Type
	return !isCopiedError && !slices.Contains(fluxConditionTypes, condition.Type)
}
