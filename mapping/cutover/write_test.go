package cutover_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/cutover"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

func twins() string { return string(testkit.Must(os.ReadFile("testdata/twins.yaml"))) }

// oneShop is the first of the twins, from a public repository.
func oneShop() string {
	documents := strings.Split(strings.Replace(twins(), ", secretRef: {name: login}", "", 1), "---\n")
	return documents[0] + "---\n" + documents[1]
}

func readText(t *testing.T, input string) *fluxrepo.Set {
	t.Helper()
	return testkit.Must(fluxrepo.Read(t.Context(), []string{"-"}, fluxrepo.Options{Stdin: strings.NewReader(input)}))
}

// convertInto converts with the sample's chart, writes, and returns the codes of all errors and warnings of the directory.
func convertInto(t *testing.T, dir, input string, opts mapping.Options) []string {
	t.Helper()
	all := cutover.Options{Dir: dir}
	all.Options = opts
	all.ChartsDir, all.Fetcher = "../../examples/convert/sample/charts", fetch.New(fetch.Options{Offline: true})
	migration := testkit.Must(cutover.Convert(t.Context(), readText(t, input), all))
	return testkit.Codes(testkit.Must(migration.Write(t.Context(), dir)))
}

func list(dir, pattern string) []string { return testkit.Must(fs.Glob(os.DirFS(dir), pattern)) }

func read(dir, name string) string {
	return string(testkit.Must(os.ReadFile(filepath.Join(dir, name))))
}

func applied(dir string) string {
	_, resources, _ := strings.Cut(read(dir, "kustomization.yaml"), "resources:\n")
	return strings.Join(strings.Fields(strings.ReplaceAll(resources, "- ", "")), " ")
}

func TestFolderOfTheFirstReleaseIsConvertedIntoAgain(t *testing.T) {
	dir := t.TempDir()
	testkit.Check(os.CopyFS(dir, os.DirFS("testdata/first-release")))
	testkit.Equal(t, "findings", []string{"file-kept"},
		convertInto(t, dir, twins(), mapping.Options{Sync: mapping.SyncAdopt}))

	// The first release wrote the repository Secret without its credentials, and had it applied.
	testkit.Equal(t, "what is applied", "applications/outlet-shop.yaml applications/shop.yaml", applied(dir))
	testkit.Equal(t, "the first Application", read("testdata/first-release", "applications/shop.yaml"),
		read(dir, "applications/shop.yaml"))
	record := testkit.Must(outdir.ReadRecord(os.DirFS(dir), "shop"))
	testkit.Equal(t, "its record", "retail/shop", record.Key().String())
}

func TestRepositorySecretIsAppliedOnlyWithItsLogin(t *testing.T) {
	const second = `---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts, namespace: outlet},
 spec: {url: "https://charts.example.com/", secretRef: {name: login}}}
`
	const login = "---\n{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: retail}, " +
		"stringData: {password: p}}"
	input := strings.Replace(twins(), "name: charts, namespace: retail}}}}", "name: charts}}}}", 1) + second

	dir := t.TempDir()
	convertInto(t, dir, input, mapping.Options{})
	templates := list(dir, "repositories/*-*")
	testkit.Equal(t, "one file for the URL", 1, len(templates))
	testkit.Equal(t, "applied while it is unfilled", false, strings.Contains(applied(dir), "repositories"))

	filled := strings.TrimSuffix(templates[0], ".template")
	testkit.Write(dir, map[string]string{filled: read(dir, templates[0]) + "  password: p\n"})
	testkit.Equal(t, "findings once it is filled", nil, convertInto(t, dir, input, mapping.Options{}))
	testkit.Equal(t, "applied once it is filled", true, strings.Contains(applied(dir), filled))
	testkit.Equal(t, "kept out of Git", true,
		strings.Contains(read(dir, "repositories/.gitignore"), filepath.Base(filled)+"\n"))

	dir = t.TempDir()
	convertInto(t, dir, input+login, mapping.Options{WriteCredentials: true})
	testkit.Equal(t, "the one with credentials wins", list(dir, "repositories/retail-*.yaml"),
		list(dir, "repositories/*-*"))
	convertInto(t, dir, oneShop(), mapping.Options{})
	testkit.Equal(t, "still kept out of Git", true, strings.Contains(read(dir, "repositories/.gitignore"), "retail-"))
}

func TestSecretForACloudIdentityIsNotApplied(t *testing.T) {
	dir := t.TempDir()
	convertInto(t, dir, strings.Replace(oneShop(), "url: https:", "type: oci, provider: aws, url: oci:", 1),
		mapping.Options{})
	testkit.Equal(t, "what is applied", "applications/shop.yaml", applied(dir))
	testkit.Equal(t, "templates", 1, len(list(dir, "repositories/*.template")))
}

