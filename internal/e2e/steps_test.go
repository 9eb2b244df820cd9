//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	fluxvalues "github.com/fluxcd/pkg/chartutil"
	"github.com/opencontainers/go-digest"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/live"
)

// staged is a release that Helm has installed, with the objects and the status that Flux would have
// left. No controller of Flux's runs, so the test plays Flux's part. Its namespace and its name are the same.
type staged struct {
	folder
	name, repository string
	charts           *repository
	before           string
	// isFluxDown keeps requests to reconcile from being answered.
	isFluxDown atomic.Bool
}

func stage(t *testing.T, c *cluster, name string) *staged {
	t.Helper()
	s := &staged{name: name, charts: newRepository(t, web("1.0.0"))}
	s.folder = folder{t: t, dir: filepath.Join(t.TempDir(), "out"), flux: c, flags: "--timeout 1m"}
	parent := fmt.Sprintf(`---
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {namespace: %s, name: apps},
 spec: {interval: 1h, path: ./apps, prune: true,
  sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}
`, name)
	apps := source(name, "HelmRepository", "url: "+s.charts.url) +
		strings.Replace(release(name, name, "interval: 1h, values: {greeting: hi}, "+fromRepository),
			"labels: {shard: "+name+"}", "", 1)
	s.repository = testkit.Folder(t, map[string]string{"cluster/apps.yaml": parent, "apps/all.yaml": apps})
	c.apply(namespace(name) + parent + apps)
	c.kubectl(fmt.Sprintf("-n %s label namespace/%[1]s helmrelease/%[1]s "+
		"kustomize.toolkit.fluxcd.io/name=apps kustomize.toolkit.fluxcd.io/namespace=%[1]s", name))
	c.patch(s.helmRelease(), `{"metadata": {"finalizers": ["finalizers.fluxcd.io"]}}`)

	testkit.Must(c.run("", "helm", "install", name, testkit.Folder(t, web("1.0.0").Under("")), "-n", name, "--set",
		"greeting=hi"))
	c.kubectl(fmt.Sprintf("-n %s label --field-manager helm-controller secret/%[1]s cm/%[1]s clusterrole/%[1]s:%[1]s "+
		"helm.toolkit.fluxcd.io/name=%[1]s helm.toolkit.fluxcd.io/namespace=%[1]s", name))
	s.setStatus("True", "1.0.0")
	c.apply(source(name, "GitRepository", "url: https://git.example.com/fleet"))
	c.patch("-n "+name+" kustomization/apps", `{"spec": {"sourceRef": {"name": "charts", "namespace": "`+name+`"}}}`)
	var answering sync.WaitGroup
	answering.Go(s.answerRequests)
	t.Cleanup(answering.Wait)
	s.setInventory(name + "_" + name + "_helm.toolkit.fluxcd.io_HelmRelease")
	s.convert("")
	s.before = c.identity(name, name)
	return s
}

