package controller

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestEachReleaseThatCannotBeHandledSaysWhy(t *testing.T) {
	for spec, want := range map[string]string{
		"valuesFrom: [{kind: ConfigMap, name: gone}]":         "MissingValues",
		"valuesFrom: [{kind: ConfigMap, name: a/b}]":          "MissingValues",
		"valuesFrom: [{kind: Secret, name: a/b}]":             "MissingValues",
		"valuesFrom: [{kind: Secret, name: login}]":           "MissingValues",
		"postRenderers: [{kustomize: {images: [{name: a}]}}]": "PostRenderers",
		"values: {refuse: no}":                                "RenderFailed",
		"dependsOn: [{name: gone}]":                           "DependencyNotReady",
	} {
		r := newRig(t, "--allow-secret-values")
		r.addRelease("web", spec)
		testkit.Equal(t, spec, want, r.reconcile("web"))
		testkit.Equal(t, "its Application", nil, r.application("web"))
	}

	r := newRig(t, "")
	r.addRelease("web", "valuesFrom: [{kind: ConfigMap, name: values}]")
	r.readFailure = errors.New("the API server is down")
	testkit.Equal(t, "a read that fails", "ReconcileFailed", r.reconcile("web"))
}

func TestOnlyAChangeIsRendered(t *testing.T) {
	r := newRig(t, "")
	r.addRelease("web", "")
	testkit.Equal(t, "at first", "Progressing", r.reconcile("web"))
	testkit.Equal(t, "the version after one write", "1", r.application("web").ResourceVersion)
	r.editApplication("web", compared(argov1.SyncStatusCodeSynced))
	before, downloads := r.application("web"), r.downloads

	r.schedules.Clear() // As after a restart.
	testkit.Equal(t, "once Synced", "Succeeded", r.reconcile("web"))
	testkit.Equal(t, "writes", before.ResourceVersion, r.application("web").ResourceVersion)
	testkit.Equal(t, "downloads", downloads, r.downloads)

	r.editApplication("web", func(a *argov1.Application) { a.Spec.Project = "other" })
	r.reconcile("web")
	testkit.Equal(t, "the project after an edit", "default", r.application("web").Spec.Project)
}

func TestFailedRenderLeavesTheApplicationAndBacksOff(t *testing.T) {
	r := newRig(t, "")
	r.addRelease("web", "")
	r.reconcile("web")
	good := r.application("web").ResourceVersion
	r.patchSpec("web", `{"values": {"refuse": "no"}}`)
	testkit.Equal(t, "the reason", "RenderFailed", r.reconcile("web"))
	testkit.Equal(t, "the Application", good, r.application("web").ResourceVersion)

	stored, _ := r.schedules.Load(keyOf("web"))
	plan, _ := stored.(*schedule)
	plan.next = time.Now().Add(time.Hour)
	downloads := r.downloads
	testkit.Equal(t, "the reason before the retry", "RenderFailed", r.reconcile("web"))
	testkit.Equal(t, "downloads before the retry", downloads, r.downloads)

	r.patchSpec("web", `{"values": null}`)
	testkit.Equal(t, "the reason after a fix", "Progressing", r.reconcile("web"))
}

func TestHeldReleaseDoesNotSync(t *testing.T) {
	r := newRig(t, "")
	r.addRelease("web", "values: {randomName: true}")
	r.reconcile("web")
	r.editApplication("web", compared(argov1.SyncStatusCodeOutOfSync))
	testkit.Equal(t, "the reason", "SyncHeld", r.reconcile("web"))
	application := r.application("web")
	testkit.Equal(t, "a sync", false, application.Spec.SyncPolicy.IsAutomatedSyncEnabled() || application.Operation != nil)
}

