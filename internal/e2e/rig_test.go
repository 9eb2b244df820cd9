//go:build e2e

package e2e

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/util/keyutil"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

var work = os.Getenv("E2E_WORK")

func TestMain(m *testing.M) {
	if work == "" {
		fmt.Fprintln(os.Stderr, "start these tests with internal/e2e/run")
		os.Exit(2)
	}
	os.Exit(m.Run())
}

// start runs a server with its output in a log file. It ends with the PID namespace, if not before.
func start(dir string, env []string, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(context.Background(), program, args...)
	log := testkit.Must(os.CreateTemp(dir, filepath.Base(program)+"-*.log"))
	command.Dir, command.Env, command.Stdout, command.Stderr = dir, append(os.Environ(), env...), log, log
	testkit.Check(command.Start())
	return command
}

// stop ends a server, and waits until its ports are free.
func stop(server *exec.Cmd) {
	_ = server.Process.Kill() // It may have ended already.
	_ = server.Wait()
}

// cluster is an API server with Argo CD's and Flux's CRDs, the controller's RBAC and a garbage collector.
// No Pod ever starts.
type cluster struct {
	// flux are Flux's controllers, if the cluster has them.
	flux []*exec.Cmd
	// argoController is Argo CD's application controller, if the cluster has one.
	argoController *exec.Cmd

	dir   string
	port  int
	token string
	// admin and controller are kubeconfig files; the latter is the shipped ServiceAccount's.
	admin, controller string
}

func newCluster(name string, port int) *cluster {
	dir, token := filepath.Join(work, name), rand.Text()
	kubeconfig := func(token string) string {
		return fmt.Sprintf(`{"clusters": [{"name": "c",
 "cluster": {"server": "https://127.0.0.1:%d", "insecure-skip-tls-verify": true}}],
"users": [{"name": "u", "user": {"token": %q}}], "current-context": "c",
"contexts": [{"name": "c", "context": {"cluster": "c", "user": "u", "namespace": "argocd"}}]}`, port, token)
	}
	testkit.Write(dir, map[string]string{
		"admin": kubeconfig(token), "tokens.csv": token + ",admin,1,system:masters\n",
		"sa.key": string(testkit.Must(keyutil.MarshalPrivateKeyToPEM(testkit.Must(rsa.GenerateKey(rand.Reader, 2048))))),
	})
	c := &cluster{dir: dir, port: port, token: token}
	c.admin, c.controller = filepath.Join(dir, "admin"), filepath.Join(dir, "controller")
	etcd, peer := fmt.Sprint("http://127.0.0.1:", port+1), fmt.Sprint("http://127.0.0.1:", port+2)
	start(dir, nil, "etcd", "--listen-client-urls", etcd, "--advertise-client-urls", etcd, "--listen-peer-urls", peer,
		"--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer, "--unsafe-no-fsync")
	start(dir, nil, "kube-apiserver", strings.Fields(fmt.Sprintf(`--etcd-servers %s --secure-port %d --cert-dir certs
		--bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none
		--service-cluster-ip-range 10.96.0.0/16
		--token-auth-file tokens.csv --authorization-mode RBAC --service-account-issuer https://e2e.example
		--service-account-key-file sa.key --service-account-signing-key-file sa.key
		--disable-admission-plugins ServiceAccount`, etcd, port))...)
	testkit.Check(poll(func() error { _, err := c.run("", "kubectl", "get", "--raw", "/readyz"); return err }))
	c.kubectl("create namespace argocd")
	c.kubectl("apply --server-side -f " + filepath.Join(work, "crds"))
	c.awaitCRDs()
	c.kubectl("apply -k ../../examples/controller/deploy")
	c.kubectl("apply -f ../../examples/controller/deploy/repository-secrets/rbac.yaml")
	testkit.Write(dir, map[string]string{"controller": kubeconfig(c.kubectl("-n argobridge create token argobridge"))})
	start(dir, nil, "kube-controller-manager", "--kubeconfig", c.admin, "--secure-port", "0", "--leader-elect=false",
		"--controllers", "garbagecollector,namespace")
	return c
}

// awaitCRDs tries again, since kubectl fails at once for a CRD that has no conditions yet.
func (c *cluster) awaitCRDs() {
	testkit.Check(poll(func() error {
		_, err := c.run("", "kubectl", "wait", "--for", "condition=established", "crd", "--all")
		return err
	}))
}

// lab is the cluster with Argo CD's application controller and repo server.
var lab = sync.OnceValue(func() *cluster { return newCluster("lab", 6443).withArgoCD() })

// address returns a loopback address for one of the cluster's servers.
func (c *cluster) address(server int) string { return fmt.Sprint("127.0.0.1:", c.port+server) }

// The servers of Argo CD, by how far their ports are from the API server's.
const redisServer, repoServer, repoMetrics, controllerMetrics = 10, 11, 12, 13

func (c *cluster) withArgoCD() *cluster {
	c.apply(`
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: argocd-secret, labels: {app.kubernetes.io/part-of: argocd}},
 stringData: {server.secretkey: test}}
---
{apiVersion: v1, kind: Service, metadata: {name: argocd-server, labels: {app.kubernetes.io/name: argocd-server}},
 spec: {ports: [{port: 80}]}}
---
{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default},
 spec: {sourceRepos: ["*"], destinations: [{namespace: "*", server: "*"}],
  clusterResourceWhitelist: [{group: "*", kind: "*"}]}}`)
	start(c.dir, nil, "redis-server", "--bind", "127.0.0.1", "--port", fmt.Sprint(c.port+redisServer), "--save", "")
	c.startArgoCD("argocd-repo-server", fmt.Sprintf(
		"--address 127.0.0.1 --port %d --metrics-address 127.0.0.1 --metrics-port %d --disable-tls",
		c.port+repoServer, c.port+repoMetrics))
	c.restartArgoController(c.address(repoServer))
	return c
}

// argoData returns the directory that stands for the ConfigMaps which Argo CD's Pods mount.
func (c *cluster) argoData() string {
	dir := filepath.Join(c.dir, "argocd-data")
	testkit.Check(os.MkdirAll(dir, 0o700))
	return dir
}

func (c *cluster) startArgoCD(component, args string, env ...string) *exec.Cmd {
	data := c.argoData()
	return start(c.dir, append(env,
		"ARGOCD_BINARY_NAME="+component, "ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false", "KUBECONFIG="+c.admin,
		"ARGOCD_TLS_DATA_PATH="+data, "ARGOCD_SSH_DATA_PATH="+data, "ARGOCD_GNUPGHOME="+data, "ARGOCD_PLUGINSOCKFILEPATH="+data,
	), "argocd", strings.Fields(args+" --redis "+c.address(redisServer))...)
}

// restartArgoController ends the application controller, if one runs, and starts one with these variables.
func (c *cluster) restartArgoController(repoServerAddress string, env ...string) {
	if c.argoController != nil {
		stop(c.argoController)
	}
	c.argoController = c.startArgoCD("argocd-application-controller", fmt.Sprintf(
		"--kubeconfig %s -n argocd --repo-server %s --repo-server-plaintext --metrics-port %d",
		c.admin, repoServerAddress, c.port+controllerMetrics), env...)
}

// principal is a second cluster, without Argo CD's controllers.
var principal = sync.OnceValue(func() *cluster { return newCluster("principal", 7443) })

func (c *cluster) run(stdin, program string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(context.Background(), program, args...)
	command.Env = append(os.Environ(), "KUBECONFIG="+c.admin)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := command.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s %v: %w: %s", program, args, err, &stderr)
	}
	return strings.TrimSpace(stdout.String()), nil
}

