package live

import (
	"slices"

	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// direction says whether a Kustomization takes a step before or after all that it applies.
type direction int

const (
	// childrenFirst is for fencing. A Kustomization that is fenced no longer passes commits on to its children.
	childrenFirst direction = -1
	// parentsFirst is for deleting and for resuming, since a parent would bring its children back.
	parentsFirst direction = 1
)

// stages returns the moves in groups whose members need not wait for each other.
func stages(moves []*move, direction direction) [][]*move {
	compare := func(a, b *move) int { return slices.Compare(a.rank(direction), b.rank(direction)) }
	var groups [][]*move
	for _, m := range slices.SortedStableFunc(slices.Values(moves), compare) {
		if last := len(groups) - 1; last >= 0 && compare(groups[last][0], m) == 0 {
			groups[last] = append(groups[last], m)
		} else {
			groups = append(groups, []*move{m})
		}
	}
	return groups
}

// rank orders the releases by their waves, with Flux's own last, and the Kustomizations by their depth.
func (p *planner) rank(direction direction) []int {
	wave := argocd.WaveOf(p.desired)
	switch {
	case p.kind == kustomizationKind:
		return []int{-int(direction), int(direction) * len(p.record.Kustomizations), wave}
	case p.record.InstallsFlux:
		return []int{0, 1, wave}
	}
	return []int{0, 0, wave}
}
