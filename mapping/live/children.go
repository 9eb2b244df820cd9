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
func (g *gate) childrenWithFlux(ctx context.Context) ([]finding.Object, error) {
	if g.kind != kustomizationKind || g.original == nil {
		return nil, nil
	}
	target, _ := g.target()
	if target == nil {
		return nil, nil
	}
	var children []finding.Object
	inventory, _ := deployed.Inventory(g.original)
	for _, item := range inventory {
		deploys := deployed.Deploys(schema.GroupKind{Group: item.Group, Kind: item.Kind})
		_, isFenced := g.fenced.Load(item.Ref())
		if !deploys || isFenced || item.Ref() == g.atOriginal("").Object {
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
func (g *gate) checkChildrenAreFenced(ctx context.Context) error {
	children, err := g.childrenWithFlux(ctx)
	for _, child := range children {
		g.findings.Block(finding.StillNeeded, report.Place{Object: child},
			"This is still with Flux, and without %s it would no longer follow Git. "+
				"Start it first, or move it to a Kustomization that stays.", g.name())
	}
	return err
}

// warnOfStalled names the Kustomizations that wait for a fenced one. Flux
// applies no commit to them until their dependency has applied it too, which it now never will.
func (g *gate) warnOfStalled(ctx context.Context) error {
	if g.kind != kustomizationKind || g.original == nil || !g.isFenced() {
		return nil
	}
	others, err := g.Flux.list(ctx, kustomizationKind)
	for _, other := range others {
		for _, wait := range deployed.Awaited(other, kustomizationKind.Kind) {
			if wait.On == g.key && !isFencedOff(other) {
				g.findings.Warn(finding.StillNeeded, report.Place{Object: finding.ObjectOf(other), Field: wait.Field},
					"This is still with Flux and waits for %s, which is fenced, so it applies no further commit. "+
						"Start %s too, remove that entry, or undo.", g.name(), client.ObjectKeyFromObject(other))
			}
		}
	}
	return err
}
