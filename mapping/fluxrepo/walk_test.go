package fluxrepo_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

func object(apiVersion, kind, name, fields string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s, namespace: flux-system}\n%s\n", apiVersion,
		kind, name, fields)
}

// kustomization applies the directory of its own name, from this repository unless the fields say otherwise.
func kustomization(name, fields string) string {
	if !strings.Contains(fields, "sourceRef") {
		fields = "sourceRef: {kind: GitRepository, name: flux-system}, " + fields
	}
	return object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, "spec: {path: ./"+name+", "+fields+"}")
}

func release(name, fields string) string {
	return object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name,
		"spec: {chart: {spec: {chart: c, version: 1.10, sourceRef: {kind: HelmRepository, name: r, "+
			"namespace: flux-system}}}, "+fields+"}")
}

func resourceSet(fields string) string {
	return object("fluxcd.controlplane.io/v1", "ResourceSet", "s", "spec: {"+fields+"}")
}

// resourcesTemplate quotes the version, since the operator would pass it on as a number.
func resourcesTemplate(text string) string {
	return fmt.Sprintf("resourcesTemplate: %q", strings.ReplaceAll(text, "1.10", "'1.10'"))
}

func provider(fields string) string {
	return object("fluxcd.controlplane.io/v1", "ResourceSetInputProvider", "my-sizes", "spec: {"+fields+"}")
}

const imageMarker = `# {"$imagepolicy": "flux-system:web:tag"}` + "\n  "

type files = map[string]string

// walked is what a walk makes of one release.
type walked struct {
	Name, Wave string
	// Values are on one line.
	Values  string
	Blocked bool
	Codes   []string
}

