package health_test

import (
	"fmt"
	"testing"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	argohealth "github.com/argoproj/gitops-engine/pkg/health"
	"github.com/argoproj/gitops-engine/pkg/sync/common"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/argobridge/argobridge/health"
	"github.com/argobridge/argobridge/internal/testkit"
)

// application returns an automated Application whose status is about its spec.
func application(sync argov1.SyncStatusCode, state health.Status, phase common.OperationPhase) *argov1.Application {
	source := argov1.ApplicationSource{RepoURL: "https://charts.example.com", TargetRevision: "1.0.0"}
	a := &argov1.Application{
		Spec: argov1.ApplicationSpec{Source: source.DeepCopy(), SyncPolicy: &argov1.SyncPolicy{Automated: &argov1.SyncPolicyAutomated{}}},
		Status: argov1.ApplicationStatus{
			Sync:   argov1.SyncStatus{Status: sync, ComparedTo: argov1.ComparedTo{Source: source}},
			Health: argov1.AppHealthStatus{Status: argohealth.HealthStatusCode(state)},
		},
	}
	if phase != "" {
		a.Status.OperationState = &argov1.OperationState{Phase: phase, SyncResult: &argov1.SyncOperationResult{Source: source}}
	}
	return a
}

func TestEveryStateAgainstFluxAndArgoCD(t *testing.T) {
	checker := testkit.Must(health.NewChecker(health.Options{Timeout: time.Minute}))
	leftByFlux := []metav1.Condition{{Type: "TestSuccess", Status: "True"}, {Type: "Released", Status: "True"}, {Type: "Stalled", Status: "True"}}
	for _, sync := range []argov1.SyncStatusCode{"", "Unknown", "Synced", "OutOfSync"} {
		for _, state := range append(health.Statuses(), "") {
			for _, phase := range []common.OperationPhase{"", "Running", "Terminating", "Succeeded", "Failed", "Error"} {
				for _, stale := range []bool{false, true} {
					a := application(sync, state, phase)
					if stale {
						a.Spec.Source.TargetRevision = "2.0.0"
					}
					settled := !stale && (sync == "Synced" || sync == "OutOfSync") && (phase == "" || phase.Completed())
					want := "InProgress Progressing"
					switch {
					case !settled:
					case phase == "Failed" || phase == "Error" || sync == "Synced" && state == health.Degraded:
						want = "Failed Degraded"
					case sync == "Synced" && state == health.Healthy:
						want = "Current Healthy"
					case sync == "Synced" && state == health.Suspended || sync == "OutOfSync" && phase == "Succeeded":
						want = "InProgress Degraded"
					}
					release := testkit.Object("apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {generation: 7}, spec: {}")
					status := health.StateOf(a).Status(7, leftByFlux, time.Now())
					release.Object["status"] = testkit.Must(runtime.DefaultUnstructuredConverter.ToUnstructured(&status))
					got := fmt.Sprint(testkit.Must(kstatus.Compute(release)).Status, " ", checker.Check(t.Context(), release).Status)
					testkit.Equal(t, fmt.Sprintf("%q %q %q stale=%v", sync, state, phase, stale), want, got)
				}
			}
		}
	}
}

func TestErrorsAndTimesCarryOver(t *testing.T) {
	start, a := time.Unix(1000, 0), application("Synced", health.Healthy, "Succeeded")
	a.Status.Conditions = []argov1.ApplicationCondition{{Type: "OrphanedResourceWarning"}, {Type: "ComparisonError", Message: "registry down"}}
	failing := health.StateOf(a).Status(1, []metav1.Condition{{Type: "Foreign"}}, start)
	testkit.Equal(t, "Ready's message", "registry down", meta.FindStatusCondition(failing.Conditions, "Ready").Message)
	testkit.Equal(t, "the error", true, meta.IsStatusConditionTrue(failing.Conditions, "ComparisonError"))
	testkit.Equal(t, "an unchanged state", failing, health.StateOf(a).Status(1, failing.Conditions, start.Add(time.Hour)))

	a.Status.Conditions = nil
	var got []string
	for _, c := range health.StateOf(a).Status(1, failing.Conditions, start.Add(time.Second)).Conditions {
		got = append(got, fmt.Sprint(c.Type, "=", c.Status, " ", max(c.LastTransitionTime.Unix(), 0)))
	}
	testkit.Equal(t, "after it is mended", []string{"Ready=True 1001", "Released=True 1001", "Foreign= 0"}, got)

	a = application("Synced", health.Healthy, "Failed")
	a.Status.OperationState.SyncResult.Revision = "older"
	testkit.Equal(t, "a failure of another revision", health.PhaseReady, health.StateOf(a).Phase)
}
