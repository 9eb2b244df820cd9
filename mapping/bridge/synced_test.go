package bridge_test

import (
	"slices"
	"strings"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
)

// crdDocument returns the CRD of the kind X, given the inside of the schema of its spec.
func crdDocument(schema string) string {
	return document("apiextensions.k8s.io/v1", "CustomResourceDefinition", "xs.x.io",
		"spec: {group: x.io, names: {kind: X}, versions: [{name: v1, schema: {openAPIV3Schema: "+
			"{type: object, properties: {spec: {type: object, "+schema+" } } } } }]}")
}

func TestApplyAndDiff(t *testing.T) {
	type mode struct {
		ServerSideApply bool
		Diff            string
		Held            bool
	}
	var (
		generated = secretDocument("s", "data: {a: "+randomData+" }")
		immutable = secretDocument("s", "immutable: true, data: {a: "+randomData+" }")
		large     = document("v1", "ConfigMap", "c", `data: {k: {{ repeat 270000 "x" }} }`)
		custom    = document("x.io/v1", "X", "x", "spec: {l: [{name: a}]}")
		listOf    = func(properties string) string {
			items := "{type: object, properties: {" + properties + "} }"
			return crdDocument("properties: {l: {type: array, items: " + items + " } }")
		}
		withDiff    = mode{ServerSideApply: true, Diff: "ServerSideDiff=true"}
		withoutDiff = mode{ServerSideApply: true, Diff: "ServerSideDiff=false"}
		fallback    = mode{Diff: "ServerSideDiff=false"}
	)
	for name, test := range map[string]struct {
		template string
		opts     mapping.Options
		want     mode
	}{
		"client-side":         {template: generated},
		"server-side":         {generated, serverSide, withDiff},
		"a large object":      {template: generated + large, want: withDiff},
		"an immutable Secret": {immutable, serverSide, withoutDiff},
		"a Job's template": {
			workloadDocument("batch/v1", "Job", "containers: [{name: c, image: "+randomText+" }]"),
			serverSide, withoutDiff,
		},
		"a claim that gets its volume": {
			document("v1", "PersistentVolumeClaim", "c", `spec: {volumeName: ""}`), serverSide, withoutDiff,
		},
		"an object that is made anew": {
			document("v1", "ConfigMap", "c, annotations: {argocd.argoproj.io/sync-options: Force=true}", ""),
			serverSide, withoutDiff,
		},
		"a field that a CRD makes immutable": {
			crdDocument("properties: {id: {x-kubernetes-validations: [{rule: self == oldSelf}]} }") +
				document("x.io/v1", "X", "x", "spec: {id: "+randomText+" }"),
			serverSide, withoutDiff,
		},
		"a placeholder for a CRD's CA": {
			document("apiextensions.k8s.io/v1", "CustomResourceDefinition", "x",
				"spec: {conversion: {webhook: {clientConfig: {caBundle: Cg==} } } }"),
			serverSide, withoutDiff,
		},
		"a list without defaults": {immutable + custom + listOf("name: {}"), serverSide, withoutDiff},
		"a list with defaults":    {immutable + custom + listOf("name: {}, w: {default: 1}"), serverSide, fallback},
		"an unknown schema":       {immutable + custom, serverSide, fallback},
		"no way out": {
			immutable + custom + large, serverSide,
			mode{ServerSideApply: true, Diff: "ServerSideDiff=false", Held: true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			release := lifeChart{template: test.template, opts: test.opts}.convert(t, nil, "")
			outcome := lifeOutcomeOf(t, release)
			testkit.Equal(t, "mode", test.want, mode{
				ServerSideApply: release.Application.Spec.SyncPolicy.SyncOptions.HasOption("ServerSideApply=true"),
				Diff:            release.Application.Annotations["argocd.argoproj.io/compare-options"],
				Held:            len(outcome.HeldBy) > 0,
			})
			for _, field := range outcome.Ignored {
				testkit.Equal(t, field+" is live-only", test.want == withDiff, strings.Contains(field, liveOnly))
			}
		})
	}
}

