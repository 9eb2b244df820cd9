package plugin_test

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/plugin"
)

// apiServer keeps objects for reading, on loopback. The plugin meets a real one, and Argo CD, in internal/e2e.
type apiServer struct {
	mu      sync.Mutex
	objects map[string]*unstructured.Unstructured
	// failing is a part of the paths that get no answer, and patches are those that were sent.
	failing string
	patches []string
}

// servedKinds says of each kind whether it has a namespace.
var servedKinds = map[string]bool{
	"v1 Secret": true, "v1 ConfigMap": true, "v1 PersistentVolumeClaim": true, "v1 Namespace": false, "apps/v1 Deployment": true,
	"batch/v1 Job": true, "argoproj.io/v1alpha1 Application": true, "helm.toolkit.fluxcd.io/v2 HelmRelease": true,
	"authorization.k8s.io/v1 SelfSubjectAccessReview": false, "apiextensions.k8s.io/v1 CustomResourceDefinition": false,
}

func pathOf(apiVersion, kind, namespace, name string) string {
	resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(apiVersion, kind))
	if namespace != "" && servedKinds[apiVersion+" "+kind] {
		namespace = "namespaces/" + namespace
	} else {
		namespace = ""
	}
	return path.Join(rootOf(apiVersion), namespace, resource.Resource, name)
}

func rootOf(apiVersion string) string {
	if apiVersion == "v1" {
		return "/api/v1"
	}
	return "/apis/" + apiVersion
}

func discovery() map[string]any {
	groups := &metav1.APIGroupList{}
	answers := map[string]any{"/version": map[string]any{"gitVersion": "v1.34.1"}, "/api": metav1.APIVersions{Versions: []string{"v1"}}, "/apis": groups}
	for name, isNamespaced := range servedKinds {
		apiVersion, kind, _ := strings.Cut(name, " ")
		list, _ := answers[rootOf(apiVersion)].(metav1.APIResourceList)
		if group, version, isGroup := strings.Cut(apiVersion, "/"); isGroup && list.GroupVersion == "" {
			only := metav1.GroupVersionForDiscovery{GroupVersion: apiVersion, Version: version}
			groups.Groups = append(groups.Groups, metav1.APIGroup{Name: group, Versions: []metav1.GroupVersionForDiscovery{only}, PreferredVersion: only})
		}
		resource := metav1.APIResource{Name: path.Base(pathOf(apiVersion, kind, "", "")), Kind: kind, Namespaced: isNamespaced}
		answers[rootOf(apiVersion)] = metav1.APIResourceList{GroupVersion: apiVersion, APIResources: append(list.APIResources, resource)}
	}
	return answers
}

var namespaceInPath = regexp.MustCompile(`/namespaces/([^/]+)`)

// ServeHTTP lets a service account use only its own namespace.
func (s *apiServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	tenant, _, _ := strings.Cut(strings.TrimPrefix(r.Header.Get("Impersonate-User"), "system:serviceaccount:"), ":")
	body, answer, status := testkit.Must(io.ReadAll(r.Body)), discovery()[r.URL.Path], http.StatusOK
	switch in := namespaceInPath.FindStringSubmatch(r.URL.Path); {
	case s.failing != "" && strings.Contains(r.URL.Path, s.failing):
		status = http.StatusInternalServerError
	case answer != nil:
	case r.Method == http.MethodPost:
		isAllowed := strings.Contains(string(body), `"namespace":"`+tenant+`"`)
		answer = testkit.Object(fmt.Sprintf("apiVersion: authorization.k8s.io/v1, kind: SelfSubjectAccessReview, status: {allowed: %t}", isAllowed))
	case tenant != "" && (in == nil || in[1] != tenant):
		status = http.StatusForbidden
	case s.objects[r.URL.Path] != nil:
		if answer = s.objects[r.URL.Path]; r.Method == http.MethodPatch {
			s.patches = append(s.patches, path.Base(r.URL.Path)+" "+string(body))
		}
	case in != nil && path.Base(path.Dir(r.URL.Path)) == in[1]:
		answer = s.list(r)
	default:
		status = http.StatusNotFound
	}
	w.Header().Set("Content-Type", "application/json")
	if w.WriteHeader(status); status == http.StatusOK {
		testkit.Check(json.NewEncoder(w).Encode(answer))
	}
}

