package policy

import (
	"slices"
	"strconv"
	"strings"

	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// waveNode is a subject in Tarjan's search for cycles. The search finishes
// every dependency before its dependants, so it can count the waves on the way.
type waveNode struct {
	subject *Subject
	needs   []*waveNode
	// order is when the search came here, from 1. lowest is the earliest node on the stack that this one reaches.
	order, lowest int
	onStack       bool
	wave          int
}

type waveSearch struct {
	visited int
	stack   []*waveNode
}

// AssignWaves puts each Application one wave after the last of its dependencies.
func AssignWaves(subjects []*Subject) {
	nodes := make(map[finding.Object]*waveNode, len(subjects))
	// Of a subject that is given twice, the first counts.
	for _, subject := range slices.Backward(subjects) {
		nodes[subject.Place.Object] = &waveNode{subject: subject}
	}
	for _, node := range nodes {
		node.link(nodes)
	}
	var search waveSearch
	for _, subject := range subjects {
		search.visit(nodes[subject.Place.Object])
	}
	for _, node := range nodes {
		subject := node.subject
		if subject.Application == nil || node.wave == 0 {
			continue
		}
		subject.Application.Annotations[argocd.WaveAnnotation] = strconv.Itoa(node.wave)
		subject.Findings.Inform(finding.Approximate, subject.Place.At("/spec/dependsOn").See(finding.SetRoot),
			"The order is a sync wave. Waves wait only under an app-of-apps root, and with its health check in argocd-cm.")
	}
}

func (n *waveNode) link(nodes map[finding.Object]*waveNode) {
	subject := n.subject
	for _, need := range subject.Needs {
		node := nodes[need.On]
		stated := need.Field != ""
		// A parent may wait for all that a sibling deploys, and so for the subject itself.
		if node != nil && (stated || node != n) {
			n.needs = append(n.needs, node)
		}
		unmet := node == nil || node.subject.Application == nil
		if stated && unmet && subject.Application != nil {
			subject.Findings.Warn(finding.MissingDependency, subject.Place.At(need.Field),
				"%s has no Application here, so nothing waits for it. See that it is running first.", need.On)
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
		s.visit(need)
		if need.onStack {
			n.lowest = min(n.lowest, need.lowest)
		}
	}
	if n.lowest == n.order {
		finishGroup(s.stack[base:])
		s.stack = s.stack[:base]
	}
}

// finishGroup gives one wave to nodes that all reach each other. Without a cycle, that is a single node.
func finishGroup(group []*waveNode) {
	wave := 0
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
	if len(group) > 1 || slices.Contains(group[0].needs, group[0]) {
		reportCycle(group)
	}
}

func reportCycle(group []*waveNode) {
	const shown = 10
	names := make([]string, len(group))
	for i, member := range group {
		names[i] = member.subject.Key().String()
	}
	slices.Sort(names)
	if len(names) > shown {
		names = append(names[:shown], "others")
	}
	for _, member := range group {
		member.subject.Findings.Fail(finding.DependencyCycle, member.subject.Place.At("/spec/dependsOn"),
			"These releases wait for each other, by their own dependsOn or their Kustomizations': %s. Remove one dependency.",
			strings.Join(names, ", "))
	}
}
