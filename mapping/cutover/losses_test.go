package cutover_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/cutover"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

const fleetURL = "https://git.example.com/fleet"

// section returns the text under a heading of the plan, or "".
func section(plan, heading string) string {
	_, text, _ := strings.Cut(plan, "\n## "+heading+"\n")
	text, _, _ = strings.Cut(text, "\n## ")
	return text
}

func TestThePlanAdvisesNoEditForWhatStaysWithFlux(t *testing.T) {
	bootstrap := strings.Replace(fluxKustomization("flux-system", ""), "./flux-system", "./cluster", 1)
	entry := bootstrap + fluxKustomization("app", "prune: true") + fluxKustomization("site", "")
	for name, test := range map[string]struct {
		db          string
		wantStaying []string
		wantEdits   []string
	}{
		"everything moves": {db: helmRelease("db", "")},
		"a release is blocked": {
			db:          helmRelease("db", "valuesFrom: [{kind: Secret, name: absent}]"),
			wantStaying: []string{"flux-system/flux-system", "flux-system/app"},
			wantEdits:   []string{"Kustomization flux-system/site", "flux-system/web"},
		},
		"a ResourceSet has no Application": {
			db:          manifestOf("fluxcd.controlplane.io/v1", "ResourceSet", "name: db", "spec: {}"),
			wantStaying: []string{"flux-system/flux-system", "flux-system/app"},
			wantEdits:   []string{"Kustomization flux-system/site", "flux-system/web"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			tree := listed(settings("")+test.db+helmRelease("web", ""), "")
			tree["site/a.yaml"] = manifestOf("v1", "ConfigMap", "name: site", "")
			migration := convertFleet(t, entry, tree, fluxrepo.Options{FindOtherEntries: true}, cutover.Options{})
			testkit.Must(migration.Write(t.Context(), "argocd"))
			plan := read("argocd", "PLAN.md")

			var staying, edits []string
			for line := range strings.Lines(section(plan, "Staying with Flux")) {
				if strings.HasPrefix(line, "| flux-system/") {
					staying = append(staying, strings.Fields(line)[1])
				}
			}
			for line := range strings.Lines(section(plan, "Edits in Git")) {
				if parts := strings.Split(line, "**"); len(parts) == 3 {
					edits = append(edits, parts[1])
				}
			}
			testkit.Equal(t, "what stays", test.wantStaying, staying)
			testkit.Equal(t, "what has an edit", test.wantEdits, edits)
			moves := test.wantStaying == nil
			testkit.Equal(t, "app is listed as moving", moves, strings.Contains(section(plan, "Kustomizations"), "flux-system/app"))
			testkit.Equal(t, "app syncs by itself", moves, strings.Contains(read("argocd", "applications/app.yaml"), "enabled: true"))
		})
	}
}

func TestARunWithoutARenderKeepsThePasswordsRule(t *testing.T) {
	dir := t.TempDir()
	convertInto(t, dir, oneShop(), mapping.Options{})
	before := read(dir, "applications/shop.yaml")

	// It has as many rules as the render gave.
	drifting := strings.Replace(oneShop(), "spec: {chart: {spec", "spec: {driftDetection: {mode: enabled, ignore: ["+
		"{paths: [/spec/replicas], target: {kind: Deployment}}, {paths: [/spec/ports], target: {kind: Service}}]}, chart: {spec", 1)
	opts := cutover.Options{Dir: dir,
		NoRender: true}
	migration := testkit.Must(cutover.Convert(t.Context(), readText(t, drifting), opts))
	testkit.Equal(t, "the findings", []string{"error:file-kept"}, testkit.Codes(testkit.Must(migration.Write(t.Context(), dir))))
	testkit.Equal(t, "the file", before, read(dir, "applications/shop.yaml"))
}

func TestARunWithoutValuesFilesDropsNoEditToOne(t *testing.T) {
	opts := cutover.Options{Dir: t.TempDir()}
	opts.Git.URL, opts.ChartsDir, opts.ValuesFiles = fleetURL, "../../examples/convert/sample/charts", true
	write := func() []finding.Finding {
		return testkit.Must(testkit.Must(cutover.Convert(t.Context(), readText(t, oneShop()), opts)).Write(t.Context(), opts.Dir))
	}
	write()
	testkit.Write(opts.Dir, files{"values/shop.yaml": read(opts.Dir, "values/shop.yaml") + "# Edited.\n"})
	opts.ValuesFiles = false
	testkit.Equal(t, "it is an error", true, finding.HasError(write()))
	testkit.Equal(t, "the Application reads the file", true, strings.Contains(read(opts.Dir, "applications/shop.yaml"), "values/shop.yaml"))
}