func TestWhatALookupWouldLoseHoldsTheFirstSync(t *testing.T) {
	for _, test := range []struct {
		flags, kind, namespace string
		// ranUnderFlux gives the release a history. Without isSeen, the chart must not see the object.
		ranUnderFlux, isSeen bool
	}{
		{kind: "ConfigMap", namespace: "ns", isSeen: true},
		{kind: "ConfigMap", namespace: "other"},
		{kind: "ConfigMap", namespace: "other", ranUnderFlux: true},
		{kind: "ConfigMap", namespace: "other", flags: "--allow-cross-namespace-lookups", isSeen: true},
		{kind: "Service", namespace: "ns", flags: "--allow-cross-namespace-lookups", ranUnderFlux: true},
		{kind: "Secret", namespace: "ns", isSeen: true},
		{kind: "Secret", namespace: "other"},
	} {
		r := newRig(t, test.flags)
		isHeld := func() bool { return !r.application("web").Spec.SyncPolicy.IsAutomatedSyncEnabled() }
		r.create("apiVersion: v1, kind: " + test.kind + ", metadata: {name: cloud, namespace: " + test.namespace + "}, data: {role: aHVudGVy}")
		r.addRelease("web", "values: {seek: {kind: "+test.kind+", namespace: "+test.namespace+"}}")
		if test.ranUnderFlux {
			history := client.RawPatch(types.MergePatchType, []byte(`{"status": {"history": [{"version": 1, "status": "uninstalled"}]}}`))
			testkit.Check(r.flux.Status().Patch(t.Context(), r.release("web").Unstructured, history))
		}
		r.reconcile("web")
		name, wantHeld := fmt.Sprint(test), test.isSeen || test.ranUnderFlux
		testkit.Equal(t, name+" is held", wantHeld, isHeld())
		events := r.takeEvents()
		testkit.Equal(t, name+" names the field", test.isSeen, strings.Contains(events, "/metadata/annotations/role"))
		testkit.Equal(t, name+" shows the value", false, strings.Contains(events, "aHVudGVy") || strings.Contains(events, "hunter"))

		for i, sync := range []argov1.SyncOperation{{DryRun: true}, {Resources: []argov1.SyncOperationResource{{Kind: "Secret"}}}, {}} {
			r.editApplication("web", func(a *argov1.Application) {
				a.Status.OperationState = &argov1.OperationState{
					Phase: "Succeeded", Operation: argov1.Operation{Sync: &sync}, SyncResult: &argov1.SyncOperationResult{},
				}
			})
			r.patchSpec("web", fmt.Sprintf(`{"values": {"unused": %d}}`, i))
			r.reconcile("web")
			isWhole := !sync.DryRun && sync.Resources == nil
			testkit.Equal(t, fmt.Sprint(name, " is held after sync ", i), wantHeld && !isWhole, isHeld())
		}
	}
}

func TestNewFieldTakesOneSyncUnderTheOldRules(t *testing.T) {
	r := newRig(t, "")
	pointers := func() []string { return r.application("web").Spec.IgnoreDifferences[0].JSONPointers }
	r.addRelease("web", "")
	r.reconcile("web")
	r.editApplication("web", compared(argov1.SyncStatusCodeSynced))
	r.patchSpec("web", `{"values": {"more": true}}`)
	testkit.Equal(t, "the reason", "WritingNewFields", r.reconcile("web"))
	testkit.Equal(t, "the rules of that sync", []string{"/data/first"}, pointers())
	testkit.Equal(t, "its options", true, r.application("web").Operation.Sync.SyncOptions.HasOption("RespectIgnoreDifferences=true"))

	r.editApplication("web", func(a *argov1.Application) {
		result := &argov1.SyncOperationResult{Source: *a.Spec.Source}
		a.Status.OperationState = &argov1.OperationState{Operation: *a.Operation, Phase: "Failed", SyncResult: result}
		a.Operation = nil
	})
	r.reconcile("web")
	testkit.Equal(t, "a second sync after a failure", nil, r.application("web").Operation)
	testkit.Equal(t, "the rules after a failure", []string{"/data/first"}, pointers())

	r.editApplication("web", func(a *argov1.Application) { a.Status.OperationState.Phase = "Succeeded" })
	r.reconcile("web")
	testkit.Equal(t, "the final rules", []string{"/data/first", "/data/second"}, pointers())
	testkit.Equal(t, "automated sync", true, r.application("web").Spec.SyncPolicy.IsAutomatedSyncEnabled())
}

func TestDependantWaitsForAStatusFromTheAgent(t *testing.T) {
	r := newRig(t, "--mode managed --cluster-name eu --argo-dest-name eu --argo-kubeconfig unused")
	r.addRelease("db", "")
	r.addRelease("web", "dependsOn: [{name: db}]")
	r.reconcile("db")
	testkit.Equal(t, "before", "DependencyNotReady", r.reconcile("web"))
	r.editApplication("db", func(a *argov1.Application) {
		compared(argov1.SyncStatusCodeSynced)(a)
		a.Status.Sync.ComparedTo.Destination.Name = "in-cluster"
	})
	testkit.Equal(t, "the dependency", "Succeeded", r.reconcile("db"))
	testkit.Equal(t, "after", "Progressing", r.reconcile("web"))
}

func TestPlaceOfRepositorySecrets(t *testing.T) {
	const managed = "--mode managed --cluster-name eu --argo-kubeconfig unused "
	type place struct {
		Namespace          string
		Suffixed, HasOwner bool
	}
	for flags, want := range map[string]place{
		"":                              {Namespace: "argocd", HasOwner: true},
		managed:                         {Namespace: "argocd", HasOwner: true},
		managed + "--argo-namespace eu": {Namespace: "argocd", Suffixed: true},
		managed + "--argo-namespace eu --principal-namespace hub": {Namespace: "hub", Suffixed: true},
	} {
		r := newRig(t, "--repository-secrets "+flags)
		r.addRelease("web", "")
		r.reconcile("web")
		var found corev1.SecretList
		testkit.Check(r.flux.List(t.Context(), &found, client.HasLabels{"argocd.argoproj.io/secret-type"}))
		var got []place
		for _, secret := range found.Items {
			got = append(got, place{secret.Namespace, strings.HasSuffix(secret.Name, "-eu"), len(secret.OwnerReferences) > 0})
		}
		testkit.Equal(t, flags, []place{want}, got)
	}
}
