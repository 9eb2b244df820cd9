package mapping

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

const waveAnnotation = "argocd.argoproj.io/sync-wave"

// waveNode is a release in Tarjan's search for cycles, which also meets
// every dependency before its dependants.
type waveNode struct {
	release       *Release
	needs         []*waveNode
	order, lowest int
	onStack       bool
	wave          int
}

type waveSearch struct {
	visited int
	stack   []*waveNode
}

// assignWaves puts each Application one wave after the last of its dependencies.
func assignWaves(releases []*Release) {
	nodes := make(map[types.NamespacedName]*waveNode, len(releases))
	for _, r := range slices.Backward(releases) {
		nodes[r.key()] = &waveNode{release: r}
	}
	for _, node := range nodes {
		node.link(nodes)
	}
	var search waveSearch
	for _, r := range releases {
		search.visit(nodes[r.key()])
	}
	for _, node := range nodes {
		if r := node.release; r.Application != nil && node.wave > 0 {
			r.Application.Annotations[waveAnnotation] = strconv.Itoa(node.wave)
			r.report(finding.Approximate, finding.Info, r.self, "/spec/dependsOn",
				"The order is a sync wave. Waves wait only under an app-of-apps root (--root) and with its health check in argocd-cm.")
		}
	}
}

func (n *waveNode) link(nodes map[types.NamespacedName]*waveNode) {
	r := n.release
	for i, dependency := range r.spec.DependsOn {
		key := types.NamespacedName{Namespace: cmp.Or(dependency.Namespace, r.Namespace), Name: dependency.Name}
		need := nodes[key]
		if need != nil {
			n.needs = append(n.needs, need)
		}
		if r.Application != nil && (need == nil || need.release.Application == nil) {
			r.report(finding.MissingDependency, finding.Warning, r.self, jsontree.Index("/spec/dependsOn", i),
				"HelmRelease %s has no Application here, so nothing waits for it. See that it is running first.", key)
		}
	}
	for _, key := range r.self.origin.After {
		if need := nodes[key]; need != nil && need != n {
			n.needs = append(n.needs, need)
		}
	}
}

func (s *waveSearch) visit(n *waveNode) {
	if n.order > 0 {
		return
	}
	s.visited++
	n.order, n.lowest, n.onStack = s.visited, s.visited, true
	base := len(s.stack)
	s.stack = append(s.stack, n)
	for _, need := range n.needs {
		if s.visit(need); need.onStack {
			n.lowest = min(n.lowest, need.lowest)
		}
	}
	if n.lowest < n.order {
		return
	}
	group, wave := s.stack[base:], 0
	for _, member := range group {
		for _, need := range member.needs {
			if !need.onStack {
				wave = max(wave, need.wave+1)
			}
		}
	}
	for _, member := range group {
		member.onStack, member.wave = false, wave
	}
	if len(group) > 1 || slices.Contains(n.needs, n) {
		reportCycle(group)
	}
	s.stack = s.stack[:base]
}

func reportCycle(group []*waveNode) {
	const shown = 10
	names := make([]string, len(group))
	for i, member := range group {
		names[i] = member.release.key().String()
	}
	slices.Sort(names)
	if len(names) > shown {
		names = append(names[:shown], "others")
	}
	for _, member := range group {
		member.release.report(finding.DependencyCycle, finding.Error, member.release.self, "/spec/dependsOn",
			"These releases wait for each other, by their own dependsOn or their Kustomizations': %s. Remove one dependency.",
			strings.Join(names, ", "))
	}
}