func TestWhatTheClusterChanges(t *testing.T) {
	webhook := func(fields string) string {
		const kind = "ValidatingWebhookConfiguration"
		return document("admissionregistration.k8s.io/v1", kind, "h", "webhooks: [{"+fields+"}]")
	}
	for name, test := range map[string]struct {
		template string
		ignored  []string
	}{
		"what a CRD's type drops": {
			crdDocument("nullable: false, default: {}"),
			[]string{`xs.x.io .spec.versions[]? | select(.name == "v1") | ` +
				`.schema.openAPIV3Schema.properties.spec.nullable | select(. == false)`},
		},
		"empty labels": {
			"{apiVersion: x.io/v1, kind: X, metadata: {name: x, labels: {} } }",
			[]string{"x .metadata.labels | select(. == {})"},
		},
		"blanks that Argo CD drops too": {workloadDocument("apps/v1", "Deployment", `volumes: [], hostname: ""`), nil},
		"a null in a list": {
			document("x.io/v1", "X", "x", "spec: {a: null, l: [{name: a, b: null}]}"),
			[]string{`x select(.metadata.uid == null) | .spec.l[]? | select(.name == "a") | .b | select(. == null)`},
		},
		"a null that the schema leaves free": {
			crdDocument("x-kubernetes-preserve-unknown-fields: true") +
				document("x.io/v1", "X", "x", "spec: {l: [{a: null}]}"),
			nil,
		},
		"the many nulls of a dashboard": {
			document("x.io/v1", "X", "x", "spec: {l: ["+strings.Repeat("{a: null},", 20)+"]}"), nil,
		},
		"a null in a map of texts": {
			document("v1", "ConfigMap", "c", "data: {k: null, l: v}"),
			[]string{`c .data.k | select(. == null or . == "")`},
		},
		"a map of nulls only": {
			document("v1", "ConfigMap", "c", "data: {k: null}"),
			[]string{`c .data.k | select(. == null or . == "")`, "c .data | select(. == {})"},
		},
		"a port to be assigned": {
			document("v1", "Service", "s", "spec: {type: NodePort, ports: [{port: 80, nodePort: null}]}"),
			[]string{"s .spec.ports[]? | select(.port == 80) | .nodePort"},
		},
		"a port that is never assigned": {
			document("v1", "Service", "s", "spec: {ports: [{port: 80, nodePort: 0}]}"), nil,
		},
		"a blank certificate":       {secretDocument("s", `data: {tls.crt: ""}`), []string{"s /data/tls.crt"}},
		"a blank beside a real key": {secretDocument("s", `data: {ca.crt: "", tls.crt: eA==}`), nil},
		"a blank password":          {secretDocument("s", `data: {password: ""}`), nil},
		"Istio's policy": {
			webhook("name: validation.istio.io, failurePolicy: Ignore"),
			[]string{`h .webhooks[]? | select(.name == "validation.istio.io") | .failurePolicy`},
		},
		"another's policy": {webhook("name: example.com, failurePolicy: Ignore"), nil},
		"CloudNativePG's empty list": {
			document("postgresql.cnpg.io/v1", "Cluster", "db", "spec: {l: []}"),
			[]string{"db .spec.l | select(. == [])"},
		},
		"another's empty list": {document("x.io/v1", "X", "x", "spec: {l: []}"), nil},
	} {
		t.Run(name, func(t *testing.T) {
			release := lifeChart{template: test.template}.convert(t, nil, "")
			testkit.Equal(t, "outcome", lifeOutcome{Ignored: test.ignored}, lifeOutcomeOf(t, release))
		})
	}
}

