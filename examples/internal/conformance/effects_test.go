package conformance

import (
	"cmp"
	"maps"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/bridge"
	"github.com/argobridge/argobridge/mapping/cutover"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/naming"
)

const (
	fromRepository = "chart: {spec: {chart: web, version: 1.0.0, sourceRef: {kind: HelmRepository, name: src}}}"
	plainTemplate  = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}"
)

func document(apiVersion, kind, metadata, fields string) string {
	return "---\n{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {" + metadata + "}, " + fields + "}\n"
}

func helmRelease(name, spec string) string {
	return document("helm.toolkit.fluxcd.io/v2", "HelmRelease", "namespace: ns, name: "+name, "spec: {"+spec+"}")
}

func fluxSource(kind, spec string) string {
	return document("source.toolkit.fluxcd.io/v1", kind, "namespace: ns, name: src", "spec: {"+spec+"}")
}

func holder(kind, name, fields string) string {
	return document("v1", kind, "namespace: ns, name: "+name, fields)
}

// webWith returns the release web with more in its spec, and its source.
func webWith(spec string) string {
	return helmRelease("web", fromRepository+", "+spec) +
		fluxSource("HelmRepository", "url: https://charts.example.com")
}

// liveWeb returns the release web as a cluster has it.
func liveWeb(ready, attempted, valuesDigest string) string {
	status := `status: {conditions: [{type: Ready, status: "` + ready + `"}], lastAttemptedRevision: ` + attempted +
		", history: [{status: deployed, version: 1, chartVersion: 1.0.0, configDigest: '" + valuesDigest + "'}]}"
	return strings.Replace(webWith(""), "spec: {chart", status+", spec: {chart", 1)
}

// effectCase is an input whose first release has a finding with the code and the effect, and no other that counts.
type effectCase struct {
	code   string
	effect finding.Effect
	// input is read as a file, unless parent is set. Then a Kustomization with those fields applies it.
	input, parent string
	// kustomizationFile is the one beside the input, if there is one.
	kustomizationFile string
	template          string
	opts              mapping.Options
	kubeVersion       string
	noRender          bool
	// needsMoreThanChart is set if the finding comes from other inputs, or from the rendered objects themselves.
	needsMoreThanChart bool
	// isForFirstInstall is set if the trouble cannot come to objects that are live already.
	isForFirstInstall bool
}

func effectCases() map[string]effectCase {
	cases := firstRenderCases()
	maps.Copy(cases, lifeCases())
	return cases
}

