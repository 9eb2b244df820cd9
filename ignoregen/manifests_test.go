package ignoregen_test

import (
	"strings"
	"testing"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

// compareTwoRenders analyses a manifest in which each VARIES is a value that differs between two renders.
func compareTwoRenders(t *testing.T, manifest string, opts ignoregen.ManifestOptions) *ignoregen.Result {
	t.Helper()
	renders := [][]byte{
		[]byte(strings.ReplaceAll(manifest, "VARIES", "aaaaaa")),
		[]byte(strings.ReplaceAll(manifest, "VARIES", "bbbbbb")),
	}
	return testkit.Must(ignoregen.FromManifests(t.Context(), renders, opts))
}

func TestRules(t *testing.T) {
	const (
		custom = "apiVersion: x.io/v1\nkind: X\nmetadata: {name: o}\n"
		// pod ends inside its container, which inContainer selects.
		pod         = "apiVersion: v1\nkind: Pod\nmetadata: {name: o}\nspec:\n containers:\n - name: c\n   "
		inContainer = `o .spec.containers[]? | select(.name == "c") | `
	)
	for name, test := range map[string]struct {
		manifest string
		want     outcome
	}{
		"escapes in a pointer": {
			manifest: custom + `spec: {"a/b~c": VARIES}`,
			want:     outcome{Ignored: []string{"o /spec/a~1b~0c"}},
		},
		"escapes in jq": {
			manifest: custom + `spec: [{name: 'a"\(1)', "x.y": VARIES}]`,
			want: outcome{
				Ignored: []string{`o .spec[]? | select(.name == "a\"\\(1)") | .["x.y"]`},
				Warning: "frozen-list",
			},
		},
		"no secret in a selector": {
			manifest: custom + `spec: [{password: x, v: VARIES}]`,
			want:     outcome{Ignored: []string{"o .spec[0].v"}, Warning: "frozen-list"},
		},
		"elements are removed from the back": {
			manifest: pod + "args: [VARIES, x, VARIES]",
			want: outcome{
				Ignored: []string{inContainer + ".args[2]", inContainer + ".args[0]"},
				Warning: "frozen-list",
			},
		},
		"a numeric merge key": {
			manifest: pod + "ports: [{containerPort: 80, name: VARIES}]",
			want:     outcome{Ignored: []string{inContainer + ".ports[]? | select(.containerPort == 80) | .name"}},
		},
		"a merge key that varies": {
			manifest: pod + "env: [{name: VARIES}]",
			want:     outcome{Error: "unstable-shape"},
		},
		"one merge key twice": {
			manifest: pod + "env: [{name: A, value: x}, {name: A, value: VARIES}]",
			want:     outcome{Ignored: []string{inContainer + ".env[1].value"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := compareTwoRenders(t, test.manifest, ignoregen.ManifestOptions{Namespace: "ns"})
			testkit.Equal(t, "outcome", test.want, outcomeOf(result))
		})
	}
}

func TestClusterDrift(t *testing.T) {
	const (
		deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: o}\n"
		scaler     = "\n---\napiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nspec: {scaleTargetRef: {name: o}}\n"
		apiService = "apiVersion: apiregistration.k8s.io/v1\nkind: APIService\n"
		crd        = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: o}\n"
		realBundle = "spec: {caBundle: YSByZWFsIG9uZQ==}"
	)
	for name, test := range map[string]struct {
		manifest string
		ignored  []string
	}{
		"a KEDA target": {
			manifest: deployment + "spec: {replicas: 1}" + scaler + "metadata: {name: k}",
			ignored:  []string{"o /spec/replicas"},
		},
		"a scaler elsewhere": {
			manifest: deployment + "spec: {replicas: 1}" + scaler + "metadata: {name: k, namespace: other}",
		},
		"replicas that are unset": {
			manifest: deployment + "spec: {x: 1}" + scaler + "metadata: {name: k}",
		},
		"a placeholder for a bundle": {
			manifest: apiService + "metadata: {name: o}\nspec: {caBundle: Cg==}",
			ignored:  []string{"o /spec/caBundle"},
		},
		"a real bundle": {
			manifest: apiService + "metadata: {name: o}\n" + realBundle,
		},
		"an injected bundle": {
			manifest: apiService + "metadata: {name: o, annotations: {cert-manager.io/inject-ca-from: a/b}}\n" +
				realBundle,
			ignored: []string{"o /spec/caBundle"},
		},
		"a false that is dropped": {
			manifest: crd + "spec: {preserveUnknownFields: false}",
			ignored:  []string{"o .spec.preserveUnknownFields | select(. == false)"},
		},
		"a zero that is dropped": {
			manifest: crd + "spec: {versions: [{name: v1, deprecated: true, " +
				"additionalPrinterColumns: [{name: A, priority: 0}, {name: B, priority: 1}]}]}",
			ignored: []string{`o .spec.versions[]? | select(.name == "v1") | ` +
				`.additionalPrinterColumns[]? | select(.name == "A") | .priority | select(. == 0)`},
		},
		"a divisor that is added": {
			manifest: deployment + "spec: {template: {spec: {containers: [{name: c, env: [" +
				"{name: A, valueFrom: {resourceFieldRef: {}}}, " +
				"{name: B, valueFrom: {resourceFieldRef: {divisor: 1}}}]}]}}}",
			ignored: []string{`o .spec.template.spec.containers[]? | select(.name == "c") | ` +
				`.env[]? | select(.name == "A") | .valueFrom.resourceFieldRef.divisor | select(. == "0")`},
		},
		"an aggregated role": {
			manifest: "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: o}\n" +
				"aggregationRule: {}\nrules: []",
			ignored: []string{"o /rules"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := compareTwoRenders(t, test.manifest, ignoregen.ManifestOptions{Namespace: "ns"})
			testkit.Equal(t, "outcome", outcome{Ignored: test.ignored}, outcomeOf(result))
			result = compareTwoRenders(t, test.manifest, ignoregen.ManifestOptions{SkipClusterDrift: true})
			testkit.Equal(t, "outcome without cluster drift", outcome{}, outcomeOf(result))
		})
	}
}

