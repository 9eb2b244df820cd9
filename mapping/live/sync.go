package live

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"
	synccommon "github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/common"
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/redact"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// awaitApplication waits until a condition holds for the Application as the cluster has it.
func (a *argoSide) awaitApplication(ctx context.Context, what string, holds func(*argov1.Application) bool) (bool, error) {
	return a.await(ctx, what, a.Timeout, func() (bool, error) {
		if err := a.loadApplication(ctx); err != nil {
			return false, err
		}
		if a.application == nil {
			return false, errors.New("the Application has gone")
		}
		return holds(a.application), nil
	})
}

// refresh has Argo CD compare the Application anew, and reports whether it did in time.
func (a *argoSide) refresh(ctx context.Context, how argov1.RefreshType) (bool, error) {
	if a.DryRun {
		return false, nil
	}
	request := annotationPatch(argov1.AnnotationKeyRefresh, how)
	if err := mergePatch(ctx, a.Argo.client, a.application, request); err != nil {
		return false, err
	}
	return a.awaitApplication(ctx, "Argo CD to compare the Application", func(application *argov1.Application) bool {
		_, pending := application.IsRefreshRequested()
		return !pending
	})
}

func (p *planner) errNotRefreshed() error {
	return fmt.Errorf("the Argo CD at %s did not look at the Application within %s", p.Argo.host, p.Timeout)
}

func (a *argoSide) syncAndWait(ctx context.Context, v *verification) error {
	a.troubled.Store(a.atOriginal("").Object, argocd.WaveOf(a.desired))
	progress, _ := a.progress()
	if !progress.Synced || !isSynced(a.application) {
		err := a.change("sync Application "+a.desired.Name+", without pruning and without hooks", func() error {
			return a.sync(ctx, v)
		})
		if err != nil || a.refused() {
			return err
		}
	}
	if a.application != nil {
		// An object that has left the chart before may count as the Application's, and is Synced only once it is protected.
		if err := a.protector(v.target).protectAll(ctx); err != nil {
			return err
		}
	}
	if err := a.awaitOutcome(ctx); err != nil || a.refused() {
		return err
	}
	a.troubled.Delete(a.atOriginal("").Object)
	return nil
}

func isSynced(application *argov1.Application) bool {
	return application.Status.Sync.Status == argov1.SyncStatusCodeSynced
}

func isIdle(application *argov1.Application) bool { return application.Operation == nil }

// sync deploys the revision that was verified, even if a range has moved on since. The strategy
// apply leaves the hooks out: Flux has run them for this revision, and some cannot run twice.
func (a *argoSide) sync(ctx context.Context, v *verification) error {
	token := argov1.Info{Name: "argobridge cut-over", Value: rand.Text()}
	operation := argov1.Operation{
		InitiatedBy: argov1.OperationInitiator{Username: fieldManager},
		Info:        []*argov1.Info{&token},
		Sync: &argov1.SyncOperation{
			SyncStrategy: &argov1.SyncStrategy{Apply: &argov1.SyncStrategyApply{}},
		},
	}
	if a.desired.Spec.HasMultipleSources() {
		operation.Sync.Revisions = v.revisions
	} else if len(v.revisions) == 1 {
		operation.Sync.Revision = v.revisions[0]
	}
	err := retryOnConflict(func() error {
		idle, err := a.awaitApplication(ctx, "an earlier sync to end", isIdle)
		if err != nil || !idle {
			return errors.Join(err, errors.New("an earlier sync is still running"))
		}
		if sync := a.application.Spec.SyncPolicy; sync != nil {
			operation.Sync.SyncOptions = sync.SyncOptions
		}
		return mergePatch(ctx, a.Argo.client, a.application, map[string]any{
			"metadata": map[string]any{"resourceVersion": a.application.ResourceVersion}, "operation": operation,
			// Argo CD merges the new state into the old, so an earlier sync's pruning would carry over into this one.
			"status": map[string]any{"operationState": nil},
		})
	})
	if err != nil {
		return err
	}

	ended, err := a.awaitApplication(ctx, "the sync", func(application *argov1.Application) bool {
		state := application.Status.OperationState
		isToken := func(info *argov1.Info) bool { return info != nil && *info == token }
		return state != nil && state.Phase.Completed() && slices.ContainsFunc(state.Operation.Info, isToken)
	})
	switch {
	case err != nil:
		return err
	case !ended:
		return fmt.Errorf("it did not end within %s", a.Timeout)
	case !a.application.Status.OperationState.Phase.Successful():
		return errors.New(a.explainFailure(a.application.Status.OperationState))
	}
	return a.saveProgress(ctx, func(p *progress) { p.Synced = true })
}

