package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

// move is one release, or one Kustomization, in one step.
type move struct {
	*run
	kind schema.GroupKind
	key  types.NamespacedName
	// desired is the Application in the folder. If its record is unreadable, problem says why.
	desired *argov1.Application
	record  *outdir.Record
	problem error

	// original is the Flux object. It and application are nil if the cluster has none. foreign is set if
	// the Application's name is taken by one that is not this release's.
	original    *unstructured.Unstructured
	application *argov1.Application
	foreign     error
	loaded      bool

	changes  []string
	findings report.List
}

func newMove(r *run, entry outdir.Entry) *move {
	kind := helmReleaseKind
	if entry.Object.Kind == kustomizationKind.Kind {
		kind = kustomizationKind
	}
	return &move{
		run:     r,
		kind:    kind,
		key:     types.NamespacedName{Namespace: entry.Object.Namespace, Name: entry.Object.Name},
		desired: entry.Application,
		record:  cmp.Or(entry.Record, &outdir.Record{}),
		problem: entry.Problem,
	}
}

// step is what one command does for one move.
type step func(*move, context.Context) error

// take takes a step. A failure is the release's own finding, so that it does not stop the others.
func (m *move) take(ctx context.Context, step step) error {
	err := m.load(ctx)
	if err == nil {
		m.checkRecord()
		m.checkMarks()
		err = m.checkClusters(ctx)
	}
	if err == nil && !m.refused() {
		err = step(m, ctx)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		m.findings.Block(finding.StepFailed, m.atOriginal(""), "%v. Mend that, and run the step again.", err)
	}
	return nil
}

func (m *move) checkRecord() {
	at := report.File(path.Join(m.Dir, outdir.ApplicationFile(m.desired.Name)), 0)
	switch {
	case errors.Is(m.problem, fs.ErrNotExist):
		m.findings.Block(finding.InvalidInput, at,
			"The folder has no record of this release, as is so if an earlier argobridge wrote it. "+
				"Convert again into the same folder; the Application keeps its name.")
	case m.problem != nil:
		m.findings.Block(finding.InvalidInput, at, "%v. Convert again into the same folder.", m.problem)
	}
}

// load reads the Flux object and the Application anew.
func (m *move) load(ctx context.Context) error {
	original, err := m.Flux.find(ctx, m.kind, m.key)
	if err != nil {
		return err
	}
	m.original = original
	if err := m.loadApplication(ctx); err != nil {
		return err
	}
	m.loaded = true
	return nil
}

func (m *move) loadApplication(ctx context.Context) error {
	if m.record.IsIdle() {
		return nil
	}
	var application argov1.Application
	err := m.Argo.client.Get(ctx, client.ObjectKeyFromObject(m.desired), &application)
	if err != nil && !isAbsent(err) {
		return err
	}
	m.application, m.foreign = nil, nil
	if err == nil {
		m.foreign = mayReplace(&application, m.desired, ApplyOptions{})
	}
	if err == nil && m.foreign == nil {
		m.application = &application
	}
	return nil
}

func (m *move) state() State {
	_, hasFence := m.fence()
	reached, hasProgress := m.progress()
	switch {
	case !m.loaded || m.original == nil && m.application == nil && !m.record.IsIdle():
		return StateUnknown
	case m.application != nil && hasDamagedMark[progress](m.application):
		return StateStarting
	case m.original == nil && !hasProgress:
		return StateFinished
	case m.original == nil || reached.Finishing && m.isFenced():
		return StateFinishing
	case m.isFenced() && (reached.Synced || m.record.IsIdle()):
		return StateStarted
	case hasProgress || hasFence && !m.isUndone():
		return StateStarting
	}
	return StateFlux
}

func (m *move) result() Result {
	m.applyAcceptances()
	result := Result{
		Kind:        m.kind.Kind,
		Namespace:   m.key.Namespace,
		Name:        m.key.Name,
		Application: m.desired.Name,
		State:       m.state(),
		Changes:     append([]string{}, m.changes...),
		Findings:    finding.Sorted(m.findings),
	}
	if m.application != nil {
		result.Sync = string(m.application.Status.Sync.Status)
		result.Health = string(m.application.Status.Health.Status)
	}
	return result
}

func (m *move) atOriginal(field string) report.Place {
	return report.Place{
		Object: finding.Object{Kind: m.kind.Kind, Namespace: m.key.Namespace, Name: m.key.Name}, Field: field,
	}
}

// name returns the Flux object's kind, namespace and name.
func (m *move) name() string { return m.atOriginal("").Object.String() }

func (m *move) atApplication(field string) report.Place {
	object := finding.Object{Kind: "Application", Namespace: m.desired.Namespace, Name: m.desired.Name}
	return report.Place{Object: object, Field: field}
}

// refused reports whether a finding that nobody has accepted stands in the way.
func (m *move) refused() bool {
	m.applyAcceptances()
	return finding.Blocked(m.findings)
}

func (m *move) applyAcceptances() {
	for i, f := range m.findings {
		if f.Effect == finding.Blocks && m.accepts(f) {
			f.Severity, f.Effect, f.Message = finding.Warning, finding.Informs, f.Message+" This was accepted."
			m.findings[i] = f
		}
	}
}

func (m *move) accepts(f finding.Finding) bool {
	return slices.ContainsFunc(m.acceptances, func(a acceptance) bool { return a.covers(m.key, f) })
}

// acceptsOfApplication reports whether a finding about the Application is accepted, so that no wait for it is needed.
func (m *move) acceptsOfApplication(code string) bool {
	return m.accepts(finding.Finding{Code: code, Object: m.atApplication("").Object})
}

func (m *move) tell(format string, args ...any) {
	if m.Progress != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.Progress(m.key, fmt.Sprintf(format, args...))
	}
}

// change is the only way in which a step writes, so that a dry run cannot.
func (m *move) change(description string, write func() error) error {
	if !m.DryRun {
		m.tell("%s", description)
		if err := write(); err != nil {
			return fmt.Errorf("this failed: %s: %w", description, err)
		}
	}
	m.changes = append(m.changes, description)
	return nil
}

// await polls until a condition holds, and reports whether it did in time.
// In a dry run nothing changes, so it does not.
func (m *move) await(
	ctx context.Context, what string, timeout time.Duration, holds func() (bool, error),
) (bool, error) {
	const pause, reminder = 250 * time.Millisecond, 10 * time.Second
	if m.DryRun {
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
			m.tell("waiting for %s (%s of %s)", what, waited.Round(time.Second), timeout)
			nextReminder += reminder
		}
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-time.After(pause):
		}
	}
}
