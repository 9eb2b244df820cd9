package cutover_test

import (
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"

	"github.com/argobridge/argobridge/internal/testkit"
	"github.com/argobridge/argobridge/mapping/cutover"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

// TestWhatHoldsOrBlocksAKustomization looks at the effect of one finding, so that no other can stand in for it.
func TestWhatHoldsOrBlocksAKustomization(t *testing.T) {
	const url = "https://git.example.com/fleet"
	source, app := fluxSource("GitRepository", "flux-system", url), fluxKustomization("app", "")
	createdOnce := manifestOf("v1", "Secret", "name: s, annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}", "stringData: {a: b}")
	for name, test := range map[string]struct {
		entry  string
		files  files
		remote bool
		// inMemory walks the files as an fs.FS.
		inMemory bool
		code     string
		want     finding.Effect
	}{
		"a target that is no pattern": {
			entry: source + fluxKustomization("app", "ignore: [{paths: [/data], target: {name: '('}}]"),
			code:  finding.InvalidInput, want: finding.Blocks,
		},
		"stringData that Flux writes once": {
			entry: source + app, files: listed(createdOnce, ""), code: finding.StringData, want: finding.Holds,
		},
		"an assumed bootstrap": {entry: source + settings(""), code: finding.Approximate, want: finding.Holds},
		"an OCI artifact": {
			entry: source + fluxSource("OCIRepository", "team", "oci://registry.example.com/team") +
				fluxKustomization("app", "sourceRef: {kind: OCIRepository, name: team}"),
			files: files{"team/app/a.yaml": settings("")}, code: finding.UnsupportedSource, want: finding.Holds,
		},
		"no source":               {entry: app, code: finding.MissingSource, want: finding.Blocks},
		"a remote for the source": {entry: app, remote: true, code: finding.MissingSource, want: finding.Holds},
		"no folder on disk":       {entry: source + app, inMemory: true, code: finding.BuildFailed, want: finding.Blocks},
	} {
		t.Run(name, func(t *testing.T) {
			tree := listed(settings(""), "")
			tree["cluster/all.yaml"], tree["team/README"] = test.entry, ""
			maps.Copy(tree, test.files)
			t.Chdir(testkit.Folder(t, tree))
			if test.remote {
				testkit.Must(testkit.Must(git.PlainInit(".", false)).CreateRemote(&config.RemoteConfig{Name: "origin", URLs: []string{url}}))
			}
			set := testkit.Must(fluxrepo.Walk(t.Context(), ".", "cluster", fluxrepo.Options{Sources: files{"team": "team"}}))
			if test.inMemory {
				set = testkit.Must(fluxrepo.WalkFS(t.Context(), os.DirFS("."), "cluster", fluxrepo.Options{}))
			}
			var findings []finding.Finding
			for _, k := range testkit.Must(cutover.Convert(t.Context(), set, cutover.Options{Kustomizations: true})).Kustomizations {
				findings = append(findings, k.Findings...)
			}
			if !slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Code == test.code && f.Effect == test.want }) {
				t.Errorf("no %s %s among %v", test.code, test.want, findings)
			}
		})
	}
}
