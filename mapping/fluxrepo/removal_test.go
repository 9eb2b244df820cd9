package fluxrepo_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

// applying returns a Kustomization in block style, with its spec last, so that a test can add patches to it.
func applying(name, path, more string) string {
	return object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name,
		"spec:\n  path: "+path+"\n  sourceRef: {kind: GitRepository, name: flux-system}"+more)
}

func releasesOf(t *testing.T, tree files, entry string) []string {
	t.Helper()
	set := testkit.Must(fluxrepo.WalkFS(t.Context(), inMemory(tree), entry, fluxrepo.Options{}))
	testkit.Equal(t, "findings of "+entry, nil, set.Findings)
	var names []string
	for _, r := range set.Input().HelmReleases {
		names = append(names, r.GetNamespace()+"/"+r.GetName())
	}
	return names
}

// TestPatchRemovesOneReleaseFromOneCluster makes each edit that is advised, and walks both clusters again.
func TestPatchRemovesOneReleaseFromOneCluster(t *testing.T) {
	base := files{
		"base/kustomization.yaml": "resources: [web.yaml, db.yaml]\n",
		"base/web.yaml":           release("web", ""),
		"base/db.yaml":            release("db", ""),
	}
	for name, test := range map[string]struct {
		files      files
		wantFile   string
		wantShared []string
	}{
		"an overlay for each cluster": {
			files: files{
				"clusters/west/apps.yaml": applying("apps", "./west", ""),
				"clusters/east/apps.yaml": applying("apps", "./base", ""),
				"west/kustomization.yaml": "resources: [../base]\nnamespace: shop\nnamePrefix: w-\n",
			},
			wantFile: "west/kustomization.yaml", wantShared: []string{"clusters/east"},
		},
		"one directory for both": {
			files: files{
				"clusters/west/apps.yaml": applying("apps", "./base", "\n  targetNamespace: shop"),
				"clusters/east/apps.yaml": applying("apps", "./base", ""),
			},
			wantFile: "clusters/west/apps.yaml", wantShared: []string{"clusters/east"},
		},
		"a Kustomization that both share": {
			files: files{
				"clusters/west/all.yaml": applying("all", "./shared", ""),
				"clusters/east/all.yaml": applying("all", "./shared", ""),
				"shared/apps.yaml":       applying("apps", "./base", ""),
			},
			wantFile: "clusters/west/all.yaml", wantShared: []string{"clusters/east"},
		},
		"another cluster that cannot be walked": {
			files: files{
				"clusters/west/apps.yaml": applying("apps", "./base", ""),
				"clusters/east/.keep":     "",
				"clusters/lab/apps.yaml":  applying("apps", "./${UNKNOWN}", ""),
			},
			wantFile: "clusters/west/apps.yaml", wantShared: []string{"clusters/lab"},
		},
		"one base for two teams of a cluster": {
			files: files{
				"clusters/west/apps.yaml":    applying("apps", "./teams", ""),
				"clusters/east/.keep":        "",
				"teams/kustomization.yaml":   "resources: [a, b]\n",
				"teams/a/kustomization.yaml": "resources: [../../base]\nnamespace: a",
				"teams/b/kustomization.yaml": "resources: [../../base]\nnamespace: b",
			},
			wantFile: "teams/kustomization.yaml",
		},
	} {
		t.Run(name, func(t *testing.T) {
			tree := maps.Clone(base)
			maps.Copy(tree, test.files)
			west, east := releasesOf(t, tree, "clusters/west"), releasesOf(t, tree, "clusters/east")
			opts := fluxrepo.Options{FindOtherEntries: true}
			set := testkit.Must(fluxrepo.WalkFS(t.Context(), inMemory(tree), "clusters/west", opts))
			removal := set.Removal(set.Input().HelmReleases[0])
			testkit.Equal(t, "file", test.wantFile, removal.File)
			testkit.Equal(t, "shared with", test.wantShared, removal.SharedWith)

			// Each release has a patch of its own, and the second must not undo the first.
			edit := "patches:\n" + removal.Patch + set.Removal(set.Input().HelmReleases[1]).Patch
			if strings.HasPrefix(removal.Instruction, "First give the Kustomization flux-system/apps in shared/") {
				tree["shared/apps.yaml"] += "  patches: []"
			}
			if strings.Contains(removal.Instruction, "Add this to spec.patches") {
				edit = "  " + strings.ReplaceAll(edit, "\n", "\n  ")
			}
			tree[removal.File] += edit
			testkit.Equal(t, "west", west[2:], releasesOf(t, tree, "clusters/west"))
			testkit.Equal(t, "east", east, releasesOf(t, tree, "clusters/east"))
		})
	}
}

