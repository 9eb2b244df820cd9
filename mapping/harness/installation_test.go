package harness_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/harness"
)

func deployment(name, containers string) string {
	return "apiVersion: apps/v1, kind: Deployment, metadata: {name: " + name + "}, " +
		"spec: {template: {spec: {containers: [" + containers + "]}}}"
}

func agentAt(version string) string {
	return deployment("gitops-agent", "{image: 'harness/gitops-agent:"+version+"'}")
}

func argoAt(version string) string {
	return deployment("argocd-repo-server", "{image: 'mirror.example.com:5000/argoproj/argocd:"+version+"'}")
}

func TestInstalledAgentsSettings(t *testing.T) {
	renamed := services("cd-redis-ha-haproxy", "cd-repo-server")
	installed := func(mode, redis string) []string {
		return append(slices.Clone(renamed), configMap("any-name",
			"GITOPS_AGENT_AVAILABILITY_MODE: "+mode+", REDIS_SERVER: '"+redis+":6379', ARGOCD_SERVER_REPO_SERVER: 'cd-repo-server:8081'"))
	}
	runCases(t, map[string]importCase{
		"right":         {objects: installed("HA", "cd-redis-ha-haproxy.argocd.svc")},
		"a wrong mode":  {objects: installed("NON-HA", "cd-redis-ha-haproxy"), wantError: "agent-degraded", wantText: "highAvailability to true"},
		"a wrong Redis": {objects: installed("HA", "argocd-redis"), wantError: "agent-degraded", wantText: "to cd-redis-ha-haproxy"},
		"a variable that overrides the ConfigMap": {
			objects: append(installed("HA", "wrong"), deployment("a",
				"{image: gitops-agent, envFrom: [{configMapRef: {name: any-name}}], env: [{name: REDIS_SERVER, value: cd-redis-ha-haproxy}]}")),
		},
		"options that override what is installed": {
			objects:   installed("HA", "cd-redis-ha-haproxy"),
			agent:     harness.Agent{Settings: &harness.AgentSettings{}},
			wantError: "agent-degraded",
		},
		"its scope": {
			objects:   []string{configMap("a", "GITOPS_AGENT_IDENTIFIER: a, GITOPS_ORG_IDENTIFIER: other")},
			mappings:  []string{"p=o/x"},
			wantError: "outside-scope",
		},
		"an account's agent in its place": {
			objects:  []string{configMap("a", "GITOPS_AGENT_IDENTIFIER: a, GITOPS_ORG_IDENTIFIER: other")},
			mappings: []string{"p=o/x"},
			agent:    harness.Agent{Account: true},
		},
		"a second agent that is scaled to zero": {
			objects: []string{agentAt("v1"), strings.Replace(agentAt("v1"), "spec: {template", "spec: {replicas: 0, template", 1)},
		},
	})
}

func TestOnlyArgoCDsServicesCount(t *testing.T) {
	plain := &harness.AgentSettings{RedisSvc: "argocd-redis", RepoServerSvc: "argocd-repo-server"}
	for name, test := range map[string]struct {
		objects []string
		want    *harness.AgentSettings
	}{
		"a stranger alone": {services("wiki-redis"), nil},
		"strangers first":  {services("wiki-redis", "wiki-redis-ha-haproxy", "argocd-redis", "argocd-repo-server"), plain},
		"a Helm release": {
			services("wiki-redis-ha-haproxy", "cd-redis-ha-haproxy", "cd-argocd-repo-server"),
			&harness.AgentSettings{HighAvailability: true, RedisHaProxySvc: "cd-redis-ha-haproxy", RepoServerSvc: "cd-argocd-repo-server"},
		},
		"the Redis that Argo CD is told to use": {
			append(services("argocd-redis", "big-redis", "argocd-repo-server"), configMap("argocd-cmd-params-cm", "redis.server: 'big-redis:6379'")),
			&harness.AgentSettings{RedisSvc: "big-redis", RepoServerSvc: "argocd-repo-server"},
		},
	} {
		testkit.Equal(t, name, test.want, testkit.Must(harness.Check(parseObjects(test.objects...), harness.Options{})).Plan.Agent)
	}
}

func TestVersionsInImages(t *testing.T) {
	runCases(t, map[string]importCase{
		"a withdrawn agent":        {objects: []string{agentAt("v0.82.0")}, wantError: "agent-version"},
		"a verified pair":          {objects: []string{agentAt("v0.122.0"), argoAt("v3.4.2@sha256:00")}},
		"a pair that is not":       {objects: []string{agentAt("v0.110.0"), argoAt("v3.4.2")}, wantWarning: "agent-version"},
		"two minor versions back":  {objects: []string{argoAt("v3.2.0")}},
		"three back":               {objects: []string{argoAt("v3.1.8")}, wantWarning: "agent-version", wantText: "3 minor versions"},
		"a major version back":     {objects: []string{argoAt("v2.14.1")}, wantWarning: "agent-version", wantText: "5 minor versions"},
		"with an agent of its age": {objects: []string{agentAt("v0.104.0"), argoAt("v2.14.21")}, wantText: "5 minor versions"},
		"another program's image":  {objects: []string{deployment("u", "{image: 'argocd-image-updater:v0.15.0'}")}},
		"an option wins":           {objects: []string{agentAt("v0.82.0"), argoAt("v3.4.2")}, agent: harness.Agent{Version: "0.122.0"}},
	})
}

