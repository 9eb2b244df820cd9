package live

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

// move carries out the plans for one release, or one Kustomization.
type move struct {
	*executor
	fluxSide
	argoSide
	workloads
	gate
	verifier

	// verified, and whether all that Flux keeps is protected, are what earlier actions pass on to later ones.
	verified    verification
	isProtected bool
}

func newMove(r *run, entry outdir.Entry) *move {
	kind := helmReleaseKind
	if entry.Object.Kind == kustomizationKind.Kind {
		kind = kustomizationKind
	}
	e := &executor{planner: &planner{
		run:     r,
		kind:    kind,
		key:     types.NamespacedName{Namespace: entry.Object.Namespace, Name: entry.Object.Name},
		desired: entry.Application,
		record:  cmp.Or(entry.Record, &outdir.Record{}),
		problem: entry.Problem,
	}}
	return &move{executor: e, fluxSide: fluxSide{e}, argoSide: argoSide{e}, workloads: workloads{e}, gate: gate{e}, verifier: verifier{e}}
}

// take takes a step. A failure is the release's own finding, so that it does not stop the others.
func (m *move) take(ctx context.Context, step step) error {
	err := m.load(ctx)
	if err == nil {
		m.checkRecord()
		m.checkMarks()
		err = m.checkClusters(ctx)
	}
	if err == nil && !m.refused() {
		err = m.carryOut(ctx, step(m.planner))
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		m.findings.Block(finding.StepFailed, m.atOriginal(""), "%v. Fix that, and run the step again.", err)
	}
	return nil
}

func (m *move) carryOut(ctx context.Context, plan plan) error {
	m.verified.target = plan.target
	for _, stage := range plan.stages {
		if m.refused() {
			break
		}
		for _, action := range stage {
			if err := m.do(ctx, action); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *move) do(ctx context.Context, action action) error {
	switch v := &m.verified; action {
	case compareWithFlux:
		// If Flux does not come to rest, the release is not Ready, and that is the finding.
		if _, err := m.awaitFluxAtRest(ctx); err != nil {
			return err
		}
		return m.compareWithFlux(ctx, v)
	case checkIsIdle:
		return m.checkIsIdle(ctx)
	case checkOrder:
		m.checkDependencies()
		return m.checkChildrenAreFenced(ctx)
	case warnOfStalled:
		return m.warnOfStalled(ctx)
	case fenceIdle:
		return m.startIdle(ctx)
	case createProject:
		return m.createProject(ctx, v)
	case createApplication:
		return m.createApplication(ctx, v)
	case checkArgoCanRender:
		return m.checkArgoCanRender(ctx)
	case checkArgoReachesTarget:
		return m.checkArgoReachesTarget(ctx, v)
	case raiseFence:
		return m.raiseFence(ctx, v)
	case guardNamespaces:
		return m.guardNamespaces(ctx, v)
	case syncAndWait:
		return m.syncAndWait(ctx, v)
	case recoverAndFinish:
		if err := m.recoverApplication(ctx); err != nil || m.application == nil {
			return err
		}
		return m.carryOut(ctx, m.planFinish())
	case checkFinishable:
		return m.checkFinishable(ctx)
	case checkGate:
		return m.checkGate(ctx)
	case protectKept:
		protector := m.protector(v.target)
		err := protector.protectAll(ctx)
		m.findings, m.isProtected = append(m.findings, protector.unprotected...), len(protector.unprotected) == 0
		return err
	case deleteOriginal:
		return m.deleteOriginal(ctx)
	case deleteLeftovers:
		if err := m.deleteHelmChart(ctx); err != nil {
			return err
		}
		return m.deleteHelmRecords(ctx, v.target)
	case removeFluxMarks:
		return m.removeMarks(ctx, v.target, m.fluxMarks())
	case empower:
		return m.empower(ctx, m.powers(m.isProtected))
	case updateFolder:
		return m.updateFolder(outdir.PowersOf(m.application))
	case stopAutomation:
		return m.change("switch automated sync off", func() error { return StopAutomation(ctx, m.Argo.client, m.application) })
	case stopSync:
		return m.stopSync(ctx)
	case removeArgoMarks:
		return m.removeArgoMarks(ctx, v.target)
	case deleteApplication:
		if err := m.deletePluginRecord(ctx, v.target); err != nil {
			return err
		}
		return m.deleteApplication(ctx)
	case awaitPowers:
		return m.awaitPowers(ctx)
	case liftFence:
		return m.giveBackToFlux(ctx, v.target)
	}
	return fmt.Errorf("there is no action %d", action)
}
