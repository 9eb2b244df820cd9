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
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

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
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/cutover"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

// The objects of the world, as [testkit.Object] reads them.
const (
	theRelease       = "apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: shop, name: web}"
	theKustomization = "apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {namespace: shop, name: apps}"
	theSource        = "apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {namespace: shop, name: fleet}"
	theApplication   = "apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {namespace: argocd, name: web}"
	theNamespace     = "apiVersion: v1, kind: Namespace, metadata: {name: shop}"
	theSettings      = "apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: settings}"
	theChart         = "apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {namespace: shop, name: shop-web}"
	theArtifact      = "apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {namespace: shop, name: shop-web}"
	theProject       = "apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {namespace: argocd, name: default}"
	theRecord        = "apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: sh.helm.release.v1.web.v1}"

	appliedByApps = "kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: shop"
	settingsChart = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {size: small}}"
)

// world is a cluster in memory in which Flux has deployed one release, and that release's output directory.
// It plays Flux's and Argo CD's controllers, so that the steps' decisions can be tested. The real ones run in internal/e2e.
type world struct {
	t       *testing.T
	store   client.WithWatch
	cutover Cutover
	// objects are those of the chart.
	objects []*manifest.Object

	isFluxDown, isArgoDown bool
	// dryRunFailure, if set, is the answer to each dry run.
	dryRunFailure error
	// beforeCreate, if set, sees each object that is about to be created.
	beforeCreate func(client.Object)
	// webhook, if set, edits each patch on its way to the cluster.
	webhook func(patch string) string
}

// worldOptions say how a world differs from the plainest.
type worldOptions struct {
	// chart is the only template. recorded is the manifest in Helm's record, if that is another.
	chart, recorded string
	// spec has further fields of the HelmRelease, and source those of its HelmRepository.
	spec, source string
	// movesKustomizations converts those too.
	movesKustomizations bool
}

func newWorld(t *testing.T, opts worldOptions) *world {
	t.Helper()
	opts.chart = cmp.Or(opts.chart, settingsChart)
	w := &world{t: t, store: newStore(), objects: testkit.Must(manifest.NewParser("shop").Parse("", opts.chart))}
	parent := theKustomization + ", spec: {path: ./apps, prune: true, sourceRef: {kind: GitRepository, name: fleet}}"
	release := theRelease + ", spec: {chart: {spec: {chart: web, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}, " + opts.spec + "}"
	for _, object := range []string{
		"apiVersion: v1, kind: Namespace, metadata: {name: kube-system, uid: here}",
		theProject + ", spec: {sourceRepos: ['*'], destinations: [{namespace: '*', server: '*'}], clusterResourceWhitelist: [{group: '*', kind: '*'}]}",
		theNamespace, theSource, parent, release,
	} {
		w.create(object)
	}
	w.patch(theNamespace, "metadata: {labels: {"+appliedByApps+"}}")
	w.patch(theKustomization, "status: {inventory: {entries: [{id: shop_web_helm.toolkit.fluxcd.io_HelmRelease, v: v2}]}}")
	w.install(cmp.Or(opts.recorded, opts.chart))

	repository := testkit.Folder(t, map[string]string{
		"cluster/apps.yaml": "{" + parent + "}",
		"apps/web.yaml": "{" + release + "}\n---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, " +
			"metadata: {namespace: shop, name: charts}, spec: {url: 'http://127.0.0.1:1', " + opts.source + "}}",
	})
	charts := testkit.Folder(t, chartserver.Chart{Name: "web", Version: "1.0.0", Files: map[string]string{"templates/all.yaml": opts.chart}}.Under("web/"))
	w.cutover = Cutover{Dir: filepath.Join(t.TempDir(), "out"), Flux: w.connect(), ChartsDir: charts, Timeout: time.Millisecond}
	convert := cutover.Options{Dir: w.cutover.Dir, Kustomizations: opts.movesKustomizations}
	convert.Git = mapping.GitLocation{URL: "https://git.example.com/fleet.git", Revision: "main", Path: "out"}
	convert.Sync, convert.ChartsDir, convert.KubeVersion = mapping.SyncAdopt, charts, "1.34.0"
	source := testkit.Must(fluxrepo.Walk(t.Context(), repository, "cluster", fluxrepo.Options{}))
	testkit.Must(testkit.Must(cutover.Convert(t.Context(), source, convert)).Write(t.Context(), w.cutover.Dir))
	return w
}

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