func firstRenderCases() map[string]effectCase {
	const (
		holds, blocks = finding.Holds, finding.Blocks
		noValues      = "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
		fromSecret    = "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"
		remote        = "kubeConfig: {secretRef: {name: far}}"
	)
	web, usesVariable := webWith(""), webWith("values: {a: '${V}'}")
	configMap := func(metadata, fields string) string { return document("v1", "ConfigMap", metadata, fields) }
	existing := func(name string) string { return document("argoproj.io/v1alpha1", "Application", "name: "+name, "") }
	return map[string]effectCase{
		"a plain release":        {input: web, effect: finding.Informs},
		"a live release at rest": {input: liveWeb("True", "1.0.0", noValues), effect: finding.Informs},

		"a wrong type": {code: "invalid-input", effect: blocks, input: webWith("suspend: maybe")},
		"a malformed variable": {
			code:   "invalid-input",
			effect: blocks,
			input:  webWith("values: {a: '${'}"),
			parent: "postBuild: {substitute: {A: a}}",
		},
		"a release twice": {code: "duplicate-object", effect: blocks, input: web + webWith("values: {a: b}")},
		"no source":       {code: "missing-source", effect: blocks, input: helmRelease("web", fromRepository)},
		"a Bucket": {
			code:   "unsupported-source",
			effect: blocks,
			input:  strings.Replace(web, "kind: HelmRepository, name", "kind: Bucket, name", 1),
		},
		"absent values": {
			code: "missing-values", effect: blocks, input: webWith("valuesFrom: [{kind: ConfigMap, name: gone}]"),
		},
		"encrypted values": {
			code: "missing-values", effect: blocks, input: webWith("values: {a: 'ENC[AES256_GCM,data:x]'}"),
		},
		"values as text": {code: "invalid-values", effect: blocks, input: webWith("values: 'a: b'")},
		"values from a Secret": {
			code: "secret-values", effect: blocks,
			input: webWith("valuesFrom: [{kind: Secret, name: s}]") +
				holder("Secret", "s", "stringData: {values.yaml: 'a: b'}"),
		},
		"a variable from a Secret": {
			code: "secret-values", effect: blocks, parent: fromSecret,
			input: usesVariable + holder("Secret", "vars", "stringData: {V: x}"),
		},
		"an unknown variable": {code: "unresolved-variable", effect: blocks, input: usesVariable, parent: fromSecret},
		"patches and no Git": {
			code:   "post-renderers",
			effect: blocks,
			input:  webWith("postRenderers: [{kustomize: {images: [{name: a}]}}]"),
		},
		"no free name": {
			code:   "name-collision",
			effect: blocks,
			input:  web + existing("web") + existing("ns-web") + existing(uniqueWeb),
		},
		"one kubeconfig name for two clusters": {
			code:   "ambiguous-cluster",
			effect: blocks,
			opts:   mapping.Options{Clusters: map[string]string{"far": "prod"}},
			input:  webWith(remote) + strings.ReplaceAll(webWith(remote), "namespace: ns", "namespace: other"),
		},

		"no render": {code: "not-rendered", effect: holds, input: web, noRender: true},
		"no namespace": {
			code: "default-namespace", effect: holds, input: strings.ReplaceAll(web, "namespace: ns, ", ""),
		},
		"a variable that is left": {code: "variable-left", effect: holds, input: usesVariable},
		"a default that may be set": {
			code: "unresolved-variable", effect: holds, input: webWith("values: {a: '${V:=d}'}"), parent: fromSecret,
		},
		"an undefined variable": {
			code: "empty-variable", effect: holds, input: usesVariable, parent: "postBuild: {substitute: {A: a}}",
		},
		"a suspended parent": {code: "suspended-parent", effect: holds, input: web, parent: "suspend: true"},
		"a release that Flux leaves alone": {
			code: "suspended-parent", effect: holds, input: web,
			parent: "commonMetadata: {annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}",
		},
		"a remote component": {
			code: "remote-base", effect: holds, input: web, parent: "prune: true",
			kustomizationFile: "resources: [all.yaml]\ncomponents: ['https://git.example.com/c']",
		},
		"an optional Secret": {
			code:   "optional-values",
			effect: holds,
			input:  webWith("valuesFrom: [{kind: Secret, name: s, optional: true}]"),
		},
		"an unknown field": {code: "unknown-field", effect: holds, input: webWith("valuse: {a: b}")},
		"a moving tag and a local copy": {
			code: "floating-version", effect: holds,
			input: helmRelease("web", "chartRef: {kind: OCIRepository, name: src}") + fluxSource("OCIRepository", "url: oci://r.example.com/web"),
		},
		"a kind that Argo CD excludes": {
			code: "excluded-kind", effect: holds, input: web, needsMoreThanChart: true, template: document("v1", "Endpoints", "name: a", ""),
		},
		"a selector that the tracking label breaks": {
			code: "instance-label", effect: holds, needsMoreThanChart: true,
			input: webWith("releaseName: other"), opts: mapping.Options{Tracking: "label"},
			template: document("monitoring.coreos.com/v1", "ServiceMonitor", "name: a",
				"spec: {selector: {matchLabels: {app.kubernetes.io/instance: other} } } "),
		},
		"a suspended release": {code: "approximate", effect: holds, input: webWith("suspend: true")},
		"an unnamed cluster":  {code: "approximate", effect: holds, input: webWith(remote)},
		"hooks switched off":  {code: "no-equivalent", effect: holds, input: webWith("upgrade: {disableHooks: true}")},
		"lost common metadata": {
			code: "no-equivalent", effect: holds, input: webWith("commonMetadata: {labels: {a: b}}"),
		},
		"one Helm name twice": {
			code:   "shared-ownership",
			effect: holds,
			input:  web + helmRelease("twin", fromRepository+", releaseName: web"),
		},
		"a cycle":          {code: "dependency-cycle", effect: holds, input: webWith("dependsOn: [{name: web}]")},
		"a failed release": {code: "not-ready", effect: holds, input: liveWeb("False", "1.0.0", noValues)},
		"a rollback":       {code: "not-ready", effect: holds, input: liveWeb("True", "1.1.0", noValues)},
		"other values": {
			code:   "values-differ",
			effect: holds,
			input:  liveWeb("True", "1.0.0", strings.Replace(noValues, "e3", "00", 1)),
		},

		"a chart that fails": {code: "render-failed", effect: holds, input: web, template: `{{ fail "no" }}`},
		"no kind":            {code: "invalid-manifest", effect: holds, input: web, template: "a: b"},
		"a random name": {
			code:     "unstable-name",
			effect:   holds,
			input:    web,
			template: configMap("name: a{{ randAlpha 5 | lower }}", ""),
		},
		"a random key": {
			code:     "unstable-shape",
			effect:   holds,
			input:    web,
			template: configMap("name: a", "data: {k{{ randAlpha 5 }}: a}"),
		},
		"a random order": {
			code: "unstable-order", effect: holds, input: web,
			template: document("a/v1", "A", "name: a", `items2: {{ dict "a" 1 "b" 2 | keys | toJson }} `),
		},
		"a hook that renews a password": {
			code: "unstable-hook", effect: holds, input: web,
			template: document("v1", "Secret",
				"name: a, annotations: {helm.sh/hook: pre-install}", "data: {p: {{ uuidv4 }} }"),
		},
		"a kind that a later wave makes": {
			code: "made-later", effect: holds, input: web, needsMoreThanChart: true, isForFirstInstall: true,
			template: document("example.com/v1", "Thing", "name: a", "") + document("apiextensions.k8s.io/v1", "CustomResourceDefinition",
				"name: things.example.com, annotations: {argocd.argoproj.io/sync-wave: '1'} ", "spec: {group: example.com, names: {kind: Thing} } "),
		},
		"a password within a configuration file": {
			code: "hidden-text", effect: holds, input: web, template: document("v1", "ConfigMap", "name: a", "data: {file: 'level=info token={{ uuidv4 }}'} "),
		},
		"a hook that Helm runs only at an install": {
			code: "hook-reruns", effect: holds, input: web, needsMoreThanChart: true,
			template: document("v1", "Pod", "name: a, annotations: {helm.sh/hook: post-install} ", "spec: {containers: []} "),
		},
		"a password in a list without a merge key": {
			code: "frozen-list", effect: holds, input: web, template: document("example.com/v1", "Thing", "name: a", "args: [{{ uuidv4 }}]"),
		},
		"a claim that is a hook": {
			code: "hook-reruns", effect: holds, input: web,
			template: document("v1", "PersistentVolumeClaim", "name: a, annotations: {helm.sh/hook: pre-install}", ""),
		},
		"an unquoted off": {
			code: "ambiguous-value", effect: holds, input: web, template: configMap("name: a", "data: {a: off}"),
		},
		"stringData on a faulty Argo CD": {
			code: "string-data", effect: holds, input: web, opts: mapping.Options{ArgoVersion: "3.4.5"},
			template: document("v1", "Secret", "name: a", "stringData: {p: {{ uuidv4 }} }"),
		},
		"Flux's suffix in a name": {
			code: "pods-restart", effect: holds,
			input: helmRelease("web", "chartRef: {kind: OCIRepository, name: src}") +
				fluxSource("OCIRepository", "url: oci://r.example.com/web, ref: {tag: 1.0.0}"),
			template: configMap(`name: a-{{ .Chart.Version | replace "+" "-" }} `, ""),
		},
	}
}

