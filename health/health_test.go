package health_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/health"
	"github.com/argobridge/argobridge/internal/healthcases"
	"github.com/argobridge/argobridge/internal/testkit"
)

func TestArgoCDsOwnCases(t *testing.T) {
	checker := testkit.Must(health.NewChecker(health.Options{Timeout: time.Minute}))
	for _, c := range healthcases.All(t) {
		var object unstructured.Unstructured
		testkit.Check(yaml.Unmarshal(testkit.Must(os.ReadFile(c.Path)), &object.Object))
		result := checker.Check(t.Context(), &object)
		c.Check(t, string(result.Status), result.Message)
		if c.Deleting {
			// A hook's finalizer lets the script decide after all.
			object.SetFinalizers([]string{"argocd.argoproj.io/hook-finalizer"})
			c.Deleting, result = false, checker.Check(t.Context(), &object)
			c.Check(t, string(result.Status), result.Message)
		}
	}
}

func TestOrderOfChecks(t *testing.T) {
	says := func(message string) string { return `return {status = "Degraded", message = "` + message + `"}` }
	checker := testkit.Must(health.NewChecker(health.Options{ArgoCDConfig: map[string]string{
		"resource.customizations.health.x.io_Exact": says("split key"), "resource.customizations.health.Pod": says("core"),
		"resource.customizations": "{x.io/Exact: {health.lua: old}, '*.io/Issuer': {health.lua: '" + says("pattern") + "'}}",
	}}))
	for object, want := range map[string]string{
		"apiVersion: x.io/v1, kind: Exact": "argocd-cm Degraded split key", "apiVersion: v1, kind: Pod": "argocd-cm Degraded core",
		"apiVersion: cert-manager.io/v1, kind: Issuer":                                   "argocd-cm Degraded pattern",
		"apiVersion: a.upbound.io/v1, kind: Any":                                         "bundled Progressing",
		"apiVersion: v1, kind: Service":                                                  "built-in Healthy",
		"apiVersion: apps/v1, kind: Deployment, spec: 1":                                 "built-in Unknown",
		"apiVersion: v1, kind: Secret":                                                   "none Unknown Argo CD has no health check for Secret",
		"apiVersion: v1, kind: Pod, metadata: {deletionTimestamp: 2026-01-01T00:00:00Z}": "presence Progressing",
	} {
		result := checker.Check(t.Context(), testkit.Object(object))
		if got := string(result.Check) + " " + string(result.Status) + " " + result.Message; !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", object, got, want)
		}
	}
}

func checkWith(t *testing.T, script, openLibs string) health.Result {
	t.Helper()
	return testkit.Must(health.NewChecker(health.Options{ArgoCDConfig: map[string]string{
		"resource.customizations.health.Secret": script, "resource.customizations.useOpenLibs.Secret": openLibs,
	}})).Check(t.Context(), testkit.Object("apiVersion: v1, kind: Secret"))
}

func TestLua(t *testing.T) {
	const upper = `return {status = "Healthy", message = obj.kind:upper()}`
	testkit.Equal(t, "without open libraries", health.Unknown, checkWith(t, upper, "false").Status)
	for script, want := range map[string]string{
		upper: "SECRET", "while true do end": "deadline exceeded", "return (": "syntax error", "return 1": "expect table",
		"return": "no answer", "return {}": "no answer", `return {status = "Fine"}`: "invalid health status", `("x"):rep(1e10)`: "more than 16 MiB",
		`return {status = "Healthy", message = require("os").date("!%Y", 0)}`: "1970", `require("io")`: "module io not found",
		`return {status = "Healthy", message = type(io or os.execute or os.getenv or dofile or loadfile or package or debug)}`: "nil",
	} {
		if got := checkWith(t, script, "true").Message; !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

// FuzzConfig checks that any configuration is either refused or gives a valid state.
func FuzzConfig(f *testing.F) {
	f.Add(`{"*": {health.lua: "return {status = obj.kind}"}}`)
	f.Fuzz(func(t *testing.T, customizations string) {
		checker, err := health.NewChecker(health.Options{ArgoCDConfig: map[string]string{"resource.customizations": customizations}, Timeout: 20 * time.Millisecond})
		if err == nil && !slices.Contains(health.Statuses(), checker.Check(t.Context(), testkit.Object("apiVersion: v1, kind: Healthy")).Status) {
			t.Error("the state is not valid")
		}
	})
}

func TestAggregate(t *testing.T) {
	checker := testkit.Must(health.NewChecker(health.Options{ArgoCDConfig: map[string]string{"resource.customizations.health.all": "return {status = obj.is}"}}))
	live := func(fields string) health.Resource { return health.Resource{Live: testkit.Object(fields)} }
	const custom, child = "apiVersion: x.io/v1, kind: X, ", "apiVersion: argoproj.io/v1alpha1, kind: Application, "
	absent, plain := health.Resource{Target: testkit.Object(custom)}, live("apiVersion: v1, kind: Secret")
	for name, test := range map[string]struct {
		resources []health.Resource
		want      health.Status
	}{
		"nothing":         {nil, health.Healthy},
		"the worst":       {[]health.Resource{live(custom + "is: Suspended"), live(custom + "is: Degraded"), live(custom + "is: Progressing")}, health.Degraded},
		"none is live":    {[]health.Resource{absent}, health.Missing},
		"one is absent":   {[]health.Resource{absent, plain}, health.Healthy},
		"a hook":          {[]health.Resource{live(custom + "is: Degraded, metadata: {annotations: {helm.sh/hook: test}}")}, health.Healthy},
		"an ignored one":  {[]health.Resource{live(custom + "is: Degraded, metadata: {annotations: {argocd.argoproj.io/ignore-healthcheck: 'true'}}")}, health.Healthy},
		"itself":          {[]health.Resource{live(child + "is: Degraded, metadata: {name: self}")}, health.Healthy},
		"other children":  {[]health.Resource{live(child + "is: Missing"), live(child + "is: Progressing")}, health.Progressing},
		"a failing check": {[]health.Resource{live(custom + "is: Nonsense")}, health.Unknown},
	} {
		testkit.Equal(t, name, test.want, checker.Aggregate(t.Context(), types.NamespacedName{Name: "self"}, test.resources))
	}
}