// answerRequests confirms each request to reconcile, until the test ends.
func (s *staged) answerRequests() {
	ctx, c := s.t.Context(), testkit.Must(live.Connect(testkit.Must(clientcmd.BuildConfigFromFlags("", s.flux.admin)))).Client()
	objects := []*unstructured.Unstructured{
		testkit.Object("apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: charts, namespace: " + s.name + "}"),
		testkit.Object("apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps, namespace: " + s.name + "}"),
	}
	for ; ctx.Err() == nil; time.Sleep(300 * time.Millisecond) {
		for _, object := range objects {
			if s.isFluxDown.Load() || c.Get(ctx, client.ObjectKeyFromObject(object), object) != nil {
				continue
			}
			request := object.GetAnnotations()["reconcile.fluxcd.io/requestedAt"]
			if handled, _, _ := unstructured.NestedString(object.Object, "status", "lastHandledReconcileAt"); handled != request {
				// An answer that fails is given again in the next round.
				_ = c.Status().Patch(ctx, object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status": {"lastHandledReconcileAt": %q,
 "conditions": [{"type": "Ready", "status": "True", "reason": "Staged", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"}]}}`, request)))
			}
		}
	}
}

func (s *staged) helmRelease() string { return "-n " + s.name + " helmrelease/" + s.name }

func (s *staged) setStatus(ready, version string) {
	now := time.Now().UTC().Format(time.RFC3339)
	values := fluxvalues.DigestValues(digest.SHA256, map[string]any{"greeting": "hi"})
	s.flux.patch("--subresource status "+s.helmRelease(), fmt.Sprintf(`{"status": {"observedGeneration": 100,
 "conditions": [{"type": "Ready", "status": %q, "reason": "Staged", "message": "", "lastTransitionTime": %q}],
 "history": [{"name": %q, "namespace": %[3]q, "version": 1, "status": "deployed",
  "chartName": "web", "chartVersion": %[4]q,
  "configDigest": %[5]q, "digest": "sha256:0", "firstDeployed": %[2]q, "lastDeployed": %[2]q}]}}`, ready, now, s.name,
		version, values))
}

// setInventory does what kustomize-controller does when it has applied a commit.
func (s *staged) setInventory(id string) {
	s.flux.patch("--subresource status -n "+s.name+" kustomization/apps",
		`{"status": {"inventory": {"entries": [{"v": "v2", "id": "`+id+`"}]}}}`)
}

func (s *staged) removeFromGit() {
	s.setInventory(s.name + "_charts_source.toolkit.fluxcd.io_HelmRepository")
}

// convert converts into a new directory. Its errors are the steps' to refuse.
func (s *staged) convert(flags string) {
	testkit.Check(os.RemoveAll(s.dir))
	args := "convert " + s.repository + " --entry cluster --adopt --out-dir " + s.dir + " " + flags
	_, _ = s.flux.run("", "argobridge", strings.Fields(args)...)
}

func (s *staged) edit(file, old, replacement string) {
	text := string(testkit.Must(os.ReadFile(file)))
	if !strings.Contains(text, old) {
		s.t.Fatalf("%s lacks %q", file, old)
	}
	testkit.Check(os.WriteFile(file, []byte(strings.Replace(text, old, replacement, 1)), 0o600))
}

func (s *staged) applicationFile() string {
	return filepath.Join(s.dir, "applications", s.name+".yaml")
}

func (s *staged) expectIntact() {
	s.t.Helper()
	testkit.Equal(s.t, "UIDs and password", s.before, s.flux.identity(s.name, s.name))
}

const fenceFields = `{.spec.suspend} {.metadata.annotations.kustomize\.toolkit\.fluxcd\.io/reconcile} ` +
	`{.metadata.annotations.kustomize\.toolkit\.fluxcd\.io/prune}`

func (s *staged) expectUntouched() {
	s.t.Helper()
	testkit.Equal(s.t, "the fence", "", s.flux.get(s.helmRelease(), fenceFields))
	testkit.Equal(s.t, "the Application", "", s.flux.get("app/"+s.name, "{.metadata.name}"))
	s.expectIntact()
}

func TestStepsInOrderAndOutOfIt(t *testing.T) {
	t.Parallel()
	c, s := lab(), stage(t, lab(), "steps")
	s.expect("status", live.StateFlux)
	s.expect("verify", live.StateFlux)
	s.expect("undo", live.StateFlux)
	s.expect("finish", live.StateFlux, "wrong-state")
	if changes := s.expect("start --dry-run", live.StateFlux)[0].Changes; len(changes) != 4 {
		t.Errorf("a dry run lists %q", changes)
	}
	s.expectUntouched()

	s.expect("start", live.StateStarted)
	testkit.Equal(t, "the fence", "true disabled disabled", c.get(s.helmRelease(), fenceFields))
	testkit.Equal(t, "the Namespace's guard", "disabled", c.get("namespace/steps", `{.metadata.annotations.*}`))
	testkit.Equal(t, "the powers", "", c.get("app/steps", "{.metadata.finalizers}{.spec.syncPolicy.automated}"))
	testkit.Equal(t, "changes of a second start", nil, s.expect("start", live.StateStarted)[0].Changes)
	refusal := s.expect("finish", live.StateStarted, "still-applied")[0].Findings[0]
	testkit.Equal(t, "the file to change", "apps/all.yaml", refusal.File)

	s.removeFromGit()
	c.apply(release("steps", "needy", "interval: 1h, dependsOn: [{name: steps}], "+fromRepository))
	s.expect("finish", live.StateStarted, "still-needed")
	c.kubectl("-n steps delete helmrelease/needy")
	c.patch("-n steps kustomization/apps", `{"spec": {"healthChecks": [{"kind": "HelmRelease", "name": "steps"}]}}`)
	s.expect("finish", live.StateStarted, "still-needed")
	c.patch("-n steps kustomization/apps", `{"spec": {"healthChecks": null}}`)

	// Flux has fetched a commit that it has not applied, and that may have the release again.
	c.patch("--subresource status -n steps gitrepository/charts", `{"status": {"artifact": {"revision": "new",
 "digest": "sha256:0", "path": "p", "url": "u", "lastUpdateTime": "2026-01-01T00:00:00Z"}}}`)
	s.expect("finish", live.StateStarted, "unknown-parent")
	c.patch("--subresource status -n steps gitrepository/charts", `{"status": {"artifact": null}}`)
	s.isFluxDown.Store(true)
	s.expect("finish --timeout 3s", live.StateStarted, "unknown-parent")
	s.isFluxDown.Store(false)

	c.patch(s.helmRelease(), `{"spec": {"suspend": false}}`)
	s.expect("finish", live.StateStarting, "wrong-state")
	s.expect("start", live.StateStarted)
	c.patch("-n steps cm/steps", `{"data": {"says": "edited"}}`)
	// Argo CD compares with its cache, which learns of an edit a moment later.
	c.await(t, "app/steps", "{.status.sync.status}", "OutOfSync")
	s.expect("finish", live.StateStarted, "not-synced")
	c.sync(t, "steps")
	s.expect("finish --dry-run", live.StateStarted)

	// With this, Argo CD is as silent as one that is down, and the status still says Synced.
	c.kubectl("annotate app/steps argocd.argoproj.io/skip-reconcile=true")
	s.expect("finish --timeout 3s", live.StateStarted, "step-failed")
	c.kubectl("annotate app/steps argocd.argoproj.io/skip-reconcile-")

	s.edit(s.applicationFile(), "spec:\n", "# My note.\nspec:\n")
	s.expect("finish", live.StateFinished)
	s.expect("finish", live.StateFinished)
	s.expect("undo", live.StateFinished, "wrong-state")
	s.expectIntact()
	testkit.Equal(t, "what is left of Flux and Helm", "",
		c.kubectl("-n steps get helmreleases -o name")+c.kubectl("-n steps get secrets -l owner=helm -o name"))
	testkit.Equal(t, "the marks on an object", "argocd-controller Helm",
		c.get("-n steps secret/steps --show-managed-fields",
			"{.metadata.managedFields[*].manager} {.metadata.labels.*}"))
	testkit.Equal(t, "the powers", `["resources-finalizer.argocd.argoproj.io/background"]{"prune":true}`,
		c.get("app/steps", "{.metadata.finalizers}{.spec.syncPolicy.automated}"))
	if file := s.read("applications/steps.yaml"); !strings.Contains(file, "# My note.") ||
		!strings.Contains(file, "enabled: true") {
		t.Errorf("the edited file was not updated in place:\n%s", file)
	}

	s.edit(s.applicationFile(), "greeting: hi", "greeting: hey")
	c.kubectl("apply -k " + s.dir)
	c.await(t, "-n steps secret/steps", "{.data.greeting}", "aGV5")
	s.expectIntact()
}

func TestStartRefusesWhatDiffers(t *testing.T) {
	t.Parallel()
	c, s := lab(), stage(t, lab(), "differs")
	refuses := func(codes ...string) []live.Result {
		t.Helper()
		s.expect("verify", live.StateFlux, codes...)
		results := s.expect("start", live.StateFlux, codes...)
		s.expectUntouched()
		return results
	}

	s.setStatus("False", "1.0.0")
	refuses("not-ready")
	s.setStatus("True", "0.9.0")
	refuses("version-differs")
	s.setStatus("True", "1.0.0")

	s.convert("--kube-version 1.25.0")
	refuses("cluster-differs")
	s.convert("--api-versions absent.example.com/v1")
	refuses("cluster-differs")
	s.convert("--no-render")
	refuses("missing-rule")
	s.convert("--project gone")
	refuses("forbidden-by-project")
	c.apply(`{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: narrow},
 spec: {sourceRepos: ["*"], destinations: [{namespace: "*", server: "*"}]}}`)
	s.convert("--project narrow")
	testkit.Equal(t, "what the project forbids", "ClusterRole",
		refuses("forbidden-by-project")[0].Findings[0].Object.Kind)
	s.convert("--dest-name unregistered")
	refuses("wrong-cluster")

	s.convert("")
	c.patch("-n differs kustomization/apps", `{"spec": {"path": "./apps/east"}}`)
	refuses("wrong-cluster")
	c.patch("-n differs kustomization/apps", `{"spec": {"path": "./apps"}}`)
	s.edit(s.applicationFile(), "  - RespectIgnoreDifferences=true", "  - Validate=true")
	refuses("missing-rule")

	s.convert("")
	more := web("1.0.0")
	more.Files["templates/more.yaml"] = "{apiVersion: v1, kind: ConfigMap, metadata: {name: more}}"
	s.charts.serve(chartserver.Repository("", more))
	refuses("inventory-differs")
	s.charts.serve(chartserver.Repository(""))
	refuses("render-failed")
	s.convert("--no-render")
	s.expect("start --accept render-failed", live.StateFlux, "missing-rule")

	const crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: olds.example.com},
 spec: {group: example.com, scope: Namespaced, names: {kind: Old, plural: olds}, versions: [{name: v1, served: true,
  storage: true, schema: {openAPIV3Schema: {type: object, properties: {%s: {type: string}}}}}]}}`
	withCRD := web("1.0.0")
	withCRD.Files["crds/old.yaml"] = fmt.Sprintf(crd, "old")
	s.charts.serve(chartserver.Repository("", withCRD))
	s.convert("")
	c.apply(fmt.Sprintf(crd, "newer"))
	refuses("manifest-differs")
	c.apply(fmt.Sprintf(crd, "old"))
	s.expect("verify", live.StateFlux)
	s.charts.serve(chartserver.Repository("", web("1.0.0")))

	s.edit(s.applicationFile(), "greeting: hi", "greeting: topsecret")
	result := refuses("manifest-differs", "values-differ")[0]
	var accepted []string
	for _, f := range result.Findings {
		if entry := result.Acceptance(f); entry != "" {
			accepted = append(accepted, entry)
		}
		if text := f.String(); strings.Contains(text, "topsecret") || strings.Contains(text, "dG9wc2VjcmV0") {
			t.Errorf("a value is in %s", text)
		}
	}
	testkit.Equal(t, "the differences", []string{
		"differs/differs:manifest-differs:ConfigMap/differs/data/says",
		"differs/differs:manifest-differs:Secret/differs/data/greeting",
		"differs/differs:values-differ",
	}, accepted)
	s.expect("start --accept values-differ --accept "+accepted[0], live.StateFlux, "manifest-differs")
	s.expect("start --accept "+strings.Join(accepted, " --accept "), live.StateStarted)
	s.expectIntact()
}

func TestOthersApplicationsAndLoginsAreLeftAlone(t *testing.T) {
	t.Parallel()
	c, s := lab(), stage(t, lab(), "foreign")
	application := func(name, link, server string) {
		c.apply(fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application,
 metadata: {name: %s, annotations: {argobridge.github.io/helmrelease: %q}},
 spec: {project: default, destination: {server: %q}}}`,
			name, link, server))
	}
	const here = "https://kubernetes.default.svc"
	application("foreign", "", here)
	s.expect("start", live.StateFlux, "name-collision")
	application("foreign", "foreign/foreign", "https://east.example.com")
	s.expect("start", live.StateFlux, "other-cluster")
	s.expect("undo", live.StateFlux)
	c.kubectl("delete app/foreign")
	application("foreign-too", "foreign/foreign", here)
	s.expect("start", live.StateFlux, "duplicate-object")
	c.kubectl("delete app/foreign-too")

	s.edit(filepath.Join(s.repository, "apps/all.yaml"), "url: ", "secretRef: {name: absent}, url: ")
	s.convert("")
	s.expect("start", live.StateFlux, "repository-credentials")
	s.expectUntouched()
	c.apply(`{apiVersion: v1, kind: Secret,
 metadata: {name: working, labels: {argocd.argoproj.io/secret-type: repository}},
 stringData: {type: helm, name: working, username: me, password: right, url: "` + s.charts.url + `"}}`)
	s.expect("start", live.StateStarted)
	testkit.Equal(t, "a Secret of ours", false,
		strings.Contains(c.kubectl("get secrets -o name"), "foreign-helmrepository"))
}

