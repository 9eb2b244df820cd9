package conformance

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/diff"
	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/hook"
	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/utils/kube"
	"github.com/argoproj/argo-cd/v3/util/argo/normalizers"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
)

// plainRender renders with Helm's own functions, and parses with Argo CD's code.
func plainRender(dir string) []*unstructured.Unstructured {
	chart := testkit.Must(loader.Load(dir))
	values := testkit.Must(chartutil.ToRenderValues(chart, nil,
		chartutil.ReleaseOptions{Name: "rel", Namespace: "ns", IsInstall: true}, nil))
	files := testkit.Must(engine.Render(chart, values))
	var objects []*unstructured.Unstructured
	for _, name := range jsontree.Keys(files) {
		for _, object := range testkit.Must(kube.SplitYAML([]byte(files[name]))) {
			if object.IsList() {
				object = &testkit.Must(object.ToList()).Items[0]
			}
			if object.SetNamespace("ns"); strings.HasSuffix(object.GetKind(), "WebhookConfiguration") {
				object.SetNamespace("")
			}
			if !hook.IsHook(object) {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

func normalizerFor(rules []ignoregen.Rule) diff.Normalizer {
	return testkit.Must(normalizers.NewIgnoreNormalizer(argoRules(rules), nil, normalizers.IgnoreNormalizerOpts{}))
}

// outOfSync diffs as the application controller does: rules first, with the live object as the API server stores it.
func outOfSync(rules []ignoregen.Rule, target, applied *unstructured.Unstructured) bool {
	target, live, normalizer := target.DeepCopy(), applied.DeepCopy(), normalizerFor(rules)
	diff.NormalizeSecret(live)
	testkit.Check(normalizer.Normalize(target))
	testkit.Check(normalizer.Normalize(live))
	return testkit.Must(diff.Diff(context.Background(), target, live, diff.WithNormalizer(normalizer))).Modified
}

func TestArgoCDAcceptsTheRules(t *testing.T) {
	needed := 0
	for _, dir := range testkit.Must(filepath.Glob("../../../ignoregen/testdata/charts/*")) {
		result := testkit.Must(ignoregen.FromChart(t.Context(), testkit.Must(loader.Load(dir)), ignoregen.ChartOptions{
			ReleaseName: "rel", Namespace: "ns",
		}))
		if finding.HasError(result.Findings) {
			continue
		}
		applied := plainRender(dir)
		for i, target := range plainRender(dir) {
			if outOfSync(nil, target, applied[i]) {
				needed++
			}
			if outOfSync(result.Rules, target, applied[i]) {
				t.Errorf("%s: %s is OutOfSync with the rules", dir, target.GetKind())
			}
			if target.SetLabels(map[string]string{"real": "change"}); !outOfSync(result.Rules, target, applied[i]) {
				t.Errorf("%s: the rules hide a new label on %s", dir, target.GetKind())
			}
		}
	}
	if needed < 10 {
		t.Errorf("only %d objects were OutOfSync without rules", needed)
	}
}

func TestRulesSurviveSidecarsAndReordering(t *testing.T) {
	const dir = "../../../ignoregen/testdata/charts/env-value"
	result := testkit.Must(ignoregen.FromChart(t.Context(), testkit.Must(loader.Load(dir)), ignoregen.ChartOptions{}))
	live := plainRender(dir)[0]
	pod := jsontree.Get[map[string]any](live.Object, "spec", "template", "spec")
	env := jsontree.Get[[]any](pod, "containers", "0", "env")
	env[0], env[1] = env[1], env[0]
	pod["containers"] = append([]any{map[string]any{"name": "sidecar"}}, jsontree.Get[[]any](pod, "containers")...)
	testkit.Check(normalizerFor(result.Rules).Normalize(live))
	testkit.Equal(t, "env", []any{
		map[string]any{"name": "INSTALL_ID"}, map[string]any{"name": "LEVEL", "value": "info"},
		map[string]any{"name": "ZONE", "value": "west"},
	}, jsontree.Get[[]any](live.Object, "spec", "template", "spec", "containers", "1", "env"))
}
