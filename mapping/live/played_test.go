package live

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	fluxvalues "github.com/fluxcd/pkg/chartutil"
	"github.com/opencontainers/go-digest"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/version"
	fakediscovery "k8s.io/client-go/discovery/fake"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
)

// This file plays the API server and the controllers of Flux and Argo CD for a [world].

func newStore(objects ...client.Object) client.WithWatch {
	scheme, kinds := runtime.NewScheme(), []schema.GroupVersionKind{}
	testkit.Check(errors.Join(corev1.AddToScheme(scheme), argov1.AddToScheme(scheme)))
	var versions []schema.GroupVersion
	for _, object := range []string{theRelease, theKustomization, theSource, theChart, theArtifact, theApplication, theSettings, theRecord} {
		kind := testkit.Object(object).GroupVersionKind()
		kinds, versions = append(kinds, kind), append(versions, kind.GroupVersion())
	}
	mapper := meta.NewDefaultRESTMapper(slices.Compact(versions))
	for _, kind := range kinds {
		mapper.Add(kind, meta.RESTScopeNamespace)
	}
	mapper.Add(testkit.Object(theNamespace).GroupVersionKind(), meta.RESTScopeRoot)
	return fake.NewClientBuilder().WithScheme(scheme).WithRESTMapper(mapper).WithReturnManagedFields().WithObjects(objects...).
		WithIndex(&corev1.Secret{}, "type", func(client.Object) []string { return []string{"helm.sh/release.v1"} }).Build()
}

// applyAsKustomization leaves what kustomize-controller leaves.
func (w *world) applyAsKustomization(objects []*manifest.Object) {
	inventory := "{id: shop_web_helm.toolkit.fluxcd.io_HelmRelease, v: v2}"
	for _, object := range objects {
		live := placed(object)
		live.SetLabels(map[string]string{deployed.KustomizationNameLabel: "apps", deployed.KustomizationNamespaceLabel: "shop"})
		testkit.Check(w.store.Apply(w.t.Context(), client.ApplyConfigurationFromUnstructured(live), client.FieldOwner(kustomizeController)))
		inventory += fmt.Sprintf(", {id: %s_%s__%s, v: v1}", object.Namespace, object.Name, object.Kind)
	}
	w.patch(theKustomization, "status: {"+readyFields+", inventory: {entries: ["+inventory+"]}}")
}

// install leaves what helm-controller leaves.
func (w *world) install(recorded string) {
	var inventory []string
	for _, object := range parse(recorded) {
		live := placed(object)
		live.SetLabels(map[string]string{"helm.toolkit.fluxcd.io/name": "web", "helm.toolkit.fluxcd.io/namespace": "shop"})
		live.SetAnnotations(labels.Merge(live.GetAnnotations(), map[string]string{helmReleaseAnnotation: "web"}))
		testkit.Check(w.store.Create(w.t.Context(), live, client.FieldOwner("helm-controller")))
		inventory = append(inventory, fmt.Sprintf("{id: %s_%s__%s, v: v1}", object.Namespace, object.Name, object.Kind))
	}
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	testkit.Check(errors.Join(json.NewEncoder(zipper).Encode(map[string]string{"manifest": recorded}), zipper.Close()))
	encode := base64.StdEncoding.EncodeToString
	w.create(theRecord + ", data: {release: " + encode([]byte(encode(zipped.Bytes()))) + "}")
	w.patch(theRecord, "metadata: {labels: {owner: helm, name: web}}")
	w.patch(theRelease, fmt.Sprintf(`metadata: {finalizers: [finalizers.fluxcd.io], labels: {%s}}, status: {%s, inventory: {entries: [%s]}}`,
		appliedByApps, readyFields, strings.Join(inventory, ", ")))
	w.patch(theRelease, running("1.0.0", map[string]any{}))
}

// running returns the patch by which a HelmRelease says what it has deployed.
func running(chartVersion string, values map[string]any) string {
	const revision = "name: web, namespace: shop, version: 1, status: deployed, chartName: web"
	return fmt.Sprintf("status: {history: [{%s, chartVersion: %s, configDigest: %q}]}",
		revision, chartVersion, fluxvalues.DigestValues(digest.SHA256, values))
}

