package harness_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/harness"
)

// The objects in these tests are written as the inside of a YAML flow map. All are in the Argo CD project "p".

func application(labels, spec string) string {
	return "apiVersion: argoproj.io/v1alpha1, kind: Application, " +
		"metadata: {name: a, labels: {" + labels + "}}, spec: {project: p, " + spec + "}"
}

func applicationSet(generator, environmentLabel string) string {
	return "apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, spec: {generators: [" + generator + "], " +
		"template: {metadata: {labels: {harness.io/envRef: '" + environmentLabel + "'}}, spec: {project: p}}}"
}

func secret(secretType, data string) string {
	return "apiVersion: v1, kind: Secret, " +
		"metadata: {labels: {argocd.argoproj.io/secret-type: " + secretType + "}}, " + data
}

func configMap(name, data string) string {
	return "apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}, data: {" + data + "}"
}

func services(names ...string) []string {
	var objects []string
	for _, name := range names {
		objects = append(objects, "apiVersion: v1, kind: Service, metadata: {name: "+name+"}")
	}
	return objects
}

func parseObjects(texts ...string) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, text := range texts {
		objects = append(objects, testkit.Object(text))
	}
	return objects
}

// importCase is an import, and the code of its errors or of its warnings. With neither code it may only inform.
type importCase struct {
	objects  []string
	mappings []string
	agent    harness.Agent

	wantError, wantWarning string
	// wantText has to be in a message.
	wantText string
}

func runCases(t *testing.T, cases map[string]importCase) {
	t.Helper()
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			opts := harness.Options{Agent: test.agent}
			for _, text := range test.mappings {
				opts.Mappings = append(opts.Mappings, testkit.Must(harness.ParseMapping(text)))
			}
			findings := testkit.Must(harness.Check(parseObjects(test.objects...), opts)).Findings
			testkit.Equal(t, "errors", test.wantError, codesOf(findings, finding.Error))
			testkit.Equal(t, "warnings", test.wantWarning, codesOf(findings, finding.Warning))
			if text := fmt.Sprint(findings); !strings.Contains(text, test.wantText) {
				t.Errorf("%q is not in %s", test.wantText, text)
			}
			if text := fmt.Sprint(findings); strings.Contains(text, "hunter2") {
				t.Errorf("a Secret's value is in %s", text)
			}
		})
	}
}

// codesOf returns the distinct codes of one severity, with spaces between them.
func codesOf(findings []finding.Finding, severity finding.Severity) string {
	var codes []string
	for _, f := range findings {
		if f.Severity == severity && !slices.Contains(codes, f.Code) {
			codes = append(codes, f.Code)
		}
	}
	return strings.Join(codes, " ")
}

func TestLabels(t *testing.T) {
	set := func(label string) string {
		return applicationSet("{matrix: {generators: [{list: {elements: [{good: a}]}}, {list: {elements: [{bad: a-b}]}}]}}", label)
	}
	runCases(t, map[string]importCase{
		"a bad label": {
			objects:   []string{application("harness.io/envRef: eu-prod", "")},
			wantError: "invalid-label",
		},
		"a scoped label": {
			objects:     []string{application("harness.io/envRef: org.prod", "")},
			wantWarning: "scoped-label",
		},
		"good templates": {
			objects: []string{set("{{ .good }}_x"), set("{{name}}"), set("{{ if .a }}x{{ else }}y{{ end }}")},
		},
		"a template's text":    {objects: []string{set("backend-{{name}}")}, wantError: "invalid-label"},
		"a template's element": {objects: []string{set("{{bad}}")}, wantError: "invalid-label"},
	})
}

func TestMappings(t *testing.T) {
	runCases(t, map[string]importCase{
		"an unmapped project": {
			objects:     []string{application("", "")},
			mappings:    []string{"q=o/x"},
			wantWarning: "invisible",
		},
		"no project": {
			objects:     []string{secret("repository", "stringData: {name: r}")},
			wantWarning: "invisible",
		},
		"no name": {
			objects:     []string{secret("cluster", "data: {project: cA==}")},
			wantWarning: "invisible",
		},
		"mapped twice": {
			mappings:  []string{"p=o/x", "p=o/y", "p=o/x"},
			wantError: "mapped-twice",
		},
		"a display name": {
			mappings:  []string{"p=o/my-project"},
			wantError: "invalid-mapping",
		},
		"outside the scope": {
			mappings:  []string{"p=o/x"},
			agent:     harness.Agent{Org: "o", Project: "y"},
			wantError: "outside-scope",
		},
		"many into one, on an existing Argo CD": {
			mappings: []string{"p=o/x", "q=o/x"},
			agent:    harness.Agent{Org: "o"},
		},
		"many into one, on Harness's Argo CD": {
			mappings:  []string{"p=o/x", "q=o/x"},
			agent:     harness.Agent{OwnArgoCD: true},
			wantError: "many-to-one",
		},
	})
}