func TestASecondConversionKeepsWhatFinishedReleasesNeed(t *testing.T) {
	dir := t.TempDir()
	convert := func(input string) {
		opts := cutover.Options{Dir: dir, Root: "prod"}
		opts.Sync, opts.Git.URL, opts.ChartsDir = mapping.SyncAdopt, fleetURL, "../../examples/convert/sample/charts"
		testkit.Must(testkit.Must(cutover.Convert(t.Context(), readText(t, input), opts)).Write(t.Context(), dir))
	}
	convert(strings.Replace(oneShop(), "spec: {chart: {spec", "spec: {commonMetadata: {labels: {a: b}}, chart: {spec", 1))
	root := testkit.Must(os.OpenRoot(dir))
	defer root.Close()
	record := testkit.Must(outdir.ReadRecord(root.FS(), "shop"))
	testkit.Check(outdir.Folder{Root: root}.Finish(record, record.Adopted))

	// These two give argocd-cm another key.
	source, shop, _ := strings.Cut(oneShop(), "---\n")
	later := strings.Replace(shop, "{name: shop,", "{name: later,", 1)
	last := strings.Replace(strings.Replace(shop, "{name: shop,", "{name: last,", 1), "spec: {chart: {spec", "spec: {dependsOn: [{name: later}], chart: {spec", 1)
	convert(source + "---\n" + later + "---\n" + last)
	testkit.Equal(t, "the root syncs by itself", true, strings.Contains(read(dir, "root.yaml"), "automated"))
	for _, needed := range []string{"--enable-helm", "argoproj.io_Application"} {
		testkit.Equal(t, "argocd-cm gets "+needed, true, strings.Contains(read(dir, "argocd-cm.patch.yaml"), needed))
	}
}

func TestAFinishedTenantKeepsItsProject(t *testing.T) {
	tree, opts := listed(settings(""), ""), cutover.Options{}
	tree["site/a.yaml"], opts.Sync = manifestOf("v1", "ConfigMap", "name: site", ""), mapping.SyncAdopt
	dir, site := t.TempDir(), fluxKustomization("site", "")
	testkit.Must(convertFleet(t, site+fluxKustomization("app", "serviceAccountName: red"), tree, fluxrepo.Options{}, opts).Write(t.Context(), dir))
	root := testkit.Must(os.OpenRoot(dir))
	defer root.Close()
	record := testkit.Must(outdir.ReadRecord(root.FS(), "app"))
	testkit.Check(outdir.Folder{Root: root}.Finish(record, record.Adopted))

	testkit.Must(convertFleet(t, site, tree, fluxrepo.Options{}, opts).Write(t.Context(), dir))
	testkit.Equal(t, "the project is applied", true, strings.Contains(read(dir, "kustomization.yaml"), outdir.ProjectFile(record.Project)))
}

