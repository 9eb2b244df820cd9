package live

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
)

// childrenWithFlux returns the objects that a Kustomization applies and that Flux still deploys from.
func (m *move) childrenWithFlux(ctx context.Context) ([]finding.Object, error) {
	if m.kind != kustomizationKind || m.original == nil {
		return nil, nil
	}
	target, _ := m.target()
	if target == nil {
		return nil, nil
	}
	var children []finding.Object
	inventory, _ := deployed.Inventory(m.original)
	for _, item := range inventory {
		deploys := deployed.Deploys(schema.GroupKind{Group: item.Group, Kind: item.Kind})
		_, isFenced := m.fenced.Load(item.Ref())
		if !deploys || isFenced || item.Ref() == m.atOriginal("").Object {
			continue
		}
		child, err := target.findKey(ctx, item.Key)
		if err != nil {
			return nil, err
		}
		if child != nil && !isFencedOff(child) {
			children = append(children, item.Ref())
		}
	}
	return children, nil
}

// checkChildrenAreFenced keeps a Kustomization with Flux while it passes commits on to something that stays there.
func (m *move) checkChildrenAreFenced(ctx context.Context) error {
	children, err := m.childrenWithFlux(ctx)
	for _, child := range children {
		m.findings.Block(finding.StillNeeded, report.Place{Object: child},
			"This is still with Flux, and without %s it would no longer follow Git. "+
				"Start it first, or move it to a Kustomization that stays.", m.name())
	}
	return err
}

// warnOfStalled names the Kustomizations that wait for a fenced one. Flux
// applies no commit to them until their dependency has applied it too, which it now never will.
func (m *move) warnOfStalled(ctx context.Context) error {
	if m.kind != kustomizationKind || m.original == nil || !m.isFenced() {
		return nil
	}
	others, err := m.Flux.list(ctx, kustomizationKind)
	for _, other := range others {
		for _, wait := range deployed.Awaited(other, kustomizationKind.Kind) {
			if wait.On == m.key && !isFencedOff(other) {
				m.findings.Warn(finding.StillNeeded, report.Place{Object: finding.ObjectOf(other), Field: wait.Field},
					"This is still with Flux and waits for %s, which is fenced, so it applies no further commit. "+
						"Start %s too, remove that entry, or undo.", m.name(), client.ObjectKeyFromObject(other))
			}
		}
	}
	return err
}