func (p *planner) explainFailure(state *argov1.OperationState) string {
	if state.SyncResult != nil {
		for _, resource := range state.SyncResult.Resources {
			if resource.Status == synccommon.ResultCodeSyncFailed {
				return p.quote(resource.Kind + " " + resource.Name + ": " + resource.Message)
			}
		}
	}
	return p.quote(state.Message)
}

// quote returns a message of Argo CD's, unless it may hold a Secret's value. Those of a failed apply quote the object.
func (p *planner) quote(message string) string {
	const longest = 400
	if p.record.Confidential || strings.Contains(strings.ToLower(message), "secret") {
		return "the cause is withheld, since it may quote a Secret's value; the Application's status has it"
	}
	if runes := []rune(message); len(runes) > longest {
		message = string(runes[:longest]) + "..."
	}
	return redact.URLs(message)
}

// awaitOutcome waits until the Application is Synced and Healthy, as far as the user has not accepted that it is not.
func (a *argoSide) awaitOutcome(ctx context.Context) error {
	_, err := a.awaitApplication(ctx, "the Application to be Synced and Healthy",
		func(application *argov1.Application) bool {
			return (isSynced(application) || a.acceptsOfApplication(finding.NotSynced)) &&
				(isHealthy(application) || a.acceptsOfApplication(finding.NotHealthy))
		})
	if err == nil && !a.DryRun {
		a.checkSynced()
		a.checkHealthy()
	}
	return err
}

// isHealthy also takes a workload that is paused on purpose, such as a suspended CronJob.
func isHealthy(application *argov1.Application) bool {
	status := application.Status.Health.Status
	return status == health.HealthStatusHealthy || status == health.HealthStatusSuspended
}

func (p *planner) checkSynced() {
	if isSynced(p.application) {
		return
	}
	var differing []string
	for _, resource := range p.application.Status.Resources {
		switch {
		case resource.RequiresPruning:
			differing = append(differing, resource.Kind+" "+resource.Name+", which it would prune")
		case resource.Status == argov1.SyncStatusCodeOutOfSync:
			differing = append(differing, resource.Kind+" "+resource.Name)
		}
	}
	p.findings.Block(finding.NotSynced, p.atApplication(""),
		"The Application's sync status is %q, for these objects: [%s]. `argocd app diff %s` shows why.",
		p.application.Status.Sync.Status, strings.Join(differing, "; "), p.desired.Name)
}

func (p *planner) checkHealthy() {
	if !isHealthy(p.application) {
		p.findings.Block(finding.NotHealthy, p.atApplication(""),
			"The Application's health is %q. `argocd app get %s` shows why. Fix it and run the step again, or undo.",
			p.application.Status.Health.Status, p.desired.Name)
	}
}

// stopSync ends a sync that is running, so that it marks no object after we have cleaned it.
func (a *argoSide) stopSync(ctx context.Context) error {
	if a.application == nil || isIdle(a.application) {
		return nil
	}
	return a.change("terminate the running sync", func() error {
		patch := map[string]any{"operation": nil}
		if state := a.application.Status.OperationState; state != nil && !state.Phase.Completed() {
			patch = map[string]any{
				"status": map[string]any{"operationState": map[string]any{"phase": synccommon.OperationTerminating}},
			}
		}
		if err := mergePatch(ctx, a.Argo.client, a.application, patch); err != nil {
			return err
		}
		ended, err := a.awaitApplication(ctx, "the sync to end", isIdle)
		if err == nil && !ended {
			a.findings.Block(finding.NotSynced, a.atApplication("/operation"),
				"Argo CD has not ended its sync within %s, and would write to the objects at the same time as Flux. "+
					"Undo again once it has. If it is not running, accept this.", a.Timeout)
		}
		return err
	})
}