func TestWalk(t *testing.T) {
	remote := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the walk asked for %s", r.URL)
	}))
	defer remote.Close()
	const (
		fromSecret = "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"
		patch      = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web, " +
			"namespace: flux-system}, spec: {values: {v: patched}}}"
	)
	web, usesV := release("web", ""), release("web", "values: {v: '${V}'}")
	secret := func(value string) string { return object("v1", "Secret", "vars", "stringData: {V: '"+value+"'}") }
	for name, test := range map[string]struct {
		entry string
		files files
		opts  fluxrepo.Options
		want  []walked
		// wantOfWalk has the codes of the findings that are about no release.
		wantOfWalk []string
	}{
		"directories without a kustomization": {
			entry: kustomization("a", "targetNamespace: t"),
			files: files{
				"a/x/web.yaml":           web,
				"a/y/kustomization.yaml": "resources: []",
				"a/y/unlisted.yaml":      release("no", ""),
				"a/.sops.yaml":           "a: b",
			},
			want: []walked{{Name: "t/web"}},
		},
		"nested patches and components": {
			entry: kustomization("a",
				`patches: [{target: {kind: Kustomization}, patch: '[{"op": "add", "path": "/spec/components", `+
					`"value": ["../c", "../gone"]}]'}]`),
			files: files{"a/b.yaml": kustomization("b", "ignoreMissingComponents: true"), "b/web.yaml": web,
				"c/kustomization.yaml": "kind: Component\npatchesStrategicMerge: [p.yaml]", "c/p.yaml": patch},
			want: []walked{{Name: "flux-system/web", Values: "v: patched"}},
		},
		"JSON patches": {
			entry: kustomization("a", ""),
			files: files{"a/web.yaml": web, "a/kustomization.yaml": "resources: [web.yaml]\n" +
				"patchesJson6902: [{target: {kind: HelmRelease, name: web}, path: p.yaml}]",
				"a/p.yaml": "- {op: add, path: /spec/values, value: {v: 1}}"},
			want: []walked{{Name: "flux-system/web", Values: "v: 1"}},
		},
		"a generator with a name reference": {
			entry: kustomization("a", "targetNamespace: flux-system"),
			files: files{"a/web.yaml": release("web", "valuesFrom: [{kind: ConfigMap, name: v}]"), "a/values.yaml": "v: made",
				"a/kustomization.yaml": "resources: [web.yaml]\nconfigurations: [c.yaml]\n" +
					"configMapGenerator: [{name: v, namespace: flux-system, files: [values.yaml]}]",
				"a/c.yaml": "nameReference: [{kind: ConfigMap, fieldSpecs: [{path: spec/valuesFrom/name, " +
					"kind: HelmRelease}]}]"},
			want: []walked{{Name: "flux-system/web", Values: "v: made"}},
		},
		"variables that are met later": {
			entry: kustomization("a", "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}") +
				kustomization("z", ""),
			files: files{"a/web.yaml": usesV, "z/vars.yaml": object("v1", "ConfigMap", "vars", "data: {V: '3'}")},
			want:  []walked{{Name: "flux-system/web", Values: "v: 3"}},
		},
		"no substitution": {
			entry: kustomization("a", ""), files: files{"a/web.yaml": usesV},
			want: []walked{{Name: "flux-system/web", Values: "v: ${V}"}},
		},
		"an undefined variable": {
			entry: kustomization("a", "postBuild: {substitute: {X: x}}"),
			files: files{"a/web.yaml": usesV},
			want:  []walked{{Name: "flux-system/web", Values: "v: null", Codes: []string{"empty-variable"}}},
		},
		"a Secret's variable": {
			entry: kustomization("a", fromSecret) + secret("hunter2"),
			files: files{"a/web.yaml": usesV + release("other", "")},
			want: []walked{
				{Name: "flux-system/web", Blocked: true, Codes: []string{"error:secret-values"}},
				{Name: "flux-system/other"},
			},
		},
		"a Secret's variable, allowed": {
			entry: kustomization("a", fromSecret) + secret("x"),
			files: files{"a/web.yaml": usesV},
			opts:  fluxrepo.Options{AllowSecretValues: true},
			want:  []walked{{Name: "flux-system/web", Values: "v: x"}},
		},
		"a Secret's variable through a child": {
			entry: kustomization("a", fromSecret) + secret("hunter2"),
			files: files{
				"a/b.yaml":   kustomization("b", "postBuild: {substitute: {W: 'x${V}'}}"),
				"b/web.yaml": release("web", "values: {v: '${W:0:4}'}") + release("other", ""),
			},
			want: []walked{
				{Name: "flux-system/web", Blocked: true, Codes: []string{"error:secret-values"}},
				{Name: "flux-system/other"},
			},
		},
		"an encrypted variable": {
			entry: kustomization("a", fromSecret) + secret("ENC[AES256_GCM,data:x]"),
			files: files{"a/web.yaml": usesV},
			opts:  fluxrepo.Options{AllowSecretValues: true},
			want:  []walked{{Name: "flux-system/web", Blocked: true, Codes: []string{"error:unresolved-variable"}}},
		},
		"an absent Secret": {
			entry: kustomization("a", fromSecret),
			files: files{"a/web.yaml": usesV + release("other", "values: {v: '${V:=d}'}")},
			want: []walked{
				{Name: "flux-system/web", Blocked: true, Codes: []string{"error:unresolved-variable"}},
				{Name: "flux-system/other", Values: "v: d", Codes: []string{"unresolved-variable"}},
			},
		},
		"an absent override": {
			entry: kustomization("a",
				"postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}, {kind: Secret, name: vars}]}") +
				object("v1", "ConfigMap", "vars", "data: {V: x}"),
			files: files{"a/web.yaml": usesV},
			want:  []walked{{Name: "flux-system/web", Values: "v: x", Codes: []string{"unresolved-variable"}}},
		},
		"a given variable": {
			entry: kustomization("a", fromSecret),
			files: files{"a/web.yaml": usesV},
			opts:  fluxrepo.Options{Variables: map[string]string{"V": "given"}},
			want:  []walked{{Name: "flux-system/web", Values: "v: given"}},
		},
		"remote resources": {
			entry: kustomization("a", ""),
			files: files{"a/web.yaml": web, "a/kustomization.yaml": "resources: [web.yaml, '" + remote.URL +
				"/base?token=hunter2']\n" +
				"configMapGenerator: [{name: x, files: ['k=" + remote.URL + "']}]\n" +
				"patches: [{patch: '" + patch +
				"'}, {patch: '{apiVersion: v1, kind: Service, metadata: {name: remote}}'}]"},
			want:       []walked{{Name: "flux-system/web", Values: "v: patched"}},
			wantOfWalk: []string{"remote-base"},
		},
		"a remote component": {
			entry: kustomization("a", ""),
			files: files{
				"a/web.yaml":           web,
				"a/kustomization.yaml": "resources: [web.yaml]\ncomponents: ['" + remote.URL + "/c']",
			},
			want:       []walked{{Name: "flux-system/web", Codes: []string{"remote-base"}}},
			wantOfWalk: []string{"remote-base"},
		},
		"a plugin with a URL": {
			entry: kustomization("a", ""),
			files: files{
				"a/kustomization.yaml": "transformers: [t.yaml]",
				"a/t.yaml":             object("builtin", "PatchTransformer", "t", "path: "+remote.URL),
			},
			wantOfWalk: []string{"error:build-failed"},
		},
		"what lies outside": {
			entry: kustomization("a", ""),
			files: files{
				"a/web.yaml":           web,
				"../outside.yaml":      release("outside", ""),
				"a/kustomization.yaml": "resources: [web.yaml, ../../outside.yaml, ../link.yaml]",
			},
			want:       []walked{{Name: "flux-system/web"}},
			wantOfWalk: []string{"error:invalid-input"},
		},
		"a broken neighbour": {
			entry:      kustomization("a", "") + kustomization("gone", ""),
			files:      files{"a/web.yaml": web, "a/bad.yaml": "a: [hunter2"},
			want:       []walked{{Name: "flux-system/web"}},
			wantOfWalk: []string{"error:build-failed", "error:invalid-input"},
		},
		"one object in two files": {
			entry: kustomization("a", ""), files: files{"a/one.yaml": web, "a/two.yaml": web + release("db", "")},
			want:       []walked{{Name: "flux-system/web"}, {Name: "flux-system/db"}},
			wantOfWalk: []string{"duplicate-object"},
		},
		"a foreign source": {
			entry:      kustomization("a", "") + kustomization("far", "sourceRef: {kind: GitRepository, name: other}"),
			files:      files{"a/.keep": "", "far/web.yaml": web},
			wantOfWalk: []string{"foreign-source"},
		},
		"a guessed source": {
			entry:      kustomization("a", "sourceRef: {kind: GitRepository, name: other}"),
			files:      files{"a/web.yaml": web},
			want:       []walked{{Name: "flux-system/web"}},
			wantOfWalk: []string{"foreign-source"},
		},
		"a mapped source": {
			entry: kustomization("far", "sourceRef: {kind: GitRepository, name: other}"),
			files: files{"../other/far/web.yaml": web},
			opts:  fluxrepo.Options{Sources: map[string]string{"other": "other"}},
			want:  []walked{{Name: "flux-system/web"}},
		},
		"an artifact": {
			entry: kustomization("made", "sourceRef: {kind: ExternalArtifact, name: art}") + kustomization("z", ""),
			files: files{"src/web.yaml": web, "src/skip.yaml": release("no", ""), "over.yaml": "spec: {values: {v: merged}}",
				"z/g.yaml": object("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "g",
					`spec: {sources: [{alias: r, kind: GitRepository, name: flux-system}],
  artifacts: [{name: art, copy: [{from: "@r/src/**", to: "@artifact/made/", exclude: ["skip*"]},
    {from: "@r/over.yaml", to: "@artifact/made/web.yaml", strategy: Merge}]}]}`)},
			want: []walked{{Name: "flux-system/web", Values: "v: merged"}},
		},
		"order through an empty Kustomization": {
			entry: kustomization("a", "dependsOn: [{name: b}]") + kustomization("b", "dependsOn: [{name: c}]") +
				kustomization("c", ""),
			files: files{
				"a/child.yaml":   kustomization("child", ""),
				"child/web.yaml": web,
				"b/.keep":        "",
				"c/db.yaml":      release("db", ""),
			},
			want: []walked{{Name: "flux-system/db"}, {Name: "flux-system/web", Wave: "1"}},
		},
		"cycles": {
			entry: kustomization("cluster", "") + kustomization("a", "dependsOn: [{name: b}]") +
				kustomization("b", "dependsOn: [{name: a}]"),
			files: files{
				"a/a.yaml": web + kustomization("a", "dependsOn: [{name: b}]"), "b/db.yaml": release("db", ""),
			},
			want: []walked{
				{Name: "flux-system/web", Codes: []string{"error:dependency-cycle"}},
				{Name: "flux-system/db", Codes: []string{"error:dependency-cycle"}},
			},
			wantOfWalk: []string{"error:dependency-cycle"},
		},
		"a parent that waits for its child": {
			entry: kustomization("cluster", "dependsOn: [{name: a}]") + kustomization("a", ""),
			files: files{"a/web.yaml": web + release("db", "")},
			want:  []walked{{Name: "flux-system/web"}, {Name: "flux-system/db"}},
		},
		"one release for two clusters": {
			entry: kustomization("a", "kubeConfig: {secretRef: {name: eu}}") +
				kustomization("b", "kubeConfig: {secretRef: {name: us}}"),
			files: files{"a/web.yaml": web, "b/web.yaml": web},
			want:  []walked{{Name: "flux-system/web", Blocked: true, Codes: []string{"error:duplicate-object", "approximate"}}},
		},
		"substitution without variables": {
			entry: kustomization("a", "postBuild: {substituteStrategy: Always}"),
			files: files{"a/web.yaml": release("web", "values: {v: '${V:=d}'}")},
			want:  []walked{{Name: "flux-system/web", Values: "v: d"}},
		},
		"a null variable": {
			entry: kustomization("a", "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}") +
				object("v1", "ConfigMap", "vars", "data: {V: null}"),
			files: files{"a/web.yaml": release("web", "values: {v: 'a${V}b'}")},
			want:  []walked{{Name: "flux-system/web", Values: "v: ab"}},
		},
		"a variable that loses its spelling": {
			entry: kustomization("a", "postBuild: {substitute: {V: '1.20'}}"),
			files: files{"a/web.yaml": usesV},
			want:  []walked{{Name: "flux-system/web", Values: "v: 1.2", Codes: []string{"ambiguous-value"}}},
		},
		"images of one name": {
			entry: kustomization("a", "images: [{name: app, newTag: b}]"),
			files: files{
				"a/web.yaml":           release("web", "values: {containers: [{image: app}]}"),
				"a/kustomization.yaml": "resources: [web.yaml]\nimages: [{name: app, newName: r/app, newTag: a}]",
			},
			want: []walked{{Name: "flux-system/web", Values: "containers: - image: r/app:b"}},
		},
		"a release that Flux leaves alone": {
			entry: kustomization("a", ""),
			files: files{
				"a/web.yaml": strings.Replace(web, "name: web",
					"name: web, annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}", 1),
			},
			want: []walked{{Name: "flux-system/web", Codes: []string{"suspended-parent"}}},
		},
		"what the bootstrap source ignores": {
			entry: kustomization("cluster", "") +
				object("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system", "spec: {ignore: old/}") + web,
			files: files{"cluster/old/db.yaml": release("db", "")},
			want:  []walked{{Name: "flux-system/web"}},
		},
		"another branch of this repository": {
			entry: kustomization("a", "sourceRef: {kind: GitRepository, name: team}") +
				object("source.toolkit.fluxcd.io/v1", "GitRepository", "team",
					"spec: {url: 'https://g.example.com/r', ref: {branch: team}}"),
			files: files{
				"a/web.yaml": web, ".git/HEAD": "ref: refs/heads/main\n",
				".git/config": "[remote \"origin\"]\nurl = https://g.example.com/r\n",
			},
			wantOfWalk: []string{"foreign-source"},
		},
		"a ResourceSet that does not expand": {
			entry:      resourceSet("resources: [{apiVersion: helm.toolkit.fluxcd.io/v2}]"),
			wantOfWalk: []string{"no-equivalent"},
		},
		"a ResourceSet with inputs": {
			entry: resourceSet("inputs: [{name: A b, size: 1}, {name: c, size: 2}, {name: c, size: 3}], " +
				resourcesTemplate(release("<< inputs.name | slugify >>", "values: {v: << inputs.size >>}"))),
			want: []walked{{Name: "flux-system/a-b", Values: "v: 1"}, {Name: "flux-system/c", Values: "v: 2"}},
		},
		"a ResourceSet that permutes its inputs with a static provider's": {
			entry: provider("type: Static, defaultValues: {size: 7}") +
				resourceSet("inputStrategy: {name: Permute}, inputs: [{name: a}, {name: b}], inputsFrom: [{name: my-sizes}], "+
					resourcesTemplate(release("<< inputs.s.name >>", "values: {v: << inputs.my_sizes.size >>}"))),
			want: []walked{{Name: "flux-system/a", Values: "v: 7"}, {Name: "flux-system/b", Values: "v: 7"}},
		},
		"a ResourceSet whose inputs only the cluster knows": {
			entry:      provider("type: GitHubPullRequest") + resourceSet("inputsFrom: [{name: my-sizes}], "+resourcesTemplate(web)),
			wantOfWalk: []string{"no-equivalent"},
		},
		"a ResourceSet that makes a Kustomization, and a copy of its variables": {
			entry: object("v1", "ConfigMap", "original", "data: {V: copied}") + resourceSet(resourcesTemplate(
				kustomization("a", "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}")+
					object("v1", "ConfigMap", "vars, annotations: {fluxcd.controlplane.io/copyFrom: flux-system/original}", ""))),
			files: files{"a/web.yaml": usesV},
			want:  []walked{{Name: "flux-system/web", Values: "v: copied"}},
		},
		"a ResourceSet that encodes a Secret's variable": {
			entry: kustomization("a", fromSecret) + secret("hunter2"),
			files: files{"a/set.yaml": resourceSet("inputs: [{v: '${V}'}], " +
				resourcesTemplate(release("web", "values: {v: << inputs.v | b64enc >>}")))},
			want: []walked{{Name: "flux-system/web", Blocked: true, Codes: []string{"error:secret-values"}}},
		},
		"a ResourceSet under a suspended parent": {
			entry: kustomization("a", "suspend: true"), files: files{"a/set.yaml": resourceSet(resourcesTemplate(web))},
			want: []walked{{Name: "flux-system/web", Codes: []string{"suspended-parent"}}},
		},
		"a Kustomization that is only an extra": {
			files: files{"a/web.yaml": web, "../extra.yaml": kustomization("a", "targetNamespace: t")},
			opts:  fluxrepo.Options{Extra: []string{"extra.yaml"}},
			want:  []walked{{Name: "t/web"}},
		},
		"an extra Kustomization that stands in for one with a remote parent": {
			entry: kustomization("far", "kubeConfig: {secretRef: {name: far}}"),
			files: files{"far/a.yaml": kustomization("a", ""), "a/web.yaml": web,
				"../extra.yaml": kustomization("a", "targetNamespace: t")},
			opts: fluxrepo.Options{Extra: []string{"extra.yaml"}},
			want: []walked{{Name: "t/web", Codes: []string{"approximate"}}},
		},
		"an image marker, and a neighbour with the same tag": {
			entry: kustomization("a", ""),
			files: files{"a/web.yaml": release("web", "values: {\n  v: '1.2.3' "+imageMarker+"}") + release("db", "values: {v: 1.2.3}")},
			want: []walked{
				{Name: "flux-system/web", Values: "v: 1.2.3", Codes: []string{"image-marker"}},
				{Name: "flux-system/db", Values: "v: 1.2.3"},
			},
		},
		"an image marker on a variable": {
			entry: kustomization("a", "postBuild: {substitute: {\n  V: v1 "+imageMarker+"}}"),
			files: files{"a/web.yaml": usesV + release("db", "values: {v: v1.5}")},
			want: []walked{
				{Name: "flux-system/web", Values: "v: v1", Codes: []string{"image-marker"}},
				{Name: "flux-system/db", Values: "v: v1.5"},
			},
		},
		"an image marker in a file of values": {
			entry: kustomization("a", "targetNamespace: flux-system"),
			files: files{
				"a/web.yaml": release("web", "valuesFrom: [{kind: ConfigMap, name: v}]"), "a/values.yaml": "v: v1 " + imageMarker,
				"a/kustomization.yaml": "{resources: [web.yaml], generatorOptions: {disableNameSuffixHash: true}, " +
					"configMapGenerator: [{name: v, files: [values.yaml]}]}",
			},
			want: []walked{{Name: "flux-system/web", Values: "v: v1", Codes: []string{"image-marker"}}},
		},
		"two releases of one Helm name": {
			entry: kustomization("a", ""), files: files{"a/web.yaml": web + release("twin", "releaseName: web")},
			want: []walked{
				{Name: "flux-system/web", Codes: []string{"shared-ownership"}},
				{Name: "flux-system/twin", Codes: []string{"shared-ownership"}},
			},
		},
		"a suspended parent for another cluster": {
			entry: kustomization("a", "suspend: true, kubeConfig: {secretRef: {name: far}}"),
			files: files{"a/web.yaml": web},
			want:  []walked{{Name: "flux-system/web", Codes: []string{"approximate", "suspended-parent"}}},
		},
		"a field of the wrong type": {
			entry: kustomization("a", "prune: [yes]") + kustomization("b", ""), files: files{"a/web.yaml": web, "b/api.yaml": release("api", "")},
			want: []walked{{Name: "flux-system/api"}}, wantOfWalk: []string{"error:build-failed"},
		},
		"a suspended ResourceSet": {
			entry: strings.Replace(resourceSet(resourcesTemplate(web)), "name: s,", "name: s, annotations: {fluxcd.controlplane.io/reconcile: disabled},", 1),
			want:  []walked{{Name: "flux-system/web", Codes: []string{"suspended-parent"}}},
		},
		"a checksum that the operator adds": {
			entry: resourceSet(resourcesTemplate(release("web", "values: {podAnnotations: {fluxcd.controlplane.io/checksumFrom: Secret/a/b}}"))),
			want: []walked{{
				Name: "flux-system/web", Values: "podAnnotations: fluxcd.controlplane.io/checksumFrom: Secret/a/b", Codes: []string{"no-equivalent"},
			}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			tree := files{
				"cluster/all.yaml": test.entry +
					object("source.toolkit.fluxcd.io/v1", "HelmRepository", "r", "spec: {url: https://c.example.com}"),
			}
			maps.Copy(tree, test.files)
			testkit.Check(os.Symlink("../outside.yaml", filepath.Join(testkit.Write("root", tree), "link.yaml")))
			set := testkit.Must(fluxrepo.Walk(t.Context(), "root", "cluster", test.opts))
			var got []walked
			all := slices.Clone(set.Findings)
			for _, r := range testkit.Must(mapping.ProjectAll(t.Context(), set.Input(), mapping.Options{})) {
				r.Attach(mapping.Rendered{})
				one := walked{Name: r.Namespace + "/" + r.Name, Blocked: r.Application == nil, Codes: testkit.Codes(r.Findings)}
				if a := r.Application; a != nil {
					one.Wave = a.Annotations["argocd.argoproj.io/sync-wave"]
					one.Values = strings.Join(strings.Fields(a.Spec.Source.Helm.Values), " ")
					testkit.Equal(t, "version", "1.10.x", a.Spec.Source.TargetRevision)
				}
				got, all = append(got, one), append(all, r.Findings...)
			}
			testkit.Equal(t, fmt.Sprint(all), test.want, got)
			testkit.Equal(t, "the codes of the walk", test.wantOfWalk, testkit.Codes(set.Findings))
			testkit.Equal(t, "leaked", false, strings.Contains(fmt.Sprint(all), "hunter2"))
		})
	}
}

func TestApplies(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.Write("root", files{
		"cluster/all.yaml": kustomization("listed", ""), "listed/kustomization.yaml": "resources: []",
		"cluster/own/kustomization.yaml": "resources: []", ".sourceignore": "hidden/",
	})
	set := testkit.Must(fluxrepo.Walk(t.Context(), "root", "cluster", fluxrepo.Options{}))
	for folder, want := range map[string]bool{
		"root/cluster": true, "root/cluster/new/argocd": true, "root/cluster/own": true,
		"root/cluster/own/argocd": false,
		"root/cluster/hidden":     false,
		"root/listed/argocd":      false,
		"root/argocd":             false,
		"cluster":                 false,
	} {
		testkit.Equal(t, folder, want, set.Applies(folder))
	}
}
