package harness_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/testkit"
	"github.com/argobridge/argobridge/internal/yamlstream"
	"github.com/argobridge/argobridge/mapping/harness"
)

func application(labels, spec string) string {
	return "apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a, labels: {" + labels + "}}, spec: {project: p, " + spec + "}"
}

func TestFindings(t *testing.T) {
	const (
		project = "apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: p, namespace: argocd}, " +
			"spec: {sourceRepos: ['https://ok.example.com/*'], destinations: [{server: 'https://eu.example.com', namespace: 'team-*'}]}"
		allowed = "source: {repoURL: 'https://ok.example.com/r'}, destination: {name: eu, namespace: team-a}"
		agent   = "apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {containers: [{image: 'harness/gitops-agent:v1'}]}}}"
	)
	secret := func(kind, data string) string {
		return "apiVersion: v1, kind: Secret, metadata: {labels: {argocd.argoproj.io/secret-type: " + kind + "}}, " + data
	}
	set := func(label string) string {
		return "apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, spec: {generators: [{matrix: {generators: [{list: {elements: [{good: a, bad: a-b}]}}]}}], " +
			"template: {metadata: {labels: {harness.io/envRef: '" + label + "'}}, spec: {project: p}}}"
	}
	services := func(names string) (objects []string) {
		for name := range strings.FieldsSeq(names) {
			objects = append(objects, "apiVersion: v1, kind: Service, metadata: {name: "+name+"}")
		}
		return objects
	}
	cluster := secret("cluster", "stringData: {name: eu, server: 'https://eu.example.com', project: q}")
	highlyAvailable := services("argocd-redis-ha argocd-redis-ha-haproxy argocd-repo-server")
	for name, test := range map[string]struct {
		objects  []string
		mappings string
		agent    harness.Agent
		want     string
	}{
		"all is well":               {objects: []string{project, cluster, application("harness.io/envRef: prod", allowed)}},
		"a bad label":               {objects: []string{application("harness.io/envRef: eu-prod", "")}, want: "!invalid-label"},
		"a scoped label":            {objects: []string{application("harness.io/envRef: org.prod", "")}, want: "scoped-label"},
		"a good template":           {objects: []string{set("{{ .good }}_x"), set("{{name}}"), set("{{ if .a }}x{{ else }}y{{ end }}")}},
		"a template's text":         {objects: []string{set("backend-{{name}}")}, want: "!invalid-label"},
		"a template's element":      {objects: []string{set("{{bad}}")}, want: "!invalid-label"},
		"an unmapped project":       {objects: []string{application("", "")}, mappings: "q=o/x", want: "invisible"},
		"no project":                {objects: []string{secret("repository", "stringData: {name: r}")}, want: "invisible"},
		"no name":                   {objects: []string{secret("cluster", "data: {project: cA==}")}, want: "invisible"},
		"mapped twice":              {mappings: "p=o/x p=o/y p=o/x", want: "!mapped-twice"},
		"a display name":            {mappings: "p=o/my-project", want: "!invalid-mapping"},
		"outside the scope":         {mappings: "p=o/x", agent: harness.Agent{Org: "o", Project: "y"}, want: "!outside-scope"},
		"many into one":             {mappings: "p=o/x q=o/x", agent: harness.Agent{Org: "o"}},
		"many into Harness's":       {mappings: "p=o/x q=o/x", agent: harness.Agent{OwnArgoCD: true}, want: "!many-to-one"},
		"a forbidden source":        {objects: []string{project, cluster, application("", strings.Replace(allowed, "ok.", "no.", 1))}, want: "!forbidden-by-project"},
		"a forbidden namespace":     {objects: []string{project, cluster, application("", strings.Replace(allowed, "team-a", "other", 1))}, want: "!forbidden-by-project"},
		"a project's own source":    {objects: []string{project, cluster, secret("repository", "stringData: {name: r, project: p, url: 'https://no.example.com/r'}"), application("", strings.Replace(allowed, "ok.", "no.", 1))}},
		"an expression":             {objects: []string{secret("none", `stringData: {a: '<+secrets.getValue("db")>'}`)}},
		"an encoded expression":     {objects: []string{secret("none", "data: {a: PCtzZWNyZXRzLmdldFZhbHVlKCJkYiIpPg==}")}, want: "!secret-expression"},
		"a malformed expression":    {objects: []string{secret("none", "stringData: {a: '<+secrets.hunter2'}")}, want: "!secret-expression"},
		"one in Helm values":        {objects: []string{application("", `source: {helm: {values: 'a: <+secrets.getValue("db")>'}}`)}, want: "!secret-expression"},
		"two agents":                {objects: []string{agent, agent}, want: "!several-agents"},
		"default Services":          {objects: services("argocd-redis argocd-repo-server")},
		"renamed Services":          {objects: services("x-argocd-redis x-argocd-repo-server"), want: "agent-degraded"},
		"HA, as it should be":       {objects: highlyAvailable, agent: harness.Agent{Settings: &harness.AgentSettings{HighAvailability: true}}},
		"HA, switched off":          {objects: highlyAvailable, agent: harness.Agent{Settings: &harness.AgentSettings{}}, want: "!agent-degraded"},
		"HA, with redisSvc":         {objects: highlyAvailable, agent: harness.Agent{Settings: &harness.AgentSettings{HighAvailability: true, RedisSvc: "argocd-redis"}}, want: "!agent-degraded"},
		"another Service":           {objects: highlyAvailable, agent: harness.Agent{Settings: &harness.AgentSettings{HighAvailability: true, RedisHaProxySvc: "argocd-redis-ha"}}, want: "!agent-degraded"},
		"an old agent's expression": {objects: []string{secret("none", `stringData: {a: '<+secrets.getValue("db")>'}`)}, agent: harness.Agent{Version: "0.104.0", ArgoVersion: "2.14.21"}, want: "!secret-expression"},
		"a withdrawn agent":         {agent: harness.Agent{Version: "0.82.0"}, want: "!agent-version"},
	} {
		opts := harness.Options{Agent: test.agent}
		for text := range strings.FieldsSeq(test.mappings) {
			opts.Mappings = append(opts.Mappings, testkit.Must(harness.ParseMapping(text)))
		}
		var objects []*unstructured.Unstructured
		for _, fields := range test.objects {
			objects = append(objects, testkit.Object(fields))
		}
		findings := testkit.Must(harness.Check(objects, opts)).Findings
		testkit.Equal(t, name, strings.Fields(test.want), testkit.Codes(findings))
		testkit.Equal(t, name+": leaked", false, strings.Contains(fmt.Sprint(findings), "hunter2"))
	}
}

