package live

import (
	"cmp"
	"context"
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"testing"
	"time"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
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
	readyFields   = `observedGeneration: 100, conditions: [{type: Ready, status: "True"}]`
	settingsChart = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {size: small}}"
)

// world is a cluster in memory in which Flux has deployed one release, and that release's output directory.
// It plays Flux's and Argo CD's controllers, so that the steps' decisions can be tested. The real ones run in internal/e2e.
type world struct {
	t       *testing.T
	store   client.WithWatch
	cutover Cutover
	// git is the repository, with the output directory in it. Flux and Argo CD get what is committed.
	git *chartserver.Git
	// objects are what each Application has, by its name.
	objects map[string][]*manifest.Object

	isFluxDown, isArgoDown bool
	// dryRunFailure, if set, is the answer to each dry run.
	dryRunFailure error
	// beforeCreate, if set, sees each object that is about to be created.
	beforeCreate func(client.Object)
	// webhook, if set, edits each patch on its way to the cluster.
	webhook func(patch string) string
	// argoReports, if set, edits each status that Argo CD is about to write.
	argoReports func(*argov1.ApplicationStatus)
}

// worldOptions say how a world differs from the plainest.
type worldOptions struct {
	// chart is the only template. recorded is the manifest in Helm's record, if that is another.
	chart, recorded string
	// spec has further fields of the HelmRelease, and source those of its HelmRepository.
	spec, source string
	// movesKustomizations converts those too.
	movesKustomizations bool
	// applied is an object that the Kustomization applies beside the release.
	applied string
	// onPlugin moves everything to the plugin.
	onPlugin bool
	// convert, if set, edits the options of the conversion.
	convert func(*cutover.Options)
}

func newWorld(t *testing.T, opts worldOptions) *world {
	t.Helper()
	opts.chart = cmp.Or(opts.chart, settingsChart)
	w := &world{t: t, store: newStore(), git: chartserver.NewGit(t.TempDir())}
	w.objects = map[string][]*manifest.Object{"web": parse(opts.chart), "apps": parse(opts.applied)}
	server := httptest.NewServer(w.git)
	t.Cleanup(server.Close)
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
	w.applyAsKustomization(w.objects["apps"])
	w.install(cmp.Or(opts.recorded, opts.chart))

	files := map[string]string{
		"cluster/apps.yaml": "{" + parent + "}",
		"apps/web.yaml": "{" + release + "}\n---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, " +
			"metadata: {namespace: shop, name: charts}, spec: {url: 'http://127.0.0.1:1', " + opts.source + "}}",
	}
	if opts.applied != "" {
		files["apps/applied.yaml"] = opts.applied
	}
	gitURL := server.URL + "/fleet.git"
	if opts.onPlugin {
		files["cluster/bootstrap.yaml"] = w.bootstrap(gitURL)
	}
	w.git.Commit(files)
	charts := testkit.Folder(t, chartserver.Chart{Name: "web", Version: "1.0.0", Files: map[string]string{"templates/all.yaml": opts.chart}}.Under("web/"))
	w.cutover = Cutover{Dir: filepath.Join(w.git.Dir, "out"), Flux: w.connect(), ChartsDir: charts, Timeout: time.Millisecond}
	w.convert(opts, gitURL)
	w.git.Commit(nil)
	return w
}

func parse(objects string) []*manifest.Object {
	return testkit.Must(manifest.NewParser("shop").Parse("", objects))
}

// convert writes the output directory.
func (w *world) convert(opts worldOptions, gitURL string) {
	ctx := w.t.Context()
	convert := cutover.Options{Dir: w.cutover.Dir, Checkout: w.git.Dir, Kustomizations: opts.movesKustomizations}
	convert.Git = mapping.GitLocation{URL: gitURL, Revision: "master", Path: "out"}
	convert.Sync, convert.ChartsDir, convert.KubeVersion = mapping.SyncAdopt, w.cutover.ChartsDir, "1.34.0"
	if opts.convert != nil {
		opts.convert(&convert)
	}
	var migration cutover.Migration
	if opts.onPlugin {
		convert.Root = "root"
		migration = testkit.Must(cutover.ConvertToPlugin(ctx, convert, cutover.PluginOptions{Entry: "cluster", Image: "argobridge:3"}))
	} else {
		migration = testkit.Must(cutover.Convert(ctx, testkit.Must(fluxrepo.Walk(ctx, w.git.Dir, "cluster", fluxrepo.Options{})), convert))
	}
	testkit.Must(migration.Write(ctx, w.cutover.Dir))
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

// codesOf returns the codes of the findings of one severity, each once in a row.
func codesOf(result Result, severity finding.Severity) (codes []string) {
	for _, f := range result.Findings {
		if f.Severity == severity {
			codes = append(codes, f.Code)
		}
	}
	return slices.Compact(codes)
}

// standing is where a step has left a release or a Kustomization, and what it was refused for.
type standing struct {
	State    State
	Refusals []string
}

// stepOfAll takes a step, and returns the standing of each Flux object by its name.
func (w *world) stepOfAll(step func(Cutover, context.Context) ([]Result, error)) map[string]standing {
	all := map[string]standing{}
	for _, result := range testkit.Must(step(w.cutover, w.t.Context())) {
		w.t.Logf("%s: %v", result.Name, result.Findings)
		all[result.Name] = standing{result.State, codesOf(result, finding.Error)}
	}
	return all
}

// patching returns a change to a world, for a table.
func patching(object, fields string) func(*world) { return func(w *world) { w.patch(object, fields) } }

// expect takes a step, and fails the test unless it leaves the release in the state, refused for just these reasons.
func (w *world) expect(step func(Cutover, context.Context) ([]Result, error), state State, refusals ...string) Result {
	w.t.Helper()
	result := testkit.Must(step(w.cutover, w.t.Context()))[0]
	if codes := codesOf(result, finding.Error); result.State != state || !slices.Equal(codes, refusals) {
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