func TestPathsStartAtTheTopOfTheCheckout(t *testing.T) {
	charts := fluxSource("HelmRepository", "charts", "https://charts.example.com")
	for name, test := range map[string]struct {
		entry, remote, wantPrefix string
	}{
		"the directory is pushed as an artifact": {entry: charts, remote: fleetURL, wantPrefix: "kubernetes/"},
		"the checkout has no remote":             {entry: charts, wantPrefix: "kubernetes/"},
		"Flux reads the directory as a repository of its own": {
			entry: charts + fluxSource("GitRepository", "flux-system", fleetURL), remote: "https://git.example.com/other",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(testkit.Folder(t, files{
				"kubernetes/cluster/all.yaml": test.entry + helmRelease("db", "") + settings(""),
			}))
			if test.wantPrefix == "" {
				bootstrap := strings.Replace(fluxKustomization("flux-system", ""), "./flux-system", "./cluster", 1)
				testkit.Write(".", files{"kubernetes/cluster/sync.yaml": bootstrap})
			}
			if repository := testkit.Must(git.PlainInit(".", false)); test.remote != "" {
				testkit.Must(repository.CreateRemote(&config.RemoteConfig{Name: "origin", URLs: []string{test.remote}}))
			}
			opts := cutover.Options{Dir: "kubernetes/argocd", Checkout: "kubernetes", Root: "prod", Kustomizations: true}
			opts.NoRender, opts.ValuesFiles, opts.Git.URL = true, true, fleetURL
			set := testkit.Must(fluxrepo.Walk(t.Context(), "kubernetes", "cluster", fluxrepo.Options{}))
			m := testkit.Must(cutover.Convert(t.Context(), set, opts))
			testkit.Must(m.Write(t.Context(), opts.Dir))

			testkit.Equal(t, "the values file", "$values/"+test.wantPrefix+"argocd/values/db.yaml",
				m.Releases[0].Application.Spec.Sources[0].Helm.ValueFiles[0])
			testkit.Equal(t, "the root's path", test.wantPrefix+"argocd/applications", m.Root.Spec.Source.Path)
			testkit.Equal(t, "the overlay", test.wantPrefix+"argocd/kustomizations/flux-system", m.Kustomizations[0].Application.Spec.Source.Path)
			testkit.Equal(t, "what it builds", true,
				strings.Contains(read(opts.Dir, "kustomizations/flux-system/kustomization.yaml"), "../"+test.wantPrefix+"cluster/all.yaml"))
			testkit.Equal(t, "the file to edit", test.wantPrefix+"cluster/all.yaml",
				testkit.Must(outdir.ReadRecord(os.DirFS(opts.Dir), "db")).Removal.File)
		})
	}
}

func TestCredentialsAreWrittenOnlyWhereGitIgnoresThem(t *testing.T) {
	const secret = "out/repositories/retail-helmrepository-charts-"
	input := strings.Replace(oneShop(), "https://charts", "https://me:hunter2@charts", 1)
	for name, test := range map[string]struct {
		committed files
		// tracks commits the Secret's file before the conversion.
		tracks, wantWritten bool
	}{
		"our own .gitignore":               {wantWritten: true},
		"the user's own, without the file": {committed: files{"out/repositories/.gitignore": "*.bak"}},
		"the user's own, with the file":    {committed: files{"out/repositories/.gitignore": "*.yaml"}, wantWritten: true},
		"a file that Git tracks":           {tracks: true},
	} {
		t.Run(name, func(t *testing.T) {
			repository := chartserver.NewGit(t.TempDir())
			dir := filepath.Join(repository.Dir, "out")
			if test.tracks {
				convertInto(t, dir, strings.Replace(oneShop(), "url: https:", "type: oci, url: oci:", 1), mapping.Options{})
			}
			repository.Commit(test.committed)
			codes := convertInto(t, dir, input, mapping.Options{WriteCredentials: true})
			var holders []string
			for _, name := range append(list(repository.Dir, "out/*.*"), list(repository.Dir, "out/*/*.*l")...) {
				if strings.Contains(read(repository.Dir, name), "hunter2") {
					holders = append(holders, name[:min(len(name), len(secret))])
				}
			}
			if test.wantWritten {
				testkit.Equal(t, "the files with the password", []string{secret}, holders)
				return
			}
			testkit.Equal(t, "the files with the password", nil, holders)
			testkit.Equal(t, "it is an error", true, strings.Contains(strings.Join(codes, " "), "error:plaintext-secret"))
		})
	}
}

func TestAKustomizationDoesNotPruneWhatTheClusterMarks(t *testing.T) {
	marked := &corev1.ConfigMap{
		Namespace: "flux-system", Name: "settings", Labels: map[string]string{"kustomize.toolkit.fluxcd.io/prune": "disabled"}}
	cluster := fake.NewClientBuilder().WithObjects(marked).Build()
	prunes := func() bool {
		m := convertFleet(t, fluxKustomization("app", "prune: true"), listed(settings(""), ""), fluxrepo.Options{Cluster: cluster}, cutover.Options{})
		return m.Kustomizations[0].Application.Spec.SyncPolicy.Automated.GetPrune()
	}
	testkit.Equal(t, "it prunes", false, prunes())
	marked.Labels = nil
	testkit.Check(cluster.Update(context.Background(), marked))
	testkit.Equal(t, "it prunes, without the mark", true, prunes())
}
