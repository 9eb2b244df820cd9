//go:build e2e

package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/live"
)

func fluxKustomization(namespace, name, fields string) string {
	return fmt.Sprintf("---\n{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {namespace: %s, name: %s}, "+
		"spec: {interval: 5s, prune: true, sourceRef: {kind: GitRepository, name: fleet, namespace: flux-system}, %s}}\n",
		namespace, name, fields)
}

func configMap(metadata, data string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {%s}, data: {%s}}\n", metadata, data)
}

// wholeRepository has plain directories, an overlay, patches, variables, releases and a tenant.
func wholeRepository(t *testing.T, f fleet) map[string]string {
	t.Helper()
	return map[string]string{
		"cluster/all.yaml": strings.Replace(source("flux-system", "GitRepository", "url: "+f.url), "name: charts", "name: fleet", 1) +
			fluxKustomization("flux-system", "root", "path: ./cluster") +
			fluxKustomization("flux-system", "base", "path: ./base") +
			fluxKustomization("flux-system", "releases", "path: ./releases, dependsOn: [{name: base}]") +
			fluxKustomization("flux-system", "shop", `path: ./shop/prod, targetNamespace: shop, dependsOn: [{name: base}],
  commonMetadata: {labels: {team: shop}, annotations: {owner: shop}},
  patches: [{target: {name: settings}, patch: '[{"op": "add", "path": "/data/patched", "value": "by Flux"}]'}]`) +
			fluxKustomization("flux-system", "site",
				"path: ./site, dependsOn: [{name: base}], postBuild: {substitute: {DOMAIN: example.com}}") +
			fluxKustomization("flux-system", "tenants", "path: ./tenants"),
		"base/shop.yaml": namespace("shop"),
		"base/kept.yaml": "{apiVersion: v1, kind: Secret, stringData: {password: old}, metadata: " +
			"{name: kept, namespace: shop}}",
		"base/source.yaml":             source("shop", "HelmRepository", "url: "+newRepository(t, web("1.0.0")).url),
		"releases/db.yaml":             release("shop", "db", "interval: 1h, values: {greeting: first}, "+fromRepository),
		"shop/base/kustomization.yaml": "resources: [all.yaml]",
		"shop/base/all.yaml": configMap("name: settings, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}",
			"size: small, old: field") +
			release("shop", "api", "interval: 1h, "+fromRepository),
		"shop/prod/kustomization.yaml": "resources: [../base]",
		"site/site.yaml":               configMap("name: site, namespace: shop", "host: 'www.${DOMAIN}', script: '$${HOME}', title: old"),
		"tenants/red.yaml": namespace("red") + `---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: red, namespace: red}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: red, namespace: red},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin},
 subjects: [{kind: ServiceAccount, name: red, namespace: red}]}
` + fluxKustomization("red", "red", "path: ./red, serviceAccountName: red"),
		"red/own.yaml": configMap("name: own, namespace: red", "a: b"),
	}
}

