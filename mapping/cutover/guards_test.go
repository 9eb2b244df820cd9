package cutover_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"

	"github.com/argobridge/argobridge/internal/test/testkit"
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
		"a file that only Argo CD reads": {
			entry: source + fluxSource("GitRepository", "team", "https://git.example.com/team") +
				fluxKustomization("app", "sourceRef: {kind: GitRepository, name: team}"),
			files: files{"team/app/a.yaml": settings(""), "team/app/kustomization.yaml": "[", "team/.sourceignore": "kustomization.yaml"},
			code:  finding.BuildFailed, want: finding.Blocks,
		},
		"no source":               {entry: app, code: finding.MissingSource, want: finding.Blocks},
		"a remote for the source": {entry: app, remote: true, code: finding.MissingSource, want: finding.Holds},
		"no directory on disk":    {entry: source + app, inMemory: true, code: finding.BuildFailed, want: finding.Blocks},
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

func TestFailedProofQuotesNothingBesideASecretsValue(t *testing.T) {
	t.Chdir(testkit.Folder(t, files{
		"cluster/all.yaml": fluxSource("GitRepository", "flux-system", "https://git.example.com/fleet") +
			fluxSource("GitRepository", "team", "https://git.example.com/team") +
			manifestOf("v1", "Secret", "name: vars", "stringData: {P: hunter2}") +
			fluxKustomization("app", "sourceRef: {kind: GitRepository, name: team}, postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"),
		"team/app/a.yaml": manifestOf("v1", "ConfigMap", "name: a", "data: {p: '${P}'}"),
		// Flux does not see this file, and Argo CD's build fails with an error that quotes it.
		"team/app/kustomization.yaml": "resources: [hunter2]",
		"team/.sourceignore":          "kustomization.yaml",
	}))
	set := testkit.Must(fluxrepo.Walk(t.Context(), ".", "cluster", fluxrepo.Options{Sources: files{"team": "team"}, AllowSecretValues: true}))
	opts := cutover.Options{Kustomizations: true,
		AllowSecretValues: true}
	var said string
	for _, k := range testkit.Must(cutover.Convert(t.Context(), set, opts)).Kustomizations {
		said += fmt.Sprint(k.Findings)
	}
	if !strings.Contains(said, "could not build") || strings.Contains(said, "hunter2") {
		t.Errorf("the findings are %s", said)
	}
}