func (s *apiServer) list(r *http.Request) any {
	items := []any{}
	for _, name := range jsontree.Keys(s.objects) {
		if path.Dir(name) == r.URL.Path && r.URL.Query().Get("labelSelector") == "" {
			items = append(items, s.objects[name].Object)
		}
	}
	return map[string]any{"apiVersion": "v1", "kind": "List", "items": items}
}

const shopTemplates = `{{ with .Values.refuse }}{{ fail . }}{{ end }}
{{- $password := .Values.password | default (randAlphaNum 16) }}
apiVersion: v1
kind: Secret
metadata: {name: app}
data: {password: {{ b64enc $password }}, key: {{ b64enc .Values.key }} }
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  template:
    metadata:
      annotations: {checksum/secret: {{ print $password .Values.key | sha256sum }} }
      labels: {chart: "{{ .Chart.Version }}"}
{{- if .Values.claim }}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, annotations: {helm.sh/resource-policy: keep} } }
{{- end }}
{{- if .Values.hooks }}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: seed, annotations: {helm.sh/hook: post-install} } }
---
{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: "pre-install,pre-upgrade", schema: {{ .Values.hooks }} } } }
{{- end }}
{{- with .Values.peek }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: peek}, data: {seen: {{ lookup "v1" "Secret" . "foreign" | toJson | quote }} } }
{{- end }}
`

func shop(version string) chartserver.Chart {
	return chartserver.Chart{Name: "shop", Version: version, Files: map[string]string{"values.yaml": "key: one", "templates/all.yaml": shopTemplates}}
}

const fleetURL = "https://git.example.com/fleet.git"

func kustomization(namespace, name, fields string) string {
	return fmt.Sprintf("---\n{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {namespace: %s, name: %s}, "+
		"spec: {interval: 10m, prune: true, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}, %s}}\n", namespace, name, fields)
}

func helmRelease(namespace, name, fields string) string {
	return fmt.Sprintf("---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: %s, name: %s}, spec: {interval: 5m, "+
		"chart: {spec: {chart: shop, version: 1.x, sourceRef: {kind: HelmRepository, name: charts, namespace: flux-system}}}, %s}}\n",
		namespace, name, fields)
}

// world is a repository with the release shop/web under the Kustomization apps, and a cluster. It plays Argo CD.
type world struct {
	*apiServer
	t       testing.TB
	config  plugin.Config
	options plugin.Options
	files   map[string]string
	charts  http.Handler
}

func newWorld(t testing.TB, files map[string]string) *world {
	t.Helper()
	w := &world{t: t, apiServer: &apiServer{objects: map[string]*unstructured.Unstructured{}}, charts: chartserver.Repository("", shop("1.0.0"))}
	cluster := httptest.NewServer(w.apiServer)
	charts := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) { w.charts.ServeHTTP(out, r) }))
	t.Cleanup(cluster.Close)
	t.Cleanup(charts.Close)
	w.config = plugin.Config{RepoURL: fleetURL, Revision: "main", Entry: "cluster", Root: "root", Projects: []string{"default"}}
	w.options = plugin.Options{Cluster: &rest.Config{Host: cluster.URL}, CacheDir: t.TempDir()}
	w.files = map[string]string{
		"cluster/flux.yaml": "{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {namespace: flux-system, name: flux-system}, " +
			"spec: {url: '" + fleetURL + "', ref: {branch: main}}}\n---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, " +
			"metadata: {namespace: flux-system, name: charts}, spec: {url: '" + charts.URL + "'}}\n" +
			kustomization("flux-system", "flux-system", "path: ./cluster"),
		"cluster/apps.yaml": kustomization("flux-system", "apps", "path: ./apps"),
		"apps/web.yaml":     helmRelease("shop", "web", ""),
	}
	maps.Copy(w.files, files)
	return w
}

