//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/encrypted"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/live"
)

// installPlugin does what the plan says, and starts the sidecar and the refresher with only the rights that it gives them.
func (c *cluster) installPlugin(t *testing.T, dir string) {
	t.Helper()
	c.kubectl("apply -k " + filepath.Join(dir, "plugin"))
	c.kubectl("patch cm/argocd-cm --type merge --patch-file " + filepath.Join(dir, "argocd-cm.patch.yaml"))
	c.apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: argocd-repo-server}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: argocd-repo-server}, spec: {selector: {matchLabels: {a: b}}, template: {
 metadata: {labels: {a: b}}, spec: {containers: [{name: argocd-repo-server, image: argocd}], volumes: [{name: var-files}, {name: plugins}]}}}}`)
	c.kubectl("patch deployment/argocd-repo-server --patch-file " + filepath.Join(dir, "plugin/repo-server.patch.yaml"))

	as := func(account string) []string {
		kubeconfig := strings.Replace(string(testkit.Must(os.ReadFile(c.admin))), c.token, c.kubectl("create token "+account), 1)
		testkit.Write(c.dir, map[string]string{account: kubeconfig})
		return []string{"KUBECONFIG=" + filepath.Join(c.dir, account), "XDG_CACHE_HOME=" + filepath.Join(c.dir, "cache")}
	}
	sidecar := start(c.dir, append(as("argocd-repo-server"), "ARGOCD_BINARY_NAME=argocd-cmp-server", "ARGOCD_PLUGINSOCKFILEPATH="+c.argoData(),
		"ARGOCD_CMP_WORKDIR="+c.dir), "argocd", "--config-dir-path", filepath.Join(dir, "plugin"))
	refresher := start(c.dir, as("argobridge-refresher"), "argobridge", "plugin", "refresh")
	t.Cleanup(func() {
		stop(sidecar)
		stop(refresher)
		logs, _ := filepath.Glob(filepath.Join(c.dir, "argo*.log"))
		for _, log := range logs {
			testkit.Equal(t, "a Secret's value is in "+log, false, strings.Contains(string(testkit.Must(os.ReadFile(log))), "hunter2"))
		}
	})
	testkit.Check(poll(func() error { _, err := os.Stat(filepath.Join(c.argoData(), "argobridge.sock")); return err }))
}

func (c *cluster) impersonate() {
	c.patch("appproject/default",
		`{"spec": {"destinationServiceAccounts": [{"server": "*", "namespace": "*", "defaultServiceAccount": "argocd:admin"}]}}`)
	c.kubectl("create clusterrolebinding argocd-admin --clusterrole cluster-admin --serviceaccount argocd:admin")
	c.patch("cm/argocd-cm", `{"data": {"application.sync.impersonation.enabled": "true"}}`)
}

// awaitError waits until an Application does not render, for a reason with this text.
func (c *cluster) awaitError(t *testing.T, application, text string) {
	t.Helper()
	c.refresh(t, application)
	if err := poll(func() error {
		if conditions := c.get("app/"+application, "{.status.conditions}"); !strings.Contains(conditions, text) {
			return fmt.Errorf("%s should fail with %q, and has: %s", application, text, conditions)
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
}

func (c *cluster) refreshAll() {
	c.kubectl("annotate --all --overwrite applications argocd.argoproj.io/refresh=normal")
}

const migration = `{{ with .Values.schema }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ $.Release.Name }}-%s", annotations: {helm.sh/hook: "%s"} }, data: {schema: "{{ . }}"} }
{{ end }}`

// TestPluginStartsAFreshClusterAndFailsClosed has no Flux at any time.
func TestPluginStartsAFreshClusterAndFailsClosed(t *testing.T) {
	t.Parallel()
	c, f := newCluster("fresh", 14443).withArgoCD(), newFleet(t, "fleet")
	chart := web("1.0.0")
	chart.Files["templates/seed.yaml"] = fmt.Sprintf(migration, "seed", "post-install")
	chart.Files["templates/migrate.yaml"] = fmt.Sprintf(migration, "migrate", "pre-install,pre-upgrade")
	chart.Files["templates/peek.yaml"] = `{{ with .Values.peek }}{{ $_ := lookup "v1" "Secret" . "values" }}{{ end }}`
	charts := newRepository(t, chart)
	files := wholeRepository(t, f)
	db := func(fields string) string { return release("shop", "db", "interval: 1m, "+fromRepository+", "+fields) }
	const fromSecrets = "valuesFrom: [{kind: Secret, name: values, valuesKey: key, targetPath: greeting}, {kind: ConfigMap, name: by-hand, optional: true}]"
	files["base/source.yaml"] = source("shop", "HelmRepository", "url: "+charts.url)
	files["releases/db.yaml"] = db(fromSecrets + ", values: {schema: one}")
	files["releases/values.yaml"] = encrypted.File("a.yaml", "{apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: values}, stringData: {key: hunter2}}")
	files["cluster/all.yaml"] = strings.Replace(files["cluster/all.yaml"], "./releases,", "./releases, decryption: {provider: sops, secretRef: {name: age}},", 1)
	files["unreached/web.yaml"] = release("shop", "unreached", hourly)
	files["red/web.yaml"] = source("red", "HelmRepository", "url: "+charts.url) + release("red", "theirs", "serviceAccountName: red, "+hourly)
	files["tenants/red.yaml"] += "---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: red-own}, rules: " +
		"[{apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: ['*']}]}\n---\n{apiVersion: rbac.authorization.k8s.io/v1, " +
		"kind: ClusterRoleBinding, metadata: {name: red-own}, subjects: [{kind: ServiceAccount, name: red, namespace: red}], " +
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: red-own}}\n"
	f.Commit(files)
	out := filepath.Join(f.Dir, "argocd")
	testkit.Must(c.run("", "argobridge", "convert", f.Dir, "--entry", "cluster", "--plugin", "--root", "root", "--out-dir", out,
		"--git-url", f.url, "--git-revision", "master"))
	f.Commit(nil)
	c.apply(namespace("flux-system") + namespace("red"))
	c.kubectl("-n flux-system create secret generic age --from-literal a.agekey=" + encrypted.Key())
	c.impersonate()
	c.installPlugin(t, out)
	c.kubectl("apply -f " + filepath.Join(out, "projects") + " -f " + filepath.Join(out, "root.yaml"))
	c.await(t, "-n shop secret/db", "{.data.greeting}", "aHVudGVyMg==")
	c.await(t, "-n shop cm/site", "{.data.host}", "www.example.com")
	c.await(t, "-n shop cm/db-seed", "{.data.schema}", "one")
	for _, application := range []string{"root", "base", "releases", "shop", "site", "tenants", "red", "theirs", "db", "api"} {
		c.await(t, "app/"+application, "{.operation}{.status.sync.status}", "Synced")
	}
	before := c.identity("shop", "db") + c.identity("shop", "api")

	t.Log("A change to a hook alone is deployed, and the hook of the install does not run again.")
	f.Commit(map[string]string{"releases/db.yaml": db(fromSecrets + ", values: {schema: two}")})
	c.refreshAll()
	c.await(t, "-n shop cm/db-migrate", "{.data.schema}", "two")
	c.await(t, "app/db", "{.operation}{.status.sync.status}", "Synced")
	testkit.Equal(t, "the hook of the install", "one", c.get("-n shop cm/db-seed", "{.data.schema}"))

	t.Log("A value in the cluster and a new chart are picked up without a commit, within the interval.")
	charts.serve(chartserver.Repository("", chart, chartserver.Chart{Name: "web", Version: "1.1.0", Files: chart.Files}))
	c.kubectl("-n shop create configmap by-hand --from-literal", "values.yaml=size: large")
	c.await(t, "-n shop cm/db", "{.data.says}", "hunter2 large 1.1.0")

	t.Log("Whoever can create an Application gets nothing that the entry does not give that project.")
	c.apply(`{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: other},
 spec: {sourceRepos: ["*"], destinations: [{namespace: "*", server: "*"}]}}`)
	c.register("east", principal())
	fork, forkURL := gitServer(t)
	fork.Commit(files)
	tenant := c.get("app/theirs", "{.spec.project}")
	for i, test := range []struct{ old, replacement, want string }{
		{f.url, forkURL, "its repository and revision"},
		{"project: default", "project: other", "does not list the project"},
		{"project: default", "project: " + tenant, "belongs to the project default"},
		{"server: 'https://kubernetes.default.svc'", "name: east", "serves only the cluster"},
		{"shop/db", "shop/unreached", "does not reach"},
		{"path: .", "path: unreached", "the top of the repository"},
	} {
		c.apply(strings.Replace(fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: refused-%d}, spec: {project: default,
 destination: {server: 'https://kubernetes.default.svc', namespace: shop}, source: {repoURL: '%s', targetRevision: master, path: .,
 plugin: {name: argobridge, parameters: [{name: object, string: HelmRelease/shop/db}]}}}}`, i, f.url), test.old, test.replacement, 1))
		c.awaitError(t, fmt.Sprint("refused-", i), test.want)
		c.kubectl(fmt.Sprint("delete app/refused-", i))
	}

	t.Log("A bad release, a tenant that reads elsewhere and a lost key fail alone, and nothing is pruned.")
	f.Commit(map[string]string{
		"releases/db.yaml":   db("valuesFrom: [{kind: Secret, name: absent}]"),
		"releases/more.yaml": release("shop", "more", hourly),
		"red/web.yaml":       strings.Replace(files["red/web.yaml"], "serviceAccountName: red,", "serviceAccountName: red, values: {peek: shop},", 1),
	})
	c.refreshAll()
	c.await(t, "-n shop cm/more", "{.data.says}", "hello small 1.1.0")
	c.awaitError(t, "db", "missing-values")
	c.awaitError(t, "theirs", "cannot be rendered")
	f.Commit(map[string]string{"releases/db.yaml": db("valuesFrom: [{kind: Secret, name: values, valuesKey: key, targetPath: refuse}]")})
	c.awaitError(t, "db", "cannot be rendered")
	c.kubectl("-n flux-system delete secret/age")
	c.awaitError(t, "releases", "the keys for SOPS")
	c.kubectl("delete clusterrolebinding/argobridge-plugin")
	c.awaitError(t, "api", "forbidden")
	testkit.Equal(t, "UIDs and passwords", before, c.identity("shop", "db")+c.identity("shop", "api"))
	testkit.Equal(t, "a value in an Application", false, strings.Contains(c.kubectl("get applications -o yaml"), "hunter2"))
}