func TestUndoRestoresWhatWasThere(t *testing.T) {
	t.Parallel()
	c, s := lab(), stage(t, lab(), "undone")
	c.patch(s.helmRelease(), `{"spec": {"suspend": false}}`)
	s.expect("start", live.StateStarted)
	c.patch("app/undone", `{"metadata": {"finalizers": ["resources-finalizer.argocd.argoproj.io"]}}`)
	s.isFluxDown.Store(true)
	warning := s.expect("undo --timeout 5s", live.StateFlux)[0].Findings[0]
	testkit.Equal(t, "while Flux does not answer", "not-in-git: false  disabled",
		warning.Code+": "+c.get(s.helmRelease(), fenceFields))
	testkit.Equal(t, "Argo CD's marks", "",
		c.get("-n undone secret/undone", `{.metadata.annotations.argocd\.argoproj\.io/tracking-id}`))

	s.isFluxDown.Store(false)
	s.expect("undo", live.StateFlux)
	testkit.Equal(t, "afterwards", "false", c.get(s.helmRelease(), fenceFields+"{.metadata.annotations}"))
	testkit.Equal(t, "the Namespace's guard", "", c.get("namespace/undone", "{.metadata.annotations}"))
	s.expectIntact()
}

func TestDamagedMarkStopsEachStep(t *testing.T) {
	t.Parallel()
	c, s := lab(), stage(t, lab(), "damaged")
	s.expect("start", live.StateStarted)
	const mark = "argobridge.github.io/cutover"
	for _, object := range []string{s.helmRelease(), "app/damaged"} {
		c.kubectl("annotate --overwrite " + object + " " + mark + "={")
		for _, step := range []string{"start", "undo", "finish"} {
			s.expect(step, live.StateStarting, "invalid-input")
		}
		c.kubectl("annotate " + object + " " + mark + "-")
		s.expect("start", live.StateStarted)
	}
	s.expectIntact()
}

