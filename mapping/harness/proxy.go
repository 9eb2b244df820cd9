package harness

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

var (
	// argoCaller matches the workloads of Argo CD that call its repo server, and captures those that use Redis too.
	argoCaller = regexp.MustCompile(`(application-controller|server)$|(?:applicationset|notifications)-controller$`)
	// callsNoServer matches the others whose names end like that.
	callsNoServer = regexp.MustCompile(`(?:repo|commit|dex)-server$`)
)

// checkProxies reports the agent, and the parts of Argo CD, that would send their calls to each other through a proxy.
func (c *checker) checkProxies(agent report.Place) {
	var fitting AgentSettings
	if c.plan.Agent != nil {
		fitting = *c.plan.Agent
	}
	fittingRedis, _ := fitting.redis()
	repoServer := cmp.Or(c.argo.Parameters["repo.server"], fitting.RepoServerSvc, "argocd-repo-server")
	redis := cmp.Or(c.argo.Parameters["redis.server"], fittingRedis)

	env, isWhole := c.agentEnv, true
	if agents := c.containersThat(container.isAgent); len(agents) > 0 {
		agent = placeIn(agents[0].workload, agents[0].pointer)
		_, isWhole = c.environmentOf(agents[0])
	}
	if isWhole {
		c.checkProxy(agent, env, cmp.Or(env.known("ARGOCD_SERVER_REPO_SERVER"), repoServer), cmp.Or(env.known("REDIS_SERVER"), redis))
	}
	for _, caller := range c.containersThat(container.isArgoCD) {
		match := argoCaller.FindStringSubmatch(caller.workload.GetName())
		env, isWhole := c.environmentOf(caller)
		if match == nil || callsNoServer.MatchString(caller.workload.GetName()) || !isWhole {
			continue
		}
		addresses := []string{cmp.Or(caller.flag("--repo-server"), caller.flag("--argocd-repo-server"), repoServer)}
		if match[1] != "" {
			addresses = append(addresses, cmp.Or(caller.flag("--redis"), env.known("REDIS_SERVER"), redis))
		}
		c.checkProxy(placeIn(caller.workload, caller.pointer), env, addresses...)
	}
}

// checkProxy takes the repo server's address first. It never shows the proxy's address, which may hold credentials.
func (c *checker) checkProxy(at report.Place, env environment, addresses ...string) {
	// Go reads each variable in upper case, and else in lower case.
	inAnyCase := func(name string) string { return cmp.Or(env[name], env[strings.ToLower(name)]) }
	noProxy := inAnyCase("NO_PROXY")
	if inAnyCase("HTTPS_PROXY")+inAnyCase("HTTP_PROXY") == "" || strings.Contains(noProxy, unknownValue) {
		return
	}
	var proxied []string
	for _, address := range addresses {
		if isProxied(address, noProxy) {
			proxied = append(proxied, hostOf(address))
		}
	}
	if len(proxied) == 0 {
		return
	}
	// Calls to the repo server are gRPC, which goes by HTTPS_PROXY. That Redis belongs in the list is Harness's word.
	severity := finding.Warning
	if isProxied(addresses[0], noProxy) && inAnyCase("HTTPS_PROXY") != "" {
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