func TestPluginsParts(t *testing.T) {
	var (
		user        = secret("none", `stringData: {a: '<+secrets.getValue("db")>'}`)
		namesPlugin = application("", "source: {plugin: {name: argocd-harness-plugin-v1.0}}")
		repoServer  = deployment("argocd-repo-server", "{name: main}")
		withSidecar = deployment("argocd-repo-server", "{name: main}, {name: argocd-harness-plugin}")
		config      = configMap("argocd-harness-plugin", "harness.yaml: argocd-harness-plugin generate")
		switchedOff = configMap("argocd-harness-plugin", "harness.yaml: exit 0")
		service     = services("gitops-agent")[0]
	)
	lacks := func(part string, objects ...string) importCase {
		return importCase{objects: objects, wantError: "missing-plugin", wantText: part}
	}
	runCases(t, map[string]importCase{
		"all there":         {objects: []string{user, withSidecar, config, service}},
		"not needed":        {objects: []string{repoServer, switchedOff}},
		"no installation":   {objects: []string{user}, wantText: "to have it checked"},
		"no ConfigMap kind": {objects: []string{user, withSidecar, service}, wantWarning: "missing-plugin"},
		"no sidecar":        lacks("sidecar", user, repoServer, config, service),
		"switched off":      lacks("ConfigMap", user, withSidecar, switchedOff, service),
		"no Service":        lacks("Service", user, withSidecar, config, services("other")[0]),
		"named by a source": lacks("sidecar", namesPlugin, repoServer, config, service),
	})
}

func TestProxies(t *testing.T) {
	agentWith := func(noProxy string) []string {
		return []string{configMap("a", "GITOPS_AGENT_IDENTIFIER: a, HTTPS_PROXY: 'http://u:hunter2@proxy', NO_PROXY: '"+noProxy+"'")}
	}
	controllerWith := func(env string) []string {
		return []string{deployment("argocd-application-controller", "{image: argocd, env: [{name: https_proxy, value: p}, "+env+"]}")}
	}
	runCases(t, map[string]importCase{
		"both listed":             {objects: agentWith("localhost, argocd-repo-server,argocd-redis")},
		"everything":              {objects: agentWith("*")},
		"a domain that is unused": {objects: agentWith(".svc"), wantError: "proxied-service", wantText: "argocd-repo-server,argocd-redis"},
		"no Redis":                {objects: agentWith("argocd-repo-server"), wantWarning: "proxied-service"},
		"Argo CD's controller":    {objects: controllerWith("{name: A}"), wantError: "proxied-service"},
		"a list from a Secret":    {objects: controllerWith("{name: NO_PROXY, valueFrom: {secretKeyRef: {name: s, key: k}}}")},
		"a list from a variable": {
			objects: controllerWith("{name: OWN, value: 'argocd-repo-server,argocd-redis'}, {name: NO_PROXY, value: '$(OWN),.svc'}"),
		},
		"addresses in flags": {objects: []string{deployment("x-server",
			"{image: argocd, args: [--repo-server, 'r.argocd.svc:8081', --redis=d.argocd.svc], "+
				"env: [{name: HTTPS_PROXY, value: p}, {name: NO_PROXY, value: .svc}]}")}},
		"a part that calls neither": {
			objects: []string{deployment("argocd-commit-server", "{image: argocd, env: [{name: HTTPS_PROXY, value: p}]}")},
		},
		"the names that are called": {
			objects: append(agentWith(".svc"), configMap("argocd-cmd-params-cm", "repo.server: 'r.argocd.svc:8081', redis.server: d.argocd.svc")),
		},
	})
}

func TestMisspelledKind(t *testing.T) {
	runCases(t, map[string]importCase{
		"an Application": {
			objects:   []string{strings.Replace(application("", ""), "kind: Application", "kind: application", 1)},
			wantError: "invalid-input",
		},
		"a Rollout": {objects: []string{"apiVersion: argoproj.io/v1alpha1, kind: Rollout, spec: {template: {}}"}},
	})
}

