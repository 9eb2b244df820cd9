package controller

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/live"
)

// rig is a reconciler with its objects in memory, and a real chart repository.
type rig struct {
	*reconciler
	t        *testing.T
	recorded *record.FakeRecorder
	// downloads counts the requests to the repository.
	downloads int
	// readFailure, if set, is what reading a ConfigMap gives.
	readFailure error
}

func newRig(t *testing.T, flags string) *rig {
	t.Helper()
	c, command := &config{}, &cobra.Command{}
	c.defineFlags(command)
	testkit.Check(errors.Join(command.ParseFlags(strings.Fields("--argo-namespace argocd "+flags)), c.complete()))

	r := &rig{t: t, recorded: record.NewFakeRecorder(100)}
	scheme := runtime.NewScheme()
	testkit.Check(errors.Join(corev1.AddToScheme(scheme), argov1.AddToScheme(scheme)))
	byRelease := func(object client.Object) []string { return []string{r.applications.releaseOf(object).String()} }
	objects := fake.NewClientBuilder().WithScheme(scheme).
		WithStatusSubresource(newObject(helmReleaseKind)).
		WithIndex(&argov1.Application{}, releaseIndex, byRelease).
		WithInterceptorFuncs(interceptor.Funcs{Get: r.get}).
		Build()
	r.reconciler = &reconciler{
		config:       c,
		flux:         objects,
		liveFlux:     objects,
		events:       r.recorded,
		applications: applications{config: c, cached: objects, direct: objects},
		capabilities: &capabilityCache{ask: func(context.Context) (live.Capabilities, error) {
			return live.Capabilities{KubeVersion: "1.34.0"}, nil
		}},
	}
	r.serveCharts()
	return r
}

func (r *rig) get(ctx context.Context, c client.WithWatch, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if r.readFailure != nil && into.GetObjectKind().GroupVersionKind().Kind == "ConfigMap" {
		return r.readFailure
	}
	// A real client refuses such a name without asking the server.
	if strings.Contains(key.Name, "/") {
		return errors.New("invalid resource name")
	}
	return c.Get(ctx, key, into)
}

func (r *rig) serveCharts() {
	repository := chartserver.Repository("", chartserver.Chart{Name: "web", Version: "1.0.0", Files: map[string]string{
		"templates/all.yaml": `{{ with .Values.refuse }}{{ fail . }}{{ end }}
apiVersion: v1
kind: Secret
metadata: {name: keys{{ if .Values.randomName }}{{ randNumeric 5 }}{{ end }} }
data:
  first: {{ randAlphaNum 16 | b64enc }}
  {{ if .Values.more }}second: {{ randAlphaNum 16 | b64enc }}{{ end }}`,
		"templates/kept.yaml": `{{ if .Values.kept }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: data, annotations: {helm.sh/resource-policy: keep} } }
{{ end }}`,
		"templates/account.yaml": `{{ with .Values.seek }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: web
  annotations: {role: {{ lookup "v1" .kind .namespace "cloud" | dig "data" "role" "" | quote }} }
{{ end }}`,
	}})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.downloads++
		repository.ServeHTTP(w, request)
	}))
	r.t.Cleanup(server.Close)
	r.create("apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {namespace: ns, name: charts}, " +
		"spec: {secretRef: {name: login}, url: '" + server.URL + "'}")
	r.create("apiVersion: v1, kind: Secret, metadata: {namespace: ns, name: login}, data: {username: bWU=, password: cHc=}")
}

func (r *rig) create(fields string) {
	testkit.Check(r.flux.Create(r.t.Context(), testkit.Object(fields)))
}

func (r *rig) addRelease(name, spec string) {
	r.create("apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: ns, generation: 1, name: " + name +
		"}, spec: {chart: {spec: {chart: web, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}, " + spec + "}")
}

func keyOf(name string) types.NamespacedName {
	return types.NamespacedName{Namespace: "ns", Name: name}
}

// release returns a HelmRelease, which is empty if it does not exist.
func (r *rig) release(name string) helmRelease {
	h := helmRelease{newObject(helmReleaseKind)}
	testkit.Check(client.IgnoreNotFound(r.flux.Get(r.t.Context(), keyOf(name), h.Unstructured)))
	return h
}

func (r *rig) patchSpec(name, spec string) {
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec": `+spec+`}`))
	testkit.Check(r.flux.Patch(r.t.Context(), r.release(name).Unstructured, patch))
}

// reconcile returns the reason of the release's Ready condition afterwards.
func (r *rig) reconcile(name string) string {
	_, err := r.Reconcile(r.t.Context(), ctrl.Request{NamespacedName: keyOf(name)})
	if err != nil && r.readFailure == nil {
		r.t.Fatal(err)
	}
	if ready := meta.FindStatusCondition(r.release(name).status().Conditions, "Ready"); ready != nil {
		return ready.Reason
	}
	return ""
}

// application returns a release's Application, or nil.
func (r *rig) application(name string) *argov1.Application {
	return testkit.Must(r.applications.find(r.t.Context(), keyOf(name)))
}

func (r *rig) editApplication(name string, edit func(*argov1.Application)) {
	application := r.application(name)
	edit(application)
	testkit.Check(r.flux.Update(r.t.Context(), application))
}

// compared sets the status that Argo CD gives a Healthy Application.
func compared(sync argov1.SyncStatusCode) func(*argov1.Application) {
	return func(a *argov1.Application) {
		a.Status.Health.Status = "Healthy"
		a.Status.Sync = argov1.SyncStatus{Status: sync, ComparedTo: argov1.ComparedTo{
			Source: *a.Spec.Source, Destination: a.Spec.Destination, IgnoreDifferences: a.Spec.IgnoreDifferences,
		}}
	}
}

// takeEvents returns the Events since the last call, as one text.
func (r *rig) takeEvents() string {
	var events []string
	for len(r.recorded.Events) > 0 {
		events = append(events, <-r.recorded.Events)
	}
	return strings.Join(events, "\n")
}
