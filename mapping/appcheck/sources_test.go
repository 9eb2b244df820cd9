package appcheck_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/appcheck"
)

// TestSources reads which values won from the name of the generated key.
func TestSources(t *testing.T) {
	const (
		inGit = "repoURL: '" + ownURL + "'"
		chart = inGit + ", path: charts/till"
		lends = "{" + inGit + ", ref: v}"
	)
	fromValues := func(helm string) string { return "sources: [{" + fromChart + ", helm: {" + helm + "}}, " + lends + "]" }
	for source, want := range map[string]string{
		"source: {" + chart + "}": missingPassword,
		"source: {" + chart + ", helm: {valueFiles: [../../a.yaml, /b.yaml]}}":                 "error:missing-rule /data/b",
		"source: {" + chart + ", helm: {valueFiles: [absent], ignoreMissingValueFiles: true}}": missingPassword,
		"source: {" + chart + ", helm: {valueFiles: " +
			"[absent]}}": "error:render-failed /spec/source",
		"source: {" + chart + ", helm: {valueFiles: ['https://x.example.com/v']}}": "error:nothing-checked, not-checked /spec/source",
		fromValues("valueFiles: [$v/b.yaml, $v/a.yaml]"):                           "error:missing-rule /data/a",
		fromValues("valueFiles: " +
			"[$v/../outside.yaml]"): "error:render-failed /spec/sources/0",
		fromValues("valueFiles: [$v/a.yaml], values: 'keys: [c]'"): "error:missing-rule /data/c",
		fromValues("valueFiles: [$v/a.yaml], parameters: [{name: 'keys[1]', value: " +
			"$ARGOCD_APP_NAME}]"): "error:missing-rule /data/a, error:missing-rule /data/shop",
		fromValues("valuesObject: {fixed: off}"):   missingPassword,
		fromValues("valuesObject: {fixed: 'off'}"): "",
		fromValues("parameters: [{name: keys, value: " +
			"'{d,e}'}]"): "error:missing-rule /data/d, error:missing-rule /data/e",
		fromValues("parameters: [{name: fixed, value: 'a,b'}]"):                                                 "",
		fromValues("parameters: [{name: 'keys[0]', value: s, forceString: true}, {name: 'keys[0]', value: p}]"): "error:missing-rule /data/s",
		fromValues("fileParameters: [{name: 'keys[0]', path: $v/key.txt}]"):                                     "error:missing-rule /data/f",
		"source: {" + inGit + ", path: overridden}":                                                             "error:missing-rule /data/o",
		"source: {" + inGit + ", path: plain}":                                                                  "",
		"source: {" + inGit + ", path: plain, directory: {recurse: " +
			"true}}": "cluster-drift /spec/replicas",
		"source: {" + inGit + ", path: plain, directory: {recurse: true, exclude: 'deep/*'}}": "",
		"source: {" + inGit + ", path: overlay, kustomize: {namePrefix: p-}}":                 "error:load-restrictor /spec/source, cluster-drift /spec/replicas",
		"source: {" + inGit + ", path: remote}":                                               "error:nothing-checked, not-checked /spec/source",
		"source: {" + inGit + ", path: " +
			"absent}": "error:render-failed /spec/source",
		"source: {" + inGit + ", path: plain, plugin: {}}":                "error:nothing-checked, not-checked /spec/source",
		"source: {repoURL: 'https://git.example.com/other.git', path: x}": "error:nothing-checked, not-checked /spec/source",
		"source: {" + chart + ", targetRevision: before}":                 "",
	} {
		t.Run(source, func(t *testing.T) {
			f := newFleet(t)
			f.Commit(map[string]string{"charts/till/values.yaml": "keys: []"}, "before")
			testkit.Write(f.Dir, chartserver.Chart{Name: "x", Version: "1.0.0", Files: map[string]string{
				"templates/a.yaml": login, ".argocd-source-shop.yaml": "helm: {values: 'keys: [o]'}",
			}}.Under("overridden/"))
			testkit.Write(f.Dir, map[string]string{
				"charts/till/values.yaml":    "keys: [password]",
				"a.yaml":                     "keys: [a]",
				"b.yaml":                     "keys: [b]",
				"key.txt":                    "f",
				"plain/web.yaml":             deployment,
				"plain/values.yaml":          "no: object",
				"plain/deep/scaler.yaml":     autoscaler,
				"overlay/kustomization.yaml": "resources: [../plain/web.yaml, ../plain/deep/scaler.yaml]",
				"remote/kustomization.yaml":  "resources: ['https://127.0.0.1:1/x.yaml']",
			})
			f.write(application(source))
			f.expect(plainly, strings.FieldsFunc(strings.ReplaceAll(want, ", ", ","), func(r rune) bool { return r == ',' })...)
		})
	}
}

func TestChartsFromServers(t *testing.T) {
	chart := chartserver.Chart{Name: "till", Version: "1.0.0",
		Files: map[string]string{"templates/a.yaml": login, "values.yaml": "keys: [k]"}}
	registry, _ := chartserver.Registry(chart)
	oci, helm := httptest.NewServer(registry), httptest.NewServer(chartserver.Repository("", chart))
	remote := chartserver.NewGit(t.TempDir())
	remote.Commit(chart.Under("till/"))
	git := httptest.NewServer(remote)
	for _, server := range []*httptest.Server{oci, helm, git} {
		defer server.Close()
	}
	host := strings.TrimPrefix(oci.URL, "http://")
	for _, source := range []struct{ url, fields string }{
		{helm.URL, "chart: till, targetRevision: 1.x"},
		{host + "/charts", "chart: till, targetRevision: 1.0.0"},
		{"oci://" + host + "/charts/till", "path: ., targetRevision: 1.0.0"},
		{git.URL, "path: till"},
	} {
		secret := "---\n{apiVersion: v1, kind: Secret, metadata: {name: r, labels: {argocd.argoproj.io/secret-type: repository}}, " +
			"stringData: {url: '" + source.url + "', insecureOCIForceHttp: true}}"
		input := strings.NewReader(application("source: {repoURL: '"+source.url+"', "+source.fields+"}") + secret)
		report := testkit.Must(appcheck.Check(t.Context(), []string{"-"}, appcheck.Options{Stdin: input}))
		testkit.Equal(t, source.url, []string{"error:missing-rule"}, testkit.Codes(report.AllFindings()))
	}
}

func TestLargeCRDIsKnownWithoutParsingItsSchema(t *testing.T) {
	const crd = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: xs.example.com}
spec:
  group: example.com
  names: {kind: X, plural: xs}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        properties:
          {{- range until (int .Values.fields) }}
          field{{ . }}:
            description: {{ repeat 100 "x" }}
          {{- end }}
`
	// Each field takes 131 bytes as JSON, and 260,096 fit.
	for fields, want := range map[string][]string{"100": nil, "1950": nil, "2030": {"error:large-object"}, "9000": {"error:large-object"}} {
		f := newFleet(t, crd)
		f.write(application(withValues("keys: [], fields: " + fields)))
		f.expect(plainly, want...)
		f.expect(fixing)
		testkit.Equal(t, fields+" fields get the option", want != nil, strings.Contains(f.read(), "ServerSideApply=true"))
	}
}
