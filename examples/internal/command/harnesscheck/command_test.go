package harnesscheck

import (
	"os"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/examples/internal/cli/clitest"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

const examples = "../../../../examples/harness-check"

const export = "testdata/argocd.yaml --map retail=commerce/web "

func TestDocsShowRealOutput(t *testing.T) {
	t.Chdir(examples)
	stdout, stderr, _ := clitest.Run(t, Command, "", strings.Fields(export)...)
	if !strings.Contains(string(testkit.Must(os.ReadFile("../../docs/harness.md"))), stderr+stdout) {
		t.Errorf("docs/harness.md lacks:\n%s%s", stderr, stdout)
	}
}

func TestFixOfAFolderPrintsOnlyManifests(t *testing.T) {
	const application = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, spec: {project: p}}\n"
	dir := testkit.Folder(t, map[string]string{
		"app.yaml":           application,
		"values.yaml":        "a: [unclosed",
		"kustomization.yaml": "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}",
	})
	stdout, stderr, _ := clitest.Run(t, Command, "", dir, "--fix")
	testkit.Equal(t, stderr, application, stdout)
}

func TestFixDropsNoObjectUnsaid(t *testing.T) {
	application := func(name, more string) string {
		return "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: " + name + "}, spec: {project: p" + more + "}}\n"
	}
	dir := testkit.Folder(t, map[string]string{
		"broken.yaml": application("beside-broken", "") + "---\na: [unclosed",
		"twice.yaml":  application("twice", ", project: q"),
	})
	stdout, stderr, status := clitest.Run(t, Command, "", dir, "--fix")
	testkit.Equal(t, "the output", application("twice", ", project: q"), stdout)
	said := strings.Join(strings.Fields(stderr), " ")
	if status != 1 || !strings.Contains(said, "broken.yaml") || !strings.Contains(said, "none of its objects is printed") {
		t.Errorf("status %d, output:\n%s", status, stderr)
	}

	_, stderr, status = clitest.Run(t, Command, "", dir+"/broken.yaml", "--fix")
	if status != 2 || !strings.Contains(stderr, "broken.yaml") {
		t.Errorf("a named file: status %d, output:\n%s", status, stderr)
	}
}

func TestProgram(t *testing.T) {
	t.Chdir(examples)
	const converted = `{"releases": [{"application": null}, {"application": {"apiVersion": "argoproj.io/v1alpha1", ` +
		`"kind": "Application", "metadata": {"name": "from-json"}}}]}`
	for args, want := range map[string]struct {
		text   string
		status int
	}{
		export + "--fix":                       {"serviceRef: web_shop # a dash", 0},
		export + "-o terraform":                {`argo_project_name       = "retail"`, 1},
		export + "-o json --existing-env prod": {`"exists": true`, 1},
		export + "--fix --high-availability":   {"Service", 0},
		export + "--fix --redis-svc x":         {"ERROR    agent-degraded", 1},
		export + "--fix --agent-scope other/x": {"outside-scope", 1},
		export + "--add-labels":                {"needs --fix", 2},
		export + "--source u=absent":           {"--source", 2},
		"-":                                    {"from-json", 0},
		"- --map x":                            {"ARGO_PROJECT=ORG/PROJECT", 2},
		"":                                     {"give a file", 2},
	} {
		stdout, stderr, status := clitest.Run(t, Command, converted, strings.Fields(args)...)
		if status != want.status || !strings.Contains(stdout+stderr, want.text) {
			t.Errorf("%s: status %d, output:\n%s%s", args, status, stdout, stderr)
		}
	}
}
