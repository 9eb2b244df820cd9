package health_test

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/health"
	"github.com/argobridge/argobridge/internal/test/healthcases"
	"github.com/argobridge/argobridge/internal/test/testkit"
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
			c.Deleting = false
			result = checker.Check(t.Context(), &object)
			c.Check(t, string(result.Status), result.Message)
		}
	}
}

func checkerWith(argocdCM map[string]string) *health.Checker {
	return testkit.Must(health.NewChecker(health.Options{ArgoCDConfig: argocdCM}))
}

func TestOrderOfChecks(t *testing.T) {
	says := func(message string) string { return `return {status = "Degraded", message = "` + message + `"}` }
	checker := checkerWith(map[string]string{
		"resource.customizations.health.x.io_Exact": says("its own key"),
		"resource.customizations.health.Pod":        says("core group"),
		"resource.customizations": "{x.io/Exact: {health.lua: overridden}, " +
			"'*.io/Issuer': {health.lua: '" + says("pattern") + "'}}",
	})
	for _, test := range []struct {
		object string
		// want has no Message where that is Argo CD's to choose.
		want health.Result
	}{
		{
			"apiVersion: v1, kind: Pod, metadata: {deletionTimestamp: 2026-01-01T00:00:00Z}",
			health.Result{Check: health.CheckPresence, Status: health.Progressing},
		},
		{
			"apiVersion: x.io/v1, kind: Exact",
			health.Result{Check: health.CheckConfigured, Status: health.Degraded, Message: "its own key"},
		},
		{
			"apiVersion: v1, kind: Pod",
			health.Result{Check: health.CheckConfigured, Status: health.Degraded, Message: "core group"},
		},
		{
			"apiVersion: cert-manager.io/v1, kind: Issuer",
			health.Result{Check: health.CheckConfigured, Status: health.Degraded, Message: "pattern"},
		},
		{
			"apiVersion: a.upbound.io/v1, kind: Any",
			health.Result{Check: health.CheckBundled, Status: health.Progressing},
		},
		{
			"apiVersion: v1, kind: Service",
			health.Result{Check: health.CheckBuiltIn, Status: health.Healthy},
		},
		{
			"apiVersion: apps/v1, kind: Deployment, spec: 1",
			health.Result{Check: health.CheckBuiltIn, Status: health.Unknown},
		},
		{
			"apiVersion: v1, kind: Secret",
			health.Result{
				Check: health.CheckNone, Status: health.Unknown, Message: "Argo CD has no health check for Secret",
			},
		},
	} {
		got := checker.Check(t.Context(), testkit.Object(test.object))
		if test.want.Message == "" {
			got.Message = ""
		}
		testkit.Equal(t, test.object, test.want, got)
	}
}

// runScript returns what a script from argocd-cm says about a Secret.
func runScript(t *testing.T, script string, openLibs bool) health.Result {
	t.Helper()
	checker := checkerWith(map[string]string{
		"resource.customizations.health.Secret":      script,
		"resource.customizations.useOpenLibs.Secret": strconv.FormatBool(openLibs),
	})
	return checker.Check(t.Context(), testkit.Object("apiVersion: v1, kind: Secret"))
}

func TestLua(t *testing.T) {
	saying := func(expression string) string { return `return {status = "Healthy", message = ` + expression + `}` }
	testkit.Equal(t, "without open libraries", health.Unknown, runScript(t, saying("obj.kind:upper()"), false).Status)
	for _, test := range []struct{ script, inMessage string }{
		{saying("obj.kind:upper()"), "SECRET"},
		{saying(`require("os").date("!%Y", 0)`), "1970"},
		{saying("type(io or os.execute or os.getenv or dofile or loadfile or package or debug)"), "nil"},
		{`require("io")`, "module io not found"},
		{"while true do end", "deadline exceeded"},
		{`("x"):rep(1e10)`, "more than 16 MiB"},
		{"return (", "syntax error"},
		{"return 1", "expect table"},
		{"return", "no answer"},
		{"return {}", "no answer"},
		{`return {status = "Fine"}`, "invalid health status"},
	} {
		if got := runScript(t, test.script, true).Message; !strings.Contains(got, test.inMessage) {
			t.Errorf("%s: got %q, want %q", test.script, got, test.inMessage)
		}
	}
}

// FuzzConfig checks that any configuration is either refused or gives a valid state.
func FuzzConfig(f *testing.F) {
	f.Add(`{"*": {health.lua: "return {status = obj.kind}"}}`)
	f.Fuzz(func(t *testing.T, customizations string) {
		checker, err := health.NewChecker(health.Options{
			ArgoCDConfig: map[string]string{"resource.customizations": customizations},
			Timeout:      20 * time.Millisecond,
		})
		if err != nil {
			return
		}
		result := checker.Check(t.Context(), testkit.Object("apiVersion: v1, kind: Healthy"))
		if !slices.Contains(health.Statuses(), result.Status) {
			t.Errorf("%q is not a valid state", result.Status)
		}
	})
}

func TestAggregate(t *testing.T) {
	// With this script, each object outside the core group has the health that its field "is" says.
	checker := checkerWith(map[string]string{"resource.customizations.health.all": "return {status = obj.is}"})
	const (
		custom = "apiVersion: x.io/v1, kind: X, "
		child  = "apiVersion: argoproj.io/v1alpha1, kind: Application, "
	)
	live := func(objects ...string) []health.Resource {
		var resources []health.Resource
		for _, fields := range objects {
			resources = append(resources, health.Resource{Live: testkit.Object(fields)})
		}
		return resources
	}
	degradedWith := func(annotation string) []health.Resource {
		return live(custom + "is: Degraded, metadata: {annotations: {" + annotation + "}}")
	}
	absent := health.Resource{Target: testkit.Object(custom)}
	for name, test := range map[string]struct {
		resources []health.Resource
		want      health.Status
	}{
		"nothing": {nil, health.Healthy},
		"the worst": {
			live(custom+"is: Suspended", custom+"is: Degraded", custom+"is: Progressing"), health.Degraded,
		},
		"none is live":    {[]health.Resource{absent}, health.Missing},
		"one is absent":   {append(live("apiVersion: v1, kind: Secret"), absent), health.Healthy},
		"a hook":          {degradedWith("helm.sh/hook: test"), health.Healthy},
		"an ignored one":  {degradedWith("argocd.argoproj.io/ignore-healthcheck: 'true'"), health.Healthy},
		"itself":          {live(child + "is: Degraded, metadata: {name: self}"), health.Healthy},
		"other children":  {live(child+"is: Missing", child+"is: Progressing"), health.Progressing},
		"a failing check": {live(custom + "is: Nonsense"), health.Unknown},
	} {
		got := checker.Aggregate(t.Context(), types.NamespacedName{Name: "self"}, test.resources)
		testkit.Equal(t, name, test.want, got)
	}
}
