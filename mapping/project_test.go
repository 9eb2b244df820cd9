package mapping_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/mapping/finding"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
)

func TestCases(t *testing.T) {
	var wants map[string]struct {
		Fields   map[string]any
		Values   map[string]any
		Findings []string
		Blocked  string
	}
	testkit.Check(json.Unmarshal(testkit.Must(os.ReadFile("testdata/want.json")), &wants))
	releases := project(string(testkit.Must(os.ReadFile("testdata/releases.yaml"))), mapping.Options{})
	testkit.Equal(t, "releases", len(wants), len(releases))
	for _, r := range releases {
		t.Run(r.Name, func(t *testing.T) {
			want, codes := wants[r.Namespace+"/"+r.Name], testkit.Codes(r.Findings)
			if want.Blocked != "" {
				testkit.Equal(t, "codes", []string{"error:" + want.Blocked}, codes)
				testkit.Equal(t, "blocked", true, r.Application == nil)
				return
			}
			for path, value := range want.Fields {
				check(t, r.Application, path+": "+string(testkit.Must(json.Marshal(value))))
			}
			check(t, r.Application, "spec.syncPolicy.automated.enabled: false")
			var values map[string]any
			testkit.Check(yaml.Unmarshal([]byte(r.Application.Spec.Source.Helm.Values), &values))
			testkit.Equal(t, "values", want.Values, values)
			for _, code := range append(want.Findings, "not-rendered") {
				testkit.Equal(t, code, true, slices.Contains(codes, code))
			}
		})
	}
}

