//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

const (
	readyReason = `{.status.conditions[?(@.type=="Ready")].reason}`
	hourly      = "interval: 1h, " + fromRepository
)

type controller struct {
	*exec.Cmd
	metrics string
}

// startController runs the controller under the shipped RBAC, for the releases in the given shards.
func (c *cluster) startController(t testing.TB, shards, flags string) controller {
	t.Helper()
	listener := testkit.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	testkit.Check(listener.Close())
	args := append(strings.Fields("controller "+flags), "run", "--kubeconfig", c.controller, "--watch-label-selector",
		"shard in ("+shards+")",
		"--health-probe-bind-address", "0", "--metrics-secure=false", "--metrics-bind-address",
		listener.Addr().String())
	running := controller{start(c.dir, nil, "argobridge", args...), "http://" + listener.Addr().String() + "/metrics"}
	t.Cleanup(func() {
		running.kill()
		logFile, _ := running.Stderr.(*os.File)
		if log := string(testkit.Must(os.ReadFile(logFile.Name()))); t.Failed() || strings.Contains(log, "forbidden") ||
			strings.Contains(log, "hunter2") {
			t.Errorf("the controller's log:\n%s", log)
		}
	})
	return running
}

func (c controller) kill() { stop(c.Cmd) }

// count sums the metrics that match a pattern.
func (c controller) count(t testing.TB, pattern string) (sum int) {
	t.Helper()
	var text []byte
	testkit.Check(poll(func() error {
		response, err := http.DefaultClient.Do(testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodGet,
			c.metrics, nil)))
		if err == nil {
			defer response.Body.Close()
			text, err = io.ReadAll(response.Body)
		}
		return err
	}))
	for _, match := range regexp.MustCompile(`(?m)^`+pattern+`\S* (\d+)$`).FindAllSubmatch(text, -1) {
		sum += testkit.Must(strconv.Atoi(string(match[1])))
	}
	return sum
}

const (
	writes     = `rest_client_requests_total\S*method="(?:POST|PUT|PATCH|DELETE)"`
	rendered   = "argobridge_renders_total"
	reconciles = "controller_runtime_reconcile_total"
)

// expectIdle waits for that many reconciles, and fails if they write or render.
func (c controller) expectIdle(t testing.TB, passes int) {
	t.Helper()
	writesBefore, rendersBefore, start := c.count(t, writes), c.count(t, rendered), c.count(t, reconciles)
	testkit.Check(poll(func() error {
		if done := c.count(t, reconciles) - start; done < passes {
			return fmt.Errorf("only %d reconciles", done)
		}
		return nil
	}))
	testkit.Equal(t, "writes and renders while idle", []int{writesBefore, rendersBefore}, []int{
		c.count(t, writes), c.count(t, rendered),
	})
}

func TestUpgradeThatAddsAGeneratedKey(t *testing.T) {
	chart := chartserver.Chart{Name: "web", Version: "1.0.0", Files: map[string]string{"templates/all.yaml": `
apiVersion: v1
kind: Secret
metadata: {name: keys}
data:
  first: {{ randAlphaNum 16 | b64enc }}
  {{ if .Values.more }}second: {{ randAlphaNum 16 | b64enc }}{{ end }}
`}}
	t.Parallel()
	for name, flags := range map[string]string{"keys-client": "", "keys-server": "--server-side"} {
		t.Run(name, func(t *testing.T) {
			c, charts := lab(), newRepository(t, chart)
			c.startController(t, name, flags)
			hr, app, secret := "-n "+name+" helmrelease/"+name, "app/"+name, "-n "+name+" secret/keys"
			c.apply(namespace(name) + source(name, "HelmRepository", "url: "+charts.url) + release(name, name, hourly))
			c.await(t, hr, readyReason, "Succeeded")
			first := c.get(secret, "{.data.first}")

			c.patch(hr, `{"spec": {"values": {"more": true}}}`)
			c.await(t, hr, "{.status.observedGeneration} "+readyReason, "2 Succeeded")
			c.await(t, app, "{.spec.syncPolicy.automated.prune} {.status.sync.status}", "true Synced")
			testkit.Equal(t, "what is left of the first sync", "", c.get(app, "{.status.operationState.operation.sync.source}"))
			second := c.get(secret, "{.data.second}")
			testkit.Equal(t, "the length of the new key", 24, len(second))

			c.refresh(t, name)
			testkit.Equal(t, "after a hard refresh", "Synced", c.get(app, "{.status.sync.status}"))
			testkit.Equal(t, "both keys", first+second, c.get(secret, "{.data.first}{.data.second}"))
		})
	}
}

