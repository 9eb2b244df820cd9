package fluxrepo_test

import (
	"maps"
	"path/filepath"
	"testing"
	"testing/fstest"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {tier: front}}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: web, image: "web:1", envFrom: [{configMapRef: {name: settings}}], env: [{name: A, value: a}]}
`

// TestBuildsEqualFluxOwn holds our builder and our substitution against Flux's library.
func TestBuildsEqualFluxOwn(t *testing.T) {
	const scaled = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 3}}"
	listed := func(fields string) files {
		return files{"app/kustomization.yaml": "resources: [web.yaml]\n" + fields, "app/patch.yaml": scaled}
	}
	scalars := release("db",
		"values: {day: 2024-01-02, at: 2024-01-02 03:04:05, word: on, octal: 0755, tag: 1.10, none: null}")
	for name, test := range map[string]struct {
		spec  string
		files files
	}{
		"a directory without a kustomization": {files: files{
			"app/deep/er/a.yml":          object("v1", "Service", "a", ""),
			"app/own/kustomization.yaml": "resources: [b.yaml]\nnamePrefix: own-",
			"app/own/b.yaml":             object("v1", "Service", "b", ""),
			"app/own/unlisted.yaml":      object("v1", "Service", "c", ""),
			"app/not-yaml.json":          `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "d"}}`,
		}},
		"folded texts": {files: files{
			"app/a.yaml": object("v1", "ConfigMap", "a", "data:\n  a: >-\n    one\n      deeper\n    two\n  b: >\n    one\n\n    two"),
		}},
		"names and a namespace": {
			spec: "targetNamespace: t, namePrefix: p-, nameSuffix: -s", files: listed("namespace: own"),
		},
		"patches in both places": {
			spec: `patches: [{target: {kind: Deployment}, patch: '[{"op": "replace", "path": "/spec/replicas", ` +
				`"value": 5}]'}]`,
			files: listed("patches: [{path: patch.yaml}]"),
		},
		"an image": {spec: "images: [{name: web, newName: r/web, newTag: '2'}]", files: listed("")},
		"a component": {
			spec: "components: [../extra, ../gone], ignoreMissingComponents: true",
			files: files{
				"extra/kustomization.yaml": "kind: Component\napiVersion: kustomize.config.k8s.io/v1alpha1\n" +
					"replicas: [{name: web, count: 2}]",
			},
		},
		"deprecated fields": {files: listed(`commonLabels: {team: a}
patchesStrategicMerge: [patch.yaml]
patchesJson6902:
- target: {group: apps, version: v1, kind: Deployment, name: web}
  patch: '[{"op": "add", "path": "/spec/paused", "value": true}]'`)},
		"a generator": {files: listed("namespace: shop\nconfigMapGenerator: [{name: settings, literals: [a=1]}]")},
		"a replacement with a pattern": {files: listed(`replacements:
- source: {kind: Deployment, fieldPath: metadata.labels.tier}
  targets: [{select: {name: "w.*"}, fieldPaths: [spec.template.spec.containers.0.env.0.value]}]`)},
		"scalars": {files: files{"app/db.yaml": scalars}},
		"variables": {
			spec: "postBuild: {substitute: {COUNT: '3', TEAM: shop, DAY: '2024-01-02', WORD: 'on'}}",
			files: files{
				"app/db.yaml": release("db",
					"values: {a: '${COUNT}', b: '${DAY}', c: '${WORD}', d: '$${KEPT}', e: '${GONE:=x}'}"),
				"app/ns.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: '${TEAM}'}}",
				"app/cm.yaml": "{apiVersion: v1, kind: ConfigMap, data: {a: '${TEAM}'},\n" +
					" metadata: {name: c, namespace: n1, " +
					"annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}}}",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			tree := files{"cluster/app.yaml": kustomization("app", test.spec), "app/web.yaml": deployment}
			maps.Copy(tree, test.files)
			root := testkit.Folder(t, tree)
			set := testkit.Must(fluxrepo.Walk(t.Context(), root, "cluster", fluxrepo.Options{}))
			testkit.Equal(t, "findings", nil, set.Findings)
			build := set.Builds()[1]
			var ours []string
			for _, applied := range build.Objects {
				ours = append(ours, withoutVersion(applied.Object.Object))
			}
			testkit.Equal(t, "objects", buildWithFlux(t, root, build.Kustomization), ours)
		})
	}
}

func buildWithFlux(t *testing.T, root string, kustomization *unstructured.Unstructured) []string {
	t.Helper()
	dir := filepath.Join(root, "app")
	testkit.Must(fluxkustomize.NewGenerator(root, *kustomization).WriteFile(dir))
	var objects []string
	for _, resource := range testkit.Must(fluxkustomize.SecureBuild(root, dir, false)).Resources() {
		dryRun := fluxkustomize.SubstituteWithDryRun(true)
		testkit.Must(fluxkustomize.SubstituteVariables(t.Context(), nil, *kustomization, resource, dryRun))
		var object unstructured.Unstructured
		testkit.Check(object.UnmarshalJSON(testkit.Must(resource.MarshalJSON())))
		objects = append(objects, withoutVersion(object.Object))
	}
	return objects
}

