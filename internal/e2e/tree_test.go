//go:build e2e

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/appcheck"
	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/finding"
)

// TestTreeIsArgoCDs starts at a chart, and goes through an overlay and a set. It has a cluster of its own, since it lists all Applications.
func TestTreeIsArgoCDs(t *testing.T) {
	t.Parallel()
	c := newCluster("tree", 12443).withSets().withArgoCD()
	c.startSetController()
	git, url := gitServer(t)
	spec := func(source string) string {
		return "{project: default, destination: {server: 'https://kubernetes.default.svc', namespace: argocd}, syncPolicy: {automated: {} }, " +
			"source: {repoURL: '" + url + "', " + source + "} }"
	}
	application := func(name, source string) string {
		return "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: '" + name + "', namespace: argocd}\nspec: " + spec(source) + "\n"
	}
	git.Commit(map[string]string{
		"root.yaml":                   application("root", "path: chart, helm: {parameters: [{name: stage, value: prod}]}"),
		"chart/Chart.yaml":            "{apiVersion: v2, name: apps, version: 1.0.0}",
		"chart/values.yaml":           "{stage: test, children: [overlay, sets]}",
		"chart/templates/all.yaml":    "{{ range .Values.children }}\n" + application("{{ . }}-{{ $.Values.stage }}", "path: {{ . }}") + "{{ end }}",
		"base/kustomization.yaml":     "resources: [app.yaml]",
		"base/app.yaml":               application("shop", "path: absent") + application("dropped", "path: teams/a, directory: {recurse: false}"),
		"overlay/kustomization.yaml":  "{resources: [../base], nameSuffix: -eu, patches: [{target: {name: shop}, path: patch.yaml}]}",
		"overlay/patch.yaml":          "- {op: replace, path: /spec/source/path, value: shop}",
		"shop/settings.yaml":          configMap("name: shop", "a: b"),
		"teams/a/settings.yaml":       "# Nothing yet.",
		"teams/b/settings.yaml":       configMap("name: b", "a: b"),
		"teams/.hidden/settings.yaml": configMap("name: hidden", "a: b"),
		"sets/teams.yaml": "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: teams}\nspec:\n" +
			"  generators: [{git: {repoURL: '" + url + "', revision: HEAD, directories: [{path: teams/*}]}}]\n" +
			"  template: {metadata: {name: 'team-{{path.basename}}'}, spec: " + spec("path: '{{path}}'") + "}\n",
	})
	nodes, findings, err := apprender.Tree(t.Context(), []string{git.Dir}, apprender.Repository{Sources: map[string]string{url: git.Dir}, Offline: true})
	testkit.Check(err)
	testkit.Equal(t, "findings", nil, findings)
	var ours []string
	for i := 0; i < len(nodes); i++ {
		nodes = append(nodes, nodes[i].Children...)
		ours = append(ours, nodes[i].Application.Name+"="+nodes[i].Application.Spec.Source.Path)
	}
	slices.Sort(ours)
	testkit.Equal(t, "Applications", 7, len(ours))

	c.kubectl("apply -f " + filepath.Join(git.Dir, "root.yaml"))
	c.await(t, "applications", `{range .items[*]}{.metadata.name}={.spec.source.path} {end}`, strings.Join(ours, " "))

	// The field that Argo CD drops from a child keeps its parent OutOfSync.
	report := testkit.Must(appcheck.Check(t.Context(), []string{git.Dir}, appcheck.Options{Sources: map[string]string{url: git.Dir}, Offline: true}))
	isDropped := func(f finding.Finding) bool {
		return f.Object.Name == "dropped-eu" && f.Field == "/spec/source/directory"
	}
	testkit.Equal(t, "a finding for the dropped field", true, slices.ContainsFunc(report.AllFindings(), isDropped))
	c.await(t, "app/dropped-eu", "{.status.sync.status}{.spec.source.directory}", "Synced")
	c.refresh(t, "overlay-prod")
	c.await(t, "app/overlay-prod", `{.status.resources[?(@.name=="dropped-eu")].status}`, "OutOfSync")
}