func TestLifeOfARelease(t *testing.T) {
	t.Parallel()
	c, charts := lab(), newRepository(t, web("1.0.0"))
	running := c.startController(t, "life", "")
	const hr, app, secret, says = "-n life helmrelease/life", "app/life", "-n life secret/life", "{.data.says}"
	c.apply(namespace("life") + source("life", "HelmRepository", "url: "+charts.url) +
		release("life", "life",
			"interval: 2s, "+fromRepository+
				", dependsOn: [{name: life-db}], valuesFrom: [{kind: ConfigMap, name: values}]"))
	c.await(t, hr, readyReason, "MissingValues")
	c.apply("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: life, name: values}, " +
		"data: {values.yaml: 'size: large'}}")
	c.await(t, hr, readyReason, "DependencyNotReady")
	testkit.Equal(t, "the Application before its dependency", "", c.get(app, "{.metadata.name}"))
	c.apply(release("life", "life-db", hourly+", valuesFrom: [{kind: ConfigMap, name: values}]"))
	c.await(t, hr, readyReason, "Succeeded")
	c.await(t, "-n life events --field-selector reason=Lookup,involvedObject.name=life", "{.items[0].type}", "Warning")

	password := c.get(secret, "{.data.password}")
	c.refresh(t, "life")
	testkit.Equal(t, "after a hard refresh", "Synced", c.get(app, "{.status.sync.status}"))
	running.expectIdle(t, 4)

	c.patch(hr, `{"spec": {"values": {"greeting": "hi"}}}`)
	c.await(t, "-n life cm/life", says, "hi large 1.0.0")
	c.patch("-n life cm/values", `{"data": {"values.yaml": "size: huge"}}`)
	c.await(t, "-n life cm/life-db", says, "hello huge 1.0.0") // by the watch: its interval is an hour
	charts.serve(chartserver.Repository("", web("1.0.0"), web("1.1.0")))
	c.await(t, "-n life cm/life", says, "hi huge 1.1.0")
	c.kubectl("annotate -n life helmrelease/life-db reconcile.fluxcd.io/requestedAt=now")
	c.await(t, "-n life helmrelease/life-db",
		"{.status.lastHandledReconcileAt} {.status.lastAttemptedRevision} "+readyReason, "now 1.1.0 Succeeded")
	testkit.Equal(t, "the password", password, c.get(secret, "{.data.password}"))

	good := c.get(app, "{.spec}")
	charts.serve(http.NotFoundHandler())
	c.await(t, hr, readyReason, "ArtifactFailed")
	charts.serve(chartserver.Repository("", web("1.1.0")))
	c.patch(hr, `{"spec": {"values": {"refuse": "no"}}}`)
	c.await(t, hr, readyReason, "RenderFailed")
	testkit.Equal(t, "the Application through failures", good, c.get(app, "{.spec}"))

	c.patch(hr, `{"spec": {"suspend": true, "values": {"refuse": null}}}`)
	c.await(t, app, "{.spec.syncPolicy.automated}", "")
	c.await(t, hr, "{.status.observedGeneration}", c.get(hr, "{.metadata.generation}"))
	c.patch(hr, `{"spec": {"suspend": false}}`)
	c.await(t, app, "{.spec}", good)
	c.kubectl("delete --timeout 2m " + hr)
	testkit.Equal(t, "after deletion", "", c.get(app, "{.metadata.name}")+c.get(secret, "{.metadata.name}"))

	before := c.identity("life", "life-db")
	c.kubectl("delete app/life-db")
	c.await(t, "app/life-db", "{.status.sync.status}", "Synced")
	testkit.Equal(t, "after a deletion by hand", before, c.identity("life", "life-db"))

	c.patch("-n life helmrelease/life-db", `{"spec": {"suspend": true}}`)
	c.kubectl("delete --timeout 2m -n life helmrelease/life-db")
	testkit.Equal(t, "after a suspended deletion", "life-db life-db",
		c.get("app/life-db", "{.metadata.name}{.spec.syncPolicy.automated} ")+" "+
			c.get("-n life secret/life-db", "{.metadata.name}"))
}

