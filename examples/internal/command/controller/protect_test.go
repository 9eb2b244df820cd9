package controller

import (
	"strings"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

// withKeptConfigMap returns a rig whose release Argo CD has synced, with an object that Helm keeps.
func withKeptConfigMap(t *testing.T) *rig {
	t.Helper()
	r := newRig(t, "")
	r.addRelease("web", "values: {kept: true}")
	r.reconcile("web")
	r.create("apiVersion: v1, kind: ConfigMap, metadata: {namespace: ns, name: data, annotations: {helm.sh/resource-policy: keep}}")
	r.editApplication("web", func(a *argov1.Application) {
		a.Status.Resources = []argov1.ResourceStatus{{Version: "v1", Kind: "ConfigMap", Namespace: "ns", Name: "data"}}
	})
	return r
}

func (r *rig) isProtected() bool {
	var kept corev1.ConfigMap
	testkit.Check(r.flux.Get(r.t.Context(), keyOf("data"), &kept))
	return strings.Contains(kept.Annotations["argocd.argoproj.io/sync-options"], "Prune=false")
}

func (r *rig) prunes() bool { return r.application("web").Spec.SyncPolicy.Automated.GetPrune() }

func TestKeptObjectIsProtectedOnceSynced(t *testing.T) {
	r := withKeptConfigMap(t)
	r.editApplication("web", compared(argov1.SyncStatusCodeSynced))
	r.reconcile("web")
	testkit.Equal(t, "it is protected", true, r.isProtected())
}

func TestKeptObjectIsProtectedBeforeItLeavesTheChart(t *testing.T) {
	r := withKeptConfigMap(t)
	r.editApplication("web", func(a *argov1.Application) { a.Operation = &argov1.Operation{Sync: &argov1.SyncOperation{}} })
	before := r.application("web").Spec
	r.patchSpec("web", `{"values": null}`)
	r.reconcile("web")
	testkit.Equal(t, "the spec while a sync runs", hash(before), hash(r.application("web").Spec))

	r.editApplication("web", func(a *argov1.Application) { a.Operation = nil })
	r.reconcile("web")
	testkit.Equal(t, "the spec has changed", true, hash(before) != hash(r.application("web").Spec))
	testkit.Equal(t, "it is protected", true, r.isProtected())
	testkit.Equal(t, "the Application prunes", true, r.prunes())
}

func TestNothingIsPrunedBesideAnObjectThatCannotBeProtected(t *testing.T) {
	r := withKeptConfigMap(t)
	r.readFailure = apierrors.NewForbidden(schema.GroupResource{}, "", nil)
	r.patchSpec("web", `{"values": null}`)
	r.reconcile("web")
	testkit.Equal(t, "without the right to read it", false, r.prunes())
	testkit.Equal(t, "an Event says so", true, strings.Contains(r.takeEvents(), "Warning KeepPolicy"))

	r = newRig(t, "--argo-dest-name east")
	r.addRelease("web", "values: {kept: true}")
	r.reconcile("web")
	r.patchSpec("web", `{"values": null}`)
	r.reconcile("web")
	testkit.Equal(t, "in another cluster", false, r.prunes())
}