func TestProjection(t *testing.T) {
	const (
		on, off = "syncPolicy.automated.enabled: true", "syncPolicy.automated.enabled: false"
		patched = ", postRenderers: [{kustomize: {images: [{name: a, newTag: b}]}}]"
	)
	git := func(ref string) string {
		return source("GitRepository", "url: https://git.example.com/r.git, ref: {"+ref+"}")
	}
	oci := func(ref string) string {
		return source("OCIRepository", "url: oci://r.example.com/c/web, ref: {"+ref+"}")
	}
	chart := func(fields string) string { return strings.Replace(fromRepository, "version: 1.0.0", fields, 1) }
	with := func(fields string) string { return fromRepository + ", " + fields }
	old, wrapping := mapping.Options{ArgoVersion: "2.14"},
		mapping.Options{Git: mapping.GitLocation{URL: "ssh://git@git.example.com/r", Path: "argo", Revision: "master"}}
	for name, test := range map[string]struct {
		spec, objects string
		opts          mapping.Options
		// want has paths under the Application's spec, once an empty render is attached.
		want  string
		codes []string
	}{
		"defaults": {spec: fromRepository, want: on +
			", syncPolicy.automated.prune: true, syncPolicy.syncOptions: null, project: default"},
		"a partial version": {spec: chart("version: 1.10"), want: "source.targetRevision: 1.10.x"},
		"a major version":   {spec: chart("version: 2"), want: "source.targetRevision: 2.x"},
		"tag before semver": {spec: fromGit, objects: git("semver: 1.x, tag: v1, branch: b"), want: "source.targetRevision: v1"},
		"commit before all": {spec: fromGit, objects: git("commit: abc, name: refs/x, tag: v1"), want: "source.targetRevision: abc"},
		"an exact range":    {spec: fromGit, objects: git("semver: 1.2.3"), want: "source.targetRevision: =1.2.3"},
		"digest before all": {spec: fromOCI, objects: oci("digest: 'sha256:1', semver: 1.x, tag: a"),
			want: "source.targetRevision: 'sha256:1'"},
		"no OCI ref":   {spec: fromOCI, objects: oci(""), want: "source.targetRevision: latest"},
		"a tag filter": {spec: fromOCI, objects: oci("semver: 1.x, semverFilter: rc"), want: off, codes: []string{"no-equivalent"}},
		"OCI on 2.14": {spec: fromOCI, objects: oci("tag: 1.0.0_b"), opts: old,
			want: "source.repoURL: r.example.com/c, source.chart: web, source.targetRevision: 1.0.0+b"},
		"a digest on 2.14":  {spec: fromOCI, objects: oci("digest: 'sha256:1'"), opts: old, codes: []string{"error:unsupported-source"}},
		"automated on 2.14": {spec: fromRepository, opts: old, want: "syncPolicy.automated: {prune: true}"},
		"suspended on 2.14": {spec: with("suspend: true"), opts: old, want: "syncPolicy.automated: null"},
		"suspended":         {spec: with("suspend: true"), want: off},
		"a HelmChart": {spec: "chartRef: {kind: HelmChart, name: src}", objects: repository +
			source("HelmChart", "chart: web, sourceRef: {kind: HelmRepository, name: src}"), want: "source.chart: web"},
		"another artifact":  {spec: "chartRef: {kind: ExternalArtifact, name: src}", codes: []string{"error:unsupported-source"}},
		"both kinds of ref": {spec: with(fromOCI), codes: []string{"error:invalid-input"}},
		"a wrong type":      {spec: with("suspend: maybe"), codes: []string{"error:invalid-input"}},
		"a wrong word":      {spec: with("install: {crds: skip}"), codes: []string{"error:invalid-input"}},
		"a wrong duration":  {spec: with("interval: 5"), codes: []string{"error:invalid-input"}},
		"a nested typo":     {spec: with("install: {createNamspace: true}"), want: off, codes: []string{"unknown-field"}},
		"a dotted key":      {spec: with("install.createNamespace: true"), want: off, codes: []string{"unknown-field"}},
		"given twice": {spec: fromRepository, objects: repository +
			source("HelmRepository", "url: https://other.example.com"), codes: []string{"error:duplicate-object"}},
		"given twice, alike": {spec: fromRepository, objects: repository + repository + release("web", fromRepository), want: on},
		"a variable":         {spec: with("values: {a: '${HOST}'}"), want: off, codes: []string{"variable-left"}},
		"a literal variable": {spec: with("values: {a: '${HOST}'}"), opts: mapping.Options{LiteralVariables: []string{"HOST"}}, want: on},
		"an encrypted value": {spec: with("values: {a: 'ENC[AES256_GCM,data:x]'}"), codes: []string{"error:missing-values"}},
		"an unquoted tag":    {spec: with("values: {tag: 1.10}"), want: `source.helm.values: "tag: 1.1\n"`, codes: []string{"ambiguous-value"}},
		"a named cluster": {spec: fromRepository, opts: mapping.Options{DestinationName: "prod"},
			want: "destination: {name: prod, namespace: ns}"},
		"a kubeConfig": {spec: with("kubeConfig: {secretRef: {name: far}}"), want: off +
			", destination: {name: far, namespace: ns}", codes: []string{"approximate"}},
		"a known kubeConfig": {spec: with("kubeConfig: {secretRef: {name: far}}"),
			opts: mapping.Options{Clusters: map[string]string{"ns/far": "eu"}}, want: on + ", destination.name: eu"},
		"a new namespace": {spec: with("targetNamespace: t, install: {createNamespace: true}"),
			want: "syncPolicy.syncOptions: [CreateNamespace=true]"},
		"its own namespace": {spec: with("install: {createNamespace: true}"), want: "syncPolicy.syncOptions: null"},
		"CRDs skipped once": {spec: with("upgrade: {crds: Skip}"), want: "source.helm.skipCrds: null"},
		"a service account": {spec: with("serviceAccountName: team"), want: off, codes: []string{"approximate"}},
		"a service account that is enforced": {
			spec: with("serviceAccountName: team"), opts: mapping.Options{ServiceAccountsEnforced: true}, want: on,
		},
		"a signed artifact": {spec: fromOCI, objects: source("OCIRepository", "url: oci://r.example.com/web, verify: {provider: cosign}"),
			want: off, codes: []string{"no-equivalent"}},
		"a signed commit": {
			spec: strings.Replace(fromRepository, "HelmRepository", "GitRepository", 1), want: off, codes: []string{"no-equivalent"},
			objects: source("GitRepository", "url: https://git.example.com/r, ref: {tag: v1}, verify: {secretRef: {name: keys}}"),
		},
		"a token in the URL's query": {
			spec: fromRepository, objects: source("HelmRepository", "url: 'https://c.example.com/?sv=1&sig=abc'"), codes: []string{"error:secret-values"},
		},
		"a password that hides from the parser": {
			spec: fromRepository, objects: source("HelmRepository", "url: 'https://me:a/b@c.example.com'"), codes: []string{"error:invalid-input"},
		},
		"no validation": {
			spec: with("install: {disableSchemaValidation: true}, upgrade: {disableOpenAPIValidation: true}"),
			want: "source.helm.skipSchemaValidation: true, syncPolicy.syncOptions: [Validate=false]",
		},
		"force": {spec: with("upgrade: {force: true}"), want: "syncPolicy.syncOptions: [Replace=true]", codes: []string{"approximate"}},
		"force, server-side": {spec: with("install: {serverSideApply: true}, upgrade: {force: true}"),
			want: "syncPolicy.syncOptions: [ServerSideApply=true]"},
		"client-side again": {spec: with("upgrade: {serverSideApply: disabled}"), opts: mapping.Options{ServerSideApply: true},
			want: "syncPolicy.syncOptions: null"},
		"adopted": {spec: with("upgrade: {force: true}"), opts: mapping.Options{Sync: mapping.SyncAdopt},
			want: "syncPolicy: {}"},
		"retries": {spec: with("install: {remediation: {retries: 1}}, upgrade: {remediation: {retries: 3}}"),
			want: "syncPolicy.retry: {limit: 3}"},
		"retry on failure": {
			spec: with("upgrade: {strategy: {name: RetryOnFailure, retryInterval: 1m}}"),
			want: "syncPolicy.retry: {limit: 10, refresh: true, backoff: {duration: 1m0s, factor: 1, maxDuration: 1m0s}}",
		},
		"a branch like a range": {spec: fromGit, objects: git("branch: 1.x"), want: "source.targetRevision: refs/heads/1.x"},
		"an optional Secret": {spec: with("valuesFrom: [{kind: Secret, name: gone, optional: true}]"), want: off,
			codes: []string{"optional-values"}},
		"an optional ConfigMap": {spec: with("valuesFrom: [{kind: ConfigMap, name: gone, optional: true}]"), want: off,
			codes: []string{"optional-values"}},
		"hooks switched off": {spec: with("upgrade: {disableHooks: true}"), want: off, codes: []string{"no-equivalent"}},
		"ignored drift": {
			spec:  with("driftDetection: {mode: warn, ignore: [{paths: [/spec/replicas], target: {kind: Deployment}}]}"),
			codes: []string{"approximate"},
			want: "ignoreDifferences: [{group: '*', kind: Deployment, jsonPointers: [/spec/replicas]}], " +
				"syncPolicy.syncOptions: [RespectIgnoreDifferences=true]",
		},
		"drift that Flux never looks for": {spec: with("driftDetection: {ignore: [{paths: [/spec]}]}"),
			want: "ignoreDifferences: null", codes: []string{"approximate"}},
		"a whole object's drift": {spec: with("driftDetection: {mode: warn, ignore: [{paths: ['']}]}"),
			want: "ignoreDifferences: null", codes: []string{"no-equivalent"}},
		"values files": {spec: chart("valuesFiles: [values.yaml, ./a$b.yaml]"), want: on +
			", source.helm.valueFiles: [values.yaml, a$$b.yaml]"},
		"no default values": {spec: chart("valuesFiles: [prod.yaml]"), want: off, codes: []string{"approximate"}},
		"values files in Git": {
			spec: strings.Replace(fromGit, "chart: charts", "valuesFiles: [charts/web/values.yaml], chart: charts", 1), objects: git(""),
			want: on + ", source.helm.valueFiles: [/charts/web/values.yaml]",
		},
		"lost metadata": {spec: with("commonMetadata: {labels: {a: b}}"), want: off, codes: []string{"no-equivalent"}},
		"a wrapper": {spec: fromRepository + patched, opts: wrapping, want: "source: {repoURL: " +
			"'ssh://git@git.example.com/r', path: argo/wrappers/web, targetRevision: master}", codes: []string{"enable-helm"}},
		"a wrapper, with an integer that it would print as a float": {
			spec: with("valuesFrom: [{kind: ConfigMap, name: c, valuesKey: big, targetPath: a}]") + patched, opts: wrapping,
			objects: repository + holder("ConfigMap", "c", `data: {big: "1000000"}`), want: off, codes: []string{"approximate", "enable-helm"},
		},
		"an OCIRepository within the release": {
			spec: "chart: {kind: OCIRepository, spec: {url: 'oci://r.example.com/c/web', ref: {tag: 1.0.0}}}",
			want: "source.repoURL: 'oci://r.example.com/c/web', source.targetRevision: 1.0.0, " + on,
		},
		"the same, with a filter for its tags": {
			spec: "chart: {kind: OCIRepository, spec: {url: 'oci://r.example.com/c/web', ref: {tag: 1.0.0, semverFilter: rc}}}",
			want: off, codes: []string{"no-equivalent"},
		},
		"a HelmChart that says so":           {spec: strings.Replace(fromRepository, "chart: {spec", "chart: {kind: HelmChart, spec", 1), want: on},
		"a HelmChart with the other's field": {spec: chart("version: 1.0.0, url: 'oci://r.example.com/c/web'"), want: off, codes: []string{"unknown-field"}},
		"a HelmChart without a source":       {spec: "chart: {spec: {chart: web}}", codes: []string{"error:unsupported-source"}},
		"a wrapper, own Git":                 {spec: fromGit + patched, objects: git(""), opts: wrapping, want: on, codes: []string{"enable-helm"}},
		"a wrapper, another ref":             {spec: fromGit + patched, objects: git("branch: staging"), opts: wrapping, codes: []string{"error:post-renderers"}},
		"a wrapper, moving tag":              {spec: fromOCI + patched, objects: oci("tag: latest"), opts: wrapping, codes: []string{"error:post-renderers"}},
	} {
		t.Run(name, func(t *testing.T) {
			if test.objects == "" {
				test.objects = repository
			}
			r := project(release("web", test.spec)+test.objects, test.opts)[0]
			r.Attach(mapping.Rendered{})
			testkit.Equal(t, "codes", test.codes, testkit.Codes(r.Findings))
			testkit.Equal(t, "blocked", test.want == "", r.Application == nil)
			if r.Application != nil {
				check(t, r.Application.Spec, test.want)
			}
		})
	}
}

