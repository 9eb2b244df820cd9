//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/live"
)

func TestStartRefusesWhatTheFirstSyncWouldTake(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string]string{"taken-client": "", "taken-server": "--server-side"} {
		c, s := lab(), stage(t, lab(), name)
		s.convert(flags)
		configMap := fmt.Sprintf("-n %s cm/%[1]s", name)
		expectRefused := func(field string) {
			t.Helper()
			result := s.expect("start", live.StateFlux, "manifest-differs")[0]
			testkit.Equal(t, "the field", field, result.Findings[0].Field)
			s.expectUntouched()
		}

		c.patch(configMap, `{"data": {"says": "by hand", "patched": "stays"}}`)
		expectRefused("/data/says")
		c.patch(configMap, `{"data": {"says": "hi small 1.0.0"}}`)
		added := fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %[1]s}, data: {applied: stays}}", name)
		testkit.Must(c.run(added, "kubectl", "apply", "-f", "-"))
		expectRefused("/data/applied")

		// This is the finding's advice.
		testkit.Must(c.run(added, "kubectl", "apply", "--server-side", "-f", "-"))
		c.kubectl("annotate " + configMap + " kubectl.kubernetes.io/last-applied-configuration-")
		s.expect("start", live.StateStarted)
		testkit.Equal(t, "what people have added", "stays stays", c.get(configMap, "{.data.applied} {.data.patched}"))
	}
}

func TestFinishGoesOnAfterTheApplicationWasDeleted(t *testing.T) {
	t.Parallel()
	c, s := lab(), stage(t, lab(), "recovered")
	s.expect("start", live.StateStarted)
	s.removeFromGit()
	c.patch(s.helmRelease(), `{"metadata": {"finalizers": null}}`)
	c.kubectl("delete " + s.helmRelease())
	c.kubectl("delete app/recovered")
	s.expect("status", live.StateUnknown, "wrong-cluster")
	s.expect("finish --kubeconfig "+principal().admin, live.StateUnknown, "wrong-cluster")
	s.expect("finish", live.StateFinished)
	s.expectIntact()
	testkit.Equal(t, "Helm's records", "", c.kubectl("-n recovered get secrets -l owner=helm -o name"))

	c.patch("app/recovered", `{"metadata": {"finalizers": null}}`)
	c.kubectl("delete app/recovered")
	advice := s.expect("finish", live.StateUnknown, "wrong-cluster")[0].Findings[0].Message
	c.kubectl(strings.TrimPrefix(strings.Split(advice, "`")[1], "kubectl"))
	s.expect("status", live.StateFinished)
	c.await(t, "app/recovered", "{.status.sync.status}", "Synced")
	s.expectIntact()
}

func TestControllerKeepsWhatHelmKeeps(t *testing.T) {
	t.Parallel()
	chart := chartserver.Chart{Name: "web", Version: "1.0.0", Files: map[string]string{"templates/all.yaml": `
{apiVersion: v1, kind: ConfigMap, metadata: {name: always} }
{{ if .Values.data }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep} } }
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: kept-by-hand} }
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: pruned} }
{{ end }}`}}
	c, charts := lab(), newRepository(t, chart)
	c.startController(t, "keeps", "")
	const hr = "-n keeps helmrelease/keeps"
	c.apply(namespace("keeps") + source("keeps", "HelmRepository", "url: "+charts.url) + release("keeps", "keeps", hourly+", values: {data: true}"))
	c.await(t, hr, readyReason, "Succeeded")
	c.kubectl("-n keeps annotate cm/kept-by-hand helm.sh/resource-policy=keep")

	c.patch(hr, `{"spec": {"values": {"data": false}}}`)
	c.await(t, "-n keeps cm", "{.items[*].metadata.name}", "always kept kept-by-hand")
	c.await(t, hr, "{.status.observedGeneration} "+readyReason, "2 Succeeded")

	// This is what `argocd app delete` does.
	before := c.get("-n keeps cm", "{.items[*].metadata.uid}")
	c.patch(hr, `{"spec": {"suspend": true}}`)
	c.await(t, hr, "{.status.observedGeneration}", "3")
	c.kubectl("-n keeps label --overwrite helmrelease/keeps shard=none")
	c.patch("app/keeps", `{"metadata": {"finalizers": ["resources-finalizer.argocd.argoproj.io"]}}`)
	c.kubectl("delete --timeout 2m app/keeps")
	testkit.Equal(t, "the objects after a cascading deletion", before, c.get("-n keeps cm", "{.items[*].metadata.uid}"))
}