func application(name, metadata string) string {
	return fmt.Sprintf("---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s, %s}, "+
		"spec: {project: none, destination: {}}}\n", name, metadata)
}

func TestNamesAndOwnership(t *testing.T) {
	t.Parallel()
	c, charts := lab(), newRepository(t, web("1.0.0"))
	c.apply(application("taken", "") +
		application("by-fargocd", "annotations: {fargocd.appscode.com/helmrelease: one/old}"))
	for _, ns := range []string{"one", "two"} {
		c.apply(namespace(ns) + source(ns, "HelmRepository", "url: "+charts.url) + release(ns, "twin", hourly))
	}
	c.apply(release("one", "taken", hourly) +
		strings.Replace(release("one", "old", hourly), "labels",
			"finalizers: [fargocd.appscode.com/finalizer], labels", 1) +
		release("one", "far", strings.Replace(hourly, "name: charts", "name: charts, namespace: two", 1)) +
		release("one", "secret", hourly+", valuesFrom: [{kind: Secret, name: values}]") +
		"---\n{apiVersion: v1, kind: Secret, metadata: {namespace: one, name: values}, " +
		"stringData: {values.yaml: 'greeting: hunter2'}}")
	uid := c.get("app/by-fargocd", "{.metadata.uid}")
	c.await(t, "app/by-fargocd", "{.status.conditions[0].type}", "InvalidSpecError")
	c.startController(t, "one,two", "--no-cross-namespace-refs --mode autonomous")
	// The verdict on the old spec, with its unknown project, can stay until Argo CD's next comparison, which is minutes away.
	c.await(t, "app/by-fargocd", "{.spec.project}", "default")
	c.refresh(t, "by-fargocd")
	for release, want := range map[string]string{
		"one twin":   "Succeeded",
		"two twin":   "Succeeded",
		"one taken":  "Succeeded",
		"one old":    "Succeeded",
		"one far":    "MissingSource",
		"one secret": "SecretValues",
	} {
		c.await(t, "helmrelease -n "+release, readyReason, want)
	}
	testkit.Equal(t, "fargocd's Application", uid+" default",
		c.get("app/by-fargocd", "{.metadata.uid} {.spec.project}"))
	testkit.Equal(t, "fargocd's finalizer", `["argobridge.github.io/finalizer"]`,
		c.get("-n one helmrelease/old", "{.metadata.finalizers}"))
	c.apply(application("copied", "annotations: "+c.get("app/by-fargocd", "{.metadata.annotations}")))
	c.kubectl("delete --timeout 2m -n one helmreleases --all")
	testkit.Equal(t, "a copy of an Application", "none", c.get("app/copied", "{.spec.project}"))
	testkit.Equal(t, "the foreign Application", "none", c.get("app/taken", "{.spec.project}"))
	testkit.Equal(t, "the other twin's Secret", "twin",
		c.get("-n two secret/twin", "{.metadata.name}")+c.get("-n one secret/twin", "{.metadata.name}"))
}

// linked counts the Applications of the releases in a namespace.
func (c *cluster) linked(namespace string) int {
	return strings.Count(c.get("apps", `{.items[*].metadata.annotations.argobridge\.github\.io/helmrelease}`),
		namespace+"/")
}

func (c *cluster) awaitLinked(t testing.TB, namespace string, done func(int) bool) {
	t.Helper()
	testkit.Check(poll(func() error {
		if count := c.linked(namespace); !done(count) {
			return fmt.Errorf("%d Applications", count)
		}
		return nil
	}))
}