func TestFluxMovesOntoThePlugin(t *testing.T) {
	needFlux(t)
	c, f := newCluster("onto", 15443).withFlux().withArgoCD(), newFleet(t, "fleet")
	files := wholeRepository(t, f)
	f.Commit(files)
	c.kubectl("apply -f " + filepath.Join(f.Dir, "cluster"))
	for _, object := range []string{
		"-n shop helmrelease/db", "-n shop helmrelease/api", "-n red kustomization/red", "-n flux-system kustomization/site",
	} {
		c.await(t, object, `{.status.conditions[?(@.type=="Ready")].status}`, "True")
	}
	identity := func() string {
		return c.identity("shop", "db") + c.identity("shop", "api") + c.get("-n shop cm/settings cm/site secret/kept", "{..metadata.uid}")
	}
	before := identity()
	c.impersonate()
	out := f.convert(c, "cluster", "--plugin --root root --from-cluster")
	f.Commit(nil)
	out.expect("start --only shop/db", live.StateStarting, "render-failed")
	c.installPlugin(t, out.dir)

	out.expect("verify --only red", live.StateFlux)
	out.expect("start", live.StateStarted)
	out.expect("finish --only shop/api", live.StateStarted, "still-applied")
	out.expect("undo", live.StateFlux)
	testkit.Equal(t, "what is left of the plugin", "", c.kubectl("get applications -o name")+c.get("-n shop secret/argobridge.release.db", "{.type}"))
	out.expect("start", live.StateStarted)
	out.expect("finish", live.StateFinished)
	f.Commit(nil)
	testkit.Equal(t, "the advice", true, strings.Contains(status(t, out), "Keep all other files"))
	testkit.Equal(t, "UIDs and passwords after the move", before, identity())

	f.Commit(map[string]string{
		"releases/db.yaml": strings.Replace(files["releases/db.yaml"], "first", "later", 1),
		"cluster/all.yaml": strings.NewReplacer("example.com}", "example.org}", "path: ./base", "path: ./base, suspend: true").Replace(files["cluster/all.yaml"]),
		"base/new.yaml":    configMap("name: new, namespace: shop", "from: Git"),
	})
	c.refreshAll()
	c.await(t, "-n shop cm/db", "{.data.says}", "later small 1.0.0")
	c.await(t, "-n shop cm/site", "{.data.host}", "www.example.org")
	c.refresh(t, "base")
	c.await(t, "app/base", "{.spec.syncPolicy.automated.enabled} {.status.sync.status}", "false OutOfSync")
	testkit.Equal(t, "the object of the commit that suspends", "", c.get("-n shop cm/new", "{.data.from}"))
	testkit.Equal(t, "UIDs and passwords", before, identity())
}
