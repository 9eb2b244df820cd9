package health_test

import (
	"fmt"
	"testing"
	"time"

	argohealth "github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"
	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/common"
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/argobridge/argobridge/health"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

// application returns an automated Application whose status is about its spec. With no phase, it has had no sync.
func application(sync argov1.SyncStatusCode, status health.Status, phase common.OperationPhase) *argov1.Application {
	source := argov1.ApplicationSource{RepoURL: "https://charts.example.com", TargetRevision: "1.0.0"}
	a := &argov1.Application{
		Spec: argov1.ApplicationSpec{
			Source:     source.DeepCopy(),
			SyncPolicy: &argov1.SyncPolicy{Automated: &argov1.SyncPolicyAutomated{}},
		},
		Status: argov1.ApplicationStatus{
			Sync:   argov1.SyncStatus{Status: sync, ComparedTo: argov1.ComparedTo{Source: source}},
			Health: argov1.AppHealthStatus{Status: argohealth.HealthStatusCode(status)},
		},
	}
	if phase != "" {
		result := &argov1.SyncOperationResult{Source: source}
		a.Status.OperationState = &argov1.OperationState{Phase: phase, SyncResult: result}
	}
	return a
}

// situation is what Argo CD says about an automated Application.
type situation struct {
	sync   argov1.SyncStatusCode
	health health.Status
	// lastSync is empty if there has been none.
	lastSync common.OperationPhase
	// specChanged is set if the status is about an older spec.
	specChanged bool
}

func everySituation() []situation {
	phases := []common.OperationPhase{"", "Running", "Terminating", "Succeeded", "Failed", "Error"}
	var all []situation
	for _, sync := range []argov1.SyncStatusCode{"", "Unknown", "Synced", "OutOfSync"} {
		for _, status := range append(health.Statuses(), "") {
			for _, phase := range phases {
				all = append(all,
					situation{sync: sync, health: status, lastSync: phase},
					situation{sync: sync, health: status, lastSync: phase, specChanged: true})
			}
		}
	}
	return all
}

func (s situation) application() *argov1.Application {
	a := application(s.sync, s.health, s.lastSync)
	if s.specChanged {
		a.Spec.Source.TargetRevision = "2.0.0"
	}
	return a
}

// verdicts are what Flux and Argo CD make of a HelmRelease's conditions.
type verdicts struct {
	Flux   kstatus.Status
	ArgoCD health.Status
}

func (s situation) wantedVerdicts() verdicts {
	working := verdicts{Flux: kstatus.InProgressStatus, ArgoCD: health.Progressing}
	waiting := verdicts{Flux: kstatus.InProgressStatus, ArgoCD: health.Degraded}
	stalled := verdicts{Flux: kstatus.FailedStatus, ArgoCD: health.Degraded}
	ready := verdicts{Flux: kstatus.CurrentStatus, ArgoCD: health.Healthy}

	isSynced := s.sync == "Synced"
	isCompared := !s.specChanged && (isSynced || s.sync == "OutOfSync")
	isSyncing := s.lastSync != "" && !s.lastSync.Completed()
	switch {
	case !isCompared || isSyncing:
		return working
	case s.lastSync == "Failed" || s.lastSync == "Error":
		return stalled
	case isSynced && s.health == health.Degraded:
		return stalled
	case isSynced && s.health == health.Healthy:
		return ready
	case isSynced && s.health == health.Suspended:
		return waiting
	case !isSynced && s.lastSync == "Succeeded":
		return waiting
	}
	return working
}

func TestEveryStateAgainstFluxAndArgoCD(t *testing.T) {
	const helmRelease = "apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {generation: 7}, spec: {}"
	checker := testkit.Must(health.NewChecker(health.Options{Timeout: time.Minute}))
	leftByFlux := []metav1.Condition{
		{Type: "TestSuccess", Status: "True"},
		{Type: "Released", Status: "True"},
		{Type: "Stalled", Status: "True"},
	}
	for _, s := range everySituation() {
		status := health.StateOf(s.application()).Status(7, leftByFlux, time.Now())
		release := testkit.Object(helmRelease)
		release.Object["status"] = testkit.Must(runtime.DefaultUnstructuredConverter.ToUnstructured(&status))
		got := verdicts{
			Flux:   testkit.Must(kstatus.Compute(release)).Status,
			ArgoCD: checker.Check(t.Context(), release).Status,
		}
		testkit.Equal(t, fmt.Sprintf("%+v", s), s.wantedVerdicts(), got)
	}
}

func TestErrorsAndTimesCarryOver(t *testing.T) {
	start := time.Unix(1000, 0)
	a := application("Synced", health.Healthy, "Succeeded")
	a.Status.Conditions = []argov1.ApplicationCondition{
		{Type: "OrphanedResourceWarning"},
		{Type: "ComparisonError", Message: "registry down"},
	}
	failing := health.StateOf(a).Status(1, []metav1.Condition{{Type: "Foreign"}}, start)
	testkit.Equal(t, "Ready's message", "registry down", meta.FindStatusCondition(failing.Conditions, "Ready").Message)
	testkit.Equal(t, "the error", true, meta.IsStatusConditionTrue(failing.Conditions, "ComparisonError"))
	anHourLater := health.StateOf(a).Status(1, failing.Conditions, start.Add(time.Hour))
	testkit.Equal(t, "an unchanged state", failing, anHourLater)

	a.Status.Conditions = nil
	mendedAt := start.Add(time.Second)
	type transition struct {
		Type   string
		Status metav1.ConditionStatus
		Time   time.Time
	}
	want := []transition{{"Ready", "True", mendedAt}, {"Released", "True", mendedAt}, {Type: "Foreign"}}
	var got []transition
	for _, c := range health.StateOf(a).Status(1, failing.Conditions, mendedAt).Conditions {
		got = append(got, transition{c.Type, c.Status, c.LastTransitionTime.Time})
	}
	testkit.Equal(t, "after it is fixed", want, got)
}

func TestFailureOfAnotherRevisionDoesNotCount(t *testing.T) {
	a := application("Synced", health.Healthy, "Failed")
	a.Status.OperationState.SyncResult.Revision = "older"
	testkit.Equal(t, "phase", health.PhaseReady, health.StateOf(a).Phase)
}
