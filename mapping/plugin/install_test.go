package plugin_test

import (
	"fmt"
	"testing"
	"testing/fstest"
	"time"

	"github.com/argobridge/argobridge/health"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/plugin"
)

func TestFilesInstallThePlugin(t *testing.T) {
	t.Parallel()
	w := newWorld(t, map[string]string{"cluster/red.yaml": kustomization("red", "team", "path: ./red, serviceAccountName: deployer"), "red/.keep": ""})
	files := testkit.Must(testkit.Must(w.plugin().Walk(t.Context(), w.revision())).Files("registry.example.com/argobridge:3"))
	for name, content := range files {
		testkit.Golden(t, "testdata/"+name, string(content))
	}
	testkit.Equal(t, "the configuration", w.config, testkit.Must(plugin.ReadConfig(fstest.MapFS{"p": {Data: files["plugin.yaml"]}}, "p")))
}

func TestAConfigurationThatIsNotValidIsRefused(t *testing.T) {
	t.Parallel()
	const valid = "repoURL: u\nentry: e\nprojects: [default]\n"
	for _, text := range []string{
		"root: r\nrevision: main", valid + "revision: main\nroot: Not_A_Name", valid + "revision: main\nroot: r\nproject: misspelt",
		valid + "root: r\nrevision: da39a3ee5e6b4b0d3255bfef95601890afd80709", valid + "root: r\nrevision: main\nargoVersion: one",
	} {
		config, err := plugin.ParseConfig(text)
		if err == nil {
			_, err = plugin.New(config, plugin.Options{})
		}
		testkit.Equal(t, text, true, err != nil)
	}
}

func FuzzParseConfig(f *testing.F) {
	f.Add("repoURL: u\nentry: e\nprojects: [default]\nroot: r\nrevision: main\nextraRules: [{kind: Secret, jsonPointers: [/data]}]")
	f.Fuzz(func(t *testing.T, text string) {
		if config, err := plugin.ParseConfig(text); err == nil {
			if p, err := plugin.New(config, plugin.Options{}); err == nil && (p == nil || len(config.Projects) == 0) {
				t.Errorf("%q is taken", text)
			}
		}
	})
}

func TestHealthCheckWaitsOnlyForADependency(t *testing.T) {
	t.Parallel()
	const awaited, synced = "annotations: {argobridge.github.io/awaited: 'true'}", "sync: {status: Synced}"
	now := time.Now().UTC().Format(time.RFC3339)
	checker := testkit.Must(health.NewChecker(health.Options{ArgoCDConfig: plugin.ArgoCDConfig()}))
	for _, test := range []struct{ metadata, status, want string }{
		{"", "health: {status: Degraded}", "Healthy"},
		{awaited, "", "Progressing"},
		{awaited, synced + ", health: {status: Healthy}", "Healthy"},
		{awaited, "sync: {status: Unknown}, health: {status: Healthy}", "Degraded"},
		{awaited, "sync: {status: Synced, comparedTo: {source: {plugin: {parameters: [{name: inputs, string: old}]}}}}, health: {status: Healthy}", "Progressing"},
		{awaited, synced + ", health: {status: Progressing, lastTransitionTime: '" + now + "'}", "Progressing"},
		{awaited, synced + ", health: {status: Progressing, lastTransitionTime: '2020-01-01T00:00:00Z'}", "Degraded"},
	} {
		object := testkit.Object(fmt.Sprintf("apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {%s}, spec: {}, status: {%s}", test.metadata, test.status))
		testkit.Equal(t, test.status, test.want, string(checker.Check(t.Context(), object).Status))
	}
}