func TestObjectsInAnotherNamespace(t *testing.T) {
	inTeam := func(object string) string {
		return strings.Replace(object, "metadata: {", "metadata: {namespace: team, ", 1)
	}
	with := func(more ...string) []string { return append(more, inTeam(application("", ""))) }
	parameters := func(list string) string {
		return configMap("argocd-cmd-params-cm", "application.namespaces: '"+list+"'")
	}
	controller := func(fields string) string {
		return deployment("argocd-application-controller", "{image: argocd, "+fields+"}")
	}
	const fromParameters = "env: [{name: ARGOCD_APPLICATION_NAMESPACES, " +
		"valueFrom: {configMapKeyRef: {name: argocd-cmd-params-cm, key: application.namespaces}}}]"
	const closedProject = "apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: p}"
	const openProject = closedProject + ", spec: {sourceRepos: ['*'], destinations: [{server: '*', namespace: '*'}]}"
	cases := map[string]importCase{
		"nothing shows what is watched": {objects: with()},
		"watched":                       {objects: with(parameters("shop, te*"))},
		"not watched":                   {objects: with(parameters("shop")), wantWarning: "invisible", wantText: "restart"},
		"watched by a flag":             {objects: with(parameters(""), controller("args: [--application-namespaces=team]"))},
		"watched through a variable":    {objects: with(parameters("team"), controller(fromParameters))},
		"a variable that is not shown":  {objects: with(controller(fromParameters))},
		"a controller without the list": {objects: with(parameters("team"), controller("")), wantWarning: "invisible"},
		"a set, which has a list of its own": {
			objects:     []string{parameters("team"), "metadata: {namespace: team}, " + applicationSet("{list: {elements: []}}", "e")},
			wantWarning: "invisible", wantText: "applicationsetcontroller.namespaces",
		},
		"another Argo CD": {objects: []string{
			openProject, application("", "source: {repoURL: u}, destination: {server: s}"),
			inTeam(closedProject), inTeam(configMap("argocd-cm", "")), inTeam(application("", "")),
		}},
		"a stray project": {objects: []string{
			openProject, application("", "source: {repoURL: u}, destination: {server: s}"), inTeam(closedProject),
		}},
		"a cluster": {
			objects:     []string{inTeam(secret("cluster", "stringData: {name: eu, project: p}"))},
			wantWarning: "invisible", wantText: "cluster generator",
		},
		"certificates": {
			objects:     []string{inTeam(configMap("argocd-tls-certs-cm", "git.example.com: pem"))},
			wantWarning: "invisible", wantText: "add its entries",
		},
	}
	for name, test := range cases {
		test.agent.Namespace = "argocd"
		cases[name] = test
	}
	cases["projects in two namespaces"] = importCase{
		objects:     []string{inTeam(openProject), strings.Replace(openProject, "name: p", "name: p, namespace: argocd", 1)},
		wantWarning: "invalid-input", wantText: "team, argocd",
	}
	runCases(t, cases)
}

func TestEntitiesWithoutAProjectGoWhereTheAgentIs(t *testing.T) {
	objects := parseObjects(
		secret("repo-creds", "stringData: {url: 'https://u:hunter2@git.example.com/', password: hunter2}"),
		configMap("argocd-tls-certs-cm", "git.example.com: pem"),
		configMap("argocd-ssh-known-hosts-cm", `ssh_known_hosts: "# note\nb rsa k\nb ed k\n@cert-authority a ed k\n"`),
		configMap("argocd-gpg-keys-cm", "4AEE18F83AFDEB23: key"),
		configMap("other", "a: b"),
	)
	result := testkit.Must(harness.Check(objects, harness.Options{Agent: harness.Agent{Org: "o"}}))
	testkit.Equal(t, "entities", []harness.Entity{
		{Kind: "CredentialTemplate", Scope: "o"},
		{Kind: "Certificate", Name: "argocd-tls-certs-cm", HarnessName: "git.example.com", Scope: "o"},
		{Kind: "Certificate", Name: "argocd-ssh-known-hosts-cm", HarnessName: "a", Scope: "o"},
		{Kind: "Certificate", Name: "argocd-ssh-known-hosts-cm", HarnessName: "b", Scope: "o"},
		{Kind: "GnuPGKey", Name: "argocd-gpg-keys-cm", HarnessName: "4AEE18F83AFDEB23", Scope: "o"},
	}, result.Plan.Entities)
}

// FuzzCheck checks that no object makes Check panic, or show a repository's password.
func FuzzCheck(f *testing.F) {
	f.Add("{" + agentAt("v0.82.0") + "}\n---\n{" + gitSet(true, "'{{.path.basename}}'") + "}\n---\n{" + applicationIn("a") + "}")
	f.Add("{" + configMap("argocd-ssh-known-hosts-cm", "ssh_known_hosts: '@x', GITOPS_AGENT_: 1, HTTP_PROXY: p") + "}")
	f.Fuzz(func(t *testing.T, manifests string) {
		objects, err := readObjects(t, manifests)
		if err != nil || strings.Contains(manifests, "hunter") {
			t.Skip()
		}
		result := testkit.Must(harness.Check(append(objects, testkit.Object(repositorySecret("shared", login))), harness.Options{}))
		assertNoPassword(t, result)
	})
}
