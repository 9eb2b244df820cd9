//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/tracking"
)

func convert(t *testing.T, input, flags string) string {
	t.Helper()
	output, err := lab().run(input, "argobridge", strings.Fields("convert - "+flags)...)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

// gitServer uses Git's own backend, since Argo CD fetches with the git program.
func gitServer(t *testing.T) (*chartserver.Git, string) {
	t.Helper()
	git := chartserver.NewGit(filepath.Join(t.TempDir(), "fleet"))
	return git, serve(t, &cgi.Handler{
		Path: testkit.Must(exec.LookPath("git")), Args: []string{"http-backend"},
		Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + filepath.Dir(git.Dir)},
	}) + "/fleet"
}

// TestTracking changes a setting of the whole Argo CD, so it does not run beside the others.
func TestTracking(t *testing.T) {
	c, charts := lab(), newRepository(t, web("1.0.0"))
	defer c.patch("cm/argocd-cm", `{"data": null}`)
	for i, method := range []tracking.Method{tracking.Label, tracking.AnnotationAndLabel, tracking.Annotation} {
		name := fmt.Sprint("tracked", i)
		settings := map[string]string{
			"application.resourceTrackingMethod": string(method),
			"application.instanceLabelKey":       "example.com/app",
			"installationID":                     "one",
		}
		c.patch("cm/argocd-cm", `{"data": `+string(testkit.Must(json.Marshal(settings)))+"}")
		c.apply(namespace(name) + convert(t,
			source(name, "HelmRepository", "url: "+charts.url)+release(name, name, fromRepository), "--adopt"))
		c.sync(t, name)
		config, application := testkit.Must(tracking.ConfigFrom("argocd", settings)), types.NamespacedName{
			Namespace: "argocd", Name: name,
		}
		for _, object := range []string{"secret/" + name, "clusterrole/" + name + ":" + name} {
			var live unstructured.Unstructured
			testkit.Check(live.UnmarshalJSON([]byte(c.kubectl("get -o json -n " + name + " " + object))))
			unstructured.RemoveNestedField(live.Object, "metadata", "annotations",
				"kubectl.kubernetes.io/last-applied-configuration")
			bare := live.DeepCopy()
			bare.SetLabels(nil)
			bare.SetAnnotations(nil)
			ours := testkit.Must(config.Stamp(bare, application, name))
			testkit.Equal(t, object+" labels", live.GetLabels(), ours.GetLabels())
			testkit.Equal(t, object+" annotations", live.GetAnnotations(), ours.GetAnnotations())
			testkit.Equal(t, object+" owners",
				[]tracking.Owner{{Kind: tracking.OwnerApplication, Namespace: "argocd", Name: name}},
				config.Owners(&live))
		}
		// Argo CD takes a copy of the marks for its own only under label tracking.
		var copied unstructured.Unstructured
		testkit.Check(copied.UnmarshalJSON([]byte(strings.NewReplacer(`"name": "`+name, `"name": "copy`, `"uid"`,
			`"generateName"`, `"resourceVersion"`, `"selfLink"`).
			Replace(c.kubectl("get -o json -n " + name + " cm/" + name)))))
		copied.SetGenerateName("")
		testkit.Must(c.run(string(testkit.Must(copied.MarshalJSON())), "kubectl", "create", "-f", "-"))
		_, owned := config.Read(&copied)
		c.refresh(t, name)
		c.await(t, "app/"+name, `{.status.resources[?(@.requiresPruning)].name}`, map[bool]string{true: "copy"}[owned])
	}
}