var uniqueWeb = naming.UniqueApplication("ns", "web")

func (c effectCase) read(t *testing.T) mapping.Input {
	t.Helper()
	if c.usesRegistry() {
		registry, _ := chartserver.Registry(chartserver.Chart{Name: "web", Version: "1.0.0+b1"})
		server := httptest.NewServer(registry)
		t.Cleanup(server.Close)
		c.input = strings.ReplaceAll(c.input, registryHost, server.Listener.Addr().String())
	}
	if c.parent == "" {
		return testkit.Must(fluxrepo.Read(t.Context(), []string{"-"},
			fluxrepo.Options{Stdin: strings.NewReader(c.input)})).Input()
	}
	parent := document("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "namespace: ns, name: apps",
		"spec: {path: apps, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}, "+c.parent+"}")
	files := fstest.MapFS{"cluster/apps.yaml": {Data: []byte(parent)}, "apps/all.yaml": {Data: []byte(c.input)}}
	if c.kustomizationFile != "" {
		files["apps/kustomization.yaml"] = &fstest.MapFile{Data: []byte(c.kustomizationFile)}
	}
	return testkit.Must(fluxrepo.WalkFS(t.Context(), files, "cluster", fluxrepo.Options{})).Input()
}

func (c effectCase) bridgeOptions(t *testing.T) bridge.Options {
	t.Helper()
	if c.usesRegistry() {
		return bridge.Options{Options: c.opts}
	}
	chart := chartserver.Chart{Name: "web", Version: "1.0.0", Files: map[string]string{
		"templates/all.yaml": cmp.Or(c.template, plainTemplate),
	}}
	return bridge.Options{
		Options:     c.opts,
		NoRender:    c.noRender,
		KubeVersion: c.kubeVersion,
		ChartsDir:   testkit.Folder(t, chart.Under("web/")),
		Fetcher:     fetch.New(fetch.Options{Offline: true}),
	}
}

