//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/appcheck"
)

func handWritten(name, namespace, spec string) string {
	return fmt.Sprintf("---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: %s\nspec:\n  project: default\n"+
		"  destination: {server: 'https://kubernetes.default.svc', namespace: %s}\n  %s\n", name, namespace, spec)
}

// TestCheckRendersAsArgoCD uses a chart that puts a hash of all that it was given into the name of a generated
// field. So a missing rule names a key of the live object only if both renders had exactly the same inputs.
func TestCheckRendersAsArgoCD(t *testing.T) {
	t.Parallel()
	const ns = "as-argo"
	chart := chartserver.Chart{Name: "mirror", Version: "1.0.0", Files: map[string]string{
		"values.yaml": "a: default\nlist: [1, 2]\nmap: {x: 1, y: 2}\n",
		"own.yaml":    "a: own\nmap: {x: 3}\n",
		"text.txt":    "one, two\nthree\n",
		"templates/all.yaml": `{{- $api := .Capabilities.APIVersions.Has "only.example.com/v1" }}
{{- $minor := ternary .Capabilities.KubeVersion.Minor "" $api }}
{{- $types := list (kindOf .Values.a) (kindOf .Values.n) }}
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }} }
data:
  k{{ list .Values $types .Release.Name .Release.Namespace $minor | toJson | sha1sum }}: {{ randAlpha 8 }}`,
	}}
	c, charts := lab(), newRepository(t, chart)
	git, url := gitServer(t)
	testkit.Write(git.Dir, chart.Under("overridden/"))
	git.Commit(chart.Under("chart/"))
	git.Commit(map[string]string{
		"values/first.yaml":              "a: first\nlist: [{k: 1}, {k: 2}]\nbig: 10000000\n",
		"values/" + ns + ".yaml":         "a: second\nmap: {y: null}\nold: yes\n",
		"overridden/.argocd-source.yaml": "helm: {parameters: [{name: a, value: overridden}]}",
	})
	fromRepository := func(helm string) string {
		return "{repoURL: '" + charts.url + "', chart: mirror, targetRevision: 1.0.0, helm: {" + helm + "}}"
	}
	fromGit := func(path, helm string) string {
		return "source: {repoURL: '" + url + "', path: " + path + ", helm: {" + helm + "}}"
	}
	withRef := func(helm string) string {
		return "sources: [" + fromRepository(helm) + ", {repoURL: '" + url + "', ref: v}]"
	}
	specs := []string{
		"source: " + fromRepository(""),
		"source: " + fromRepository(`values: "a: 1.10\nmap: {x: null}\nn: 1e3"`),
		"source: " + fromRepository("values: 'lost: 1', valuesObject: {n: 12345678, map: {z: [a]}}"),
		"source: " + fromRepository("valueFiles: [own.yaml, absent.yaml], ignoreMissingValueFiles: true, releaseName: renamed"),
		"source: " +
			"" + fromRepository(`parameters: [{name: a, value: '1', forceString: true}, {name: a, value: '2'}, {name: 'n', value: '3'}, `+
			`{name: list, value: '{x,y}'}, {name: 'map.a\.b', value: 'p,q\,r'}, {name: env, value: '$ARGOCD_APP_NAME $$ $ARGOCD_APP_REVISION'}]`),
		"source: " + fromRepository("fileParameters: [{name: map.text, path: text.txt}], kubeVersion: 1.29.0, "+
			"apiVersions: [only.example.com/v1]"),
		fromGit("chart", "valueFiles: [../values/first.yaml, '/values/$ARGOCD_APP_NAMESPACE.yaml', own.yaml]"),
		fromGit("overridden", "parameters: [{name: lost, value: x}], values: 'b: 1'"),
		withRef("valueFiles: [own.yaml, $v/values/first.yaml], parameters: [{name: 'list[1].k', value: 'null'}]"),
		withRef("valueFiles: [$v/values/" + ns + ".yaml], valuesObject: {a: object}, fileParameters: [{name: a, path: $v/chart/text.txt}]"),
	}
	var manifests string
	for i, spec := range specs {
		manifests += handWritten(fmt.Sprint("values-", i), ns, spec)
	}
	c.apply(namespace(ns) + manifests)
	output, _ := c.run(manifests, "argobridge", "check", "-", "-o", "json", "--cache-dir", "", "--source", url+"="+git.Dir)
	var report appcheck.Report
	testkit.Check(json.Unmarshal([]byte(output), &report))
	testkit.Equal(t, "Applications", len(specs), len(report.Applications))
	for _, application := range report.Applications {
		c.startSync(application.Name)
		c.await(t, "app/"+application.Name, "{.status.operationState.phase}", "Succeeded")
		f := application.Findings[0]
		key := strings.TrimPrefix(f.Field, "/data/")
		if f.Code != "missing-rule" || c.get("-n "+ns+" cm/"+f.Object.Name, "{.data."+key+"}") == "" {
			t.Errorf("%s: Argo CD has rendered something else: %v", application.Name, application.Findings)
		}
	}
}

func TestFixAfterABumpKeepsThePassword(t *testing.T) {
	t.Parallel()
	secret := func(version, keys string) chartserver.Chart {
		return chartserver.Chart{Name: "web", Version: version, Files: map[string]string{
			"templates/all.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\ndata:\n  user: YQ==\n" + keys,
		}}
	}
	const password = "  password: {{ randAlphaNum 16 | b64enc }}\n"
	c, charts := lab(), newRepository(t, secret("1.0.0", ""), secret("2.0.0", password))
	for name, syncsBeforeTheFix := range map[string]bool{"fix-first": false, "sync-first": true} {
		git := chartserver.NewGit(t.TempDir())
		file := filepath.Join(git.Dir, "app.yaml")
		application := handWritten(name, name, "source: {repoURL: '"+charts.url+"', chart: web, targetRevision: 1.0.0}")
		applyAndSync := func() {
			c.apply(string(testkit.Must(os.ReadFile(file))))
			c.startSync(name)
			c.await(t, "app/"+name, "{.operation}{.status.operationState.phase}", "Succeeded")
			c.refresh(t, name)
		}
		fix := func(flags ...string) {
			testkit.Must(c.run("", "argobridge", append([]string{"check", git.Dir, "--fix", "--cache-dir", ""}, flags...)...))
		}
		git.Commit(map[string]string{"app.yaml": application})
		c.apply(namespace(name))
		applyAndSync()

		testkit.Write(git.Dir, map[string]string{"app.yaml": strings.Replace(application, "1.0.0", "2.0.0", 1)})
		if !syncsBeforeTheFix {
			fix("--base", "HEAD")
		}
		applyAndSync()
		first := c.get("-n "+name+" secret/login", "{.data.password}")
		testkit.Equal(t, name+": the length of the password", 24, len(first))
		if syncsBeforeTheFix {
			fix()
		} else {
			applyAndSync()
			fix("--new-fields-written")
		}
		applyAndSync()
		c.await(t, "app/"+name, "{.status.sync.status}", "Synced")
		testkit.Equal(t, name+": the password", first, c.get("-n "+name+" secret/login", "{.data.password}"))
	}
}