// TestStoredNames pins what is written into clusters. None of it may ever change.
func TestStoredNames(t *testing.T) {
	for spec, finalizers := range map[string]string{
		"": "[resources-finalizer.argocd.argoproj.io/background]",
		", uninstall: {deletionPropagation: foreground}": "[resources-finalizer.argocd.argoproj.io/foreground]",
		", uninstall: {deletionPropagation: orphan}":     "null",
	} {
		input := release("web", fromRepository+spec) + repository
		check(t, project(input, mapping.Options{})[0].Application,
			"metadata.annotations: {argobridge.github.io/helmrelease: ns/web}, metadata.finalizers: "+finalizers)
		check(t, project(input, mapping.Options{Sync: mapping.SyncAdopt})[0].Application, "metadata.finalizers: null")
	}
}

func TestHarnessLabels(t *testing.T) {
	releases := project(release("my-app", fromRepository)+release("my.app", fromRepository)+release("org", fromRepository)+repository,
		mapping.Options{HarnessEnvironment: "eu-prod"})
	check(t, releases[2].Application, "metadata.labels: {harness.io/envRef: eu_prod, harness.io/serviceRef: org_id}")
	testkit.Equal(t, "one service for two", false, maps.Equal(releases[0].Application.Labels, releases[1].Application.Labels))
}