// kubectl takes words that are separated by spaces, and then any that hold spaces.
func (c *cluster) kubectl(words string, more ...string) string {
	return testkit.Must(c.run("", "kubectl", append(strings.Fields(words), more...)...))
}

func (c *cluster) apply(manifests string) {
	testkit.Must(c.run(manifests, "kubectl", "apply", "--server-side", "--force-conflicts", "--validate=strict", "-f",
		"-"))
}

// get returns a JSONPath of an object, which is given as kubectl's words; "" if it does not exist.
func (c *cluster) get(object, path string) string {
	return c.kubectl("get --ignore-not-found "+object, "-o", "jsonpath="+path)
}

func (c *cluster) patch(object, patch string) { c.kubectl("patch --type merge "+object, "-p", patch) }

func poll(check func() error) error {
	err := check()
	for deadline := time.Now().Add(2 * time.Minute); err != nil && time.Now().Before(deadline); err = check() {
		time.Sleep(300 * time.Millisecond)
	}
	return err
}

// await fails the test unless the JSONPath comes to have the value.
func (c *cluster) await(t testing.TB, object, path, want string) {
	t.Helper()
	if err := poll(func() error {
		if got := c.get(object, path); got != want {
			return fmt.Errorf("%s %s is %q, not %q", object, path, got, want)
		}
		return nil
	}); err != nil {
		t.Fatalf("%v\n%s", err, c.get(object, "{.status}"))
	}
}

// refresh has Argo CD render an Application anew, and waits until it has.
func (c *cluster) refresh(t testing.TB, application string) {
	t.Helper()
	c.kubectl("annotate --overwrite app/" + application + " argocd.argoproj.io/refresh=hard")
	c.await(t, "app/"+application, `{.metadata.annotations.argocd\.argoproj\.io/refresh}`, "")
}

// sync syncs an Application by hand, with its own sync options.
func (c *cluster) sync(t testing.TB, application string) {
	t.Helper()
	c.startSync(application)
	c.await(t, "app/"+application,
		"{.operation}{.status.operationState.phase} {.status.sync.status}", "Succeeded Synced")
}

func (c *cluster) startSync(application string) {
	options := cmp.Or(c.get("app/"+application, "{.spec.syncPolicy.syncOptions}"), "[]")
	c.patch("app/"+application, `{"operation": {"sync": {"syncOptions": `+options+`}}}`)
}

func (c *cluster) withSets() *cluster {
	c.kubectl("apply --server-side -f " + filepath.Join(work, "applicationset-crd.yaml"))
	c.awaitCRDs()
	return c
}

func (c *cluster) startSetController(env ...string) *exec.Cmd {
	return start(c.dir, append(env, "ARGOCD_BINARY_NAME=argocd-applicationset-controller", "KUBECONFIG="+c.admin), "argocd",
		"--namespace", "argocd", "--metrics-addr", c.address(14), "--probe-addr", c.address(15), "--webhook-addr", c.address(16),
		"--argocd-repo-server", c.address(repoServer), "--repo-server-plaintext")
}