func TestWhatProjectsForbid(t *testing.T) {
	const project = "apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: p, namespace: argocd}, " +
		"spec: {sourceRepos: ['https://ok.example.com/*'], " +
		"destinations: [{server: 'https://eu.example.com', namespace: 'team-*'}]}"
	cluster := secret("cluster", "stringData: {name: eu, server: 'https://eu.example.com', project: q}")
	ownRepository := secret("repository", "stringData: {name: r, project: p, url: 'https://no.example.com/r'}")
	ownCluster := secret("cluster", "stringData: {name: eu, server: 'https://eu.example.com', project: p, namespaces: 'a,b'}")
	heir := strings.Replace(project, "name: p,", "name: p, labels: {tier: gold},", 1)
	const global = "apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: all, namespace: argocd}, " +
		"spec: {sourceRepos: ['*'], destinations: [{server: '*', namespace: '*'}]}"
	globalSetting := configMap("argocd-cm", "globalProjects: '[{projectName: all, labelSelector: {matchLabels: {tier: gold}}}]'")
	set := func(generator, repository string) string {
		return strings.Replace(applicationSet(generator, "e"), "project: p",
			"project: p, source: {repoURL: '"+repository+"'}, destination: {name: eu, namespace: team-a}", 1)
	}
	deploys := func(repository, namespace string) string {
		return application("harness.io/envRef: prod",
			"source: {repoURL: '"+repository+"'}, destination: {name: eu, namespace: "+namespace+"}")
	}
	runCases(t, map[string]importCase{
		"all is well": {
			objects: []string{project, cluster, deploys("https://ok.example.com/r", "team-a")},
		},
		"a forbidden source": {
			objects:   []string{project, cluster, deploys("https://no.example.com/r", "team-a")},
			wantError: "forbidden-by-project",
		},
		"a forbidden namespace": {
			objects:   []string{project, cluster, deploys("https://ok.example.com/r", "other")},
			wantError: "forbidden-by-project",
		},
		"a cluster that is not in the input": {
			objects: []string{project, deploys("https://ok.example.com/r", "team-a")},
		},
		"a forbidden namespace of such a cluster": {
			objects:   []string{project, deploys("https://ok.example.com/r", "other")},
			wantError: "forbidden-by-project",
		},
		"a project's own cluster, outside its namespaces": {
			objects:   []string{project, ownCluster, deploys("https://ok.example.com/r", "other")},
			wantError: "forbidden-by-project",
		},
		"a project's own cluster, in its namespaces": {
			objects: []string{project, ownCluster, deploys("https://ok.example.com/r", "b")},
		},
		"what a global project allows": {
			objects: []string{heir, global, globalSetting, deploys("https://no.example.com/r", "other")},
		},
		"what a project that may be global allows": {
			objects:     []string{heir, global, deploys("https://no.example.com/r", "other")},
			wantWarning: "forbidden-by-project",
		},
		"what a project that is not global allows": {
			objects:   []string{heir, global, configMap("argocd-cm", ""), deploys("https://no.example.com/r", "other")},
			wantError: "forbidden-by-project",
		},
		"what a set yields": {
			objects:   []string{project, set("{list: {elements: [{url: 'https://no.example.com/r'}]}}", "{{url}}")},
			wantError: "forbidden-by-project",
		},
		"what a generator replaces": {objects: []string{project, set(
			"{list: {elements: [{}], template: {spec: {source: {repoURL: 'https://ok.example.com/r'}}}}}", "https://no.example.com/r")}},
		"a project with a field of the wrong type": {
			objects: []string{strings.Replace(project, "sourceRepos: [", "sourceRepos: [{}, ", 1)}, wantError: "invalid-input",
		},
		"an Application in a namespace that the project does not list": {
			objects:   []string{project, cluster, strings.Replace(deploys("https://ok.example.com/r", "team-a"), "name: a,", "name: a, namespace: team-a,", 1)},
			wantError: "forbidden-by-project", wantText: "sourceNamespaces",
		},
		"a project's own source": {
			objects: []string{project, cluster, ownRepository, deploys("https://no.example.com/r", "team-a")},
		},
	})
}

