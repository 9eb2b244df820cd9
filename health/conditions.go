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
	set := func(kind string, status metav1.ConditionStatus, reason, message string) {
		const maxMessage = 20_000 // the CRD allows 32,768
		condition := metav1.Condition{
			Type: kind, Status: status, Reason: cmp.Or(reason, string(s.Phase)), ObservedGeneration: generation,
			Message: strings.ToValidUTF8(message[:min(len(message), maxMessage)], ""), LastTransitionTime: metav1.NewTime(now.Truncate(time.Second)),
		}
		if before := meta.FindStatusCondition(previous, kind); before != nil && before.Status == status {
			condition.LastTransitionTime = before.LastTransitionTime
		}
		if meta.FindStatusCondition(conditions, kind) == nil {
			conditions = append(conditions, condition)
		}
	}
	ready := metav1.ConditionFalse
	switch s.Phase {
	case PhaseReady:
		ready = metav1.ConditionTrue
	case PhaseStalled:
		set("Stalled", metav1.ConditionTrue, s.Reason, s.Message)
	case PhaseWaiting:
		set("Reconciling", metav1.ConditionTrue, "ProgressingWithRetry", s.Message)
	default:
		ready = metav1.ConditionUnknown
		set("Reconciling", metav1.ConditionTrue, "Progressing", s.Message)
	}
	set("Ready", ready, s.Reason, s.Message)
	if s.Released || s.Phase == PhaseReady {
		set("Released", metav1.ConditionTrue, "Synced", "Argo CD has applied the release")
	} else if s.Phase == PhaseStalled {
		set("Released", metav1.ConditionFalse, s.Reason, s.Message)
	}
	for _, failure := range s.Errors {
		set(failure.Type, metav1.ConditionTrue, failure.Type, failure.Message)
	}
	for _, condition := range previous {
		// What helm-controller left has to go too: Argo CD's check counts TestSuccess.
		ours := slices.Contains([]string{"Ready", "Reconciling", "Stalled", "Released", "TestSuccess", "Remediated", "Drifted"}, condition.Type)
		if !ours && (!strings.HasSuffix(condition.Type, "Error") || condition.Reason != condition.Type) {
			conditions = append(conditions, condition)
		}
	}
	return ReleaseStatus{ObservedGeneration: generation, Conditions: conditions}
}
