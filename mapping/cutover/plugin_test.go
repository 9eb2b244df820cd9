package cutover_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/cutover"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

func ExampleConvertToPlugin() {
	checkout, err := os.MkdirTemp("", "example")
	if err == nil {
		err = os.CopyFS(checkout, os.DirFS("../../examples/convert/testdata/fleet"))
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(checkout) //nolint:errcheck // It is a temporary directory.

	opts := cutover.Options{Checkout: checkout, Dir: filepath.Join(checkout, "argocd"), Root: "prod", NoRender: true}
	opts.Git.URL, opts.Git.Revision = "https://git.example.com/fleet.git", "main"
	migration, err := cutover.ConvertToPlugin(context.Background(), opts, cutover.PluginOptions{Entry: "clusters/prod", Image: "argobridge:3"})
	if err != nil {
		log.Fatal(err)
	}
	for _, parameter := range migration.Root.Spec.Source.Plugin.Parameters {
		fmt.Println(parameter.Name, *parameter.String_)
	}
	// Output:
	// object Kustomization/flux-system/flux-system
	// config argocd/plugin/plugin.yaml
}

func TestThePluginsDirectoryIsSafeToCommit(t *testing.T) {
	t.Parallel()
	checkout := t.TempDir()
	testkit.Check(os.CopyFS(checkout, os.DirFS("../../examples/convert/testdata/fleet")))
	opts := cutover.Options{Checkout: checkout, Dir: filepath.Join(checkout, "argocd"), Root: "prod", NoRender: true, Sync: mapping.SyncAdopt}
	opts.Git.URL, opts.Git.Revision = "https://git.example.com/fleet.git", "main"
	convert := func(opts cutover.Options) error {
		migration, err := cutover.ConvertToPlugin(t.Context(), opts, cutover.PluginOptions{Entry: "clusters/prod", Image: "argobridge:3"})
		if err == nil {
			_, err = migration.Write(t.Context(), opts.Dir)
		}
		return err
	}
	read := func(name string) string { return string(testkit.Must(os.ReadFile(filepath.Join(opts.Dir, name)))) }
	testkit.Check(convert(opts))
	record := read("plugin/cutover.record")
	testkit.Equal(t, "the root syncs by itself before the cut-over", false, strings.Contains(read("root.yaml"), "automated"))
	testkit.Equal(t, "the record has a digest of values", false, strings.Contains(record, `"name":"inputs"`))
	testkit.Check(convert(opts))
	testkit.Equal(t, "the record of a second run", record, read("plugin/cutover.record"))

	plain := testkit.Must(cutover.Convert(t.Context(), testkit.Must(fluxrepo.Walk(t.Context(), checkout, "clusters/prod", fluxrepo.Options{})), opts))
	_, err := plain.Write(t.Context(), opts.Dir)
	testkit.Equal(t, "plain Applications in that directory are refused", true, err != nil)
	opts.Dir = filepath.Join(checkout, "plain")
	testkit.Must(plain.Write(t.Context(), opts.Dir))
	testkit.Equal(t, "and the other way round", true, convert(opts) != nil)
	opts.Dir, opts.DestinationName = filepath.Join(checkout, "east"), "east"
	testkit.Equal(t, "another destination is refused", true, convert(opts) != nil)
}

func TestAReleaseThatThePluginCannotRenderIsAnError(t *testing.T) {
	t.Parallel()
	checkout := t.TempDir()
	testkit.Check(os.CopyFS(checkout, os.DirFS("../../examples/convert/testdata/fleet")))
	testkit.Write(checkout, map[string]string{"charts/db/templates/broken.yaml": `{{ fail "no" }}`})
	opts := cutover.Options{Checkout: checkout, Dir: filepath.Join(checkout, "argocd"), Root: "prod"}
	opts.Git.URL, opts.Git.Revision, opts.Fetcher = "https://git.example.com/fleet.git", "main", fetch.New(fetch.Options{Offline: true})
	migration := testkit.Must(cutover.ConvertToPlugin(t.Context(), opts, cutover.PluginOptions{Entry: "clusters/prod", Image: "argobridge:3"}))
	db := migration.Releases[slices.IndexFunc(migration.Releases, func(release *mapping.Release) bool { return release.Name == "db" })]
	testkit.Equal(t, fmt.Sprint(db.Findings), true, slices.Contains(testkit.Codes(db.Findings), "error:"+finding.RenderFailed))
}
