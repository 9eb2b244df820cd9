package harness

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// findAgentNamespace works out Argo CD's namespace from the objects, unless the options give it.
func (c *checker) findAgentNamespace() {
	var withProjects []string
	for _, project := range c.byKind[kindProject] {
		if namespace := project.GetNamespace(); namespace != "" && !slices.Contains(withProjects, namespace) {
			withProjects = append(withProjects, namespace)
		}
	}
	if c.Agent.Namespace == "" && len(withProjects) > 0 {
		c.Agent.Namespace = withProjects[0]
		c.warnOfSeveralArgoCDs(withProjects)
	}
	c.Agent.Namespace = cmp.Or(
		c.Agent.Namespace,
		c.argoNamespace(),
		c.commonNamespace(kindRepository),
		c.commonNamespace(kindCredentialTemplate),
		c.commonNamespace(kindService),
		c.commonNamespace(kindApplication),
		"argocd",
	)
}

func (c *checker) warnOfSeveralArgoCDs(namespaces []string) {
	if len(namespaces) > 1 {
		c.findings.Warn(finding.InvalidInput,
			report.Place{Object: finding.Object{Kind: "Namespace", Name: c.Agent.Namespace}}.See(finding.SetArgoNamespace),
			"The input has AppProjects in the namespaces %s, and this one is taken to be Argo CD's. Say which it is.",
			strings.Join(namespaces, ", "))
	}
}

// argoNamespace returns the namespace of argocd-cm, or "".
func (c *checker) argoNamespace() string {
	if i := slices.IndexFunc(c.byKind[kindConfigMap], argocd.IsConfig); i >= 0 {
		return c.byKind[kindConfigMap][i].GetNamespace()
	}
	return ""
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
	c.checkVersions(agent)
	c.checkOnlyOneAgent()
	c.checkSettings(agent)
	c.checkProxies(agent)
	c.checkPlugin()
}

func (c *checker) checkOnlyOneAgent() {
	agents := c.containersThat(container.isAgent)
	for _, agent := range agents {
		if first := agents[0].workload; agent.workload != first {
			c.findings.Fail(finding.SeveralAgents, placeIn(agent.workload, ""),
				"%s is an agent in this namespace too, and an Argo CD can have only one. Scale one to zero. "+
					"Do not uninstall a chart that also installed Argo CD.", first.GetName())
		}
	}
}

// readVersions takes from the images each version that the options leave out.
func (c *checker) readVersions() {
	c.agentVersion = cmp.Or(c.Agent.Version, versionIn(c.containersThat(container.isAgent)))
	c.argoVersion = cmp.Or(c.Agent.ArgoVersion, versionIn(c.containersThat(container.isArgoCD)))
}

func (c *checker) checkVersions(agent report.Place) {
	agentVersion, argoVersion := c.agentVersion, c.argoVersion
	// An export from before the agent's installation shows one version alone, and that is no fault.
	wantsPair := agentVersion != "" && argoVersion != "" || c.Agent.Version != "" || c.Agent.ArgoVersion != ""
	switch support := SupportOf(agentVersion, argoVersion); {
	case support == SupportWithdrawn:
		c.findings.Fail(finding.AgentVersion, agent, "Agent %s was withdrawn. Use a later one.", agentVersion)
	case support == SupportUnknown && wantsPair:
		c.findings.Warn(finding.AgentVersion, agent,
			"Harness does not list Argo CD %q for agent %q. Give both versions, or check its current table.",
			argoVersion, agentVersion)
	case support == SupportSameMinor:
		c.findings.Inform(finding.AgentVersion, agent,
			"Harness has verified agent %s with another patch of Argo CD %s, which should do.",
			agentVersion, argoVersion)
	}

	newest := verifiedVersions[len(verifiedVersions)-1]
	if behind := minorsBehind(argoVersion, newest); behind > supportedOlderMinors {
		// With an agent of its own age an old Argo CD works, until that agent is upgraded.
		severity := finding.Info
		if minorsBehind(argoVersion, cmp.Or(packagedWith(agentVersion), newest)) > supportedOlderMinors {
			severity = finding.Warning
		}
		c.findings.Add(finding.AgentVersion, severity, agent,
			"Argo CD %s is %d minor versions behind %s, the newest that Harness is known to support, "+
				"and support reaches two minor versions back. Upgrade Argo CD.", argoVersion, behind, newest)
	}
}
