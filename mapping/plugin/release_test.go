package plugin_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestGeneratedValuesAreKeptUntilTheirStablePartChanges(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.deliver("")
	password, checksum, objects := w.secret("password"), w.checksum(), maps.Clone(w.objects)
	testkit.Equal(t, "the length of the password", 16, len(password))

	w.files["README.md"] = "An unrelated change."
	w.sync("root", "apps", "web")
	for name, object := range objects {
		testkit.Equal(t, name, jsontree.Canonical([]any{object.Object["data"], object.Object["spec"]}),
			jsontree.Canonical([]any{w.objects[name].Object["data"], w.objects[name].Object["spec"]}))
	}

	w.deliver("values: {unused: 1}")
	testkit.Equal(t, "after an upgrade that changes neither", []string{password, checksum}, []string{w.secret("password"), w.checksum()})
	w.deliver("values: {key: two}")
	testkit.Equal(t, "after a real change", []any{password, "two", true}, []any{w.secret("password"), w.secret("key"), w.checksum() != checksum})
	w.deliver("values: {password: chosen}")
	testkit.Equal(t, "a password that the values set", "chosen", w.secret("password"))
}

func TestHooksRunWhenHelmWould(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	for _, step := range []struct {
		when, fields string
		want         []string
	}{
		{"at the install", "values: {hooks: one}", []string{"Job/migrate", "Job/seed"}},
		{"without a change", "values: {hooks: one}", nil},
		{"after a change to a hook alone", "values: {hooks: two}", []string{"Job/migrate"}},
		{"when they are disabled", "upgrade: {disableHooks: true}, values: {hooks: three}", nil},
	} {
		hooks := slices.DeleteFunc(w.deliver(step.fields), func(name string) bool { return !strings.HasPrefix(name, "Job/") })
		testkit.Equal(t, "the hooks "+step.when, step.want, slices.Sorted(slices.Values(hooks)))
	}
}

func TestSelfHealDoesNotDeployAnUpgradeWithoutItsHooks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.deliver("driftDetection: {mode: enabled}, values: {hooks: one}")
	w.files["apps/web.yaml"] = helmRelease("shop", "web", "driftDetection: {mode: enabled}, values: {hooks: two}")
	w.expectError("web", "starts with the next sync of the parent")
	testkit.Equal(t, "the hook after the parent's sync", true, slices.Contains(w.sync("apps", "web"), "Job/migrate"))
}

func TestWhatHelmKeepsIsProtected(t *testing.T) {
	t.Parallel()
	const options = "/metadata/annotations/argocd.argoproj.io~1sync-options"
	w := newWorld(t, nil)
	w.deliver("values: {claim: true}")
	testkit.Equal(t, "the claim", "Prune=false,Delete=false", w.live("v1", "PersistentVolumeClaim", "shop", "data", options))

	// Someone has marked the live claim only, and the same upgrade drops it.
	w.create("apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data, annotations: {helm.sh/resource-policy: keep}}")
	testkit.Equal(t, "it stays for one sync", true, slices.Contains(w.deliver(""), "PersistentVolumeClaim/data"))
	testkit.Equal(t, "its protection", "Prune=false,Delete=false", w.live("v1", "PersistentVolumeClaim", "shop", "data", options))
	testkit.Equal(t, "it leaves then", false, slices.Contains(w.sync("web"), "PersistentVolumeClaim/data"))
}

func TestValuesComeFromGitBeforeTheCluster(t *testing.T) {
	t.Parallel()
	const fromSecret = "valuesFrom: [{kind: Secret, name: values, valuesKey: key, targetPath: key}]"
	w := newWorld(t, nil)
	w.create("apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: values}, data: {key: aHVudGVyMg==}")
	w.deliver(fromSecret)
	testkit.Equal(t, "the value", "hunter2", w.secret("key"))
	if text := jsontree.Canonical(w.application("web")); strings.Contains(text, "hunter2") || strings.Contains(text, "aHVudGVyMg") {
		t.Errorf("the Application has the value: %s", text)
	}

	before := jsontree.Canonical(w.application("web").Spec)
	w.create("apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: values}, data: {key: bGF0ZXI=}")
	w.sync("apps", "web")
	testkit.Equal(t, "after a change in the cluster", []any{"later", true}, []any{w.secret("key"), jsontree.Canonical(w.application("web").Spec) != before})

	w.files["apps/values.yaml"] = "{apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: values}, stringData: {key: committed}}"
	w.sync("web")
	testkit.Equal(t, "before the parent has applied the Secret", "committed", w.secret("key"))
}

func TestAVersionRangeIsFollowed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.options.CacheDir = ""
	w.deliver("")
	password := w.secret("password")
	w.charts = chartserver.Repository("", shop("1.0.0"), shop("1.1.0"), shop("2.0.0"))
	w.deliver("")
	testkit.Equal(t, "the chart and the password", []string{"1.1.0", password},
		[]string{w.live("apps/v1", "Deployment", "shop", "app", "/spec/template/metadata/labels/chart"), w.secret("password")})
}

func TestPostRenderersAreApplied(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.deliver(`postRenderers: [{kustomize: {patches: [{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/note", "value": "patched"}]'}]}}]`)
	testkit.Equal(t, "the field", "patched", w.live("apps/v1", "Deployment", "shop", "app", "/spec/note"))
}

func TestAnErrorOfTheChartQuotesNoSecret(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.deliver("")
	w.create("apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: values}, data: {key: aHVudGVyMg==}")
	w.files["apps/web.yaml"] = helmRelease("shop", "web", "valuesFrom: [{kind: Secret, name: values, valuesKey: key, targetPath: refuse}]")
	w.expectError("web", "cannot be rendered")
	w.files["apps/web.yaml"] = helmRelease("shop", "web", "values: {refuse: in plain}")
	w.expectError("web", "in plain")
}

func TestADeletedRecordLosesNoPassword(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.deliver("values: {hooks: one}")
	password := w.secret("password")
	w.create("apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: argobridge.release.web}, data: {release: eA==}")
	w.expectError("web", "has been edited")
	delete(w.objects, pathOf("v1", "Secret", "shop", "argobridge.release.web"))
	testkit.Equal(t, "the install's hook runs again", false, slices.Contains(w.sync("web"), "Job/seed"))
	testkit.Equal(t, "the password", password, w.secret("password"))
}
