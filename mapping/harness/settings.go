package harness

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// AgentSettings are the values of the agent's chart that tell it where Argo CD's parts are:
// agent.highAvailability, and the others under harness.configMap.argocd. An empty one is the chart's default.
type AgentSettings struct {
	HighAvailability bool   `json:"highAvailability"`
	RedisSvc         string `json:"redisSvc,omitempty"`
	RedisHaProxySvc  string `json:"redisHaProxySvc,omitempty"`
	RepoServerSvc    string `json:"repoServerSvc,omitempty"`
}

// redis returns the address at which the agent will look for Redis, and the setting that decides it.
func (s AgentSettings) redis() (address, setting string) {
	if s.HighAvailability && s.RedisSvc == "" {
		return cmp.Or(s.RedisHaProxySvc, "argocd-redis-ha-haproxy"), "redisHaProxySvc"
	}
	return cmp.Or(s.RedisSvc, "argocd-redis"), "redisSvc"
}

// installedSettings returns the settings from which the agent's chart makes this environment, or nil if it shows none.
func installedSettings(env environment) *AgentSettings {
	mode, redis := env.known("GITOPS_AGENT_AVAILABILITY_MODE"), hostOf(env.known("REDIS_SERVER"))
	settings := AgentSettings{HighAvailability: mode == "HA", RepoServerSvc: hostOf(env.known("ARGOCD_SERVER_REPO_SERVER"))}
	if settings.HighAvailability {
		settings.RedisHaProxySvc = redis
	} else {
		settings.RedisSvc = redis
	}
	if mode == "" && settings == (AgentSettings{}) {
		return nil
	}
	return &settings
}

// hostOf returns an address without its port.
func hostOf(address string) string {
	host, _, _ := strings.Cut(address, ":")
	return host
}

// checkSettings puts the settings that fit the Services into the
// plan, and holds the given ones, or else the installed ones or the chart's defaults, against them.
func (c *checker) checkSettings(agent report.Place) {
	services, own := serviceList(c.inAgentNamespace(kindService)), c.argoServices()
	if len(own) == 0 {
		if c.Agent.Settings != nil {
			c.findings.Warn(finding.AgentDegraded, agent,
				"The settings were not checked: the input has none of Argo CD's Services.")
		}
		return
	}
	right := own.settings()
	c.plan.Agent = &right

	c.Agent.Settings = cmp.Or(c.Agent.Settings, installedSettings(c.agentEnv))
	var given AgentSettings
	if c.Agent.Settings != nil {
		given = *c.Agent.Settings
	}
	if given.HighAvailability != right.HighAvailability {
		c.reportSetting(agent, "highAvailability", strconv.FormatBool(right.HighAvailability))
		// The address of Redis is judged as it will be once this switch is right.
		given.HighAvailability = right.HighAvailability
	}

	rightRedis := cmp.Or(right.RedisSvc, right.RedisHaProxySvc)
	address, setting := given.redis()
	switch {
	case services.leadsTo(address, rightRedis):
	case right.HighAvailability && setting == "redisSvc":
		c.reportSetting(agent, setting, "nothing, since it wins over redisHaProxySvc")
	case rightRedis != "":
		c.reportSetting(agent, setting, rightRedis)
	case given.RedisSvc == "":
		c.reportSetting(agent, setting, "the address of your external Redis")
	}

	if !services.leadsTo(cmp.Or(given.RepoServerSvc, "argocd-repo-server"), right.RepoServerSvc) {
		c.reportSetting(agent, "repoServerSvc",
			cmp.Or(right.RepoServerSvc, "the repo server's Service, which is not in the input"))
	}
}

// reportSetting reports a wrong setting. If none were given, the user may have the right one, so it only warns.
func (c *checker) reportSetting(agent report.Place, setting, rightValue string) {
	severity, which := finding.Error, "these settings"
	if c.Agent.Settings == nil {
		severity, which = finding.Warning, "its default settings"
	}
	c.findings.Add(finding.AgentDegraded, severity, agent.At("/"+setting),
		"With %s the agent will show DEGRADED, although it works. Set %s to %s.", which, setting, rightValue)
}

// serviceList is Services in Argo CD's namespace.
type serviceList []*unstructured.Unstructured

// argoServices returns the Services that are Argo CD's own. Its namespace may also have another program's Redis.
func (c *checker) argoServices() serviceList {
	services := serviceList(c.inAgentNamespace(kindService))
	// The Services of one installation start alike, as those of a Helm release do.
	prefix, hasRepoServer := strings.CutSuffix(services.find("repo-server"), "repo-server")
	release := strings.TrimSuffix(strings.TrimSuffix(prefix, "argocd-"), "argo-cd-")
	configuredRedis, _, _ := strings.Cut(hostOf(c.argo.Parameters["redis.server"]), ".")

	return slices.DeleteFunc(services, func(service *unstructured.Unstructured) bool {
		name, labels := service.GetName(), service.GetLabels()
		if configuredRedis != "" && strings.Contains(name, "redis") {
			return name != configuredRedis
		}
		marks := name + " " + labels["app.kubernetes.io/name"] + " " + labels["app.kubernetes.io/part-of"]
		isMarked := strings.Contains(marks, "argocd") || strings.Contains(marks, "argo-cd")
		startsAlike := hasRepoServer && (name == prefix+"repo-server" || strings.HasPrefix(name, release+"redis"))
		return !isMarked && !startsAlike
	})
}

// settings returns the settings that fit the Services. One for which there is no Service stays empty.
func (l serviceList) settings() AgentSettings {
	settings := AgentSettings{
		RedisHaProxySvc: cmp.Or(l.find("redis-ha-haproxy"), l.find("redis-haproxy")),
		RepoServerSvc:   l.find("repo-server"),
	}
	settings.HighAvailability = settings.RedisHaProxySvc != ""
	if !settings.HighAvailability {
		settings.RedisSvc = cmp.Or(l.find("redis"), l.find("redis-master"))
	}
	return settings
}

// find returns the name of the Service for a part of Argo CD, or "". It goes by the end of the name, then by label.
func (l serviceList) find(part string) string {
	for _, service := range l {
		if strings.HasSuffix(service.GetName(), part) {
			return service.GetName()
		}
	}
	for _, service := range l {
		name := service.GetName()
		hasLabel := strings.HasSuffix(service.GetLabels()["app.kubernetes.io/name"], part)
		isAuxiliary := strings.HasSuffix(name, "-metrics") || strings.HasSuffix(name, "-headless")
		if hasLabel && !isAuxiliary {
			return name
		}
	}
	return ""
}

// leadsTo reports whether the address is that of the wanted Service.
// If that is "", because no Service looked like it, any Service that exists may be the one.
func (l serviceList) leadsTo(address, wanted string) bool {
	name, _, _ := strings.Cut(address, ".")
	if wanted != "" {
		return name == wanted
	}
	return slices.ContainsFunc(l, func(service *unstructured.Unstructured) bool { return service.GetName() == name })
}