func (w *world) connect() *Cluster {
	played := interceptor.NewClient(w.store, interceptor.Funcs{Create: w.serveCreate, Patch: w.servePatch, Apply: w.serveApply})
	return &Cluster{
		client:    client.WithFieldOwner(played, fieldManager),
		discovery: &fakediscovery.FakeDiscovery{Fake: &clienttesting.Fake{}, FakedServerVersion: &version.Info{GitVersion: "v1.34.0"}},
		host:      "memory",
	}
}

// scratch returns a store with a copy of one object. The fake client answers a dry run with nothing, so one is made there.
func (w *world) scratch(object client.Object) client.Client {
	return newStore(w.get(fmt.Sprintf("apiVersion: v1, kind: %s, metadata: {namespace: %q, name: %q}",
		object.GetObjectKind().GroupVersionKind().Kind, object.GetNamespace(), object.GetName())))
}

func (w *world) serveCreate(ctx context.Context, c client.WithWatch, object client.Object, opts ...client.CreateOption) error {
	if w.beforeCreate != nil {
		w.beforeCreate(object)
	}
	return c.Create(ctx, object, opts...)
}

func (w *world) servePatch(ctx context.Context, c client.WithWatch, object client.Object, patch client.Patch, opts ...client.PatchOption) error {
	options := new(client.PatchOptions).ApplyOptions(opts)
	if len(options.DryRun) > 0 {
		return cmp.Or(w.dryRunFailure, w.scratch(object).Patch(ctx, object, patch, client.FieldOwner(options.FieldManager)))
	}
	if w.webhook != nil {
		patch = client.RawPatch(patch.Type(), []byte(w.webhook(string(testkit.Must(patch.Data(object))))))
	}
	if err := c.Patch(ctx, object, patch, opts...); err != nil {
		return err
	}
	if application, isApplication := object.(*argov1.Application); isApplication && !w.isArgoDown {
		w.playArgo(application.DeepCopy())
	}
	if request := object.GetAnnotations()[fluxmeta.ReconcileRequestAnnotation]; request != "" && !w.isFluxDown {
		answer := `{"status": {"lastHandledReconcileAt": "` + request + `"}}`
		if flux, _ := object.(*unstructured.Unstructured); readyStatus(flux) == "" {
			answer = strings.Replace(answer, `"}}`, `", "conditions": [{"type": "Ready", "status": "True"}]}}`, 1)
		}
		return c.Patch(ctx, object.DeepCopyObject().(client.Object), client.RawPatch(types.MergePatchType, []byte(answer)))
	}
	return nil
}

func (w *world) serveApply(ctx context.Context, c client.WithWatch, applied runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
	options := new(client.ApplyOptions).ApplyOptions(opts)
	if len(options.DryRun) == 0 {
		return c.Apply(ctx, applied, opts...)
	}
	object, _ := applied.(client.Object)
	return w.scratch(object).Apply(ctx, applied, client.FieldOwner(options.FieldManager), client.ForceOwnership)
}

// playArgo answers a refresh, and carries out a sync.
func (w *world) playArgo(application *argov1.Application) {
	delete(application.Annotations, argov1.AnnotationKeyRefresh)
	status := &application.Status
	status.Resources, status.Sync.Status, status.Health.Status = nil, argov1.SyncStatusCodeSynced, "Healthy"
	for _, o := range w.objects[application.Name] {
		status.Resources = append(status.Resources, argov1.ResourceStatus{Version: o.Version, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name})
		live, mark := placed(o), fmt.Sprintf("%s:/%s:%s/%s", application.Name, o.Kind, o.Namespace, o.Name)
		if application.Operation != nil {
			patch := client.RawPatch(types.MergePatchType, []byte(jsontree.Canonical(annotationPatch(trackingAnnotation, mark))))
			testkit.Check(w.store.Patch(w.t.Context(), live, patch, client.FieldOwner(argoManager)))
		}
		if w.store.Get(w.t.Context(), client.ObjectKeyFromObject(live), live) != nil {
			// A missing object stands for whatever keeps Argo CD from comparing.
			status.Sync.Status = argov1.SyncStatusCodeUnknown
		} else if live.GetAnnotations()[trackingAnnotation] != mark {
			status.Sync.Status = argov1.SyncStatusCodeOutOfSync
		}
	}
	if application.Operation != nil {
		status.OperationState = &argov1.OperationState{Operation: *application.Operation, Phase: "Succeeded"}
		application.Operation = nil
	}
	if w.argoReports != nil {
		w.argoReports(status)
	}
	testkit.Check(w.store.Update(w.t.Context(), application))
}
