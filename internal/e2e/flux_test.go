//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/live"
)

var fluxControllers = os.Getenv("FLUX_CONTROLLERS")

// west has Flux's own controllers and an Argo CD, and east has only Flux's.
var (
	west = sync.OnceValue(func() *cluster { return newCluster("west", 8443).withFlux().withArgoCD() })
	east = sync.OnceValue(func() *cluster { return newCluster("east", 9443).withFlux() })
)

func needFlux(t *testing.T) {
	t.Helper()
	if fluxControllers == "" {
		t.Skip("FLUX_CONTROLLERS does not name a directory with helm-controller, " +
			"source-controller and kustomize-controller")
	}
	t.Parallel()
}

func (c *cluster) withFlux() *cluster {
	const storage = 20
	c.kubectl("create namespace flux-system")
	for name, args := range map[string]string{
		"helm-controller":      "--requeue-dependency 1s",
		"kustomize-controller": "--no-remote-bases",
		"source-controller": fmt.Sprintf("--storage-path %s --storage-addr %s --storage-adv-addr %[2]s",
			testkit.Must(os.MkdirTemp(c.dir, "storage")), c.address(storage)),
	} {
		env := []string{"KUBECONFIG=" + c.admin, "RUNTIME_NAMESPACE=flux-system"}
		c.flux = append(c.flux, start(c.dir, env, filepath.Join(fluxControllers, name),
			strings.Fields("--metrics-addr 0 --health-addr 0 "+args)...))
	}
	return c
}

// fleet is a Git repository that Flux follows. Flux fetches only when it is asked to.
type fleet struct {
	*chartserver.Git
	t         *testing.T
	name, url string
}

func newFleet(t *testing.T, name string) fleet {
	t.Helper()
	git, url := gitServer(t)
	return fleet{Git: git, t: t, name: name, url: url}
}

// entry returns the files of an entry directory that applies itself, and one more path.
func (f fleet) entry(dir, path string) string {
	kustomization := func(name, path string) string {
		return fmt.Sprintf(`---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {namespace: flux-system, name: %s}
spec:
  interval: 5s
  prune: true
  sourceRef: {kind: GitRepository, name: %s}
  path: %s
`, name, f.name, path)
	}
	repository := strings.Replace(source("flux-system", "GitRepository", "url: "+f.url), "name: charts",
		"name: "+f.name, 1)
	return repository + kustomization(f.name, dir) + kustomization(f.name+"-apps", path)
}

func (f fleet) bootstrap(c *cluster, dir string, releases ...string) {
	f.t.Helper()
	c.kubectl("apply -f " + filepath.Join(f.Dir, dir))
	for _, name := range releases {
		c.await(f.t, "-n "+f.name+" helmrelease/"+name, `{.status.conditions[?(@.type=="Ready")].status}`, "True")
	}
}

func (f fleet) fetch(c *cluster) {
	c.kubectl("-n flux-system annotate --overwrite gitrepository/"+f.name,
		"reconcile.fluxcd.io/requestedAt="+time.Now().String())
}

func (f fleet) remove(names ...string) {
	for _, name := range names {
		testkit.Check(os.Remove(filepath.Join(f.Dir, name)))
	}
	f.Commit(nil)
}

func (f fleet) convert(c *cluster, entry, flags string) folder {
	dir := filepath.Join(f.Dir, "argocd", filepath.Base(entry))
	args := fmt.Sprintf("convert %s --entry %s --adopt --out-dir %s --git-url %s --git-revision master %s", f.Dir,
		entry, dir, f.url, flags)
	testkit.Must(c.run("", "argobridge", strings.Fields(args)...))
	return folder{t: f.t, dir: dir, flux: c}
}

func TestFluxDependantsWavesOCIAndAWrapper(t *testing.T) {
	needFlux(t)
	c, f := west(), newFleet(t, "whole")
	registry, _ := chartserver.Registry(web("1.0.0"))
	f.Commit(map[string]string{
		"cluster/all.yaml": f.entry("cluster", "apps"),
		"apps/base.yaml": namespace("whole") +
			source("whole", "HelmRepository", "url: "+newRepository(t, web("1.0.0")).url) +
			// The CRDs are those of Flux 2.10, which no longer fill in the defaults that an older source-controller needs.
			source("whole", "OCIRepository",
				"timeout: 60s, provider: generic, insecure: true, ref: {semver: 1.x}, url: "+strings.Replace(serve(t, registry), "http", "oci", 1)+
					"/charts/web"),
		"apps/db.yaml": release("whole", "db", "interval: 1h, chartRef: {kind: OCIRepository, name: charts}"),
		"apps/api.yaml": release("whole", "api",
			"interval: 1h, dependsOn: [{name: db}], commonMetadata: {labels: {a: b}}, "+fromRepository),
	})
	f.bootstrap(c, "cluster", "db", "api")
	identity := func() string { return c.identity("whole", "db") + c.identity("whole", "api") }
	before := identity()

	out := f.convert(c, "cluster", "--root whole --from-cluster")
	out.expect("verify --only whole/api", live.StateFlux, "enable-helm", "not-pushed", "render-failed")
	f.Commit(nil)
	c.kubectl("patch cm/argocd-cm --type merge --patch-file " + filepath.Join(out.dir, "argocd-cm.patch.yaml"))
	out.expect("start --only whole/db", live.StateStarted)
	f.remove("apps/db.yaml")
	refusal := out.expect("finish --only whole/db", live.StateStarted, "still-needed")[0].Findings[0]
	testkit.Equal(t, refusal.Message, true, strings.Contains(refusal.Message, "apps/api.yaml:2"))

	out.expect("start --only flux-system/whole-apps", live.StateStarted)
	f.remove("apps/api.yaml")
	out.expect("finish", live.StateFinished)
	f.Commit(nil)
	c.kubectl("apply -k " + out.dir)
	c.await(t, "app/whole", "{.status.sync.status} {.status.health.status}", "Synced Healthy")
	testkit.Equal(t, "what is left of Flux", "", c.kubectl("-n whole get helmreleases,helmcharts -o name"))
	testkit.Equal(t, "server-side apply, as Flux used", true,
		strings.Contains(out.read("applications/db.yaml"), "ServerSideApply=true"))

	testkit.Write(out.dir, map[string]string{"wrappers/api/values.yaml": "greeting: later"})
	f.Commit(nil)
	c.refresh(t, "api")
	c.await(t, "-n whole cm/api", "{.data.says}", "later small 1.0.0")
	testkit.Equal(t, "UIDs and passwords", before, identity())
}