func TestBadOptions(t *testing.T) {
	for _, opts := range []mapping.Options{
		{DestinationName: "a", DestinationServer: "b"}, {ArgoVersion: "2.13"}, {ArgoVersion: "x"}, {Sync: "always"},
		{ArgoNamespace: "A"}, {Project: "a b"}, {Git: mapping.GitLocation{Path: "../x"}},
	} {
		if _, err := mapping.ProjectAll(t.Context(), read(""), opts); err == nil {
			t.Errorf("%+v was accepted", opts)
		}
	}
}

func TestNames(t *testing.T) {
	existing := func(name, link string) string {
		return fmt.Sprintf("---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s, "+
			"annotations: {argobridge.github.io/helmrelease: %q}}}\n", name, link)
	}
	for name, test := range map[string]struct {
		releases, existing, want string
		qualify                  bool
	}{
		"no collision":       {releases: "a/x b/z", want: "x z"},
		"twins":              {releases: "a/x b/x", want: "a-x b-x"},
		"always qualified":   {releases: "a/x", qualify: true, want: "a-x"},
		"one twin exists":    {releases: "a/x b/x", existing: existing("x", "b/x"), want: "a-x x"},
		"an odd name stays":  {releases: "a/x", existing: existing("old", "a/x"), qualify: true, want: "old"},
		"a foreign name":     {releases: "a/x", existing: existing("x", ""), want: "a-x"},
		"qualified collides": {releases: "a/x b/x c/a-x", want: "a-x-1653a068 b-x a-x"},
	} {
		t.Run(name, func(t *testing.T) {
			keys, want := strings.Fields(test.releases), strings.Fields(test.want)
			for range 2 {
				input := repository + test.existing
				for _, key := range keys {
					input += release(key, strings.Replace(fromRepository, "name: src", "name: src, namespace: ns", 1))
				}
				var got []string
				for _, r := range project(input, mapping.Options{QualifyNames: test.qualify}) {
					got = append(got, r.Application.Name)
				}
				testkit.Equal(t, "names", want, got)
				slices.Reverse(keys)
				slices.Reverse(want)
			}
		})
	}
}