func TestOtherEntryAtAnotherDepth(t *testing.T) {
	tree := inMemory(files{
		"clusters/prod/eu/apps.yaml": applying("apps", "./base", ""),
		"clusters/staging/apps.yaml": applying("apps", "./base", ""),
		"base/web.yaml":              release("web", ""),
	})
	set := testkit.Must(fluxrepo.WalkFS(t.Context(), tree, "clusters/prod/eu",
		fluxrepo.Options{FindOtherEntries: true}))
	testkit.Equal(t, "shared with", []string{"clusters/staging"}, set.Removal(set.Input().HelmReleases[0]).SharedWith)

	set = testkit.Must(fluxrepo.WalkFS(t.Context(), tree, "clusters/prod/eu", fluxrepo.Options{}))
	testkit.Equal(t, "the file to edit, without the search", "clusters/prod/eu/apps.yaml", set.Removal(set.Input().HelmReleases[0]).File)
}

func TestWhoElseMayApplyAFile(t *testing.T) {
	setsPath := func(dir string) string {
		return "resources: [../base]\npatches: [{target: {name: flux-system}, " +
			"patch: '[{\"op\": \"replace\", \"path\": \"/spec/path\", \"value\": \"./" + dir + "\"}]'}]"
	}
	for name, test := range map[string]struct {
		more        files
		wantEntries []string
		wantShared  []string
	}{
		"nobody": {wantEntries: []string{"clusters/prod/00"}},
		"a cluster that sets its path by a patch": {
			more:        files{"clusters/prod/01/kustomization.yaml": setsPath("clusters/prod/01")},
			wantEntries: []string{"clusters/prod/00", "clusters/prod/01"}, wantShared: []string{"clusters/prod/01"},
		},
		"an overlay for a cluster that is set up elsewhere": {
			more:        files{"edge/kustomization.yaml": "resources: [../apps/db.yaml]"},
			wantEntries: []string{"clusters/prod/00"}, wantShared: []string{"edge"},
		},
		"such an overlay that does not build": {
			more:        files{"edge/kustomization.yaml": "{resources: [../apps/db.yaml], patches: [{path: absent.yaml}]}"},
			wantEntries: []string{"clusters/prod/00"}, wantShared: []string{"edge"},
		},
		"a Kustomization that someone applies by hand": {
			more:        files{"manual/edge.yaml": applying("edge", "./apps", "")},
			wantEntries: []string{"clusters/prod/00"}, wantShared: []string{"apps"},
		},
		"an overlay of other files": {
			more:        files{"edge/kustomization.yaml": "resources: [web.yaml]", "edge/web.yaml": release("web", "")},
			wantEntries: []string{"clusters/prod/00"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			tree := files{
				"flux/sync.yaml":                        applying("flux-system", "./set-by-each-cluster", "") + applying("apps", "./apps", ""),
				"flux/kustomization.yaml":               "resources: [sync.yaml]",
				"clusters/prod/base/kustomization.yaml": "resources: [../../../flux]",
				"clusters/prod/00/kustomization.yaml":   setsPath("clusters/prod/00"),
				"apps/db.yaml":                          release("db", ""),
			}
			maps.Copy(tree, test.more)
			testkit.Equal(t, "the entries", test.wantEntries, testkit.Must(fluxrepo.Entries(inMemory(tree))))
			set := testkit.Must(fluxrepo.WalkFS(t.Context(), inMemory(tree), "clusters/prod/00", fluxrepo.Options{FindOtherEntries: true}))
			removal := set.Removal(set.Input().HelmReleases[0])
			testkit.Equal(t, "shared with", test.wantShared, removal.SharedWith)
			testkit.Equal(t, "the advice is a patch", test.wantShared != nil, removal.Patch != "")
		})
	}
}

