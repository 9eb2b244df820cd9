package convert

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/examples/internal/cli/clitest"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

const (
	chartSource = `---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: r, namespace: shop}, spec: {url: https://c.example.com}}
`
	releaseStart = `---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: %s, namespace: shop}
spec:
  chart: {spec: {chart: c, version: 1.0.0, sourceRef: {kind: HelmRepository, name: r}}}
`
)

func fluxKustomization(name, source, fields string) string {
	return fmt.Sprintf("---\n{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s, "+
		"namespace: flux-system}, spec: {sourceRef: {kind: GitRepository, name: %s}, %s}}\n", name, source, fields)
}

func TestGuidance(t *testing.T) {
	apps := chartSource
	for i := range 9 {
		apps += fmt.Sprintf(releaseStart, fmt.Sprint("web", i)) + "  values: {a: '${A}', b: '${B}'}\n"
	}
	cluster := fluxKustomization("apps", "flux-system", "path: ./apps, postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}") +
		fluxKustomization("team", "team", "path: ./team")
	t.Chdir(testkit.Folder(t, map[string]string{
		"fleet/.git/HEAD": "", "fleet/apps/all.yaml": apps, "fleet/clusters/east/all.yaml": cluster,
		"fleet/clusters/west/all.yaml": cluster,
	}))
	const both = "`argobridge convert fleet --entry clusters/east`, `argobridge convert fleet --entry clusters/west`"
	for args, wanted := range map[string][]string{
		"fleet":                         {"no-entry", both, "Next: run a command"},
		"fleet/clusters/east":           {"holds no HelmRelease", both},
		"fleet --entry clusters/north":  {"these clusters were found: " + both},
		"fleet/clusters --entry east":   {"wrong-root", "`argobridge convert fleet --entry clusters/east`"},
		". --entry fleet/clusters/east": {"wrong-root", "`argobridge convert fleet --entry clusters/east`"},
		"fleet --entry clusters/east": {
			"and 6 more; --verbose shows them", "Next: give the missing variables: --var A=VALUE --var B=VALUE",
			"Next: give a local copy of each other source: --source flux-system/team=DIR",
		},
		"fleet --entry clusters/east --verbose":                        {"shop/web8"},
		"fleet --entry clusters/east --var A=1 --var C=2 --source x=.": {"Variable C", "Source x", "missing variables: --var B=VALUE"},
	} {
		_, stderr, _ := clitest.Run(t, Command, "", strings.Fields(args+" --no-render")...)
		said := strings.Join(strings.Fields(stderr), " ")
		for _, want := range wanted {
			testkit.Equal(t, args+" says "+want+"\n"+stderr, true, strings.Contains(said, want))
		}
		testkit.Equal(t, args+" takes A for unused", false, strings.Contains(said, "Variable A"))
	}
}

func TestRepositoryThatIsNotWalkedIsHeld(t *testing.T) {
	t.Chdir(testkit.Folder(t, map[string]string{
		"fleet/.git/HEAD": "", "fleet/apps/all.yaml": chartSource + fmt.Sprintf(releaseStart, "web"),
		"fleet/clusters/east/all.yaml": fluxKustomization("apps", "flux-system", "path: ./apps"),
		"charts/c/Chart.yaml":          "{apiVersion: v2, name: c, version: 1.0.0}",
	}))
	for args, want := range map[string]string{"fleet": "enabled: false", "fleet --entry clusters/east": "enabled: true"} {
		stdout, _, _ := clitest.Run(t, Command, "", strings.Fields(args+" --charts charts --offline")...)
		testkit.Equal(t, args+" gives "+want, true, strings.Contains(stdout, want))
	}
}

func TestValuesFiles(t *testing.T) {
	const values = "# Held back on purpose.\nimage: db:1.4.0 # {\"$imagepolicy\": \"flux-system:db\"}\ncount: 2 # for prod\n"
	release := fmt.Sprintf(releaseStart, "db")
	t.Chdir(testkit.Folder(t, map[string]string{
		"cluster/all.yaml":        fluxKustomization("apps", "flux-system", "path: ./apps"),
		"apps/kustomization.yaml": "{resources: [db.yaml], patches: [{path: patch.yaml}]}",
		"apps/db.yaml": chartSource + release + "  values:\n    # Held back on purpose.\n" +
			"    image: db:1.4.0 # {\"$imagepolicy\": \"flux-system:db\"}\n    count: 1 # for tests\n",
		"apps/patch.yaml": release + "  values:\n    count: 2 # for prod\n",
	}))
	args := strings.Fields(". --entry cluster --no-render --values-files --git-url https://git.example.com/fleet --out-dir argo$cd")
	for range 2 {
		_, stderr, status := clitest.Run(t, Command, "", args...)
		testkit.Equal(t, stderr, 0, status)
		_, written, _ := strings.Cut(string(testkit.Must(os.ReadFile("argo$cd/values/db.yaml"))), "\n")
		testkit.Equal(t, "values", values, written)
		testkit.Equal(t, stderr, true, strings.Contains(stderr, "image-marker") && !strings.Contains(stderr, "updates stop"))
	}
	_, sources, _ := strings.Cut(string(testkit.Must(os.ReadFile("argo$cd/applications/db.yaml"))), "  sources:\n")
	sources, _, _ = strings.Cut(sources, "  syncPolicy:")
	testkit.Equal(t, "sources", `  - chart: c
    helm:
      releaseName: db
      valueFiles:
      - $values/argo$$cd/values/db.yaml
    repoURL: https://c.example.com
    targetRevision: 1.0.0
  - ref: values
    repoURL: https://git.example.com/fleet
    targetRevision: HEAD
`, sources)
}

// Under ignoreMissingValueFiles, a file that was not pushed would give the chart's defaults without a word.
func TestValuesStayInlineIfTheirFileCouldGoMissing(t *testing.T) {
	release := strings.Replace(fmt.Sprintf(releaseStart, "db"), "chart: c,",
		"chart: c, valuesFiles: [values.yaml], ignoreMissingValuesFiles: true,", 1)
	stdout, stderr, _ := clitest.Run(t, Command, chartSource+release+"  values: {kept: here}\n",
		"-", "--no-render", "--values-files", "--git-url", "https://git.example.com/fleet")
	testkit.Equal(t, stdout, true, strings.Contains(stdout, "kept: here"))
	testkit.Equal(t, stderr, true, strings.Contains(stderr, "The values stay in the Application"))
}