func TestHeldReleaseStaysManual(t *testing.T) {
	t.Parallel()
	c, s := lab(), stage(t, lab(), "manual")
	s.edit(filepath.Join(s.repository, "apps/all.yaml"), "values: {", "upgrade: {disableHooks: true}, values: {")
	s.convert("")
	s.expect("start", live.StateStarted)
	c.kubectl("-n manual delete kustomization/apps")
	s.expect("finish", live.StateStarted, "unknown-parent")
	s.expect("finish --accept unknown-parent", live.StateFinished)
	testkit.Equal(t, "automated sync", "", c.get("app/manual", "{.spec.syncPolicy.automated}"))
}

func TestEachStepSurvivesAKill(t *testing.T) {
	t.Parallel()
	s := stage(t, lab(), "killed")
	s.killBeforeEachChange(live.Cutover.Start, s.expectIntact)
	s.killBeforeEachChange(live.Cutover.Undo, s.expectIntact)
	s.expectUntouched()
	s.expect("start", live.StateStarted)
	s.removeFromGit()
	s.killBeforeEachChange(live.Cutover.Finish, s.expectIntact)
	s.expect("status", live.StateFinished)
	testkit.Equal(t, "the directory is updated", true,
		strings.Contains(s.read("applications/killed.yaml"), "enabled: true"))
}