// outcome is what an Application shows of its findings' effect.
func outcome(release *mapping.Release) finding.Effect {
	switch {
	case release.Application == nil:
		return finding.Blocks
	case !release.Application.Spec.SyncPolicy.IsAutomatedSyncEnabled():
		return finding.Holds
	}
	return finding.Informs
}

func TestEachFindingHasItsEffect(t *testing.T) {
	for name, test := range effectCases() {
		t.Run(name, func(t *testing.T) {
			release := testkit.Must(bridge.ConvertAll(t.Context(), test.read(t), test.bridgeOptions(t)))[0]
			testkit.Equal(t, "the outcome", test.effect, outcome(release))
			var causes []string
			for _, f := range release.Findings {
				if f.Effect == test.effect && f.Effect != finding.Informs {
					causes = append(causes, f.Code)
				}
			}
			testkit.Equal(t, "its causes", strings.Fields(test.code), slices.Compact(causes))
		})
	}
}

// TestAdoptionKeepsEachHold checks that the end of a cut-over switches on no more than a plain conversion would.
func TestAdoptionKeepsEachHold(t *testing.T) {
	for name, test := range effectCases() {
		t.Run(name, func(t *testing.T) {
			test.opts.Sync = mapping.SyncAdopt
			if test.isForFirstInstall {
				test.effect = finding.Informs
			}
			release := testkit.Must(bridge.ConvertAll(t.Context(), test.read(t), test.bridgeOptions(t)))[0]
			if application := release.Application; application != nil {
				testkit.Equal(t, "automated sync while adopting", nil, application.Spec.SyncPolicy.Automated)
				testkit.Equal(t, "finalizers while adopting", nil, application.Finalizers)
			}
			testkit.Equal(t, "afterwards", test.effect, outcome(&mapping.Release{Application: release.Adopted()}))
		})
	}
}

// TestPublicPartsAreAsSafeAsBridge joins Project, FromChart and Attach by hand, and passes on no objects.
func TestPublicPartsAreAsSafeAsBridge(t *testing.T) {
	for name, test := range effectCases() {
		if test.template == "" || test.code == finding.RenderFailed || test.needsMoreThanChart {
			continue
		}
		t.Run(name, func(t *testing.T) {
			input := test.read(t)
			release := testkit.Must(mapping.Project(t.Context(), input.HelmReleases[0], input.Objects, test.opts))
			chart := testkit.Must(loader.Load(test.bridgeOptions(t).ChartsDir + "/web"))
			opts := ignoregen.ChartOptions{Namespace: "ns", ServerSideApply: test.opts.ServerSideApply}
			result := testkit.Must(ignoregen.FromChart(t.Context(), chart, opts))
			release.Attach(mapping.Rendered{Findings: result.Findings})
			testkit.Equal(t, "the outcome", test.effect, outcome(release))
		})
	}
}

