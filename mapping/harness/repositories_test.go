package harness_test

import (
	"encoding/json"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/input"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/harness"
)

const (
	sharedURL = "https://git.example.com/shared.git"
	login     = "username: hunter2, password: hunter2"
)

func repositorySecret(name, data string) string {
	return "apiVersion: v1, kind: Secret, metadata: {name: " + name + ", labels: {argocd.argoproj.io/secret-type: repository}}, " +
		"stringData: {url: '" + sharedURL + "', name: shared, " + data + "}"
}

func applicationIn(project string) string {
	return "apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: " + project + "}, " +
		"spec: {project: " + project + ", sources: [{repoURL: 'https://git.example.com/Shared'}]}"
}

func readObjects(t *testing.T, manifests string) ([]*unstructured.Unstructured, error) {
	t.Helper()
	found, _, err := input.Parse(t.Context(), []input.File{{Name: "in", Text: manifests, Named: true}}, input.AsKubectl())
	return input.Unstructured(found), err
}

func assertNoPassword(t *testing.T, result *harness.Result) {
	t.Helper()
	if text := string(testkit.Must(json.Marshal(result))) + result.Plan.CopyManifests(); strings.Contains(text, "hunter2") {
		t.Errorf("a credential is in %s", text)
	}
}

func TestSharedRepositoryIsCopiedForEachProject(t *testing.T) {
	const closed = "apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: closed}, spec: {}"
	result := testkit.Must(harness.Check(parseObjects(
		repositorySecret("shared", login+", enableLfs: true, proxy: 'http://u:hunter2@proxy', newKey: hunter2"),
		repositorySecret("own", "project: c, "+login),
		"apiVersion: v1, kind: Secret, metadata: {name: shared-b}",
		applicationIn("a"), applicationIn("a"), applicationIn("b"), applicationIn("c"),
		// A copy would allow this project a repository that it may not use.
		closed, applicationIn("closed"),
	), harness.Options{}))
	assertNoPassword(t, result)
	testkit.Golden(t, "testdata/copies.yaml", result.Plan.CopyManifests())
}

func TestLoginInAURLIsNotCopied(t *testing.T) {
	for url, want := range map[string][]string{
		"https://hunter2@host/r":       {"url"},
		"ssh://u:hunter2@host/r":       {"url"},
		"u:hunter2@host/r":             {"url"},
		"https://host/r?token=hunter2": {"url"},
		"git@host:r":                   nil,
	} {
		withURL := strings.NewReplacer(sharedURL, url, "https://git.example.com/Shared", url)
		objects := parseObjects(withURL.Replace(repositorySecret("shared", "")), withURL.Replace(applicationIn("a")))
		result := testkit.Must(harness.Check(objects, harness.Options{}))
		testkit.Equal(t, url, want, result.Plan.Copies[0].Withheld)
		assertNoPassword(t, result)
	}
}

func TestRepositoryReach(t *testing.T) {
	shared, ofA := repositorySecret("shared", login), repositorySecret("of-a", "project: a, "+login)
	template := secret("repo-creds", "stringData: {url: 'https://git.example.com/', "+login+"}")
	set := func(project string) string {
		return "apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, spec: {generators: [{git: {repoURL: '" + sharedURL + "'}}], " +
			"template: {spec: {project: '" + project + "'}}}"
	}
	const generatesB = "apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, spec: {generators: [{list: {elements: [{team: b}]}}], " +
		"template: {spec: {project: '{{team}}', source: {repoURL: '" + sharedURL + "'}}}}"
	cutOff := func(text string, objects ...string) importCase {
		return importCase{objects: objects, wantError: "unreachable-repository", wantText: text}
	}
	runCases(t, map[string]importCase{
		"shared":                          {objects: []string{shared, applicationIn("a")}, wantWarning: "invisible", wantText: "Leave it so"},
		"shared, and copied":              {objects: []string{shared, ofA, applicationIn("a")}, wantText: "Keep it"},
		"served by a credential template": {objects: []string{ofA, template, applicationIn("b")}},
		"public":                          {objects: []string{repositorySecret("of-a", "project: a"), applicationIn("b")}},
		"a generator in the project":      {objects: []string{ofA, set("a")}},
		"given to one project":            cutOff("add the copy of-a-b", ofA, applicationIn("a"), applicationIn("b")),
		"a copy without its credentials":  cutOff("add the credentials", shared, repositorySecret("of-b", "project: b"), applicationIn("b")),
		"a generator without a project":   cutOff("has no project", ofA, set("{{team}}")),
		"a generated Application":         cutOff("add the copy of-a-b", ofA, generatesB),
		"settings of another project": {
			objects:     []string{repositorySecret("of-a", "project: a, insecure: true"), applicationIn("b")},
			wantWarning: "unreachable-repository",
		},
		"before Argo CD 2.12": {objects: []string{ofA, applicationIn("b"), argoAt("v2.11.0")}, wantWarning: "agent-version"},
	})
}