func TestWaves(t *testing.T) {
	input := repository
	for _, line := range []string{"top mid base", "mid base", "base", "loop1 loop2 base", "loop2 loop1", "after loop1",
		"self self", "lost gone"} {
		names, needs := strings.Fields(line), ""
		for _, name := range names[1:] {
			needs += "{name: " + name + "},"
		}
		input += release(names[0], fromRepository+", dependsOn: ["+needs+"]")
	}
	waves, codes := map[string]string{}, map[string][]string{}
	releases := project(input, mapping.Options{})
	for _, r := range releases {
		r.Attach(mapping.Rendered{})
		waves[r.Name] = r.Application.Annotations["argocd.argoproj.io/sync-wave"]
		if found := testkit.Codes(r.Findings); found != nil {
			codes[r.Name] = found
		}
	}
	cycle := []string{"error:dependency-cycle"}
	testkit.Equal(t, "waves",
		map[string]string{"top": "2", "mid": "1", "base": "", "loop1": "1", "loop2": "1", "after": "2", "self": "", "lost": ""}, waves)
	testkit.Equal(t, "codes", map[string][]string{"loop1": cycle, "loop2": cycle, "self": cycle, "lost": {"missing-dependency"}}, codes)
	testkit.Equal(t, "argocd-cm keys", 1, len(mapping.ArgoCDConfig(releases)))
}