// refusals returns the codes of a step's errors, each after the name that it is for.
func (f folder) refusals(words string) []string {
	f.t.Helper()
	results, _ := f.step(words)
	var codes []string
	for _, result := range results {
		for _, found := range result.Findings {
			if found.Severity == finding.Error {
				codes = append(codes, result.Name+" "+found.Code)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(codes)))
}

// This has a cluster of its own, since impersonation and the end of Flux are for a whole cluster.
func TestFluxIsSwitchedOff(t *testing.T) {
	needFlux(t)
	c, f := newCluster("solo", 10443).withFlux().withArgoCD(), newFleet(t, "fleet")
	files := wholeRepository(t, f)
	f.Commit(files)
	c.kubectl("apply -f " + filepath.Join(f.Dir, "cluster"))
	for _, object := range []string{"-n shop helmrelease/db", "-n shop helmrelease/api", "-n red kustomization/red",
		"-n flux-system kustomization/site"} {
		c.await(t, object, `{.status.conditions[?(@.type=="Ready")].status}`, "True")
	}
	identity := func() string {
		return c.identity("shop", "db") + c.identity("shop", "api") +
			c.get("ns/shop ns/red", "{..metadata.uid}") +
			c.get("-n shop cm/settings cm/site secret/kept", "{..metadata.uid} {..data.password}") +
			c.get("-n red cm/own sa/red", "{..metadata.uid}")
	}
	before := identity()

	out := f.convert(c, "cluster", "--kustomizations --values-files --from-cluster")
	testkit.Equal(t, "before the preparation", []string{
		"api not-pushed", "api render-failed", "db not-pushed", "db render-failed", "red tenant",
		"site not-pushed", "site render-failed", "tenants not-pushed", "tenants render-failed",
	}, out.refusals("verify"))
	f.Commit(nil)
	testkit.Equal(t, "without the patch", []string{"site load-restrictor"}, out.refusals("verify --only flux-system/site"))
	c.kubectl("patch cm/argocd-cm --type merge --patch-file " + filepath.Join(out.dir, "argocd-cm.patch.yaml"))
	c.impersonate()

	// Flux applies another value than the directory was converted with.
	f.Commit(map[string]string{"cluster/all.yaml": strings.Replace(files["cluster/all.yaml"], "example.com}", "example.org}", 1)})
	f.fetch(c)
	c.await(t, "-n shop cm/site", "{.data.host}", "www.example.org")
	out.expect("start --only flux-system/site", live.StateFlux, "manifest-differs")
	f.convert(c, "cluster", "--kustomizations --values-files --from-cluster")
	commit := f.Commit(nil)
	f.fetch(c)
	// A step refuses a Kustomization that takes a commit in while it is being verified.
	for _, name := range []string{"root", "base", "releases", "shop", "site", "tenants"} {
		c.await(t, "-n flux-system kustomization/"+name, "{.status.lastAppliedRevision}", "master@sha1:"+commit)
	}
	c.await(t, "-n red kustomization/red", "{.status.lastAppliedRevision}", "master@sha1:"+commit)

	// The wrong order: a parent before its release, and a release that is finished while its parent could be undone.
	testkit.Equal(t, "the parents first", []string{"shop still-needed", "tenants still-needed"}, out.refusals("start --only flux-system"))
	out.expect("start", live.StateStarted)
	out.expect("finish --only shop/api", live.StateStarted, "still-applied")
	out.expect("undo", live.StateFlux)
	testkit.Equal(t, "UIDs and passwords after the undo", before, identity())
	out.expect("start", live.StateStarted)
	testkit.Equal(t, "what needs Flux", true, strings.Contains(status(t, out), "Objects that still need Flux: 7."))
	out.expect("finish --dry-run", live.StateStarted)
	out.expect("finish", live.StateFinished)
	f.Commit(nil)
	testkit.Equal(t, "the way out", true, strings.Contains(status(t, out), "Nothing needs Flux"))

	// This is what `flux uninstall --keep-namespace` does.
	for _, controller := range c.flux {
		testkit.Check(controller.Process.Kill())
	}
	c.kubectl("-n flux-system patch gitrepository/fleet --type merge -p", `{"metadata": {"finalizers": null}}`)
	c.kubectl("-n shop patch helmrepository/charts --type merge -p", `{"metadata": {"finalizers": null}}`)
	for crd := range strings.FieldsSeq(c.kubectl("get crd -o name")) {
		if strings.HasSuffix(crd, ".toolkit.fluxcd.io") {
			c.kubectl("delete --wait=false " + crd)
		}
	}

	f.Commit(map[string]string{
		"base/new.yaml": configMap("name: new, namespace: shop", "from: Git"),
		"shop/base/all.yaml": configMap("name: settings, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}",
			"size: large"),
		"site/site.yaml":                strings.Replace(files["site/site.yaml"], "title: old", "title: new", 1),
		"argocd/cluster/values/db.yaml": "greeting: later",
		"red/theft.yaml":                configMap("name: theft, namespace: shop", "a: b"),
	})
	for _, application := range []string{"base", "shop", "site", "db", "red"} {
		c.refresh(t, application)
	}
	c.await(t, "-n shop cm/new", "{.data.from}", "Git")
	c.await(t, "-n shop cm/settings", "{.data}", `{"patched":"by Flux","size":"large"}`)
	c.await(t, "-n shop cm/site", "{.data}", `{"host":"www.example.org","script":"${HOME}","title":"new"}`)
	c.await(t, "-n shop cm/db", "{.data.says}", "later small 1.0.0")
	c.await(t, "app/red", `{.status.operationState.syncResult.resources[?(@.name=="theft")].status}`, "SyncFailed")
	testkit.Equal(t, "what the tenant wrote elsewhere", "", c.kubectl("-n shop get cm/theft --ignore-not-found -o name"))
	for _, application := range []string{"base", "shop", "site", "tenants", "db", "api"} {
		c.await(t, "app/"+application, "{.status.sync.status}", "Synced")
	}
	testkit.Equal(t, "UIDs and passwords", before, identity())
}

func status(t *testing.T, out folder) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "argobridge", "cutover", "status", out.dir, "--kubeconfig", out.flux.admin)
	return string(testkit.Must(command.CombinedOutput()))
}

func TestFluxKustomizationMovesWhileItsParentStays(t *testing.T) {
	needFlux(t)
	c, f := west(), newFleet(t, "part")
	entry := f.entry("cluster", "apps")
	f.Commit(map[string]string{
		"cluster/all.yaml": entry, "apps/all.yaml": namespace("part") + configMap("name: kept, namespace: part", "a: b"),
	})
	f.bootstrap(c, "cluster")
	c.await(t, "-n flux-system kustomization/part-apps", `{.status.conditions[?(@.type=="Ready")].status}`, "True")
	before := c.get("-n part cm/kept", "{.metadata.uid}")

	out := f.convert(c, "cluster", "--kustomizations")
	out.flags = "--only flux-system/part-apps"
	out.expect("start", live.StateStarted)
	out.expect("finish", live.StateStarted, "still-applied")
	f.Commit(map[string]string{"cluster/all.yaml": entry[:strings.LastIndex(entry, "---")]})
	out.expect("finish", live.StateFinished)
	testkit.Equal(t, "the UID, and Flux's labels", before, c.get("-n part cm/kept", "{.metadata.uid}{.metadata.labels}"))
}