func TestApplicationOfAnotherClusterIsNotTakenOver(t *testing.T) {
	for name, test := range map[string]struct {
		first, second mapping.Options
		want          string
	}{
		"two destinations": {
			mapping.Options{DestinationName: "west"}, mapping.Options{DestinationName: "east"}, "retail-shop shop",
		},
		"two cluster names": {
			mapping.Options{DestinationName: "west", ClusterName: "west"},
			mapping.Options{DestinationName: "east", ClusterName: "east"}, "shop-east shop-west",
		},
		"a cluster name that comes later": {mapping.Options{}, mapping.Options{ClusterName: "west"}, "shop"},
		"one cluster by two spellings":    {mapping.Options{}, mapping.Options{DestinationName: "in-cluster"}, "shop"},
	} {
		dir := t.TempDir()
		convertInto(t, dir, oneShop(), test.first)
		convertInto(t, dir, oneShop(), test.second)
		testkit.Equal(t, name, test.want, strings.NewReplacer("applications/", "", ".yaml", "").Replace(applied(dir)))
	}
}

// TestWriteGuardsACallerWhoSkippedConvert gives Write releases that were named without the directory's Applications.
func TestWriteGuardsACallerWhoSkippedConvert(t *testing.T) {
	for name, test := range map[string]struct {
		input string
		opts  mapping.Options
	}{
		"a second Application for the release": {oneShop(), mapping.Options{QualifyNames: true}},
		"another release under the name":       {strings.ReplaceAll(oneShop(), "retail", "outlet"), mapping.Options{}},
	} {
		dir := t.TempDir()
		convertInto(t, dir, oneShop(), mapping.Options{})
		before := read(dir, "applications/shop.yaml")
		releases := testkit.Must(mapping.ProjectAll(t.Context(), readText(t, test.input).Input(), test.opts))
		releases[0].Attach(mapping.Rendered{})
		findings := testkit.Must(cutover.Migration{Releases: releases}.Write(t.Context(), dir))
		testkit.Equal(t, name+": the error", "error:file-kept", testkit.Codes(findings)[0])
		testkit.Equal(t, name+": the files", []string{"applications/shop.yaml"}, list(dir, "applications/*.yaml"))
		testkit.Equal(t, name+": the Application", before, read(dir, "applications/shop.yaml"))
	}
}

func TestFinishedReleaseIsNotConvertedOver(t *testing.T) {
	dir, adopt := t.TempDir(), mapping.Options{Sync: mapping.SyncAdopt}
	convertInto(t, dir, oneShop(), adopt)
	root := testkit.Must(os.OpenRoot(dir))
	defer root.Close()
	record := testkit.Must(outdir.ReadRecord(root.FS(), "shop"))
	testkit.Check(outdir.Folder{Root: root}.Finish(record, record.Adopted))

	plain := t.TempDir()
	convertInto(t, plain, oneShop(), mapping.Options{})
	want := read(plain, "applications/shop.yaml")
	testkit.Equal(t,
		"the finished file, against a conversion without adoption", want, read(dir, "applications/shop.yaml"))
	testkit.Equal(t, "from the old commit", []string{"file-kept"}, convertInto(t, dir, oneShop(), adopt))
	testkit.Equal(t, "without the release", nil,
		convertInto(t, dir, strings.ReplaceAll(oneShop(), "name: shop", "name: next"), adopt))
	testkit.Equal(t, "the file afterwards", want, read(dir, "applications/shop.yaml"))
	testkit.Equal(t, "what is applied", "applications/next.yaml applications/shop.yaml", applied(dir))
}

func TestFluxOwnReleaseMovesLast(t *testing.T) {
	dir := t.TempDir()
	convertInto(t, dir, strings.Replace(twins(), "{name: shop, namespace: outlet}\nspec: {chart: {spec: {chart: shop",
		"{name: flux, namespace: outlet}\nspec: {chart: {spec: {chart: flux-operator", 1), mapping.Options{})
	plan := read(dir, "PLAN.md")
	if shop := strings.Index(plan, "| retail/shop"); shop < 0 || shop > strings.Index(plan, "| outlet/flux") {
		t.Errorf("the order is wrong:\n%s", plan)
	}
}

func TestSharedFileIsReported(t *testing.T) {
	const apps = `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps, namespace: flux-system},
 spec: {path: base, sourceRef: {kind: GitRepository, name: flux-system}}}`
	root := testkit.Folder(t, map[string]string{
		"clusters/a/apps.yaml": apps, "clusters/b/apps.yaml": apps, "base/shop.yaml": oneShop(),
	})
	set := testkit.Must(fluxrepo.Walk(t.Context(), root, "clusters/a", fluxrepo.Options{FindOtherEntries: true}))
	for clusterName, want := range map[string][]string{
		"": {"not-rendered", "other-cluster", "shared-file"}, "a": {"not-rendered", "shared-file"},
	} {
		var opts cutover.Options
		opts.NoRender, opts.ClusterName = true, clusterName
		release := testkit.Must(cutover.Convert(t.Context(), set, opts)).Releases[0]
		testkit.Equal(t, "with the cluster name "+clusterName, want, testkit.Codes(release.Findings))
	}
}