func TestEveryKindOfSourceSyncs(t *testing.T) {
	t.Parallel()
	c, charts := lab(), newRepository(t, web("1.0.0"))
	registry, _ := chartserver.Registry(web("1.0.0"))
	git, url := gitServer(t)
	git.Commit(web("1.0.0").Under("charts/web/"))
	const (
		fromGit = "chart: {spec: {chart: charts/web, sourceRef: {kind: GitRepository, name: charts}}}"
		patched = `, values: {size: null}, commonMetadata: {annotations: {a: b}},
 postRenderers: [{kustomize: {images: [{name: a, newTag: b}]}},
 {kustomize: {patches: [{target: {kind: ConfigMap},
  patch: '[{"op": "add", "path": "/data/patched", "value": "yes"}]'}]}}]`
	)
	out := filepath.Join(git.Dir, "argocd")
	convert(t, source("kinds", "HelmRepository", "url: "+charts.url)+source("kinds", "GitRepository", "url: "+url)+
		source("kinds", "OCIRepository",
			"insecure: true, ref: {semver: 1.x}, url: "+strings.Replace(serve(t, registry), "http", "oci", 1)+
				"/charts/web")+
		release("kinds", "http",
			fromRepository+", upgrade: {strategy: {name: RetryOnFailure}}, install: {serverSideApply: true}")+
		release("kinds", "oci", "chartRef: {kind: OCIRepository, name: charts}, dependsOn: [{name: http}]")+
		release("kinds", "git", fromGit)+release("kinds", "wrapped", fromRepository+patched)+
		release("kinds", "wrapped-git", fromGit+patched),
		"--root kinds --git-path argocd --git-revision master --git-url "+url+" --out-dir "+out)
	git.Commit(nil)
	c.kubectl("patch cm/argocd-cm --type merge --patch-file " + filepath.Join(out, "argocd-cm.patch.yaml"))
	c.kubectl("apply --dry-run=server --validate=strict -f " + filepath.Join(out, "applications"))
	c.apply(namespace("kinds") + "---\n" + c.kubectl("kustomize "+out))
	for _, name := range []string{"http", "git", "wrapped", "wrapped-git", "oci", "kinds"} {
		c.await(t, "app/"+name, "{.status.operationState.phase} {.status.sync.status}", "Succeeded Synced")
		c.refresh(t, name)
		testkit.Equal(t, name+" after a hard refresh", "Synced", c.get("app/"+name, "{.status.sync.status}"))
	}
	for _, name := range []string{"wrapped", "wrapped-git"} {
		testkit.Equal(t, name, "b yes hello  1.0.0",
			c.get("-n kinds cm/"+name, "{.metadata.annotations.a} {.data.patched} {.data.says}"))
	}
	if first, second := c.get("app/http", "{.status.operationState.finishedAt}"), c.get("app/oci",
		"{.metadata.creationTimestamp}"); second < first {
		t.Errorf("the second wave began at %s, before the first had synced at %s", second, first)
	}
}

func TestAdoptKeepsObjectsAndPassword(t *testing.T) {
	t.Parallel()
	c, charts := lab(), newRepository(t, web("1.0.0"))
	testkit.Must(c.run("", "helm", "install", "adopted", testkit.Folder(t, web("1.0.0").Under("")), "-n", "adopt",
		"--create-namespace"))
	const objects = "-n adopt secret/adopted cm/adopted clusterrole/adopt:adopted"
	const identity = "{.items[*].metadata.uid} {.items[0].data.password}"
	before := c.get(objects, identity)
	testkit.Equal(t, "fields", 4, len(strings.Fields(before)))
	input := source("adopt", "HelmRepository", "url: "+charts.url) +
		release("adopt", "adopted", fromRepository+", values: {greeting: hi}")
	c.apply(convert(t, input, "--adopt"))
	c.sync(t, "adopted")
	c.kubectl("-n adopt delete secret -l owner=helm,name=adopted")
	c.apply(convert(t, strings.Replace(input, "hi}", "hey}", 1), ""))
	c.await(t, "-n adopt secret/adopted", "{.data.greeting}", "aGV5")
	testkit.Equal(t, "UIDs and password", before, c.get(objects, identity))
}

