//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/live"
)

// folder is an output directory, with the clusters that it is for.
type folder struct {
	t   *testing.T
	dir string
	// flux has the HelmReleases. flags are added to every step.
	flux  *cluster
	flags string
}

// step runs a step as a user would, and returns what became of each release, and the exit status.
func (f folder) step(words string) ([]live.Result, int) {
	f.t.Helper()
	step, flags, _ := strings.Cut(words, " ")
	args := slices.Concat([]string{"cutover", step, f.dir, "-o", "json"}, strings.Fields(f.flags+" "+flags))
	stdout, err := f.flux.run("", "argobridge", args...)
	var document struct{ Releases, Kustomizations []live.Result }
	if json.Unmarshal([]byte(stdout), &document) != nil {
		f.t.Fatalf("%s could not run: %v", words, err)
	}
	results := slices.Concat(document.Releases, document.Kustomizations)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return results, exit.ExitCode()
	}
	return results, 0
}

// expect fails the test unless a step leaves each release in the state, refused for just the given reasons.
func (f folder) expect(words string, state live.State, refusals ...string) []live.Result {
	f.t.Helper()
	results, status := f.step(words)
	var codes []string
	for _, result := range results {
		testkit.Equal(f.t, words+": the state of "+result.Name, state, result.State)
		for _, found := range result.Findings {
			if found.Severity == finding.Error {
				codes = append(codes, found.Code)
			}
		}
	}
	testkit.Equal(f.t, words+": the refusals", refusals, slices.Compact(slices.Sorted(slices.Values(codes))))
	testkit.Equal(f.t, words+": the exit status", min(len(refusals), 1), status)
	if f.t.Failed() {
		f.t.Fatalf("%+v", results)
	}
	return results
}

// killBeforeEachChange runs a step again and again, and stops it a little later each time, until it runs to its end.
func (f folder) killBeforeEachChange(step func(live.Cutover, context.Context) ([]live.Result, error), check func()) {
	f.t.Helper()
	cluster := testkit.Must(live.Connect(testkit.Must(clientcmd.BuildConfigFromFlags("", f.flux.admin))))
	begun := map[string]bool{}
	for kills := 0; ; kills++ {
		ctx, kill := context.WithCancel(f.t.Context())
		cutover := live.Cutover{Dir: f.dir, Flux: cluster, Timeout: time.Minute,
			Progress: func(_ types.NamespacedName, message string) {
				message, _, _ = strings.Cut(message, " (")
				if !begun[message] {
					begun[message] = true
					kill()
				}
			}}
		results, err := step(cutover, ctx)
		kill()
		check()
		if errors.Is(err, context.Canceled) {
			continue
		}
		if err != nil || kills < 2 || finding.HasError(results[0].Findings) {
			f.t.Fatalf("after %d kills: %v %+v", kills, err, results)
		}
		return
	}
}

func (f folder) read(name string) string {
	return string(testkit.Must(os.ReadFile(filepath.Join(f.dir, name))))
}

// identity returns what a cut-over must not change: the UIDs of the chart web's objects, and its password.
func (c *cluster) identity(namespace, release string) string {
	objects := fmt.Sprintf("-n %s secret/%s cm/%[2]s clusterrole/%[1]s:%[2]s", namespace, release)
	return c.get(objects, "{.items[*].metadata.uid} {.items[*].metadata.deletionTimestamp} {.items[0].data.password}")
}

// kubeconfigWith returns a kubeconfig that has a context for each cluster, by the name of its directory.
func kubeconfigWith(t *testing.T, clusters ...*cluster) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "kubeconfig")
	for _, c := range clusters {
		id := filepath.Base(c.dir)
		c.kubectl(fmt.Sprintf("config --kubeconfig %s set-cluster %s --insecure-skip-tls-verify --server https://%s",
			name, id, c.address(0)))
		c.kubectl(fmt.Sprintf("config --kubeconfig %s set-credentials %s --token %s", name, id, c.token))
		c.kubectl(fmt.Sprintf("config --kubeconfig %s set-context %s --cluster %[2]s --user %[2]s", name, id))
	}
	return name
}

// register gives Argo CD another cluster, at an address that differs from the one in its kubeconfig.
func (c *cluster) register(name string, other *cluster) {
	c.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret,
 metadata: {name: %s, labels: {argocd.argoproj.io/secret-type: cluster}},
 stringData: {name: %[1]s, server: "https://localhost:%d",
  config: '{"bearerToken": %q, "tlsClientConfig": {"insecure": true}}'}}`,
		name, other.port, other.token))
}
