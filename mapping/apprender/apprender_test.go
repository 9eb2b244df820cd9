package apprender_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/apprender"
)

var shop = chartserver.Chart{Name: "shop", Version: "1.0.0", Files: map[string]string{
	"templates/a.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: shop}, data: {password: {{ randAlpha 8 | b64enc }} }}",
}}

func repositorySecret(fields string) *unstructured.Unstructured {
	return testkit.Object("apiVersion: v1, kind: Secret, metadata: {name: r, labels: {argocd.argoproj.io/secret-type: repository}}, " +
		"stringData: {" + fields + "}")
}

func TestSourcesThatNeedTheSettingsOfARepository(t *testing.T) {
	private := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "made-up" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		chartserver.Repository("", shop).ServeHTTP(w, r)
	}))
	defer private.Close()
	selfSigned := httptest.NewTLSServer(chartserver.Repository("", shop))
	defer selfSigned.Close()
	artifacts := httptest.NewServer(chartserver.Manifests(map[string]string{"a.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: shop}}"}))
	defer artifacts.Close()
	artifact := strings.Replace(artifacts.URL, "http", "oci", 1) + "/manifests"
	checkout := testkit.Folder(t, map[string]string{
		"umbrella/Chart.yaml": "{apiVersion: v2, name: u, version: 1.0.0, dependencies: [{name: shop, version: 1.0.0, repository: '" + private.URL + "'}]}",
		"aliased/Chart.yaml":  "{apiVersion: v2, name: u, version: 1.0.0, dependencies: [{name: shop, version: 1.0.0, repository: '@corp'}]}",
	})
	login := "type: helm, name: corp, username: u, password: made-up, url: '" + private.URL + "'"

	for name, test := range map[string]struct{ source, settings string }{
		"a private subchart":     {"{repoURL: 'https://git.example.com/r.git', path: umbrella}", login},
		"a subchart by its name": {"{repoURL: 'https://git.example.com/r.git', path: aliased}", login},
		"an unknown certificate": {"{repoURL: '" + selfSigned.URL + "', chart: shop, targetRevision: 1.0.0}", "insecure: 'true', url: '" + selfSigned.URL + "'"},
		"manifests in OCI":       {"{repoURL: '" + artifact + "', path: ., targetRevision: 1.0.0}", "type: oci, insecureOCIForceHttp: 'true', url: '" + artifact + "'"},
	} {
		application := &argov1.Application{Name: "shop"}
		testkit.Check(yaml.Unmarshal([]byte(test.source), &application.Spec.Source))
		for _, objects := range [][]*unstructured.Unstructured{nil, {repositorySecret(test.settings)}} {
			environment := testkit.Must(apprender.NewEnvironment(apprender.Options{
				Objects: objects, Sources: map[string]string{"https://git.example.com/r.git": checkout},
			}))
			result := testkit.Must(apprender.Render(t.Context(), application, environment))
			if result.Complete != (objects != nil) || len(result.Objects) != len(objects) {
				t.Errorf("%s, with %d Secrets: %d objects, %v", name, len(objects), len(result.Objects), result.Findings)
			}
		}
	}
}