func (w *world) revision() plugin.Revision {
	files := fstest.MapFS{}
	for name, text := range w.files {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return plugin.Revision{Files: files, ID: chartserver.Digest([]byte(jsontree.Canonical(w.files)))[7:47]}
}

func (w *world) plugin() *plugin.Plugin { return testkit.Must(plugin.New(w.config, w.options)) }

func (w *world) store(object *unstructured.Unstructured, namespace string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	name := pathOf(object.GetAPIVersion(), object.GetKind(), cmp.Or(object.GetNamespace(), namespace), object.GetName())
	object.SetUID("live")
	if earlier := w.objects[name]; earlier != nil && object.Object["status"] == nil {
		object.Object["status"] = earlier.Object["status"]
	}
	w.objects[name] = object
}

func (w *world) create(fields string) { w.store(testkit.Object(fields), "") }

func (w *world) save(application *argov1.Application) {
	w.create(strings.TrimSuffix(jsontree.Canonical(application)[1:], "}"))
}

func (w *world) live(apiVersion, kind, namespace, name, pointer string) string {
	object := cmp.Or(w.objects[pathOf(apiVersion, kind, namespace, name)], &unstructured.Unstructured{})
	return jsontree.Get[string](object.Object, jsontree.Split(pointer)...)
}

func (w *world) secret(key string) string {
	return string(testkit.Must(base64.StdEncoding.DecodeString(w.live("v1", "Secret", "shop", "app", "/data/"+key))))
}

func (w *world) checksum() string {
	return w.live("apps/v1", "Deployment", "shop", "app", "/spec/template/metadata/annotations/checksum~1secret")
}

// application returns a live one. The root is created when it is first asked for.
func (w *world) application(name string) (application *argov1.Application) {
	object := w.objects[pathOf("argoproj.io/v1alpha1", "Application", "argocd", name)]
	if object == nil && name == "root" {
		tree := testkit.Must(w.plugin().Walk(w.t.Context(), w.revision()))
		w.save(testkit.Must(tree.Nodes(w.t.Context()))[0].Application)
		return w.application(name)
	}
	testkit.Check(json.Unmarshal([]byte(jsontree.Canonical(object)), &application))
	return application
}

func (w *world) render(name string) (*plugin.Rendering, error) {
	return w.plugin().Render(w.t.Context(), w.application(name), w.revision(), apprender.Capabilities{})
}

// sync applies the renders of some Applications in turn, and returns the objects of the last as KIND/NAME.
func (w *world) sync(names ...string) (applied []string) {
	w.t.Helper()
	for _, name := range names {
		rendering, err := w.render(name)
		if err != nil {
			w.t.Fatalf("rendering %s: %v", name, err)
		}
		application := w.application(name)
		applied, application.Status.Resources = nil, nil
		for _, o := range rendering.Objects {
			w.store(o.DeepCopy(), application.Spec.Destination.Namespace)
			kind := o.GroupVersionKind()
			applied, application.Status.Resources = append(applied, kind.Kind+"/"+o.GetName()), append(application.Status.Resources, argov1.ResourceStatus{
				Group: kind.Group, Version: kind.Version, Kind: kind.Kind, Name: o.GetName(), Hook: o.GetAnnotations()["helm.sh/hook"] != "",
				Namespace: cmp.Or(o.GetNamespace(), application.Spec.Destination.Namespace),
			})
		}
		application.Status.History = append(application.Status.History, argov1.RevisionHistory{ID: int64(len(application.Status.History))})
		w.save(application)
	}
	return applied
}

// deliver gives the release other fields, and syncs all that leads to it.
func (w *world) deliver(fields string) []string {
	w.t.Helper()
	w.files["apps/web.yaml"] = helmRelease("shop", "web", fields)
	return w.sync("root", "apps", "web")
}

// expectError fails the test unless the render of an Application fails with a string, and quotes no secret.
func (w *world) expectError(name, text string) {
	w.t.Helper()
	if _, err := w.render(name); err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "hunter2") {
		w.t.Errorf("the render of %s should fail with %q, and gives: %v", name, text, err)
	}
}