func TestRulesWithoutObjectsHoldWhatNeedsThem(t *testing.T) {
	for _, spec := range []string{
		"postRenderers: [{kustomize: {images: [{name: a}]}}]",
		"driftDetection: {mode: enabled, ignore: [{paths: [/data], target: {labelSelector: a=b}}]}",
	} {
		input, opts := effectCase{input: webWith(spec)}.read(t), mapping.Options{
			Git: mapping.GitLocation{URL: "https://g/r"},
		}
		release := testkit.Must(mapping.ProjectAll(t.Context(), input, opts))[0]
		release.Attach(mapping.Rendered{Findings: []finding.Finding{}})
		testkit.Equal(t, spec, finding.Holds, outcome(release))
	}
}

// TestEveryEffectInTheDocsHasACase keeps the table above complete, and docs/findings.md true.
func TestEveryEffectInTheDocsHasACase(t *testing.T) {
	tested := map[string]bool{}
	for _, test := range effectCases() {
		for code := range strings.FieldsSeq(test.code) {
			tested[code+" "+string(test.effect)] = true
		}
	}
	documented := map[string]bool{}
	row := regexp.MustCompile("(?m)^\\| `(.+?)` \\|(.+?)\\|")
	for _, match := range row.FindAllStringSubmatch(string(testkit.Must(os.ReadFile("../../../docs/findings.md"))), -1) {
		for _, effect := range []finding.Effect{finding.Holds, finding.Blocks} {
			if strings.Contains(match[2], string(effect)) {
				documented[match[1]+" "+string(effect)] = true
			}
		}
	}
	testkit.Equal(t, "the effects that are documented, against those that are tested", documented, tested)
}

func TestCallersFindingCounts(t *testing.T) {
	hold := finding.Finding{Code: "mine", Severity: finding.Warning, Effect: finding.Holds}
	for name, test := range map[string]struct {
		steps func(*mapping.Release)
		want  finding.Effect
	}{
		"before the render": {func(r *mapping.Release) { r.Add(hold); r.Attach(mapping.Rendered{}) }, finding.Holds},
		"after the render":  {func(r *mapping.Release) { r.Attach(mapping.Rendered{}); r.Add(hold) }, finding.Holds},
		"an error that was appended": {func(r *mapping.Release) {
			r.Findings = append(r.Findings, finding.Finding{Code: "mine", Severity: finding.Error})
			r.Attach(mapping.Rendered{})
		}, finding.Holds},
		"a block": {func(r *mapping.Release) { r.Add(finding.Finding{Effect: finding.Blocks}) }, finding.Blocks},
		"a remark": {func(r *mapping.Release) {
			r.Attach(mapping.Rendered{})
			r.Add(finding.Finding{Severity: finding.Warning})
		}, finding.Informs},
	} {
		for _, version := range []string{"2.14", "3.4"} {
			input := effectCase{input: webWith("")}.read(t)
			release := testkit.Must(mapping.ProjectAll(t.Context(), input, mapping.Options{ArgoVersion: version}))[0]
			test.steps(release)
			testkit.Equal(t, name+" on "+version, test.want, outcome(release))
		}
	}
}

func TestAppendedFindingCountsInWhatIsWritten(t *testing.T) {
	release := testkit.Must(mapping.ProjectAll(t.Context(), effectCase{input: webWith("")}.read(t),
		mapping.Options{}))[0]
	release.Attach(mapping.Rendered{})
	release.Findings = append(release.Findings, finding.Finding{Code: "mine", Effect: finding.Holds})
	dir := t.TempDir()
	testkit.Must(cutover.Migration{Releases: []*mapping.Release{release}}.Write(t.Context(), dir))
	file, asJSON := string(testkit.Must(os.ReadFile(dir+"/applications/web.yaml"))), string(testkit.Must(release.MarshalJSON()))
	if !strings.Contains(file, "enabled: false") || !strings.Contains(asJSON, `"enabled":false`) {
		t.Errorf("automated sync is not off in:\n%s\n%s", file, asJSON)
	}
}
