//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/argobridge/argobridge/internal/test/chartserver"
)

// web has a generated password and no Pods, so that it can become Healthy here.
func web(version string) chartserver.Chart {
	return chartserver.Chart{Name: "web", Version: version, Files: map[string]string{
		"values.yaml": "greeting: hello\nsize: small\n",
		"templates/all.yaml": `{{ with .Values.refuse }}{{ fail . }}{{ end }}
{{- $live := lookup "v1" "Secret" .Release.Namespace .Release.Name }}
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }} }
data:
  password: {{ dig "data" "password" (randAlphaNum 16 | b64enc) $live }}
  greeting: {{ b64enc .Values.greeting }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }} }
data: {says: "{{ .Values.greeting }} {{ .Values.size }} {{ .Chart.Version }}"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "{{ .Release.Namespace }}:{{ .Release.Name }}"}
`,
	}}
}

// repository is a Helm repository whose content a test can change.
type repository struct {
	url     string
	handler atomic.Pointer[http.Handler]
}

func newRepository(t testing.TB, charts ...chartserver.Chart) *repository {
	t.Helper()
	r := &repository{}
	r.serve(chartserver.Repository("", charts...))
	r.url = serve(t,
		http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			(*r.handler.Load()).ServeHTTP(w, request)
		}))
	return r
}

func (r *repository) serve(handler http.Handler) { r.handler.Store(&handler) }

func serve(t testing.TB, handler http.Handler) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

const fromRepository = "chart: {spec: {chart: web, version: 1.x, sourceRef: {kind: HelmRepository, name: charts}}}"

func namespace(name string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Namespace, metadata: {name: %s}}\n", name)
}

func source(namespace, kind, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: %s, metadata: {namespace: %s, "+
		"name: charts}, spec: {interval: 1h, %s}}\n", kind, namespace, spec)
}

// release labels a HelmRelease with its namespace, so that each test's controller can be a shard.
func release(namespace, name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: %s, "+
		"name: %s, labels: {shard: %[1]s}}, spec: {%[3]s}}\n",
		namespace, name, spec)
}
