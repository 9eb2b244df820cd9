package live

import (
	"context"
	"fmt"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/read"
)

// executor is what every action has in common: it reads the two objects, and has the only way to write and to wait.
type executor struct {
	*planner
	changes []string
}

// The actions are grouped by what they touch. None of these parts calls another.
type (
	// fluxSide fences and deletes Flux's object.
	fluxSide struct{ *executor }
	// argoSide makes, syncs and deletes the Application.
	argoSide struct{ *executor }
	// workloads marks the objects that are deployed.
	workloads struct{ *executor }
	// gate finds out whether Flux could bring its object back, or still needs it.
	gate struct{ *executor }
	// verifier holds the Application against what runs, and changes nothing.
	verifier struct{ *executor }
)

// load reads the Flux object and the Application anew.
func (e *executor) load(ctx context.Context) error {
	original, err := e.Flux.find(ctx, e.kind, e.key)
	if err != nil {
		return err
	}
	e.original = original
	if err := e.loadApplication(ctx); err != nil {
		return err
	}
	e.loaded = true
	return nil
}

func (e *executor) loadApplication(ctx context.Context) error {
	if e.record.IsIdle() {
		return nil
	}
	var application argov1.Application
	err := e.Argo.client.Get(ctx, client.ObjectKeyFromObject(e.desired), &application)
	if err != nil && !read.IsAbsent(err) {
		return err
	}
	e.application, e.foreign = nil, nil
	if err == nil {
		e.foreign = mayReplace(&application, e.desired, ApplyOptions{})
	}
	if err == nil && e.foreign == nil {
		e.application = &application
	}
	return nil
}

func (e *executor) tell(format string, args ...any) {
	if e.Progress != nil {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.Progress(e.key, fmt.Sprintf(format, args...))
	}
}

// change is the only way in which a step writes, so that a dry run cannot.
func (e *executor) change(description string, write func() error) error {
	if !e.DryRun {
		e.tell("%s", description)
		if err := write(); err != nil {
			return fmt.Errorf("this failed: %s: %w", description, err)
		}
	}
	e.changes = append(e.changes, description)
	return nil
}

// await polls until a condition holds, and reports whether it did in time.
// In a dry run nothing changes, so it does not.
func (e *executor) await(
	ctx context.Context, what string, timeout time.Duration, holds func() (bool, error),
) (bool, error) {
	const pause, reminder = 250 * time.Millisecond, 10 * time.Second
	if e.DryRun {
		return true, nil
	}
	began, nextReminder := time.Now(), time.Second
	for {
		done, err := holds()
		waited := time.Since(began)
		if done || err != nil || waited >= timeout {
			return done, err
		}
		if waited >= nextReminder {
			e.tell("waiting for %s (%s of %s)", what, waited.Round(time.Second), timeout)
			nextReminder += reminder
		}
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (e *executor) result() Result {
	e.applyAcceptances()
	result := Result{
		Kind:        e.kind.Kind,
		Namespace:   e.key.Namespace,
		Name:        e.key.Name,
		Application: e.desired.Name,
		OnPlugin:    e.record.OnPlugin,
		State:       e.state(),
		Changes:     append([]string{}, e.changes...),
		Findings:    finding.Sorted(e.findings),
	}
	if e.application != nil {
		result.Sync = string(e.application.Status.Sync.Status)
		result.Health = string(e.application.Status.Health.Status)
	}
	return result
}
