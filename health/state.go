package health

import (
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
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
	// Reason is one word in CamelCase, and Message is for people.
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
		return progressing("The Application does not exist yet")
	}
	var failures []argov1.ApplicationCondition
	for _, condition := range application.Status.Conditions {
		if condition.IsError() {
			failures = append(failures, condition)
		}
	}
	state := stateWith(application, failures)
	state.Errors = failures
	return state
}

// stateWith returns the state without its Errors. The first case that applies decides.
func stateWith(application *argov1.Application, failures []argov1.ApplicationCondition) State {
	operation := application.Status.OperationState
	isRunning := operation != nil && !operation.Phase.Completed()
	isRequested := application.Operation != nil
	sync := application.Status.Sync.Status
	isCompared := sync == argov1.SyncStatusCodeSynced || sync == argov1.SyncStatusCodeOutOfSync
	switch {
	case application.DeletionTimestamp != nil:
		return State{Phase: PhaseWorking, Reason: "Deleting", Message: "The Application is being deleted"}
	case isRunning && operation.RetryCount > 0:
		return State{Phase: PhaseWaiting, Reason: "SyncRetrying", Message: operation.Message}
	case isRunning || isRequested:
		return progressing("A sync is running")
	case len(failures) > 0:
		return stateOfFailure(application, failures[0])
	case !isCompared || !statusIsCurrent(application):
		return progressing("Argo CD has not yet compared the current spec")
	case lastSyncIsCurrent(application) && !operation.Phase.Successful():
		return State{Phase: PhaseStalled, Reason: "SyncFailed", Message: operation.Message}
	case sync == argov1.SyncStatusCodeSynced:
		return stateOfSynced(Status(application.Status.Health.Status))
	case willSync(application):
		return progressing("Argo CD is about to sync")
	}
	return State{
		Phase:   PhaseWaiting,
		Reason:  "OutOfSync",
		Message: "The Application is OutOfSync, and will not sync by itself",
	}
}

func progressing(message string) State {
	return State{Phase: PhaseWorking, Reason: "Progressing", Message: message}
}

// stateOfFailure tells an error that takes a change to fix from one that may pass, such as a registry that is down.
func stateOfFailure(application *argov1.Application, failure argov1.ApplicationCondition) State {
	state := State{Phase: PhaseWaiting, Reason: failure.Type, Message: failure.Message}
	needsChange := failure.Type == argov1.ApplicationConditionInvalidSpecError ||
		failure.Type == argov1.ApplicationConditionSyncError
	if needsChange && statusIsCurrent(application) {
		state.Phase = PhaseStalled
	}
	return state
}

func stateOfSynced(health Status) State {
	state := progressing("The Application is Synced and " + string(health))
	state.Released = true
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

// statusIsCurrent reports whether Argo CD has compared the spec as it is
// now. This stands in for the observedGeneration that Applications lack.
func statusIsCurrent(application *argov1.Application) bool {
	spec := &application.Spec
	compared := application.Status.Sync.ComparedTo
	return hasSources(spec, compared.Source, compared.Sources) &&
		equality.Semantic.DeepEqual(spec.IgnoreDifferences, compared.IgnoreDifferences) &&
		sameDestination(spec.Destination, compared.Destination)
}

func sameDestination(wanted, compared argov1.ApplicationDestination) bool {
	// For a cluster that is given by its name, older versions of Argo CD add the server to what they compared.
	sameServer := wanted.Name != "" || wanted.Server == compared.Server
	// argocd-agent makes this the destination of its copy, and sends that copy's status back to the principal.
	throughAgent := compared.Name == "in-cluster"
	sameCluster := throughAgent || sameServer && wanted.Name == compared.Name
	return sameCluster && wanted.Namespace == compared.Namespace
}

// hasSources compares the spec with the source, or with the list of sources, that a status has recorded.
func hasSources(spec *argov1.ApplicationSpec, single argov1.ApplicationSource, several argov1.ApplicationSources) bool {
	if spec.HasMultipleSources() {
		return equality.Semantic.DeepEqual(spec.Sources, several)
	}
	return equality.Semantic.DeepEqual(spec.GetSource(), single)
}

// lastSyncIsCurrent reports whether there was a sync, and the last one was for what the Application now wants.
func lastSyncIsCurrent(application *argov1.Application) bool {
	operation := application.Status.OperationState
	if operation == nil {
		return false
	}
	sync := application.Status.Sync
	result := operation.SyncResult
	if result == nil {
		// A sync that failed before it knew its revision counts until the cluster is in step anyway.
		return !operation.Phase.Successful() && sync.Status != argov1.SyncStatusCodeSynced
	}
	sameRevisions := result.Revision == sync.Revision && slices.Equal(result.Revisions, sync.Revisions)
	return sameRevisions && hasSources(&application.Spec, result.Source, result.Sources)
}

// willSync reports whether Argo CD will sync an Application that is OutOfSync.
// Without self-heal it syncs only once for each revision.
func willSync(application *argov1.Application) bool {
	policy := application.Spec.SyncPolicy
	if policy == nil || !policy.IsAutomatedSyncEnabled() {
		return false
	}
	return policy.Automated.GetSelfHeal() || !lastSyncIsCurrent(application)
}
