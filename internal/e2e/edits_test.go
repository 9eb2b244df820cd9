//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

// everyday has what makes an edit go wrong under plain rules. The hook that has to run is a ConfigMap, since no Job ends here.
var everyday = chartserver.Chart{Name: "web", Version: "1.0.0", Files: map[string]string{
	"values.yaml": "level: info\napiKey: one\npodAnnotations: {}\n",
	"templates/secret.yaml": `{{ $password := .Values.password | default (randAlphaNum 16) }}
apiVersion: v1
kind: Secret
metadata: {name: app}
data:
  password: {{ b64enc $password }}
  apiKey: {{ b64enc .Values.apiKey }}
  {{ if .Values.token }}token: {{ randAlphaNum 16 | b64enc }}{{ end }}
  {{ if .Values.configFile }}config: {{ printf "password=%s level=%s" $password .Values.level | b64enc }}{{ end }}
`,
	"templates/all.yaml": `apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  replicas: 1
  selector: {matchLabels: {app: shop} }
  template:
    metadata:
      labels: {app: shop}
      annotations:
        level: {{ .Values.level }}
        {{ if .Values.checksum }}checksum/secret: {{ include (print .Template.BasePath "/secret.yaml") . | sha256sum }}{{ end }}
        {{- range $key, $value := .Values.podAnnotations }}
        {{ $key }}: {{ $value }}
        {{- end }}
    spec: {containers: [{name: shop, image: shop}]}
{{ if .Values.claim }}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, annotations: {helm.sh/resource-policy: keep} },
 spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi} } } }
{{ end }}{{ if .Values.seed }}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: seed, annotations: {helm.sh/hook: post-install} },
 spec: {template: {spec: {restartPolicy: Never, containers: [{name: seed, image: shop}]} } } }
{{ end }}{{ with .Values.schema }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: migrate, annotations: {helm.sh/hook: "pre-install,pre-upgrade"} }, data: {schema: {{ . }} } }
{{ end }}`,
}}

func TestEverydayEditsThroughTheController(t *testing.T) {
	t.Parallel()
	const level = "{.spec.template.metadata.annotations.level}"
	type field struct{ object, path, value string }
	cases := map[string]struct {
		before, after string
		// isHeld is set if the release never syncs by itself. Otherwise the edit gives want, and leaves kept as it is.
		isHeld     bool
		want, kept field
	}{
		"plain-value": {after: "level: debug", want: field{"deploy/app", level, "debug"}},
		"set-password": {
			after: "password: chosen", want: field{"secret/app", "{.data.password}", "Y2hvc2Vu"}, kept: field{"secret/app", "{.metadata.uid}", ""},
		},
		"checksum": {before: "checksum: true", after: "checksum: true, apiKey: two", want: field{"deploy/app", "{.metadata.generation}", "2"}},
		"new-key":  {after: "token: true, level: debug", want: field{"deploy/app", level, "debug"}},
		"kept-claim": {
			before: "claim: true", after: "level: debug", want: field{"deploy/app", level, "debug"},
			kept: field{"pvc/data", "{.metadata.uid}{.metadata.deletionTimestamp}", ""},
		},
		"hook-value":   {before: "schema: one", after: "schema: two", want: field{"cm/migrate", "{.data.schema}", "two"}},
		"config-file":  {before: "configFile: true", isHeld: true},
		"install-hook": {before: "seed: true", isHeld: true},
	}
	c, charts, shards := lab(), newRepository(t, everyday), ""
	for name, test := range cases {
		name, shards = "edit-"+name, shards+",edit-"+name
		c.apply(namespace(name) + source(name, "HelmRepository", "url: "+charts.url) + release(name, name, hourly+", values: {"+test.before+"}"))
	}
	c.startController(t, shards[1:], "")
	for name, test := range cases {
		name = "edit-" + name
		in := func(object string) string { return "-n " + name + " " + object }
		if test.isHeld {
			c.await(t, in("helmrelease/"+name), readyReason, "SyncHeld")
			continue
		}
		c.await(t, "app/"+name, "{.operation}{.status.sync.status}", "Synced")
		if test.kept.object == "" {
			test.kept = field{object: "secret/app", path: "{.data.password}"}
		}
		before := c.get(in(test.kept.object), test.kept.path)
		c.apply(release(name, name, hourly+", values: {"+test.after+"}"))
		c.await(t, in(test.want.object), test.want.path, test.want.value)
		c.await(t, "app/"+name, "{.operation}{.status.sync.status}", "Synced")
		testkit.Equal(t, fmt.Sprint(name, " keeps ", test.kept), []any{before, true}, []any{c.get(in(test.kept.object), test.kept.path), before != ""})
	}

	t.Log("A scale by hand outlasts a reconciliation and a refresh.")
	c.kubectl("-n edit-plain-value scale deploy/app --replicas 0")
	c.kubectl("-n edit-plain-value annotate helmrelease/edit-plain-value reconcile.fluxcd.io/requestedAt=now")
	c.await(t, "-n edit-plain-value helmrelease/edit-plain-value", "{.status.lastHandledReconcileAt}", "now")
	c.refresh(t, "edit-plain-value")
	c.await(t, "app/edit-plain-value", "{.operation}{.status.sync.status}", "OutOfSync")
	testkit.Equal(t, "the replicas", "0", c.get("-n edit-plain-value deploy/app", "{.spec.replicas}"))

	t.Log("A release that is removed takes its workload with it, and leaves its claim.")
	c.apply(release("edit-kept-claim", "edit-kept-claim", hourly+", values: {claim: true}"))
	c.await(t, "-n edit-kept-claim deploy/app", level, "info")
	c.kubectl("-n edit-kept-claim delete --timeout 2m helmrelease/edit-kept-claim")
	c.await(t, "-n edit-kept-claim deploy/app", "{.metadata.name}", "")
	testkit.Equal(t, "the claim", "data", c.get("-n edit-kept-claim pvc/data", "{.metadata.name}{.metadata.deletionTimestamp}"))

	testkit.Equal(t, "the length of the new key", 24, len(c.get("-n edit-new-key secret/app", "{.data.token}")))
	testkit.Equal(t, "the Pods have a new annotation", true, strings.Contains(c.get("-n edit-checksum deploy/app", "{.spec.template}"), "restart"))
}
