package ignoregen_test

import (
	"strings"
	"testing"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/internal/testkit"
)

// twoRenders puts two different values in the place of each @.
func twoRenders(manifest string) [][]byte {
	return [][]byte{[]byte(strings.ReplaceAll(manifest, "@", "aaaaaa")), []byte(strings.ReplaceAll(manifest, "@", "bbbbbb"))}
}

func TestRules(t *testing.T) {
	const (
		custom  = "apiVersion: x.io/v1\nkind: X\nmetadata: {name: o}\n"
		pod     = "apiVersion: v1\nkind: Pod\nmetadata: {name: o}\nspec:\n containers:\n - name: c\n   "
		inPod   = `o .spec.containers[]? | select(.name == "c") | `
		scaled  = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: o}\nspec: {replicas: 1}\n---\n"
		keda    = "apiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nspec: {scaleTargetRef: {name: o}}\n"
		service = "apiVersion: apiregistration.k8s.io/v1\nkind: APIService\n"
	)
	for name, test := range map[string]struct {
		manifest, codes string
		ignored         []string
	}{
		"escapes in a pointer": {manifest: custom + `spec: {"a/b~c": @}`, ignored: []string{"o /spec/a~1b~0c"}},
		"escapes in jq": {
			manifest: custom + `spec: [{name: 'a"\(1)', "x.y": @}]`, codes: "frozen-list",
			ignored: []string{`o .spec[]? | select(.name == "a\"\\(1)") | .["x.y"]`},
		},
		"no secret in a selector": {manifest: custom + `spec: [{password: x, v: @}]`, ignored: []string{"o .spec[0].v"}, codes: "frozen-list"},
		"elements from the back":  {manifest: pod + "args: [@, x, @]", ignored: []string{inPod + ".args[2]", inPod + ".args[0]"}, codes: "frozen-list"},
		"a numeric merge key": {
			manifest: pod + "ports: [{containerPort: 80, name: @}]", ignored: []string{inPod + ".ports[]? | select(.containerPort == 80) | .name"},
		},
		"a merge key that varies": {manifest: pod + "env: [{name: @}]", codes: "!unstable-shape"},
		"twice one merge key":     {manifest: pod + "env: [{name: A, value: x}, {name: A, value: @}]", ignored: []string{inPod + ".env[1].value"}},
		"a KEDA target":           {manifest: scaled + keda + "metadata: {name: k}", ignored: []string{"o /spec/replicas"}},
		"a scaler elsewhere":      {manifest: scaled + keda + "metadata: {name: k, namespace: other}"},
		"replicas that are unset": {manifest: strings.Replace(scaled, "replicas", "x", 1) + keda + "metadata: {name: k}"},
		"a placeholder":           {manifest: service + "metadata: {name: o}\nspec: {caBundle: Cg==}", ignored: []string{"o /spec/caBundle"}},
		"a real bundle":           {manifest: service + "metadata: {name: o}\nspec: {caBundle: YSByZWFsIG9uZQ==}"},
		"an injected bundle": {
			manifest: service + "metadata: {name: o, annotations: {cert-manager.io/inject-ca-from: a/b}}\nspec: {caBundle: YSByZWFsIG9uZQ==}",
			ignored:  []string{"o /spec/caBundle"},
		},
		"a false that is dropped": {
			manifest: "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: o}\nspec: {preserveUnknownFields: false}",
			ignored:  []string{"o .spec.preserveUnknownFields | select(. == false)"},
		},
		"a zero that is dropped": {
			manifest: "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: o}\n" +
				"spec: {versions: [{name: v1, deprecated: true, additionalPrinterColumns: [{name: A, priority: 0}, {name: B, priority: 1}]}]}",
			ignored: []string{`o .spec.versions[]? | select(.name == "v1") | .additionalPrinterColumns[]? | select(.name == "A") | .priority | select(. == 0)`},
		},
		"a divisor that is added": {
			manifest: strings.Replace(scaled, "replicas: 1", "template: {spec: {containers: [{name: c, env: [{name: A, valueFrom: {resourceFieldRef: {}}},"+
				" {name: B, valueFrom: {resourceFieldRef: {divisor: 1}}}]}]}}", 1),
			ignored: []string{`o .spec.template.spec.containers[]? | select(.name == "c") | .env[]? | select(.name == "A") | .valueFrom.resourceFieldRef.divisor | select(. == "0")`},
		},
		"an aggregated role": {
			manifest: "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: o}\naggregationRule: {}\nrules: []",
			ignored:  []string{"o /rules"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := testkit.Must(ignoregen.FromManifests(t.Context(), twoRenders(test.manifest), ignoregen.ManifestOptions{Namespace: "ns"}))
			testkit.Equal(t, "ignored", test.ignored, ignored(result))
			testkit.Equal(t, "codes", strings.Fields(test.codes), testkit.Codes(result.Findings))
			if !strings.Contains(test.manifest, "@") {
				result = testkit.Must(ignoregen.FromManifests(t.Context(), twoRenders(test.manifest), ignoregen.ManifestOptions{SkipClusterDrift: true}))
				testkit.Equal(t, "ignored without cluster drift", nil, ignored(result))
			}
		})
	}
}

func TestNamespacesInRules(t *testing.T) {
	object := func(apiVersion, kind, metadata string) string {
		return "---\n{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {" + metadata + "}, v: @}\n"
	}
	result := testkit.Must(ignoregen.FromManifests(t.Context(), twoRenders(
		object("x.io/v1", "A", "name: alone, namespace: a")+object("x.io/v1", "B", "name: twin, namespace: a")+object("x.io/v1", "B", "name: twin")+
			object("v1", "PersistentVolume", "name: pv, namespace: a")+object("v1", "Secret", "name: s")), ignoregen.ManifestOptions{Namespace: "ns"}))
	var got []string
	for _, rule := range result.Rules {
		got = append(got, rule.Namespace+"/"+rule.Name)
	}
	testkit.Equal(t, "rules", []string{"/alone", "a/twin", "ns/twin", "/pv", "ns/s"}, got)
}

func TestBrokenManifestIsNotQuoted(t *testing.T) {
	for _, broken := range []string{"data: *hunter2", "data: {{ hunter2 }}", "hunter2", "a: b\n c: hunter2"} {
		_, err := ignoregen.FromManifests(t.Context(), [][]byte{[]byte("a: b\n---\n" + broken)}, ignoregen.ManifestOptions{})
		if err == nil || !strings.Contains(err.Error(), "render 1: line ") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", broken, err)
		}
	}
}
