package check

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/examples/internal/cli/clitest"
	"github.com/argobridge/argobridge/examples/internal/command/convert"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

const sample = "examples/convert/sample"

func TestFormats(t *testing.T) {
	golden := testkit.Must(filepath.Abs("testdata"))
	t.Chdir("../../../..")
	for _, format := range []string{"table", "json", "sarif", "github"} {
		out, summary, status := clitest.Run(t, Command, "", "mapping/appcheck/testdata/apps", "--charts", sample+"/charts",
			"--offline", "-o", format)
		testkit.Golden(t, filepath.Join(golden, format+".txt"), out)
		testkit.Equal(t, "summary", "Applications: 1 rendered, 0 not. Errors: 2. Warnings: 1. Silenced: 0.\n", summary)
		testkit.Equal(t, "exit status", 1, status)
	}
}

func TestExitStatus(t *testing.T) {
	const app = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, spec: {syncPolicy: {syncOptions: [X]}}}"
	for _, test := range []struct {
		stdin, args string
		want        int
	}{
		{app, "- --no-render", 0},
		{app, "- --no-render --fail-on unknown-option", 1},
		{app, "- --no-render --fail-on warning --disable unknown-option", 0},
		{app, "- --disable nothing", 2},
		{app, "- --fix", 2},
		{app, "- --source https://git.example.com/r=absent", 2},
		{"a: 1", "-", 2},
		{app, "absent", 2},
		{app, "", 2},
	} {
		_, _, status := clitest.Run(t, Command, test.stdin, strings.Fields(test.args)...)
		testkit.Equal(t, test.args, test.want, status)
	}
}

func TestAnnotationCannotStartAnotherCommand(t *testing.T) {
	const app = `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: "a\n::stop-commands::x"}, spec: {y: 1}}`
	out, _, _ := clitest.Run(t, Command, app, "-", "--no-render", "-o", "github")
	testkit.Equal(t, out, 1, strings.Count(out, "\n"))
}

// TestFolderOfAConversion bumps a wrapped and a plain release to a chart whose Secret has another name.
func TestFolderOfAConversion(t *testing.T) {
	const release = `---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: NAME, namespace: NAME}, spec: {MORE
 driftDetection: {mode: enabled, ignore: [{paths: [/data/theirs], target: {kind: Secret, name: kept}}]},
 chart: {spec: {chart: web, version: 1.0.0, sourceRef: {kind: HelmRepository, name: r, namespace: r}}}}}
`
	files := map[string]string{
		"flux.yaml": "{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: r, namespace: r}, " +
			"spec: {url: 'https://charts.example.com'}}\n" +
			strings.NewReplacer("NAME", "plain", "MORE", "").Replace(release) +
			strings.NewReplacer("NAME", "wrapped", "MORE", "commonMetadata: {labels: {a: b}},").Replace(release),
	}
	for version, secret := range map[string]string{"1.0.0": "old", "2.0.0": "new"} {
		files["charts/web-"+version+"/Chart.yaml"] = "{apiVersion: v2, name: web, version: " + version + "}"
		files["charts/web-"+version+"/templates/a.yaml"] = "{apiVersion: v1, kind: Secret, metadata: {name: " + secret + "-login}, " +
			"data: {p: {{ randAlpha 8 }} }}\n---\n{apiVersion: v1, kind: Secret, metadata: {name: kept}}"
	}
	t.Chdir(testkit.Folder(t, files))
	const url = "https://git.example.com/fleet.git"
	clitest.Run(t, convert.Command, "",
		strings.Fields("flux.yaml --charts charts --offline --out-dir out --git-path out --git-url "+url)...)
	check := func(flags string, want int) {
		t.Helper()
		out, summary, status := clitest.Run(t, Command, "", strings.Fields("out --charts charts --offline --source "+url+"=. "+flags)...)
		testkit.Equal(t, out+summary, want, status)
	}
	check("--fail-on warning", 0)

	read := func(name string) string { return string(testkit.Must(os.ReadFile(name))) }
	wrapper := "out/wrappers/wrapped/kustomization.yaml"
	for _, name := range []string{"out/applications/plain.yaml", wrapper} {
		testkit.Write(".", map[string]string{name: strings.ReplaceAll(read(name), "1.0.0", "2.0.0")})
	}
	check("", 1)
	check("--fix", 0)
	// The rule for the Secret that is no longer rendered stays, as a stale one.
	check("--fail-on warning --disable stale-rule", 0)
	for _, name := range []string{"out/applications/plain.yaml", "out/applications/wrapped.yaml"} {
		for text, want := range map[string]bool{"old-login": true, "new-login": true, "/data/theirs": true} {
			testkit.Equal(t, name+" has "+text, want, strings.Contains(read(name), text))
		}
	}
}
