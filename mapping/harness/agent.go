package harness

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

// AgentSettings are the values of the agent's chart that tell it where Argo CD's
// parts are: agent.highAvailability, and the others under harness.configMap.argocd. An empty one is the chart's default.
type AgentSettings struct {
	HighAvailability bool   `json:"highAvailability"`
	RedisSvc         string `json:"redisSvc,omitempty"`
	RedisHaProxySvc  string `json:"redisHaProxySvc,omitempty"`
	RepoServerSvc    string `json:"repoServerSvc,omitempty"`
}

// redis returns the Service that the agent will look for, and the setting that decides it.
func (s AgentSettings) redis() (service, setting string) {
	if s.HighAvailability && s.RedisSvc == "" {
		return cmp.Or(s.RedisHaProxySvc, "argocd-redis-ha-haproxy"), "redisHaProxySvc"
	}
	return cmp.Or(s.RedisSvc, "argocd-redis"), "redisSvc"
}

func (c *check) inNamespace(kind string) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(c.byKind[kind]), func(o *unstructured.Unstructured) bool {
		return o.GetNamespace() != "" && o.GetNamespace() != c.Agent.Namespace
	})
}

func (c *check) checkAgent() {
	agent := finding.Object{Kind: "Agent", Namespace: c.Agent.Namespace, Name: "gitops-agent"}
	c.checkVersion(agent)
	agents := slices.DeleteFunc(slices.Concat(c.inNamespace("apps/Deployment"), c.inNamespace("apps/StatefulSet")), func(o *unstructured.Unstructured) bool {
		return !slices.ContainsFunc(jsontree.Get[[]any](o.Object, "spec", "template", "spec", "containers"), func(container any) bool {
			image := jsontree.Get[string](container, "image")
			return strings.Contains(image, "gitops-agent") && !strings.Contains(image, "gitops-agent-")
		})
	})
	for i := 1; i < len(agents); i++ {
		c.report(finding.SeveralAgents, finding.Error, finding.ObjectOf(agents[i]), "",
			"%s is an agent in this namespace too, and an Argo CD can have only one. Remove one.", agents[0].GetName())
	}
	services := c.inNamespace("/Service")
	if len(services) == 0 {
		if c.Agent.Settings != nil {
			c.report(finding.AgentDegraded, finding.Warning, agent, "", "The settings were not checked: the input has no Services of Argo CD's namespace.")
		}
		return
	}
	right := settingsFor(services)
	c.plan.Agent = &right
	c.checkSettings(agent, services, right)
}

func settingsFor(services []*unstructured.Unstructured) AgentSettings {
	find := func(ending string) string {
		for _, service := range services {
			if strings.HasSuffix(service.GetName(), ending) {
				return service.GetName()
			}
		}
		for _, service := range services {
			name := service.GetName()
			if strings.HasSuffix(service.GetLabels()["app.kubernetes.io/name"], ending) && !strings.HasSuffix(name, "-metrics") && !strings.HasSuffix(name, "-headless") {
				return name
			}
		}
		return ""
	}
	settings := AgentSettings{RedisHaProxySvc: cmp.Or(find("redis-ha-haproxy"), find("redis-haproxy")), RepoServerSvc: find("repo-server")}
	if settings.HighAvailability = settings.RedisHaProxySvc != ""; !settings.HighAvailability {
		settings.RedisSvc = cmp.Or(find("redis"), find("redis-master"))
	}
	return settings
}

// checkSettings judges the given settings, or else the chart's defaults.
func (c *check) checkSettings(agent finding.Object, services []*unstructured.Unstructured, right AgentSettings) {
	given, severity, which := c.Agent.Settings, finding.Error, "these settings"
	if given == nil {
		given, severity, which = &AgentSettings{}, finding.Warning, "its default settings"
	}
	degraded := func(setting, value string) {
		c.report(finding.AgentDegraded, severity, agent, "/"+setting, "With %s the agent will show DEGRADED, although it works. Set %s to %s.", which, setting, value)
	}
	// Where no Service looks like the one that is wanted, any that exists may be it.
	fits := func(name, wanted string) bool {
		host, _, _ := strings.Cut(name, ".")
		if wanted != "" {
			return host == wanted
		}
		return slices.ContainsFunc(services, func(s *unstructured.Unstructured) bool { return s.GetName() == host })
	}
	if given.HighAvailability != right.HighAvailability {
		degraded("highAvailability", strconv.FormatBool(right.HighAvailability))
	}
	// Judge the address as it will be once that switch is right.
	corrected := *given
	corrected.HighAvailability = right.HighAvailability
	switch service, setting := corrected.redis(); {
	case fits(service, right.RedisSvc+right.RedisHaProxySvc):
	case right.HighAvailability && setting == "redisSvc":
		degraded(setting, "nothing, since it wins over redisHaProxySvc")
	case right.RedisSvc+right.RedisHaProxySvc != "":
		degraded(setting, right.RedisSvc+right.RedisHaProxySvc)
	case given.RedisSvc == "":
		degraded(setting, "the address of your external Redis")
	}
	if !fits(cmp.Or(given.RepoServerSvc, "argocd-repo-server"), right.RepoServerSvc) {
		degraded("repoServerSvc", cmp.Or(right.RepoServerSvc, "the repo server's Service, which is not in the input"))
	}
}

func (c *check) checkVersion(agent finding.Object) {
	version, argo := c.Agent.Version, c.Agent.ArgoVersion
	if version+argo == "" {
		return
	}
	switch SupportOf(version, argo) {
	case SupportWithdrawn:
		c.report(finding.AgentVersion, finding.Error, agent, "", "Agent %s was withdrawn. Use a later one.", version)
	case SupportUnknown:
		c.report(finding.AgentVersion, finding.Warning, agent, "", "Harness does not list Argo CD %q for agent %q. Give both versions, or check its current table.", argo, version)
	case SupportSameMinor:
		c.report(finding.AgentVersion, finding.Info, agent, "", "Harness has verified agent %s with another patch of Argo CD %s, which should do.", version, argo)
	case SupportVerified:
	}
}
