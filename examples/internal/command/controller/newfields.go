package controller

import (
	"context"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/health"
	"github.com/argobridge/argobridge/mapping/finding"
)

// A rule would keep a generated field that an upgrade adds from ever being written. The conversion therefore gives
// an Application that lets the field through and does not sync by itself. The controller syncs that one once,
// and then renders again for the final rules. The Application shows how far this is, so a restart loses nothing.

// heldBy returns the codes of the findings that hold an Application, which may be nil.
func heldBy(application *argov1.Application) []string {
	if application == nil || application.Annotations[heldAnnotation] == "" {
		return nil
	}
	return strings.Split(strings.TrimPrefix(application.Annotations[heldAnnotation], heldPrefix), ", ")
}

func isHeldOnlyBy(application *argov1.Application, codes ...string) bool {
	held := heldBy(application)
	return len(held) > 0 && !slices.ContainsFunc(held, func(code string) bool { return !slices.Contains(codes, code) })
}

// awaitsOneSync reports whether an Application is held only for new fields, or for hooks that nothing else would run.
func awaitsOneSync(application *argov1.Application) bool {
	return isHeldOnlyBy(application, finding.NewField, finding.HookOnly)
}

// hasPassedDangers reports whether a person has synced an upgrade that was held as dangerous. What they have chosen
// not to prune keeps the Application OutOfSync, and so keeps the hold.
func hasPassedDangers(application *argov1.Application) bool {
	isHeld := isHeldOnlyBy(application, finding.DataLoss, finding.NewPassword, finding.UpdateRefused, finding.HiddenChange,
		finding.UnknownUpgrade, finding.HookReruns, finding.HookOnly, finding.NewField)
	if !isHeld || application.Annotations[heldChangesAnnotation] == "" || application.Status.Sync.Status != argov1.SyncStatusCodeSynced {
		return false
	}
	result := lastWholeSync(application)
	return result != nil && result.Source.Equals(application.Spec.Source)
}

// hasWrittenNewFields reports whether that one sync has succeeded, be it ours or a person's.
func hasWrittenNewFields(application *argov1.Application) bool {
	if !awaitsOneSync(application) {
		return false
	}
	result := lastWholeSync(application)
	return result != nil && result.Source.Equals(application.Spec.Source)
}

// lastWholeSync returns the result of the last operation if that has synced every object, and otherwise nil.
func lastWholeSync(application *argov1.Application) *argov1.SyncOperationResult {
	last := application.Status.OperationState
	if last == nil || !last.Phase.Successful() || last.Operation.Sync == nil {
		return nil
	}
	if last.Operation.Sync.DryRun || len(last.Operation.Sync.Resources) > 0 {
		return nil
	}
	return last.SyncResult
}

// advance starts the one sync if it is due, and returns the state of the Application.
func (o *rollout) advance(ctx context.Context) (health.State, error) {
	if !awaitsOneSync(o.current) {
		return stateOf(o.current), nil
	}
	working := health.State{
		Phase: health.PhaseWorking, Reason: "WritingNewFields",
		Message: "One sync writes the generated fields that the upgrade adds, and runs its hooks",
	}
	mark := argov1.Info{Name: ownPrefix + "new-fields", Value: o.current.Annotations[specAnnotation]}
	isMark := func(info *argov1.Info) bool { return info != nil && *info == mark }
	last := o.current.Status.OperationState
	switch {
	case o.current.Operation != nil:
		return working, nil
	case last != nil && slices.ContainsFunc(last.Operation.Info, isMark):
		// It has failed. A change of the release, or a sync by hand, takes it from here.
		return stateOf(o.current), nil
	}

	before, policy := o.current.DeepCopy(), o.current.Spec.SyncPolicy
	// Argo CD merges the new state into the old. A sync of several steps would go on with the last one's selection of objects.
	o.current.Status.OperationState = nil
	o.current.Operation = &argov1.Operation{
		InitiatedBy: argov1.OperationInitiator{Username: "argobridge"},
		Info:        []*argov1.Info{&mark},
		// An operation does not inherit the options, and without them it would replace every password.
		Sync: &argov1.SyncOperation{SyncOptions: policy.SyncOptions},
	}
	if policy.Retry != nil {
		o.current.Operation.Retry = *policy.Retry
	}
	patch := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
	return working, o.applications.direct.Patch(ctx, o.current, patch)
}