// TestRenamedSecretKeepsItsPassword follows the advice for an upgrade that would otherwise mint a new one.
func TestRenamedSecretKeepsItsPassword(t *testing.T) {
	t.Parallel()
	c := lab()
	charts := newRepository(t, chartserver.Chart{Name: "web", Version: "1.0.0", Files: map[string]string{
		"templates/secret.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: {{ .Values.name }} }, " +
			"data: {password: {{ randAlphaNum 16 | b64enc }} } }",
	}})
	for name, flags := range map[string]string{"renamed-client": "", "renamed-server": "--server-side"} {
		convertWith := func(secret, more string) {
			input := source(name, "HelmRepository", "url: "+charts.url) + release(name, name, fromRepository+", values: {name: "+secret+"}")
			c.apply(convert(t, input+"---\n"+c.kubectl("get --ignore-not-found -o yaml app/"+name), flags+" "+more))
		}
		c.apply(namespace(name))
		convertWith("old", "")
		c.await(t, "app/"+name, "{.status.operationState.phase} {.status.sync.status}", "Succeeded Synced")
		password := c.get("-n "+name+" secret/old", "{.data.password}")

		convertWith("new", "")
		c.await(t, "app/"+name, "{.status.sync.status} {.spec.syncPolicy.automated.enabled}", "OutOfSync false")
		testkit.Must(c.run("{apiVersion: v1, kind: Secret, metadata: {name: new}, data: {password: "+password+"}}",
			"kubectl", "create", "-n", name, "-f", "-"))
		c.refresh(t, name)

		convertWith("new", "--new-fields-written")
		c.await(t, "-n "+name+" secret/old", "{.metadata.name}", "")
		c.await(t, "app/"+name, "{.operation}{.status.sync.status}", "Synced")
		testkit.Equal(t, name+": the password", password, c.get("-n "+name+" secret/new", "{.data.password}"))
	}
}

// TestRulesHold syncs charts that vary, and checks that they stay Synced and keep their Secrets.
func TestRulesHold(t *testing.T) {
	c := lab()
	for _, name := range []string{
		"args-token", "claim-template", "env-value", "list-and-escapes", "password", "salted-hash", "string-data",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			git, url := gitServer(t)
			testkit.Check(os.CopyFS(filepath.Join(git.Dir, "chart"), os.DirFS("../../ignoregen/testdata/charts/"+name)))
			git.Commit(nil)
			c.apply(namespace(name) + convert(t, source(name, "GitRepository", "url: "+url)+
				release(name, name, "chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: charts}}}"),
				"--adopt --server-side --argo-version 3.4.3"))
			c.sync(t, name)
			secrets := c.get("secrets -n "+name, "{.items[*].data}")
			c.refresh(t, name)
			c.await(t, "app/"+name, "{.status.sync.status}", "Synced")
			c.sync(t, name)
			testkit.Equal(t, "Secrets", secrets, c.get("secrets -n "+name, "{.items[*].data}"))
		})
	}
}

// TestDroppedDefaultsFreezeNothing checks rules inside a list without a merge key, for fields that are never live.
func TestDroppedDefaultsFreezeNothing(t *testing.T) {
	const name = "defaults"
	c := lab()
	charts := newRepository(t,
		chartserver.Chart{Name: "web", Version: "1.0.0", Files: map[string]string{"templates/crd.yaml": `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Thing, plural: things}
  preserveUnknownFields: false
  versions:
  - {name: v1, served: true, storage: true, deprecated: false,
     schema: {openAPIV3Schema: {type: object, description: {{ .Values.text }} } },
     additionalPrinterColumns: [{name: Size, type: string, jsonPath: .size, priority: 0}]}
`}})
	for _, text := range []string{"old", "new"} {
		c.apply(namespace(name) + convert(t, source(name, "HelmRepository", "url: "+charts.url)+
			release(name, name, fromRepository+", values: {text: "+text+"}"), "--adopt --server-side"))
		c.startSync(name)
		c.await(t, "app/"+name, "{.operation}{.status.operationState.phase}", "Succeeded")
		c.await(t, "crd/things.example.com", "{.spec.versions[0].schema.openAPIV3Schema.description}", text)
		// Argo CD's cache learns of a CRD late, and that causes no refresh.
		if err := poll(func() error {
			c.refresh(t, name)
			if status := c.get("app/"+name, "{.status.sync.status}"); status != "Synced" {
				return errors.New(status)
			}
			return nil
		}); err != nil {
			t.Fatalf("the Application stays %v", err)
		}
	}
}