func TestPlanAndAdviceTakeInAllObjects(t *testing.T) {
	result := testkit.Must(harness.Check([]*unstructured.Unstructured{
		testkit.Object(application("harness.io/serviceRef: my-app", "")), testkit.Object(application("harness.io/serviceRef: my_app", "")),
		testkit.Object("apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, spec: {generators: [{list: {elements: [{env: dev}, {env: prod}]}}], " +
			"template: {metadata: {labels: {harness.io/envRef: '{{env}}'}}, spec: {project: p}}}"),
	}, harness.Options{Mappings: []harness.Mapping{{ArgoProject: "p", Org: "o", Project: "x"}}, Environments: []string{"o/x/prod"}}))
	testkit.Equal(t, "links", "[{o x my_app false}] [{o x dev false} {o x prod true}]", fmt.Sprint(result.Plan.Services, result.Plan.Environments))
	testkit.Equal(t, result.Findings[0].Message, true, strings.Contains(result.Findings[0].Message, "Write my_app_4c9a75;"))
}

func TestSupport(t *testing.T) {
	for versions, want := range map[string]harness.Support{
		"0.110.0 3.3.0": "verified", "v0.110.3 v3.3.9": "same-minor", "0.110.0 3.4.2": "unknown", "0.110.0 2.8.2": "verified", "0.110.0 2.9.4": "unknown",
		"0.110.0 3.0.1": "unknown", "0.107.0 3.1.8": "unknown", "0.84.1 2.13.2": "unknown", "0.84.2 2.13.2": "verified", "0.82.0 2.9.0": "withdrawn",
		"0.60.0 2.3.5": "verified", "1.0.0 3.4.2": "unknown", "x y": "unknown",
	} {
		agent, argo, _ := strings.Cut(versions, " ")
		testkit.Equal(t, versions, want, harness.SupportOf(agent, argo))
	}
}

func TestTerraformKeepsTextAsText(t *testing.T) {
	text := harness.Plan{Mappings: []harness.Mapping{{ArgoProject: "a\"${b}%{c}\n"}}}.Terraform()
	if !strings.Contains(text, `= "a\"$${b}%%{c}\u000a"`) || !strings.Contains(text, `mapping" "a_b_c" {`) {
		t.Error(text)
	}
}

const toFix = `# kept
kind: List
items:
- kind: Application
  metadata: {name: &n my-app, labels: {é: x, harness.io/serviceRef: *n, harness.io/envRef: 'on-'}}  # kept
- kind: ApplicationSet
  spec:
    template:
      metadata:
        labels:
          harness.io/serviceRef:   "my.app"   # kept
          harness.io/envRef: '{{env}}-x'
---
kind: ConfigMap
metadata: {labels: {harness.io/envRef: not-ours}}
`

func TestFix(t *testing.T) {
	want := strings.NewReplacer("*n", `"my_app_4c9a75"`, "on-", "on", "my.app", "my_app_13d7e3").Replace(toFix)
	testkit.Equal(t, "fixed", want, string(testkit.Must(harness.Fix([]byte(toFix)))))
}

// FuzzFix checks that manifests which parse still do afterwards.
func FuzzFix(f *testing.F) {
	f.Add(toFix)
	f.Add("kind: Application\r\nmetadata:\r\n labels:\r\n  harness.io/envRef: 1\r\n")
	f.Fuzz(func(t *testing.T, manifests string) {
		if fixed, err := harness.Fix([]byte(manifests)); err == nil && string(fixed) != testkit.Must(yamlstream.Text([]byte(manifests))) {
			if _, err := harness.Fix(fixed); err != nil {
				t.Errorf("%q became %q: %v", manifests, fixed, err)
			}
		}
	})
}

// FuzzTerraform checks that a project's name stays one string that opens no interpolation.
func FuzzTerraform(f *testing.F) {
	f.Add("a\"\n${b} %{c} $${d} \\")
	f.Fuzz(func(t *testing.T, name string) {
		if !utf8.ValidString(name) {
			t.Skip()
		}
		_, rest, _ := strings.Cut(harness.Plan{Mappings: []harness.Mapping{{ArgoProject: name}}}.Terraform(), "\n  argo_project_name       = ")
		literal, _, _ := strings.Cut(rest, "\n")
		if bare := strings.NewReplacer("$${", " ", "%%{", " ").Replace(literal); strings.Contains(bare, "${") || strings.Contains(bare, "%{") {
			t.Errorf("%s opens an interpolation", literal)
		}
		var got string
		testkit.Check(json.Unmarshal([]byte(strings.NewReplacer("$${", "${", "%%{", "%{").Replace(literal)), &got))
		testkit.Equal(t, "the name", name, got)
	})
}
