package conformance

import (
	"encoding/base64"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/examples/internal/cli/clitest"
	"github.com/argobridge/argobridge/examples/internal/command"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

// marker is planted in every Secret. It is valid as a variable's name, a host, a directory and a version's suffix.
const marker = "plantedmarker"

// leak matches the marker as text, and in base64 at any offset.
var leak = regexp.MustCompile(`(?i)` + marker + `|cGxhbnRlZG1hcmtl|sYW50ZWRtYXJrZ|bGFudGVkbWFya2`)

// plantedRepository has a Secret in each place where one can be read, and makes each of those places fail.
func plantedRepository() map[string]string {
	secret := func(name, key, value string) string {
		return holder("Secret", name, "stringData: {"+key+": '"+value+"'}")
	}
	from := func(name, more string) string {
		return helmRelease(name, fromRepository+", valuesFrom: [{kind: Secret, name: "+name+more+"}]")
	}
	kustomization := func(name, fields string) string {
		return document("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "namespace: ns, name: "+name,
			"spec: {sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}, "+fields+"}")
	}
	const fromVariables = "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"
	files := map[string]string{
		"cluster/all.yaml": kustomization("apps", "path: apps") + kustomization("vars", "path: vars, "+fromVariables) +
			kustomization("patched", "path: patched") + secret("vars", "V", marker) +
			fluxSource("HelmRepository", "url: https://charts.example.com, secretRef: {name: login}") +
			secret("login", "password", marker) + secret("left", "values.yaml", "a: ${"+marker+"}") + from("left", ""),
		"apps/all.yaml": from("fine", "") + secret("fine", "values.yaml", "a: "+marker) +
			from("refused", "") + secret("refused", "values.yaml", "refuse: "+marker) +
			from("not-yaml", "") + secret("not-yaml", "values.yaml", "["+marker) +
			from("not-a-map", "") + secret("not-a-map", "values.yaml", marker) +
			from("commas", ", targetPath: a") + secret("commas", "values.yaml", marker+","+marker) +
			from("not-base64", "") + holder("Secret", "not-base64", "data: {values.yaml: '!"+marker+"'}"),
		"apps/broken.yaml": "kind: Secret\nstringData: {a: [" + marker + "\n",
		"vars/all.yaml": helmRelease("variable", fromRepository+", values: {refuse: '${V}'}") +
			helmRelease("version", strings.Replace(fromRepository, "1.0.0", "'9.0.0-${V}'", 1)) +
			helmRelease("url", "chartRef: {kind: OCIRepository, name: src}") +
			fluxSource("OCIRepository", "url: 'oci://r.example.com/${V}/web', insecure: true") +
			kustomization("child", "path: 'gone-${V}'") + secret("undefined", "values.yaml", "a: ${"+marker+"}") +
			from("undefined", ""),
		"patched/kustomization.yaml": "resources: [all.yaml]\npatches: [{patch: '{kind: Secret, data: " + marker +
			"'}]",
		"patched/all.yaml": secret("patched", "a", marker),
	}
	chart := chartserver.Chart{Name: "web", Version: "1.0.0", Files: map[string]string{
		"templates/all.yaml": `{{ with .Values.refuse }}{{ fail (print . " " (b64enc .)) }}{{ end }}` + "\n" +
			plainTemplate,
	}}
	maps.Copy(files, chart.Under("charts/web/"))
	return files
}

func filesUnder(dir string) map[string]string {
	files := map[string]string{}
	testkit.Check(filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = string(testkit.Must(os.ReadFile(name)))
		}
		return err
	}))
	return files
}

func expectNoLeak(t *testing.T, what, text string) {
	t.Helper()
	for line := range strings.Lines(text) {
		if leak.MatchString(line) {
			t.Errorf("a Secret's value is in %s: %s", what, line)
		}
	}
}

func TestLeakPatternFindsTheMarker(t *testing.T) {
	for _, prefix := range []string{"", "a", "ab"} {
		testkit.Equal(t, "found after "+prefix, true,
			leak.MatchString(base64.StdEncoding.EncodeToString([]byte(prefix+marker))))
	}
}

func TestNoOutputHasASecretsValue(t *testing.T) {
	t.Chdir(testkit.Folder(t, plantedRepository()))
	const offline = " --verbose --offline --charts charts"
	for _, args := range []string{
		"convert . --entry cluster" + offline,
		"convert . --entry cluster -o json" + offline,
		"convert . --entry cluster --out-dir out --var GIVEN=" + marker + offline,
		"convert cluster apps vars patched -o json" + offline,
		"status cluster apps vars patched --verbose",
		"status cluster apps vars patched -o json",
		"harness-check cluster apps vars patched --map default=a/b -o json",
	} {
		stdout, stderr, status := clitest.Run(t, command.Root, "", strings.Fields(args)...)
		testkit.Equal(t, "the status of "+args+"\n"+stderr, 1, status)
		expectNoLeak(t, args, stdout+stderr)
	}
	for name, content := range filesUnder("out") {
		expectNoLeak(t, name, content)
	}
}

// TestAllowedValuesReachOnlyFilesThatAreNamed allows plain text, so the Applications do have the marker.
func TestAllowedValuesReachOnlyFilesThatAreNamed(t *testing.T) {
	t.Chdir(testkit.Folder(t, plantedRepository()))
	args := "convert . --entry cluster --verbose --offline --charts charts --out-dir out --allow-secret-values " +
		"--write-credentials"
	_, stderr, _ := clitest.Run(t, command.Root, "", strings.Fields(args)...)
	expectNoLeak(t, "the findings", stderr)

	files, holders := filesUnder("out"), 0
	for name, content := range files {
		isIgnored := strings.Contains(files["out/repositories/.gitignore"], "\n"+filepath.Base(name)+"\n")
		isNamed := regexp.MustCompile(`plaintext-secret +File ` + regexp.QuoteMeta(name) + `\n`).MatchString(stderr)
		if !isIgnored && !isNamed {
			expectNoLeak(t, name, content)
		} else if leak.MatchString(content) {
			holders++
		}
	}
	if holders < 3 {
		t.Errorf("only %d files have the marker, so the input no longer tests much", holders)
	}
}

func TestLoginInAURLGoesIntoNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	input := helmRelease("web", fromRepository) + fluxSource("HelmRepository", "url: 'https://me:"+marker+"@charts.example.com'")
	args := "convert - --offline --out-dir out --root all --values-files --git-url https://ci:" + marker + "@git.example.com/fleet"
	_, stderr, _ := clitest.Run(t, command.Root, input, strings.Fields(args)...)
	expectNoLeak(t, "the findings", stderr)
	files := filesUnder("out")
	testkit.Equal(t, "the Application's URL", true, strings.Contains(files["out/applications/web.yaml"], "https://git.example.com/fleet"))
	for name, content := range files {
		expectNoLeak(t, name, content)
	}
}

func TestLoginInValuesIsReportedWithItsFile(t *testing.T) {
	t.Chdir(t.TempDir())
	input := helmRelease("web", fromRepository+", values: {database: 'https://me:"+marker+"@db'}") +
		fluxSource("HelmRepository", "url: https://charts.example.com")
	_, stderr, _ := clitest.Run(t, command.Root, input, strings.Fields("convert - --offline --out-dir out")...)
	expectNoLeak(t, "the findings", stderr)
	testkit.Equal(t, "the file is named", true, strings.Contains(stderr, "File out/applications/web.yaml\n"))
}