// withoutVersion leaves out the chart's version, whose spelling we keep on purpose where Flux reads 1.10 as a number.
func withoutVersion(object map[string]any) string {
	object = jsontree.Clone(object)
	unstructured.RemoveNestedField(object, "spec", "chart", "spec", "version")
	return jsontree.Canonical(object)
}

func inMemory(tree files) fstest.MapFS {
	repository := fstest.MapFS{}
	for name, text := range tree {
		repository[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return repository
}

func TestBuildDoesNotDependOnAnEarlierOne(t *testing.T) {
	const schema = `{"definitions": {"v2.HelmRelease": {"type": "object",
 "x-kubernetes-group-version-kind": [{"group": "helm.toolkit.fluxcd.io", "kind": "HelmRelease", "version": "v2"}],
 "properties": {"spec": {"type": "object", "properties": {"values": {"type": "object", "properties": {"env": {"type": "array",
  "items": {"type": "object"}, "x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}}}}}}}}}`
	tree := files{
		"cluster/all.yaml": kustomization("merging", "") + kustomization("plain", ""), "merging/schema.json": schema,
	}
	for name, openAPI := range map[string]string{"merging": "openapi: {path: schema.json}", "plain": ""} {
		tree[name+"/web.yaml"] = release(name, "values: {env: [{name: OLD}]}")
		tree[name+"/patch.yaml"] = release(name, "values: {env: [{name: NEW}]}")
		tree[name+"/kustomization.yaml"] = "resources: [web.yaml]\npatches: [{path: patch.yaml}]\n" + openAPI
	}
	got := map[string]string{}
	for _, r := range testkit.Must(fluxrepo.WalkFS(t.Context(), inMemory(tree), "cluster", fluxrepo.Options{})).Input().HelmReleases {
		got[r.GetName()] = jsontree.Canonical(jsontree.Get[any](r.Object, "spec", "values", "env"))
	}
	testkit.Equal(t, "env",
		map[string]string{"merging": `[{"name":"NEW"},{"name":"OLD"}]`, "plain": `[{"name":"NEW"}]`}, got)
}

func TestAnyIgnorePatternReplacesTheDefaults(t *testing.T) {
	for patterns, want := range map[string]int{"": 0, "# only a comment": 0, "*.md": 1} {
		tree := files{".sourceignore": patterns, "apps/cloudbuild.yaml": release("db", ""), "apps/.keep": ""}
		set := testkit.Must(fluxrepo.WalkFS(t.Context(), inMemory(tree), "apps", fluxrepo.Options{}))
		testkit.Equal(t, "releases with the patterns "+patterns, want, len(set.Input().HelmReleases))
	}
}

func TestBuildsHaveClusterSourceAndObjects(t *testing.T) {
	team := func(name, more string) string {
		return object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, "spec: {path: ./team, "+more+
			"sourceRef: {kind: GitRepository, name: flux-system}, postBuild: {substitute: {TEAM: "+name+"}}}")
	}
	set := testkit.Must(fluxrepo.WalkFS(t.Context(), inMemory(files{
		"cluster/all.yaml": team("red", "commonMetadata: {labels: {a: b}}, ") +
			team("blue", "kubeConfig: {secretRef: {name: far}}, ") + kustomization("gone", ""),
		"team/ns.yaml": "# A team.\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: ${TEAM}",
	}), "cluster", fluxrepo.Options{}))

	type summary struct {
		Cluster, Source, Path, Namespace string
		Labels                           map[string]string
		Line                             int
		Failed                           bool
	}
	var got []summary
	for _, build := range set.Builds()[1:] {
		s := summary{
			Cluster: build.KubeConfig.Name, Source: build.Source.String(), Path: build.Path, Failed: build.Failed,
		}
		for _, applied := range build.Objects {
			s.Namespace, s.Labels = applied.Object.GetName(), applied.Object.GetLabels()
			s.Line = applied.Origin.LineOf("/metadata/name")
		}
		got = append(got, s)
	}
	const source = "GitRepository flux-system/flux-system"
	testkit.Equal(t, "builds", []summary{
		{Source: source, Path: "team", Namespace: "red", Labels: map[string]string{"a": "b"}, Line: 5},
		{Cluster: "far", Source: source, Path: "team", Namespace: "blue", Line: 5},
		{Source: source, Path: "gone", Failed: true},
	}, got)
	testkit.Equal(t, "what remains", []fluxrepo.Object{
		{Kind: "Namespace", Name: "red", File: "team/ns.yaml"}, {Kind: "Namespace", Name: "blue", File: "team/ns.yaml"},
	}, set.Others)
}
