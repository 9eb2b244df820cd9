package health

import (
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/tracking"
)

// Phase is how far a release has come, in the terms that Flux's tools understand.
type Phase string

// The phases, with the conditions that they stand for.
const (
	// PhaseWorking is Ready=Unknown and Reconciling.
	PhaseWorking Phase = "Working"
	// PhaseWaiting is Ready=False and Reconciling: something is wrong, and will be tried again.
	PhaseWaiting Phase = "Waiting"
	// PhaseStalled is Ready=False and Stalled: it takes a change to go on.
	PhaseStalled Phase = "Stalled"
	// PhaseReady is Ready=True and Released.
	PhaseReady Phase = "Ready"
)

// State is what to say about a release.
type State struct {
	Phase Phase
	// Reason is one word in CamelCase.
	Reason, Message string
	// Released is set if the cluster has the current spec's objects, healthy or not.
	Released bool
	// Errors are Argo CD's own error conditions.
	Errors []argov1.ApplicationCondition
}

// StateOf reads an Application's state. It is Ready only if the status is about
// the current spec, no sync is running or has failed for it, and it is Synced and Healthy.
func StateOf(application *argov1.Application) State {
	if application == nil {
		return State{Phase: PhaseWorking, Reason: "Progressing", Message: "The Application does not exist yet"}
	}
	status, current := &application.Status, isCurrent(application)
	failures := slices.DeleteFunc(slices.Clone(status.Conditions), func(c argov1.ApplicationCondition) bool { return !c.IsError() })
	state := func(phase Phase, reason, message string) State {
		return State{Phase: phase, Reason: reason, Message: message, Errors: failures}
	}
	operation := status.OperationState
	switch {
	case application.DeletionTimestamp != nil:
		return state(PhaseWorking, "Deleting", "The Application is being deleted")
	case application.Operation != nil || operation != nil && !operation.Phase.Completed():
		if operation != nil && operation.RetryCount > 0 && !operation.Phase.Completed() {
			return state(PhaseWaiting, "SyncRetrying", operation.Message)
		}
		return state(PhaseWorking, "Progressing", "A sync is running")
	case len(failures) > 0:
		first := failures[0]
		if current && (first.Type == argov1.ApplicationConditionInvalidSpecError || first.Type == argov1.ApplicationConditionSyncError) {
			return state(PhaseStalled, first.Type, first.Message)
		}
		return state(PhaseWaiting, first.Type, first.Message)
	case !current || status.Sync.Status != argov1.SyncStatusCodeSynced && status.Sync.Status != argov1.SyncStatusCodeOutOfSync:
		return state(PhaseWorking, "Progressing", "Argo CD has not yet compared the current spec")
	case wasAttempted(application) && !operation.Phase.Successful():
		return state(PhaseStalled, "SyncFailed", operation.Message)
	case status.Sync.Status == argov1.SyncStatusCodeSynced:
		return stateOfSynced(Status(status.Health.Status))
	case willSync(application):
		return state(PhaseWorking, "Progressing", "Argo CD is about to sync")
	}
	return state(PhaseWaiting, "OutOfSync", "The Application is OutOfSync, and will not sync by itself")
}

func stateOfSynced(health Status) State {
	state := State{Phase: PhaseWorking, Reason: "Progressing", Message: "The Application is Synced and " + string(health), Released: true}
	switch health {
	case Healthy:
		state.Phase, state.Reason = PhaseReady, "Succeeded"
	case Degraded:
		state.Phase, state.Reason = PhaseStalled, string(health)
	case Suspended:
		state.Phase, state.Reason = PhaseWaiting, string(health)
	case "":
		state.Message = "The Application is Synced, and its health is not yet known"
	default:
	}
	return state
}

// isCurrent stands in for the observedGeneration that Applications lack.
func isCurrent(application *argov1.Application) bool {
	spec, compared := &application.Spec, application.Status.Sync.ComparedTo
	return hasSources(spec, compared.Source, compared.Sources) &&
		equality.Semantic.DeepEqual(spec.IgnoreDifferences, compared.IgnoreDifferences) &&
		spec.Destination.Namespace == compared.Destination.Namespace && spec.Destination.Name == compared.Destination.Name &&
		(spec.Destination.Name != "" || spec.Destination.Server == compared.Destination.Server) // older versions fill in a name's server
}

func hasSources(spec *argov1.ApplicationSpec, single argov1.ApplicationSource, several argov1.ApplicationSources) bool {
	if spec.HasMultipleSources() {
		return equality.Semantic.DeepEqual(spec.Sources, several)
	}
	return equality.Semantic.DeepEqual(spec.GetSource(), single)
}

// wasAttempted reports whether the last sync was for what the Application now wants.
func wasAttempted(application *argov1.Application) bool {
	operation, sync := application.Status.OperationState, application.Status.Sync
	if operation == nil || operation.SyncResult == nil {
		// A sync that failed before it knew its revision counts until the cluster is in step anyway.
		return operation != nil && !operation.Phase.Successful() && sync.Status != argov1.SyncStatusCodeSynced
	}
	result := operation.SyncResult
	return hasSources(&application.Spec, result.Source, result.Sources) && result.Revision == sync.Revision && slices.Equal(result.Revisions, sync.Revisions)
}

func willSync(application *argov1.Application) bool {
	policy := application.Spec.SyncPolicy
	return policy != nil && policy.IsAutomatedSyncEnabled() && (policy.Automated.SelfHeal || !wasAttempted(application))
}

// Wait is a dependency that is not ready.
type Wait struct {
	Release types.NamespacedName
	Reason  string
}

// Gate returns what a release still waits for; it may go ahead if that is nothing.
// A dependency without a namespace is in the release's own. Each is found among
// the Applications by its link annotation, and has to be [PhaseReady].
func Gate(namespace string, dependsOn []types.NamespacedName, applications []argov1.Application) []Wait {
	var waits []Wait
	for _, dependency := range dependsOn {
		if dependency.Namespace == "" {
			dependency.Namespace = namespace
		}
		var linked *argov1.Application
		for i := range applications {
			if release, ok := tracking.Link(&applications[i]); ok && release == dependency {
				linked = &applications[i]
			}
		}
		if state := StateOf(linked); state.Phase != PhaseReady {
			waits = append(waits, Wait{Release: dependency, Reason: strings.TrimSpace(state.Message)})
		}
	}
	return waits
}