func TestFluxTwoClustersShareABase(t *testing.T) {
	needFlux(t)
	f := newFleet(t, "shared")
	f.Commit(map[string]string{
		"clusters/west/all.yaml": f.entry("clusters/west", "base"),
		"clusters/east/all.yaml": f.entry("clusters/east", "base"),
		"base/web.yaml": namespace("shared") +
			source("shared", "HelmRepository", "url: "+newRepository(t, web("1.0.0")).url) +
			release("shared", "web", "interval: 1h, "+fromRepository),
	})
	f.bootstrap(west(), "clusters/west", "web")
	f.bootstrap(east(), "clusters/east", "web")
	identity := func() string { return west().identity("shared", "web") + east().identity("shared", "web") }
	before := identity()
	west().register("east", east())
	contexts := "--kubeconfig " + kubeconfigWith(t, west(), east()) + " --argo-context west --context "

	for _, name := range []string{"east", "west"} {
		flags := map[string]string{"east": "--dest-name east --cluster-name east", "west": "--cluster-name west"}[name]
		out := f.convert(west(), "clusters/"+name, flags)
		if name == "east" {
			out.flags = contexts + "west"
			out.expect("start", live.StateFlux, "wrong-cluster")
		}
		out.flags = contexts + name
		out.expect("start", live.StateStarted)

		// The edit is the one that the plan gives. The last cluster may remove the release itself.
		entry := "clusters/" + name + "/all.yaml"
		_, patch, _ := strings.Cut(out.read("PLAN.md"), "```yaml\n")
		patch, _, _ = strings.Cut(patch, "```")
		testkit.Equal(t, "the plan names the file", true,
			strings.Contains(out.read("PLAN.md"), "in "+entry+": Add this to spec.patches"))
		f.Commit(map[string]string{
			entry: f.entry("clusters/"+name, "base") + "  patches:\n  " + strings.ReplaceAll(patch, "\n", "\n  "),
		})
		out.expect("finish", live.StateFinished)
		if name == "east" {
			f.fetch(west())
			west().await(t, "-n flux-system kustomization/shared-apps", "{.status.lastAppliedRevision}",
				east().get("-n flux-system kustomization/shared-apps", "{.status.lastAppliedRevision}"))
			testkit.Equal(t, "the other cluster's release", "web",
				west().get("-n shared helmrelease/web", "{.metadata.name}{.spec.suspend}"))
		}
		testkit.Equal(t, "UIDs and passwords after "+name, before, identity())
	}
}

// single starts a fleet with one release, whose file also has the Namespace and the source.
func single(t *testing.T, name string) (f fleet, out folder, expectIntact func()) {
	t.Helper()
	c := west()
	f = newFleet(t, name)
	f.Commit(map[string]string{
		"cluster/all.yaml": f.entry("cluster", "apps"),
		"apps/.keep":       "",
		"apps/web.yaml": namespace(name) + source(name, "HelmRepository", "url: "+newRepository(t, web("1.0.0")).url) +
			release(name, name, "interval: 1h, suspend: false, "+fromRepository),
	})
	f.bootstrap(c, "cluster", name)
	before := c.identity(name, name)
	return f, f.convert(c, "cluster", ""), func() {
		testkit.Equal(t, "UIDs and password", before, c.identity(name, name))
	}
}

func TestFluxUndoAfterARemovalThatFluxHasNotFetched(t *testing.T) {
	needFlux(t)
	f, out, expectIntact := single(t, "regret")
	out.expect("start", live.StateStarted)
	f.remove("apps/web.yaml")
	testkit.Equal(t, "the warning", "not-in-git", out.expect("undo", live.StateFlux)[0].Findings[0].Code)
	commit := f.Commit(map[string]string{"apps/other.yaml": namespace("regret-too")})
	f.fetch(west())
	west().await(t, "-n flux-system kustomization/regret-apps", "{.status.lastAppliedRevision}", "master@sha1:"+commit)
	expectIntact()
}

func TestFluxEachStepSurvivesAKill(t *testing.T) {
	needFlux(t)
	f, out, expectIntact := single(t, "kills")
	out.killBeforeEachChange(live.Cutover.Start, expectIntact)
	out.killBeforeEachChange(live.Cutover.Undo, expectIntact)
	testkit.Equal(t, "the fence", "false", west().get("-n kills helmrelease/kills", fenceFields))
	out.expect("start", live.StateStarted)
	// Against the plan's advice, the whole file goes, with the Namespace.
	f.remove("apps/web.yaml")
	out.killBeforeEachChange(live.Cutover.Finish, expectIntact)
	out.expect("status", live.StateFinished)
	testkit.Equal(t, "the Namespace", "Active", west().get("namespace/kills", "{.status.phase}"))
}
