package live

import (
	"context"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// An idle Kustomization applies only Flux's own objects, and so has no Application. It still has to
// leave with them: it would bring them back, and it stalls as soon as a dependency of its own is fenced.

// checkIsIdle refuses if the Kustomization applies more than the conversion has seen.
func (r *verifier) checkIsIdle(ctx context.Context) error {
	target, _ := r.target()
	if target == nil {
		return nil
	}
	applied, err := r.appliedBesideFlux(ctx, target)
	for key := range applied {
		r.findings.Block(finding.InventoryDiffers, report.Place{Object: key.Ref()},
			"%s has applied this object, and has no Application. Convert again from the commit that Flux has applied.", r.name())
	}
	return err
}

// startIdle leaves the Kustomization running if anything in it stays with Flux. That is no failure.
func (m *move) startIdle(ctx context.Context) error {
	children, err := m.childrenWithFlux(ctx)
	if err != nil {
		return err
	}
	if len(children) > 0 {
		m.findings.Inform(finding.StillNeeded, m.atOriginal(""), "It keeps running, since %s is still with Flux.", children[0])
		return nil
	}
	if err := m.checkIsIdle(ctx); err != nil || m.refused() {
		return err
	}
	return m.raiseFence(ctx, &verification{})
}
