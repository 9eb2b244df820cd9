package plugin_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/plugin"
)

func TestVariablesFollowGitAndTheCluster(t *testing.T) {
	t.Parallel()
	w := newWorld(t, map[string]string{
		"cluster/apps.yaml": kustomization("flux-system", "apps", "path: ./apps, postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}"),
		"apps/site.yaml":    "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: site}, data: {host: '${HOST}'}}",
	})
	host := func() string { w.sync("root", "apps"); return w.live("v1", "ConfigMap", "shop", "site", "/data/host") }
	for _, value := range []string{"first", "second"} {
		w.create("apiVersion: v1, kind: ConfigMap, metadata: {namespace: flux-system, name: vars}, data: {HOST: " + value + "}")
		testkit.Equal(t, "from the cluster, at the same commit", value, host())
	}
	w.files["cluster/vars.yaml"] = "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: flux-system, name: vars}, data: {HOST: committed}}"
	w.sync("apps")
	testkit.Equal(t, "from Git, before the root has applied it", "committed", w.live("v1", "ConfigMap", "shop", "site", "/data/host"))
}

func TestAnObjectMarkedOnlyInTheClusterIsProtected(t *testing.T) {
	t.Parallel()
	const claim = "apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: archive%s}"
	w := newWorld(t, map[string]string{"apps/claim.yaml": "{" + fmt.Sprintf(claim, "") + "}"})
	w.create(fmt.Sprintf(claim, ", annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}"))
	w.sync("root", "apps")
	testkit.Equal(t, "the options", "Prune=false,Delete=false",
		w.live("v1", "PersistentVolumeClaim", "shop", "archive", "/metadata/annotations/argocd.argoproj.io~1sync-options"))
}

func TestOnlyADependencyIsAwaited(t *testing.T) {
	t.Parallel()
	w := newWorld(t, map[string]string{"apps/db.yaml": helmRelease("shop", "db", "")})
	w.deliver("dependsOn: [{name: db}]")
	marks := func(name string) string {
		annotations := w.application(name).Annotations
		return annotations["argobridge.github.io/awaited"] + " " + annotations["argocd.argoproj.io/sync-wave"]
	}
	testkit.Equal(t, "the marks and the waves", []string{"true ", " 1"}, []string{marks("db"), marks("web")})
}

func TestRefresherFollowsIntervalsAndSyncs(t *testing.T) {
	t.Parallel()
	w := newWorld(t, map[string]string{"cluster/slow.yaml": kustomization("flux-system", "slow", "path: ./slow"), "slow/.keep": ""})
	w.deliver("")
	w.create("apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {namespace: argocd, name: plain}")
	for name, object := range w.objects {
		object.SetUID(types.UID(name))
	}
	refresher, start := testkit.Must(plugin.NewRefresher(w.options.Cluster, "")), time.Now()
	after := func(minutes time.Duration) []string {
		return testkit.Must(refresher.Refresh(t.Context(), start.Add(minutes*time.Minute)))
	}
	testkit.Equal(t, "at the start", []string{"apps", "root", "slow", "web"}, after(0))
	testkit.Equal(t, "within all intervals", nil, after(4))
	testkit.Equal(t, "at the release's, which is that of its parent too", []string{"apps", "web"}, after(5))

	slow := w.objects[pathOf("argoproj.io/v1alpha1", "Application", "argocd", "slow")]
	slow.Object["status"] = argov1.ApplicationStatus{
		Sync:           argov1.SyncStatus{Status: argov1.SyncStatusCodeOutOfSync},
		OperationState: &argov1.OperationState{Phase: "Failed", FinishedAt: &metav1.Time{Time: start}},
	}
	isRetried := func() bool { return strings.Contains(strings.Join(w.patches, ""), `"operation":`) }
	testkit.Equal(t, "after a sync", []any{[]string{"slow"}, false}, []any{after(6), isRetried()})
	after(16)
	testkit.Equal(t, "the failed sync is tried again at the interval", true, isRetried())
}