func TestAttach(t *testing.T) {
	object := func(text string) *unstructured.Unstructured {
		var u unstructured.Unstructured
		testkit.Check(yaml.Unmarshal([]byte("{apiVersion: v1, kind: ConfigMap, "+text+"}"), &u))
		return &u
	}
	plain := []*unstructured.Unstructured{object("metadata: {name: a, labels: {x: z}}"), object("metadata: {name: b}")}
	one := func(text string) mapping.Rendered {
		return mapping.Rendered{Objects: []*unstructured.Unstructured{testkit.Object(text)}}
	}
	annotated := func(text string) mapping.Rendered {
		return one("apiVersion: v1, kind: ConfigMap, metadata: {annotations: {" + text + "}}")
	}
	stringData := []finding.Finding{{Code: "string-data", Severity: finding.Warning}}
	crd := one("apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a.example.com}")
	onBranch := "chart: {spec: {chart: web, reconcileStrategy: Revision, sourceRef: {kind: GitRepository, name: src}}}"
	sources := repository + source("OCIRepository", "url: oci://r.example.com/web") + source("GitRepository", "url: https://git.example.com/r")
	ranged, pin := strings.Replace(fromRepository, "1.0.0", "1.x", 1), mapping.Options{PinVersions: true}
	for name, test := range map[string]struct {
		spec     string
		opts     mapping.Options
		rendered mapping.Rendered
		want     string
		codes    []string
	}{
		"a large object": {
			rendered: mapping.Rendered{Objects: []*unstructured.Unstructured{object("data: {a: " + strings.Repeat("x", 262144) + "}")}},
			want:     "syncPolicy.syncOptions: [ServerSideApply=true]",
		},
		"hooks and kept objects": {
			rendered: mapping.Rendered{Objects: []*unstructured.Unstructured{
				object("metadata: {annotations: {helm.sh/hook: pre-upgrade}}"),
				object("metadata: {annotations: {helm.sh/resource-policy: keep}}"),
			}},
			codes: []string{"hook-reruns", "keep-policy"},
		},
		"a claim that is a hook": {
			rendered: one("apiVersion: v1, kind: PersistentVolumeClaim, metadata: {annotations: {helm.sh/hook: pre-install}}"),
			want:     "syncPolicy.automated.enabled: false", codes: []string{"hook-reruns"},
		},
		"a hook of Argo CD's alone": {rendered: annotated("argocd.argoproj.io/hook: Sync"), codes: []string{"hook-reruns"}},
		"a skipped object":          {rendered: annotated("argocd.argoproj.io/hook: Skip"), codes: []string{"approximate"}},
		"a pre-delete hook":         {rendered: annotated("helm.sh/hook: pre-delete")},
		"a pre-delete hook on 3.2": {rendered: annotated("helm.sh/hook: pre-delete"), opts: mapping.Options{ArgoVersion: "3.2"},
			codes: []string{"no-equivalent"}},
		"an object that may drift": {
			spec:     fromRepository + ", driftDetection: {mode: enabled}",
			rendered: annotated("helm.toolkit.fluxcd.io/driftDetection: disabled"),
			want:     "syncPolicy.automated: {enabled: true, prune: true}", codes: []string{"approximate"},
		},
		"an excluded kind": {
			rendered: one("apiVersion: v1, kind: Endpoints"), want: "syncPolicy.automated.enabled: false", codes: []string{"excluded-kind"},
		},
		"an excluded kind on 2.14": {rendered: one("apiVersion: v1, kind: Endpoints"), opts: mapping.Options{ArgoVersion: "2.14"}},
		"a version that Flux skips": {
			spec: ranged, opts: pin, rendered: mapping.Rendered{Objects: plain, Revision: "1.3"},
			want: "source.targetRevision: 1.x, syncPolicy.automated.enabled: false", codes: []string{"approximate"},
		},
		"a selector": {
			spec: fromRepository + ", driftDetection: {mode: warn, ignore: [{paths: [/data], target: {kind: " +
				"'Config.*', labelSelector: x=z}}]}", codes: []string{"approximate"},
			rendered: mapping.Rendered{Objects: plain},
			want:     "ignoreDifferences: [{kind: ConfigMap, name: a, namespace: ns, jsonPointers: [/data]}]",
		},
		"stringData on a sound version": {opts: mapping.Options{ArgoVersion: "3.4.4"},
			rendered: mapping.Rendered{Findings: stringData}, codes: []string{"string-data"}},
		"stringData on a faulty one": {
			opts: mapping.Options{ArgoVersion: "3.4.5"}, rendered: mapping.Rendered{Findings: stringData},
			want: "syncPolicy.automated.enabled: false", codes: []string{"error:string-data"},
		},
		"stringData on a version without its patch number": {
			opts: mapping.Options{ArgoVersion: "3.3"}, rendered: mapping.Rendered{Findings: stringData},
			want: "syncPolicy.automated.enabled: false", codes: []string{"error:string-data"},
		},
		"a range": {spec: ranged, rendered: mapping.Rendered{Objects: plain, Revision: "1.2.3"},
			want: "source.targetRevision: 1.2.3, syncPolicy.automated.enabled: true"},
		"a range that is to be followed": {
			spec: ranged, opts: mapping.Options{FollowVersions: true}, rendered: mapping.Rendered{Objects: plain, Revision: "1.2.3"},
			want: "source.targetRevision: 1.x, syncPolicy.automated.enabled: true", codes: []string{"floating-version"},
		},
		"a moving tag": {spec: fromOCI, rendered: mapping.Rendered{Objects: plain, Revision: "latest", Digest: "sha256:1"},
			want: "source.targetRevision: 'sha256:1'"},
		"a moving tag and a local copy": {spec: fromOCI, rendered: mapping.Rendered{Objects: plain},
			want: "source.targetRevision: latest, syncPolicy.automated.enabled: false", codes: []string{"floating-version"}},
		"a branch": {spec: onBranch, rendered: mapping.Rendered{Objects: plain, Revision: "abc"},
			want: "source.targetRevision: master, syncPolicy.automated.enabled: true", codes: []string{"floating-version"}},
		"a pinned branch": {spec: onBranch, opts: pin, rendered: mapping.Rendered{Objects: plain, Revision: "abc"},
			want: "source.targetRevision: abc"},
		"CRDs that Flux is told not to update": {
			spec: fromRepository + ", upgrade: {crds: Skip}", rendered: crd,
			want: "syncPolicy.automated.enabled: false", codes: []string{"approximate"},
		},
		"CRDs that Flux is told not to install": {
			spec: fromRepository + ", install: {crds: Skip}", rendered: crd,
			want: "syncPolicy.automated.enabled: false", codes: []string{"approximate"},
		},
		"a selector that the tracking label breaks": {
			spec: fromRepository + ", releaseName: other", opts: mapping.Options{ArgoVersion: "3.1", Tracking: "label"},
			rendered: one("apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: a}, " +
				"spec: {selector: {matchLabels: {app.kubernetes.io/instance: other}}}"),
			want: "syncPolicy.automated.enabled: false", codes: []string{"instance-label"},
		},
		"a pinned range": {spec: ranged, opts: pin, rendered: mapping.Rendered{Objects: plain, Revision: "1.2.3"},
			want: "source.targetRevision: 1.2.3"},
		"a pinned tag": {spec: fromOCI, opts: pin, rendered: mapping.Rendered{Objects: plain, Revision: "latest",
			Digest: "sha256:1"}, want: "source.targetRevision: 'sha256:1'"},
	} {
		t.Run(name, func(t *testing.T) {
			if test.spec == "" {
				test.spec = fromRepository
			}
			r := project(release("web", test.spec)+sources, test.opts)[0]
			r.Attach(mapping.Rendered{Findings: []finding.Finding{{Code: "render-failed", Severity: finding.Error}}})
			r.Attach(test.rendered)
			r.Attach(mapping.Rendered{Findings: stringData}) // too late
			testkit.Equal(t, "codes", test.codes, testkit.Codes(r.Findings))
			check(t, r.Application.Spec, test.want)
		})
	}
}