// TestArgoCDInAnotherCluster has the release in both clusters, so that only their identity tells them apart.
func TestArgoCDInAnotherCluster(t *testing.T) {
	t.Parallel()
	hub, spoke := lab(), principal()
	twin, s := stage(t, hub, "spoke"), stage(t, spoke, "spoke")
	hub.register("the-spoke", spoke)
	hub.register("the-hub", hub)
	s.flags += " --kubeconfig " + kubeconfigWith(t, hub, spoke) + " --context principal --argo-context lab"

	s.expect("start", live.StateFlux, "wrong-cluster")
	s.convert("--dest-name the-hub")
	s.expect("start --timeout 20s", live.StateFlux, "wrong-cluster")
	twin.expectUntouched()
	s.expectUntouched()

	s.convert("--dest-name the-spoke")
	s.expect("start", live.StateStarted)
	s.removeFromGit()
	twin.removeFromGit()
	s.expect("finish --context lab", live.StateStarting, "wrong-cluster")
	s.expect("undo --argo-context principal", live.StateStarting, "wrong-cluster")
	s.expect("finish", live.StateFinished)
	s.expectIntact()
	twin.expectIntact()
	testkit.Equal(t, "the twin's fence", "spoke", hub.get(twin.helmRelease(), fenceFields+"{.metadata.name}"))
	testkit.Equal(t, "a probe is left", false, strings.Contains(spoke.kubectl("-n spoke get cm -o name"), "probe"))
}

func TestConvertFromTheCluster(t *testing.T) {
	t.Parallel()
	s := stage(t, lab(), "asked")
	s.charts.serve(chartserver.Repository("", web("1.0.0"), web("1.1.0")))
	s.convert("--from-cluster --pin-versions --server-side")
	file := s.read("applications/asked.yaml")
	testkit.Equal(t, "the version that runs", true, strings.Contains(file, "targetRevision: 1.0.0"))
	testkit.Equal(t, "the apply mode that Helm 3 used", false, strings.Contains(file, "ServerSideApply"))
	s.expect("verify", live.StateFlux)
	s.expect("verify --kubeconfig "+principal().admin, live.StateUnknown, "wrong-cluster")
}