func TestWaysToAFileThatAWalkDoesNotFollow(t *testing.T) {
	const variables = "\n  postBuild: {substituteFrom: [{kind: ConfigMap, name: absent}]}"
	object := func(apiVersion, kind, spec string) string {
		return "---\n{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {name: a, namespace: flux-system}, spec: {" + spec + "}}\n"
	}
	for name, test := range map[string]struct {
		// more are further files. A string that starts with "->" is a link.
		more       files
		wantShared []string
	}{
		"none": {more: files{"clusters/dr/apps.yaml": applying("apps", "./apps/dr", ""), "apps/dr/web.yaml": release("web", "")}},
		"a link to the directory": {
			files{"clusters/dr/apps.yaml": applying("apps", "./apps/dr", ""), "apps/dr": "->prod"}, []string{"clusters/dr"},
		},
		"a link within this cluster": {
			files{"clusters/prod/more.yaml": applying("more", "./apps/more", "\n  targetNamespace: more"), "apps/more": "->prod"}, []string{"clusters/prod"},
		},
		"a remote base": {files{
			"clusters/dr/apps.yaml":      applying("apps", "./apps/dr", ""),
			"apps/dr/kustomization.yaml": "resources: ['https://git.example.com/fleet.git//apps/prod?ref=main']",
		}, []string{"clusters/dr"}},
		"an artifact that is made from a directory": {files{
			"clusters/dr/apps.yaml": strings.Replace(applying("apps", "./prod", ""), "GitRepository, name: flux-system", "OCIRepository, name: apps", 1),
		}, []string{"clusters/dr"}},
		"an include": {files{
			"clusters/dr/apps.yaml": object("source.toolkit.fluxcd.io/v1", "GitRepository", "include: [{fromPath: apps/prod}]"),
		}, []string{"clusters/dr"}},
		"a ResourceSet whose inputs are not known": {files{
			"clusters/dr/apps.yaml": object("fluxcd.controlplane.io/v1", "ResourceSet",
				"inputsFrom: [{name: a}], resourcesTemplate: 'spec: {path: ./apps/<< inputs.env >>}'"),
		}, []string{"clusters/dr"}},
		"a variable whose default may not count": {files{
			"clusters/dr/apps.yaml": applying("layers", "./layers", variables),
			"layers/apps.yaml":      applying("apps", "'./apps/${ENV:=dev}'", ""), "apps/dev/web.yaml": release("web", ""),
		}, []string{"clusters/dr"}},
		"a Kustomization of the same name in a spoke": {files{
			"clusters/prod/spoke.yaml": applying("spoke", "./spoke", "\n  kubeConfig: {secretRef: {name: spoke}}"),
			"spoke/apps.yaml":          applying("apps", "./apps/prod", ""),
		}, []string{"clusters/prod"}},
	} {
		t.Run(name, func(t *testing.T) {
			root := testkit.Folder(t, files{
				"clusters/prod/sync.yaml": applying("flux-system", "./clusters/prod", "") + applying("apps", "./apps/prod", ""),
				"clusters/dr/sync.yaml":   applying("flux-system", "./clusters/dr", ""),
				"apps/prod/db.yaml":       release("db", ""),
			})
			for name, text := range test.more {
				if target, isLink := strings.CutPrefix(text, "->"); isLink {
					testkit.Check(os.Symlink(target, filepath.Join(root, name)))
				} else {
					testkit.Write(root, files{name: text})
				}
			}
			set := testkit.Must(fluxrepo.Walk(t.Context(), root, "clusters/prod", fluxrepo.Options{FindOtherEntries: true}))
			testkit.Equal(t, "shared with", test.wantShared, set.Removal(set.Input().HelmReleases[0]).SharedWith)
		})
	}
}

func TestRemovalFromAFileThatIsNotShared(t *testing.T) {
	set := testkit.Must(fluxrepo.WalkFS(t.Context(), inMemory(files{
		"cluster/all.yaml":          kustomization("listed", "") + kustomization("scanned", ""),
		"listed/kustomization.yaml": "resources: [a.yaml, b.yaml]",
		"listed/a.yaml":             release("a", ""),
		"listed/b.yaml":             object("v1", "Service", "b", "") + release("b", ""),
		"scanned/c.yaml":            release("c", ""),
	}), "cluster", fluxrepo.Options{FindOtherEntries: true}))
	var got []string
	for _, r := range set.Input().HelmReleases {
		removal := set.Removal(r)
		got = append(got, removal.Kustomization.Name+": "+removal.File+": "+removal.Instruction+removal.Patch)
	}
	testkit.Equal(t, "removals", []string{
		"listed: listed/a.yaml: Delete the file, its line in listed/kustomization.yaml, and any patch for it.",
		"listed: listed/b.yaml: Remove the HelmRelease flux-system/b, and any patch for it. " +
			"Leave the file's other objects.",
		"scanned: scanned/c.yaml: Delete the file. If it is the last in its directory, leave an empty file .keep there.",
	}, got)
}