func TestKillAndLeaderChange(t *testing.T) {
	t.Parallel()
	const total, flags = 12, "--leader-elect --leader-election-namespace argobridge --concurrent 1 " +
		"--argo-namespace argocd"
	c, charts := principal(), newRepository(t, web("1.0.0"))
	// Each release has a source of its own, which answers only when the test lets it.
	permits, files := make(chan struct{}, total), chartserver.Repository("", web("1.0.0"))
	charts.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path = r.URL.Path[strings.LastIndex(r.URL.Path, "/"):]; r.URL.Path != "/index.yaml" {
			select {
			case <-permits:
			case <-r.Context().Done():
			}
		}
		files.ServeHTTP(w, r)
	}))
	input := namespace("kill")
	for i := range total {
		own := strings.NewReplacer("name: charts", fmt.Sprint("name: charts", i))
		input += own.Replace(source("kill", "HelmRepository", fmt.Sprint("url: ", charts.url, "/", i)) +
			release("kill", fmt.Sprint("kill", i), hourly))
	}
	c.apply(input)
	for range total / 3 {
		permits <- struct{}{}
	}
	leader := c.startController(t, "kill", flags)
	c.awaitLinked(t, "kill", func(n int) bool { return n == total/3 })
	standby := c.startController(t, "kill", flags)
	testkit.Equal(t, "the standby's reconciles", 0, standby.count(t, reconciles))
	leader.kill()
	c.kubectl("delete --wait=false -n kill helmrelease/" +
		strings.Fields(c.get("apps", `{.items[?(@.spec.destination.namespace=="kill")].metadata.name}`))[0])
	close(permits)
	c.awaitLinked(t, "kill", func(n int) bool { return n == total })
	testkit.Equal(t, "renders by the new leader", total-total/3, standby.count(t, rendered))
	// No Argo CD runs here to honour the finalizer of the Application that is being deleted.
	const deleting = `{.items[?(@.metadata.deletionTimestamp)].metadata.name}`
	testkit.Check(poll(func() error {
		_, err := c.run("", "kubectl", "get", "app/"+c.get("apps", deleting))
		return err
	}))
	name := c.get("apps", deleting)
	c.patch("app/"+name, `{"metadata": {"finalizers": null}}`)
	c.await(t, "-n kill helmrelease/"+name, "{.metadata.name}", "")
	testkit.Equal(t, "Applications", total-1, c.linked("kill"))
}

// BenchmarkFleet takes 1,000 HelmReleases to Applications, and then watches each be reconciled twice more.
func BenchmarkFleet(b *testing.B) {
	const total = 1000
	c, charts := principal(), newRepository(b, web("1.0.0"))
	var input strings.Builder
	input.WriteString(namespace("fleet") + source("fleet", "HelmRepository", "url: "+charts.url))
	for i := range total {
		input.WriteString(release("fleet", fmt.Sprint("fleet", i), "interval: 20s, "+fromRepository))
	}
	c.apply(input.String())
	started, running := time.Now(), c.startController(b, "fleet", "--argo-namespace argocd")
	for running.count(b, rendered) < total ||
		strings.Count(c.get("-n fleet helmreleases", "{.items[*].status.lastAttemptedRevision}"), "1.0.0") < total {
		time.Sleep(time.Second)
	}
	elapsed := time.Since(started)
	testkit.Equal(b, "Applications", total, c.linked("fleet"))
	// Events are written in the background.
	for before := -1; before != running.count(b, writes); time.Sleep(3 * time.Second) {
		before = running.count(b, writes)
	}
	running.expectIdle(b, 2*total)
	peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(testkit.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status",
		running.Process.Pid))))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(elapsed.Seconds(), "s")
	b.ReportMetric(testkit.Must(strconv.ParseFloat(string(peak[1]), 64))/1024, "peak-MiB")
	b.ReportMetric(float64(running.count(b, writes)), "writes")
}
