package harness

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// findAgentNamespace works out Argo CD's namespace from the objects, unless the options give it.
func (c *checker) findAgentNamespace() {
	for _, project := range c.byKind[kindProject] {
		c.Agent.Namespace = cmp.Or(c.Agent.Namespace, project.GetNamespace())
	}
	c.Agent.Namespace = cmp.Or(
		c.Agent.Namespace,
		c.commonNamespace(kindRepository),
		c.commonNamespace(kindService),
		c.commonNamespace(kindApplication),
		"argocd",
	)
}

// commonNamespace returns the namespace of the objects of a kind if they all have the same, and otherwise "".
func (c *checker) commonNamespace(kind string) string {
	objects := c.byKind[kind]
	if len(objects) == 0 {
		return ""
	}
	namespace := objects[0].GetNamespace()
	for _, object := range objects[1:] {
		if object.GetNamespace() != namespace {
			return ""
		}
	}
	return namespace
}

// isElsewhere reports whether the object is outside Argo CD's namespace. One without a namespace is taken to be inside.
func (c *checker) isElsewhere(object *unstructured.Unstructured) bool {
	namespace := object.GetNamespace()
	return namespace != "" && namespace != c.Agent.Namespace
}

func (c *checker) inAgentNamespace(kind string) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(c.byKind[kind]), c.isElsewhere)
}

func (c *checker) checkAgent() {
	agent := report.Place{Object: finding.Object{Kind: "Agent", Namespace: c.Agent.Namespace, Name: "gitops-agent"}}
	c.checkVersion(agent)
	c.checkOnlyOneAgent()
	c.checkSettings(agent)
}

func (c *checker) checkOnlyOneAgent() {
	var first *unstructured.Unstructured
	for _, workload := range slices.Concat(c.inAgentNamespace(kindDeployment), c.inAgentNamespace(kindStatefulSet)) {
		if !runsAgent(workload) {
			continue
		}
		if first == nil {
			first = workload
			continue
		}
		c.findings.Fail(finding.SeveralAgents, placeIn(workload, ""),
			"%s is an agent in this namespace too, and an Argo CD can have only one. Remove one.", first.GetName())
	}
}

// runsAgent reports whether a workload has the agent's image. An image whose name only starts like it is another one.
func runsAgent(workload *unstructured.Unstructured) bool {
	for _, container := range jsontree.Get[[]any](workload.Object, "spec", "template", "spec", "containers") {
		image := jsontree.Get[string](container, "image")
		if strings.Contains(image, "gitops-agent") && !strings.Contains(image, "gitops-agent-") {
			return true
		}
	}
	return false
}

func (c *checker) checkVersion(agent report.Place) {
	agentVersion, argoVersion := c.Agent.Version, c.Agent.ArgoVersion
	if agentVersion == "" && argoVersion == "" {
		return
	}
	switch SupportOf(agentVersion, argoVersion) {
	case SupportWithdrawn:
		c.findings.Fail(finding.AgentVersion, agent, "Agent %s was withdrawn. Use a later one.", agentVersion)
	case SupportUnknown:
		c.findings.Warn(finding.AgentVersion, agent,
			"Harness does not list Argo CD %q for agent %q. Give both versions, or check its current table.",
			argoVersion, agentVersion)
	case SupportSameMinor:
		c.findings.Inform(finding.AgentVersion, agent,
			"Harness has verified agent %s with another patch of Argo CD %s, which should do.",
			agentVersion, argoVersion)
	case SupportVerified:
	}
}