func TestNamespacesInRules(t *testing.T) {
	const manifest = `
{apiVersion: x.io/v1, kind: A, metadata: {name: alone, namespace: a}, v: VARIES}
---
{apiVersion: x.io/v1, kind: B, metadata: {name: twin, namespace: a}, v: VARIES}
---
{apiVersion: x.io/v1, kind: B, metadata: {name: twin}, v: VARIES}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pv, namespace: a}, v: VARIES}
---
{apiVersion: v1, kind: Secret, metadata: {name: s}, v: VARIES}
`
	type target struct{ Namespace, Name string }
	want := []target{
		{Name: "alone"}, // A custom kind may be cluster-scoped, and its name is enough.
		{Namespace: "a", Name: "twin"},
		{Namespace: "ns", Name: "twin"},
		{Name: "pv"},
		{Namespace: "ns", Name: "s"},
	}
	var got []target
	for _, rule := range compareTwoRenders(t, manifest, ignoregen.ManifestOptions{Namespace: "ns"}).Rules {
		got = append(got, target{rule.Namespace, rule.Name})
	}
	testkit.Equal(t, "rules", want, got)
}

func TestBrokenManifestIsNotQuoted(t *testing.T) {
	for _, broken := range []string{"data: *hunter2", "data: {{ hunter2 }}", "hunter2", "a: b\n c: hunter2"} {
		renders := [][]byte{[]byte("a: b\n---\n" + broken)}
		_, err := ignoregen.FromManifests(t.Context(), renders, ignoregen.ManifestOptions{})
		if err == nil || !strings.Contains(err.Error(), "render 1: line ") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", broken, err)
		}
	}
}