// install leaves what helm-controller leaves.
func (w *world) install(recorded string) {
	var inventory []string
	for _, object := range testkit.Must(manifest.NewParser("shop").Parse("", recorded)) {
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
	w.patch(theRelease, fmt.Sprintf(`metadata: {finalizers: [finalizers.fluxcd.io], labels: {%s}},
 status: {observedGeneration: 100, conditions: [{type: Ready, status: "True"}], inventory: {entries: [%s]},
  history: [{name: web, namespace: shop, version: 1, status: deployed, chartName: web, chartVersion: 1.0.0, configDigest: %q}]}`,
		appliedByApps, strings.Join(inventory, ", "), fluxvalues.DigestValues(digest.SHA256, map[string]any{})))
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
	for _, o := range w.objects {
		status.Resources = append(status.Resources, argov1.ResourceStatus{Version: o.Version, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name})
		live, mark := placed(o), fmt.Sprintf("web:/%s:%s/%s", o.Kind, o.Namespace, o.Name)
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
	testkit.Check(w.store.Update(w.t.Context(), application))
}

func (w *world) create(object string) {
	testkit.Check(w.store.Create(w.t.Context(), testkit.Object(object)))
}

// get returns an object as the cluster has it, or nil.
func (w *world) get(object string) *unstructured.Unstructured {
	live := testkit.Object(object)
	if err := w.store.Get(w.t.Context(), client.ObjectKeyFromObject(live), live); err != nil {
		testkit.Check(client.IgnoreNotFound(err))
		return nil
	}
	return live
}

// field returns a value of an object as text, which is empty if there is none.
func (w *world) field(object string, path ...string) string {
	if value := jsontree.Get[any](w.get(object).Object, path...); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

func (w *world) annotation(object, key string) string { return w.get(object).GetAnnotations()[key] }

// patch changes an object as a person would.
func (w *world) patch(object, fields string) { w.patchAs("kubectl-patch", object, fields) }

func (w *world) patchAs(manager, object, fields string) {
	patch := testkit.Must(yaml.YAMLToJSON([]byte("{" + fields + "}")))
	testkit.Check(w.store.Patch(w.t.Context(), testkit.Object(object), client.RawPatch(types.MergePatchType, patch), client.FieldOwner(manager)))
}

func (w *world) remove(object string) {
	w.patch(object, "metadata: {finalizers: null}")
	testkit.Check(w.store.Delete(w.t.Context(), testkit.Object(object)))
}

func (w *world) removeFromGit() { w.patch(theKustomization, "status: {inventory: {entries: []}}") }

// expect takes a step, and fails the test unless it leaves the release in the state, refused for just these reasons.
func (w *world) expect(step func(Cutover, context.Context) ([]Result, error), state State, refusals ...string) Result {
	w.t.Helper()
	result := testkit.Must(step(w.cutover, w.t.Context()))[0]
	var codes []string
	for _, f := range result.Findings {
		if f.Severity == finding.Error {
			codes = append(codes, f.Code)
		}
	}
	if result.State != state || !slices.Equal(slices.Compact(codes), refusals) {
		w.t.Fatalf("the release is %s and refused for %q, not %s and refused for %q: %v", result.State, codes, state, refusals, result.Findings)
	}
	return result
}

// started returns a world in which all is ready for the step finish.
func started(t *testing.T, opts worldOptions) *world {
	t.Helper()
	w := newWorld(t, opts)
	w.expect(Cutover.Start, StateStarted)
	w.removeFromGit()
	return w
}
