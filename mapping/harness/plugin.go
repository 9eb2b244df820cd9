package harness

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

// pluginName is the name of Harness's plugin, of its program, of its sidecar and of its ConfigMap.
const pluginName = "argocd-harness-plugin"

// checkPlugin reports the missing parts of the plugin, if an object needs it.
func (c *checker) checkPlugin() {
	if c.pluginUser == nil {
		return
	}
	at := placeIn(c.pluginUser, "")
	repoServers, services := c.containersThat(container.isRepoServer), c.argoServices()
	if len(repoServers) == 0 && len(services) == 0 && c.argo.Config == nil && len(c.containersThat(container.isAgent)) == 0 {
		c.findings.Inform(finding.MissingPlugin, at,
			"Secret expressions need %s. Add the Deployments, ConfigMaps and Services of Argo CD to the input to have it checked.",
			pluginName)
		return
	}
	parts := []struct {
		name string
		// isShown is set if the input has objects of the part's kind, so that it would have the part too.
		isShown, isThere bool
	}{
		{"the sidecar " + pluginName + " of the repo server", len(repoServers) > 0, slices.ContainsFunc(repoServers, hasPluginSidecar)},
		{"the ConfigMap " + pluginName + " with the plugin switched on", len(c.byKind[kindConfigMap]) > 0, c.hasPluginConfig()},
		{"the agent's Service, which the plugin asks for the values", len(c.byKind[kindService]) > 0, c.hasAgentService()},
	}
	for _, part := range parts {
		switch {
		case part.isThere:
		case part.isShown:
			c.findings.Fail(finding.MissingPlugin, at,
				"Secret expressions cannot resolve without %s. Install it before the next sync.", part.name)
		default:
			c.findings.Warn(finding.MissingPlugin, at,
				"Secret expressions need %s, and the input has no object of that kind. Export those too, or install it.", part.name)
		}
	}
}

// hasPluginSidecar also looks among the init containers, where Kubernetes has its native sidecars.
func hasPluginSidecar(repoServer container) bool {
	pod := jsontree.Get[any](repoServer.workload.Object, "spec", "template", "spec")
	all := slices.Concat(jsontree.Get[[]any](pod, "containers"), jsontree.Get[[]any](pod, "initContainers"))
	return slices.ContainsFunc(all, func(spec any) bool { return jsontree.Get[string](spec, "name") == pluginName })
}

// hasPluginConfig knows that the agent's chart always writes the ConfigMap, with a command that only exits if the plugin is off.
func (c *checker) hasPluginConfig() bool {
	data, found := c.configMap(pluginName)
	config := strings.Join(slices.Collect(maps.Values(data)), "\n")
	isSwitchedOff := strings.Contains(config, "exit 0") && !strings.Contains(config, pluginName+" generate")
	return found && !isSwitchedOff
}

func (c *checker) hasAgentService() bool {
	names := []string{cmp.Or(c.agentEnv.known("HARNESS_GITOPS_AGENT_HOST"), "gitops-agent")}
	for _, agent := range c.containersThat(container.isAgent) {
		names = append(names, agent.workload.GetName())
	}
	return slices.ContainsFunc(c.inAgentNamespace(kindService), func(service *unstructured.Unstructured) bool {
		return slices.Contains(names, service.GetName())
	})
}
