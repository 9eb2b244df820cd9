package conformance

import (
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/bridge"
	"github.com/argobridge/argobridge/mapping/finding"
)

// registryHost stands in an input for the address of a registry that has web 1.0.0+b1.
const registryHost = "REGISTRY"

func (c effectCase) usesRegistry() bool { return strings.Contains(c.input, registryHost) }

// webBeforeUpgrade returns the Application of web, with the value old set and a rule for one key of Secret a.
func webBeforeUpgrade(version string) string {
	return document("argoproj.io/v1alpha1", "Application",
		"name: web, namespace: argocd, annotations: {argobridge.github.io/helmrelease: ns/web}",
		`spec: {destination: {namespace: ns, server: "https://kubernetes.default.svc"}, `+
			`ignoreDifferences: [{kind: Secret, name: a, jsonPointers: [/data/p]}], `+
			`source: {repoURL: "https://charts.example.com", chart: web, targetRevision: `+version+
			`, helm: {releaseName: web, values: "old: true"}}}`)
}

const looksUpIdentity = `{{ $found := lookup "v1" "Secret" "ns" "identity" }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {id: {{ dig "data" "id" "anonymous" $found }} } }`

// lifeCases are about upgrades, staying Synced, and what Argo CD renders unlike Flux.
func lifeCases() map[string]effectCase {
	const holds = finding.Holds
	web, serverSide := webWith(""), mapping.Options{ServerSideApply: true}
	gains := func(key, value string) string {
		return "{{ $p := randAlpha 9 }}" + document("v1", "Secret", "name: a",
			key+": {p: {{ b64enc $p }}, {{ if not .Values.old }}q: {{ b64enc "+value+" }}{{ end }} }")
	}
	deployment := func(container string) string {
		return document("apps/v1", "Deployment", "name: a",
			"spec: {template: {spec: {containers: [{name: c, "+container+"}] } } }")
	}
	crd := document("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: as.a.io",
		"spec: {group: a.io, names: {kind: A}, versions: [{name: v1, schema: {openAPIV3Schema: "+
			"{type: object, properties: {spec: {type: object} } } } }]}")
	return map[string]effectCase{
		"a new key": {
			code: "new-field", effect: holds, needsMoreThanChart: true,
			input: web + webBeforeUpgrade("1.0.0"), template: gains("data", "(randAlpha 9)"),
		},
		"a key whose past is unknown": {
			code: "unknown-upgrade unwritten-field", effect: holds, needsMoreThanChart: true, opts: mapping.Options{ArgoVersion: "3.4.4"},
			input: web + webBeforeUpgrade("1.x"), template: gains("stringData", "(randAlpha 9)"),
		},
		"a copy of a kept key": {
			code: "shared-value", effect: holds, needsMoreThanChart: true,
			input: web + webBeforeUpgrade("1.0.0"), template: gains("data", "$p"),
		},
		"a repeated variable": {
			code: "apply-refused", effect: holds, input: web, opts: serverSide,
			template: deployment("env: [{name: A}, {name: A}]"),
		},
		"no diff that works": {
			code: "needs-server-side-diff", effect: holds, input: web, opts: serverSide,
			template: document("v1", "Secret", "name: a", "immutable: true, data: {p: {{ uuidv4 | b64enc }} }") +
				document("a.io/v1", "A", "name: a", `spec: {l: [{name: {{ repeat 270000 "x" }} }]}`),
		},
		"a field that the CRD lacks": {
			code: "dropped-field", effect: holds, input: web, opts: serverSide,
			template: crd + document("a.io/v1", "A", "name: a", "spec: {b: 1}"),
		},
		"one object in two releases": {
			code: "shared-object", effect: holds, needsMoreThanChart: true,
			input:    web + helmRelease("zoo", fromRepository),
			template: document("v1", "ConfigMap", "name: a", "data: {k: {{ .Release.Name }} }"),
		},
		"Pods that need a post hook": {
			code: "hook-waits", effect: holds, input: web, needsMoreThanChart: true,
			template: deployment("envFrom: [{configMapRef: {name: h} }]") +
				document("v1", "ConfigMap", "name: h, annotations: {helm.sh/hook: post-install}", ""),
		},
		"a lookup that finds something": {
			code: "lookup", effect: holds, needsMoreThanChart: true,
			input: web + holder("Secret", "identity", "stringData: {id: id-1234}"), template: looksUpIdentity,
		},
		"a lookup that finds nothing": {effect: finding.Informs, input: web, template: looksUpIdentity},
		"a lookup of a password that a rule keeps": {
			effect: finding.Informs, input: web + holder("Secret", "a", "data: {p: eHh4}"),
			template: `{{ $found := lookup "v1" "Secret" "ns" "a" }}` +
				document("v1", "Secret", "name: a", `data: {p: {{ dig "data" "p" (uuidv4 | b64enc) $found }} }`),
		},
		"a chart that shows the vendor's suffix": {
			code: "vendor-suffix", effect: holds, needsMoreThanChart: true, input: web, kubeVersion: "v1.33.1-gke.2",
			template: document("v1", "ConfigMap", "name: a", "data: {k: {{ .Capabilities.KubeVersion.Version }} }"),
		},
		"values that the Kustomization ignores": {
			code: "suspended-parent", effect: holds, input: web, parent: "ignore: [{paths: [/spec/values/size]}]",
		},
		"a field of other kinds that it ignores": {
			effect: finding.Informs, input: web, parent: "ignore: [{paths: [/spec/replicas]}]",
		},
		"values that it ignores in another release": {
			effect: finding.Informs, input: web, parent: "ignore: [{paths: [/spec/values], target: {name: other}}]",
		},
		"values that Flux does not update": {
			code: "suspended-parent", effect: holds, parent: "prune: true",
			input: webWith("valuesFrom: [{kind: ConfigMap, name: v}]") + document("v1", "ConfigMap",
				"namespace: ns, name: v, annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}",
				"data: {values.yaml: 'a: b'}"),
		},
		"a lookup of a list of another kind": {
			code: "lookup", effect: holds, needsMoreThanChart: true, input: web + holder("Service", "db", ""),
			template: `{{ $found := lookup "v1" "Service" "ns" "" }}` +
				document("v1", "ConfigMap", "name: a", `data: {count: "{{ dig "items" list $found | len }}" }`),
		},
		"a range that ends at a build": {
			code: "unsupported-source", effect: holds,
			input: helmRelease("web", "chartRef: {kind: OCIRepository, name: src}") +
				fluxSource("OCIRepository", "url: 'oci://"+registryHost+"/charts/web', insecure: true, ref: {semver: 1.x}"),
		},
	}
}

func TestEachArgoCDGetsItsOwnHelm(t *testing.T) {
	test := effectCase{input: webWith(""), template: document("v1", "ConfigMap", "name: a",
		`data: {k: {{ if hasPrefix "v4" .Capabilities.HelmVersion.Version }}{{ uuidv4 }}{{ else }}v{{ end }} }`)}
	for version, rules := range map[string]int{"3.4.3": 0, "3.5.1": 1} {
		test.opts.ArgoVersion = version
		release := testkit.Must(bridge.ConvertAll(t.Context(), test.read(t), test.bridgeOptions(t)))[0]
		testkit.Equal(t, "rules for "+version, rules, len(release.Application.Spec.IgnoreDifferences))
		testkit.Equal(t, "a finding for "+version, true, finding.Has(release.Findings, finding.HelmDiffers))
	}
}