func TestRepositorySecrets(t *testing.T) {
	const registry = "url: oci://r.example.com/c, type: oci"
	login := holder("Secret", "login", "stringData: {username: me, password: hunter2, ca.crt: x}") +
		holder("Secret", "docker",
			`stringData: {.dockerconfigjson: '{"auths": {"r.example.com": {"username": "me", "password": "hunter2"}}}'}`)
	write := mapping.Options{WriteCredentials: true}
	for name, test := range map[string]struct {
		source string
		opts   mapping.Options
		want   string
		codes  []string
	}{
		"public": {source: "url: https://c.example.com", want: "stringData: null"},
		"a registry": {source: registry, want: "stringData: {type: helm, enableOCI: 'true', url: " +
			"r.example.com/c, name: src, project: default}, metadata.name: ns-helmrepository-src-489a5336"},
		"plain HTTP": {source: registry + ", insecure: true",
			want: "stringData.type: oci, stringData.url: 'oci://r.example.com/c/web', stringData.insecureOCIForceHttp: 'true'"},
		"keys to fill": {source: "url: https://c.example.com, secretRef: {name: login}",
			want: "stringData.type: helm, stringData.password: null", codes: []string{"repository-credentials"}},
		"absent": {source: "url: https://c.example.com, secretRef: {name: gone}", opts: write,
			want: "stringData.password: null", codes: []string{"repository-credentials"}},
		"credentials in the URL": {source: "url: 'https://me:hunter2@c.example.com'",
			want: "stringData.url: 'https://c.example.com', stringData.password: null", codes: []string{"repository-credentials"}},
		"credentials in the URL, on request": {source: "type: oci, url: 'oci://m%40e:hunter2@r.example.com/c'", opts: write,
			want: "stringData.url: r.example.com/c, stringData.username: m@e, stringData.password: hunter2"},
		"docker config": {source: registry + ", secretRef: {name: docker}", opts: write,
			want: "stringData.username: me, stringData.password: hunter2"},
	} {
		t.Run(name, func(t *testing.T) {
			r := project(release("web", fromRepository)+source("HelmRepository", test.source)+login, test.opts)[0]
			r.Attach(mapping.Rendered{})
			testkit.Equal(t, "codes", test.codes, testkit.Codes(r.Findings))
			testkit.Equal(t, "leaked", false, strings.Contains(string(testkit.Must(json.Marshal([]any{r, *r}))), "hunter2"))
			check(t, r.Repository, test.want)
		})
	}
}