func TestWhatNeverSyncs(t *testing.T) {
	const noWait = "install: {disableWait: true}"
	hook := func(apiVersion, kind, events, rest string) string {
		return document(apiVersion, kind, "h, annotations: {helm.sh/hook: '"+events+"'}", rest)
	}
	deployment := func(podSpec string) string { return workloadDocument("apps/v1", "Deployment", podSpec) }
	var (
		twiceEnv = deployment("containers: [{name: c, env: [{name: A}, {name: A}]}]")
		reader   = deployment("containers: [{name: c, envFrom: [{configMapRef: {name: h} }]}]")
		waiter   = deployment("containers: [], initContainers: [{name: wait-for-db}]")
		postJob  = hook("batch/v1", "Job", "post-install", "spec: {template: {spec: {containers: []} } }")
		unsorted = `{{ dict "k1a" 1 "k10" 1 "k2" 1 "k1b9" 1 "k12z" 1 "k3c" 1 "k21" 1 | toYaml }}`
		yamlText = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {k: " +
			strings.Replace(unsorted, "}}", "| quote }}", 1) + " } }"
	)
	for name, test := range map[string]struct {
		chart lifeChart
		code  string
		// want is the effect of the finding with that code, or "" if there must be none.
		want finding.Effect
	}{
		"a repeated key": {
			lifeChart{template: twiceEnv, opts: serverSide}, finding.ApplyRefused, finding.Holds,
		},
		"a repeated key, client-side": {lifeChart{template: twiceEnv}, finding.ApplyRefused, ""},
		"an unknown field": {
			lifeChart{template: deployment("colour: red"), opts: serverSide}, finding.ApplyRefused, finding.Holds,
		},
		"a field that the CRD lacks": {
			lifeChart{template: crdDocument("") + document("x.io/v1", "X", "x", "spec: {a: 1}")},
			finding.DroppedField, finding.Holds,
		},
		"a null in a custom resource": {
			lifeChart{template: document("x.io/v1", "X", "x", "spec: {l: [{a: null}]}"), opts: serverSide},
			finding.ApplyRefused, finding.Holds,
		},
		"a null annotation": {
			lifeChart{template: document("v1", "ConfigMap", "c, annotations: {a: null}", "")},
			finding.InvalidManifest, finding.Holds,
		},
		"no name": {lifeChart{template: "{apiVersion: v1, kind: ConfigMap}"}, finding.InvalidManifest, finding.Holds},
		"twice":   {lifeChart{template: reader + reader}, finding.RepeatedObject, finding.Informs},
		"a Job that expires": {
			lifeChart{template: document("batch/v1", "Job", "j", "spec: {ttlSecondsAfterFinished: 0}")},
			finding.ExpiringJob, finding.Informs,
		},
		"keys that toYaml cannot sort": {lifeChart{template: yamlText}, finding.UnstableOrder, finding.Holds},
		"the same keys in a fixed text": {
			lifeChart{template: document("v1", "ConfigMap", "c", `data: {k: "k1a: 1\nk10: 1\nk2: 1\n"}`)},
			finding.UnstableOrder, "",
		},
		"Pods that need a post hook": {
			lifeChart{template: reader + hook("v1", "ConfigMap", "post-install", "")}, finding.HookWaits, finding.Holds,
		},
		"Pods that need a pre hook": {
			lifeChart{template: reader + hook("v1", "ConfigMap", "pre-install,post-install", "")}, finding.HookWaits, "",
		},
		"Pods that may wait for a Job": {
			lifeChart{template: waiter + postJob, spec: noWait}, finding.HookWaits, finding.Holds,
		},
		"Pods that Flux waits for too": {lifeChart{template: waiter + postJob}, finding.HookWaits, ""},
		"an Ingress before a hook": {
			lifeChart{template: document("networking.k8s.io/v1", "Ingress", "i", "") + postJob},
			finding.HookWaits, finding.Informs,
		},
		"Pods that need a later wave": {
			lifeChart{template: reader + document("v1", "ConfigMap", "h, annotations: {argocd.argoproj.io/sync-wave: '1'}", "")},
			finding.MadeLater, finding.Holds,
		},
	} {
		t.Run(name, func(t *testing.T) {
			testkit.Equal(t, "effect", test.want, effectOf(test.chart.convert(t, nil, ""), test.code))
		})
	}
}

func effectOf(release *mapping.Release, code string) finding.Effect {
	i := slices.IndexFunc(release.Findings, func(f finding.Finding) bool { return f.Code == code })
	if i < 0 {
		return ""
	}
	return release.Findings[i].Effect
}

func TestOneObjectInTwoReleases(t *testing.T) {
	chart := lifeChart{template: document("v1", "ConfigMap", "{{ .Values.name }} ", "data: {k: {{ .Values.k }} }")}
	for other, want := range map[string]finding.Effect{
		"name: a, k: v": finding.Informs,
		"name: a, k: w": finding.Holds,
		"name: b, k: w": "",
	} {
		for _, release := range chart.convertAll(t, nil, "name: a, k: v", other) {
			testkit.Equal(t, other, want, effectOf(release, finding.SharedObject))
			testkit.Equal(t, "held", want == finding.Holds, len(lifeOutcomeOf(t, release).HeldBy) > 0)
		}
	}
}

func TestExtraRules(t *testing.T) {
	chart := lifeChart{template: document("v1", "ConfigMap", "c", "")}
	chart.opts.ExtraRules = []argov1.ResourceIgnoreDifferences{
		{Kind: "Config*", Name: "c", JSONPointers: []string{"/data/k"}},
		{Kind: "Secret", JSONPointers: []string{"/data"}},
	}
	testkit.Equal(t, "outcome", lifeOutcome{Ignored: []string{"c /data/k"}}, lifeOutcomeOf(t, chart.convert(t, nil, "")))
}

func TestLiveOnlyRuleAlsoMatchesAMaskedSecret(t *testing.T) {
	const template = `{apiVersion: v1, kind: Secret, metadata: {name: s, annotations: {id: "{{ uuidv4 }}"}}, ` +
		`data: {a: "{{ randAlpha 9 | b64enc }}"}}`
	release := lifeChart{template: template, opts: mapping.Options{ServerSideApply: true}}.convert(t, nil, "")
	rule := release.Application.Spec.IgnoreDifferences[0]
	testkit.Equal(t, "expressions", []string{liveOnly + ".data.a", `.data.a | select(. == "++++++++")`}, rule.JQPathExpressions)
	testkit.Equal(t, "pointers", []string{"/metadata/annotations/id"}, rule.JSONPointers)
}

func TestAnObjectThatIgnoresItsOwnFieldsHoldsOnceArgoCDHeedsThat(t *testing.T) {
	template := document("v1", "ConfigMap", "c, annotations: {argocd.argoproj.io/ignore-differences: 'jsonPointers: [/data]'}", "data: {a: b}")
	for version, want := range map[string]finding.Effect{"3.5": "", "3.6": finding.Holds} {
		chart := lifeChart{template: template, opts: mapping.Options{ArgoVersion: version}}
		testkit.Equal(t, version, want, effectOf(chart.convert(t, nil, ""), finding.BroadRule))
	}
}