func TestSecretExpressions(t *testing.T) {
	valid := secret("none", `stringData: {a: '<+secrets.getValue("db")>'}`)
	runCases(t, map[string]importCase{
		"in a Secret": {
			objects: []string{valid},
		},
		"encoded": {
			objects:   []string{secret("none", "data: {a: PCtzZWNyZXRzLmdldFZhbHVlKCJkYiIpPg==}")},
			wantError: "secret-expression",
		},
		"malformed": {
			objects:   []string{secret("none", "stringData: {a: '<+secrets.hunter2'}")},
			wantError: "secret-expression",
		},
		"in Helm values": {
			objects:   []string{application("", `source: {helm: {values: 'a: <+secrets.getValue("db")>'}}`)},
			wantError: "secret-expression",
		},
		"in a ConfigMap": {
			objects:   []string{configMap("settings", `a: '<+secrets.getValue("db")>'`)},
			wantError: "secret-expression", wantText: "only in Secrets",
		},
		"with an old agent": {
			objects:   []string{valid},
			agent:     harness.Agent{Version: "0.104.0", ArgoVersion: "2.14.21"},
			wantError: "secret-expression",
		},
	})
}

func TestAgent(t *testing.T) {
	const agent = "apiVersion: apps/v1, kind: Deployment, " +
		"spec: {template: {spec: {containers: [{image: 'harness/gitops-agent:v1'}]}}}"
	highlyAvailable := services("argocd-redis-ha", "argocd-redis-ha-haproxy", "argocd-repo-server")
	with := func(settings harness.AgentSettings) harness.Agent { return harness.Agent{Settings: &settings} }
	runCases(t, map[string]importCase{
		"two agents":        {objects: []string{agent, agent}, wantError: "several-agents"},
		"a withdrawn agent": {agent: harness.Agent{Version: "0.82.0"}, wantError: "agent-version"},
		"default Services":  {objects: services("argocd-redis", "argocd-repo-server")},
		"renamed Services": {
			objects:     services("x-argocd-redis", "x-argocd-repo-server"),
			wantWarning: "agent-degraded",
		},
		"high availability, as it should be": {
			objects: highlyAvailable,
			agent:   with(harness.AgentSettings{HighAvailability: true}),
		},
		"high availability, switched off": {
			objects:   highlyAvailable,
			agent:     with(harness.AgentSettings{}),
			wantError: "agent-degraded",
		},
		"high availability, with redisSvc": {
			objects:   highlyAvailable,
			agent:     with(harness.AgentSettings{HighAvailability: true, RedisSvc: "argocd-redis"}),
			wantError: "agent-degraded",
		},
		"high availability, with another Service": {
			objects:   highlyAvailable,
			agent:     with(harness.AgentSettings{HighAvailability: true, RedisHaProxySvc: "argocd-redis-ha"}),
			wantError: "agent-degraded",
		},
	})
}

func TestPlanAndAdviceTakeInAllObjects(t *testing.T) {
	objects := parseObjects(
		application("harness.io/serviceRef: my-app", ""),
		application("harness.io/serviceRef: my_app", ""),
		applicationSet("{list: {elements: [{env: dev}, {env: prod}]}}", "{{env}}"),
	)
	result := testkit.Must(harness.Check(objects, harness.Options{
		Mappings:     []harness.Mapping{{ArgoProject: "p", Org: "o", Project: "x"}},
		Environments: []string{"o/x/prod"},
	}))
	testkit.Equal(t, "services", []harness.Link{{Org: "o", Project: "x", ID: "my_app"}}, result.Plan.Services)
	testkit.Equal(t, "environments", []harness.Link{
		{Org: "o", Project: "x", ID: "dev"},
		{Org: "o", Project: "x", ID: "prod", Exists: true},
	}, result.Plan.Environments)
	// The second Application has my_app already, so the advice for the first has to be another value.
	if advice := result.Findings[0].Message; !strings.Contains(advice, "Write my_app_4c9a75;") {
		t.Errorf("the advice is %q", advice)
	}
}

func TestSupport(t *testing.T) {
	for _, test := range []struct {
		agent, argo string
		want        harness.Support
	}{
		{"0.110.0", "3.3.0", harness.SupportVerified},
		{"0.110.0", "2.8.2", harness.SupportVerified},
		{"0.84.2", "2.13.2", harness.SupportVerified},
		{"0.60.0", "2.3.5", harness.SupportVerified},
		{"v0.110.3", "v3.3.9", harness.SupportSameMinor},
		{"0.82.0", "2.9.0", harness.SupportWithdrawn},
		{"0.110.0", "3.4.2", harness.SupportUnknown},
		{"0.110.0", "2.9.4", harness.SupportUnknown},
		{"0.110.0", "3.0.1", harness.SupportUnknown},
		{"0.107.0", "3.1.8", harness.SupportUnknown},
		{"0.84.1", "2.13.2", harness.SupportUnknown},
		{"1.0.0", "3.4.2", harness.SupportUnknown},
		{"x", "y", harness.SupportUnknown},
	} {
		testkit.Equal(t, test.agent+" with "+test.argo, test.want, harness.SupportOf(test.agent, test.argo))
	}
}
