package cutover_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/changecases"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/appcheck"
	"github.com/argobridge/argobridge/mapping/appdiff"
	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/cutover"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

const (
	siteOverlay = "out/kustomizations/site/kustomization.yaml"
)

// movedFleet is a repository that has left Flux as a whole.
type movedFleet struct {
	*chartserver.Git
	t *testing.T
}

func newMovedFleet(t *testing.T) movedFleet {
	t.Helper()
	flux := func(group, kind, name, spec string) string {
		return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: flux-system}, spec: {%s}}\n", group, kind, name, spec)
	}
	applying := func(name, path, more string) string {
		return flux("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name,
			"prune: true, sourceRef: {kind: GitRepository, name: flux-system}, path: "+path+more)
	}
	f := movedFleet{chartserver.NewGit(t.TempDir()), t}
	f.Commit(chartserver.Chart{Name: "web", Version: "1.0.0", Files: map[string]string{"templates/a.yaml": note("web", "{{ .Values.a }} ")}}.Under("charts/web/"))
	f.Commit(map[string]string{
		"cluster/flux.yaml": flux("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system", "url: '"+fleetURL+"', ref: {branch: master}") +
			flux("source.toolkit.fluxcd.io/v1", "HelmRepository", "charts", "url: 'https://charts.example.com'") +
			applying("flux-system", "cluster", "") + applying("plain", "plain", ", postBuild: {substitute: {ZONE: a}}") +
			applying("site", "site", ", postBuild: {substituteFrom: [{kind: ConfigMap, name: variables}]}"),
		"cluster/variables.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: variables, namespace: flux-system}, data: {DOMAIN: old.example.com}}",
		"cluster/web.yaml": flux("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web",
			"interval: 1m, values: {a: one}, chart: {spec: {chart: web, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}"),
		"site/site.yaml": note("site", "${DOMAIN} ${REGION}"), "site/other.yaml": note("other", "fixed"), "plain/note.yaml": note("plain", "fixed"),
	})
	source := testkit.Must(fluxrepo.Walk(t.Context(), f.Dir, "cluster", fluxrepo.Options{Variables: map[string]string{"REGION": "eu"}}))
	out := filepath.Join(f.Dir, "out")
	migration := testkit.Must(cutover.Convert(t.Context(), source, cutover.Options{
		Dir: out, Checkout: f.Dir, Root: "root", Kustomizations: true, ValuesFiles: true, Sync: mapping.SyncAdopt,
		Git: mapping.GitLocation{URL: fleetURL, Revision: "master"}, ChartsDir: filepath.Join(f.Dir, "charts"),
	}))
	testkit.Must(migration.Write(t.Context(), out))
	folder := outdir.Folder{Root: testkit.Must(os.OpenRoot(out))}
	defer folder.Root.Close()
	for _, entry := range testkit.Must(folder.Entries()) {
		if !entry.Record.IsIdle() {
			testkit.Check(folder.Finish(entry.Record, entry.Record.Adopted))
		}
	}
	f.Commit(nil)
	return f
}

func note(name, text string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n  namespace: shop\ndata:\n  a: " + text + "\n"
}

// edit replaces a string in a file. Without an old text it writes the file, and without either it removes it.
func (f movedFleet) edit(name, old, replacement string) {
	content, _ := os.ReadFile(filepath.Join(f.Dir, name)) // A new file has none.
	if !bytes.Contains(content, []byte(old)) {
		f.t.Fatalf("%s lacks %q:\n%s", name, old, content)
	}
	if old != "" {
		replacement = strings.Replace(string(content), old, replacement, 1)
	}
	changecases.Write(f.Dir, map[string]string{name: replacement})
}

func (f movedFleet) repository() apprender.Repository {
	return apprender.Repository{Sources: map[string]string{fleetURL: f.Dir}, Offline: true, ChartsDir: filepath.Join(f.Dir, "charts")}
}

// check does what the program does, and returns the codes of the errors.
func (f movedFleet) check(fix bool) []string {
	paths := []string{f.Dir}
	first := testkit.Must(cutover.Check(f.t.Context(), paths, cutover.CheckOptions{Repository: f.repository(), Base: "HEAD", Fix: fix}))
	report := testkit.Must(appcheck.Check(f.t.Context(), paths, appcheck.Options{Repository: f.repository(), Base: "HEAD", Fix: fix, Also: first.Findings}))
	f.t.Log(report.AllFindings())
	return testkit.Codes(slices.DeleteFunc(report.AllFindings(), func(found finding.Finding) bool { return found.Severity != finding.Error }))
}

// deployed returns the lines that the change adds to live objects.
func (f movedFleet) deployed() (lines []string) {
	report := testkit.Must(appdiff.Diff(f.t.Context(), []string{f.Dir}, appdiff.Options{Repository: f.repository(), Base: "HEAD"}))
	for _, application := range report.Applications {
		for _, object := range application.Objects {
			if object.Kind == "ConfigMap" && object.Namespace == "shop" {
				_, text, _ := strings.Cut(object.Diff, "+  a: ")
				lines = append(lines, strings.TrimSpace(object.Change+" "+object.Name+" "+strings.Split(text, "\n")[0]))
			}
		}
	}
	return slices.Sorted(slices.Values(lines))
}

