package harness

import (
	"cmp"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// checkProxies reports the agent, and the parts of Argo CD, that would send their calls to each other through a proxy.
func (c *checker) checkProxies(agent report.Place) {
	callers := c.containersThat(func(each container) bool { return each.isAgent() || each.isArgoCD() && !each.isRepoServer() })
	for _, caller := range callers {
		env, isWhole := c.environmentOf(caller)
		if caller.isAgent() && len(c.containersThat(container.isAgent)) == 1 {
			env = c.agentEnv
		}
		if isWhole {
			c.checkProxy(placeIn(caller.workload, caller.pointer), env)
		}
	}
	if len(c.containersThat(container.isAgent)) == 0 {
		c.checkProxy(agent, c.agentEnv)
	}
}

// checkProxy never shows the proxy's address, which may hold a login.
func (c *checker) checkProxy(at report.Place, env environment) {
	either := func(name string) string { return cmp.Or(env[name], env[strings.ToLower(name)]) }
	noProxy := either("NO_PROXY")
	if either("HTTPS_PROXY")+either("HTTP_PROXY") == "" || noProxy == unknownValue || strings.Contains(noProxy, "$(NO_PROXY") {
		return
	}
	var fitting AgentSettings
	if c.plan.Agent != nil {
		fitting = *c.plan.Agent
	}
	fittingRedis, _ := fitting.redis()
	repoServer := cmp.Or(env.known("ARGOCD_SERVER_REPO_SERVER"), c.argo.Parameters["repo.server"], fitting.RepoServerSvc, "argocd-repo-server")
	redis := cmp.Or(env.known("REDIS_SERVER"), c.argo.Parameters["redis.server"], fittingRedis)

	var proxied []string
	for _, address := range []string{repoServer, redis} {
		if isProxied(address, noProxy) {
			proxied = append(proxied, hostOf(address))
		}
	}
	if len(proxied) == 0 {
		return
	}
	// Calls to the repo server are gRPC, which goes by HTTPS_PROXY. That Redis belongs in the list is Harness's word.
	severity := finding.Warning
	if isProxied(repoServer, noProxy) && either("HTTPS_PROXY") != "" {
		severity = finding.Error
	}
	c.findings.Add(finding.ProxiedService, severity, at,
		"A proxy is set, and NO_PROXY does not cover Argo CD's own Services as they are called. Add %s to it.", strings.Join(proxied, ","))
}

// isProxied matches as Go programs do, the agent and Argo CD among them.
func isProxied(address, noProxy string) bool {
	config := httpproxy.Config{HTTPSProxy: "proxy.invalid", NoProxy: noProxy}
	proxy, err := config.ProxyFunc()(&url.URL{Scheme: "https", Host: address})
	return err == nil && proxy != nil
}