func TestEditsAfterTheMove(t *testing.T) {
	type edit struct{ file, old, replacement string }
	stale, dead := []string{"error:stale-overlay"}, []string{"error:dead-edit"}
	invalid := []string{"error:invalid-input"}
	newDomain := edit{"cluster/variables.yaml", "old.example", "new.example"}
	for name, test := range map[string]struct {
		edits []edit
		// before and after are the errors of a check and of its fix, and deployed is what Argo CD does then.
		before, after, deployed []string
	}{
		"a plain edit":         {edits: []edit{{"site/other.yaml", "fixed", "new"}}, deployed: []string{"changed other new"}},
		"a variable":           {edits: []edit{newDomain}, before: stale, deployed: []string{"changed site new.example.com eu"}},
		"a given variable":     {edits: []edit{{"out/variables.yaml", "REGION: eu", "REGION: us"}}, before: stale, deployed: []string{"changed site old.example.com us"}},
		"the use of one":       {edits: []edit{{"site/site.yaml", "${DOMAIN}", "www.${DOMAIN}"}}, before: []string{"error:render-failed", "error:stale-overlay"}, deployed: []string{"changed site www.old.example.com eu"}},
		"a new file":           {edits: []edit{{"site/api.yaml", "", note("api", "api.${DOMAIN}")}}, before: stale, deployed: []string{"added api api.old.example.com"}},
		"a renamed object":     {edits: []edit{{"site/site.yaml", "name: site", "name: www"}}, before: stale, deployed: []string{"added www old.example.com eu", "deleted site"}},
		"a first variable":     {edits: []edit{{"plain/note.yaml", "fixed", "in ${ZONE}"}}, before: stale, deployed: []string{"changed plain in a"}},
		"an unknown variable":  {edits: []edit{{"site/other.yaml", "fixed", "in ${NONE}"}}, before: stale, after: stale, deployed: []string{"changed other in ${NONE}"}},
		"the values file":      {edits: []edit{{"out/values/web.yaml", "one", "two"}}, deployed: []string{"changed web two"}},
		"a release's values":   {edits: []edit{{"cluster/web.yaml", "a: one", "a: two"}}, before: dead, after: dead},
		"a release's version":  {edits: []edit{{"cluster/web.yaml", "1.0.0", "2.0.0"}}, before: dead, after: dead},
		"its interval":         {edits: []edit{{"cluster/web.yaml", "1m", "2m"}}},
		"both places":          {edits: []edit{{"cluster/web.yaml", "a: one", "a: two"}, {"out/values/web.yaml", "one", "two"}}, deployed: []string{"changed web two"}},
		"a new release":        {edits: []edit{{"cluster/web.yaml", "---", "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: db, namespace: shop}}\n---"}}, before: dead, after: dead},
		"a removed release":    {edits: []edit{{"cluster/web.yaml", "", ""}}, before: []string{"error:dead-edit", "error:stale-overlay"}, after: dead},
		"the dead files":       {edits: []edit{{"cluster/web.yaml", "", ""}, {".argobridge.yaml", "", "accept: {dead-edit removal: Flux is gone}"}}, before: stale},
		"a removed component":  {edits: []edit{{"out/applications/web.yaml", "", ""}}, deployed: []string{"deleted web"}},
		"a root without prune": {edits: []edit{{"out/applications/web.yaml", "", ""}, {"out/root.yaml", "prune: true", "prune: false"}}, before: dead, after: dead},
		"an edited overlay": {
			edits:  []edit{newDomain, {siteOverlay, "patches:\n", "patches:\n- {target: {name: other}, patch: '- {op: add, path: /data/a, value: mine}'}\n"}},
			before: stale, deployed: []string{"changed other mine", "changed site new.example.com eu"},
		},
		"an edit that no longer fits": {
			edits: []edit{newDomain, {siteOverlay, "old.example.com eu", "mine"}}, before: stale, after: stale, deployed: []string{"changed site mine"},
		},
		"broken variables": {edits: []edit{{"out/variables.yaml", "REGION: eu", "REGION: ["}}, before: invalid, after: invalid},
	} {
		t.Run(name, func(t *testing.T) {
			f := newMovedFleet(t)
			for _, e := range test.edits {
				f.edit(e.file, e.old, e.replacement)
			}
			testkit.Equal(t, "the check", test.before, f.check(false))
			testkit.Equal(t, "its fix", test.after, f.check(true))
			testkit.Equal(t, "another check", test.after, f.check(false))
			testkit.Equal(t, "what is deployed", test.deployed, f.deployed())
		})
	}
}
