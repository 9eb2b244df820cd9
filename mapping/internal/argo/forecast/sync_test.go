package forecast

import (
	"fmt"
	"strings"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// These are Applications, as the fields of a YAML map.
const (
	pruning   = "spec: {syncPolicy: {automated: {prune: true}}}"
	automated = "spec: {syncPolicy: {automated: {}}}"
	manual    = "spec: {}"
	cascading = "metadata: {finalizers: [resources-finalizer.argocd.argoproj.io]}, " + pruning
	keeping   = "spec: {syncPolicy: {automated: {prune: true}, syncOptions: [RespectIgnoreDifferences=true]}, " +
		"ignoreDifferences: [{kind: Secret, jsonPointers: [/data/password]}]}"
)

func claim(annotations string) string {
	return "apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, annotations: {" + annotations + "}}, " +
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"
}

func settings(level string) string {
	return "apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {level: " + level + "}"
}

func server(label, image string) string {
	return fmt.Sprintf("apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: %s}}, "+
		"template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: web, image: %s}]}}}", label, image)
}

// secret returns a Secret whose one key counts as generated.
func secret(name string) string {
	return "apiVersion: v1, kind: Secret, metadata: {name: " + name + "}, data: {password: b25l}"
}

func state(application string, objects ...string) *State {
	s := &State{Application: &argov1.Application{}, Server: reposerver.Environment{Argo: argocd.FromObjects(nil)}}
	testkit.Check(yaml.Unmarshal([]byte("{"+application+"}"), s.Application))
	for _, fields := range objects {
		o := manifest.New(testkit.Object(fields).Object, "", "shop")
		if s.Objects = append(s.Objects, o); o.Kind == "Secret" {
			const field = "/data/password"
			s.Varying = append(s.Varying, analysis.Varying{Object: o.Key, Field: field, Path: field, Other: "dHdv", Content: analysis.Password})
		}
	}
	return s
}

// Package appdiff holds whole repositories against what a real Argo CD does. These cases are one decision each.
func TestForecast(t *testing.T) {
	type outcome struct {
		Changes          map[string]Change
		Restarts         []string
		Errors, Warnings []string
		Waits            bool
	}
	const options = manifest.SyncOptionsAnnotation + ": "
	info, debug, data := settings("info"), settings("debug"), claim("")
	deleted, orphaned := map[string]Change{"data": Deleted}, map[string]Change{"data": Orphaned}
	loss := []string{finding.DataLoss}
	for name, test := range map[string]struct {
		before, after *State
		want          outcome
	}{
		"nothing changes":      {state(pruning, info, data), state(pruning, info, data), outcome{}},
		"a pruned claim":       {state(pruning, info, data), state(pruning, info), outcome{Changes: deleted, Errors: loss}},
		"without pruning":      {state(automated, info, data), state(automated, info), outcome{Changes: orphaned}},
		"a protected claim":    {state(pruning, info, claim(options+"Prune=false")), state(pruning, info), outcome{Changes: orphaned}},
		"a manual sync":        {state(manual, info, data), state(manual, info), outcome{Changes: deleted, Warnings: loss, Waits: true}},
		"nothing would remain": {state(pruning, data), state(pruning), outcome{Changes: deleted, Warnings: loss, Waits: true}},
		"Helm's keep mark does not stop pruning": {
			state(pruning, info, claim("helm.sh/resource-policy: keep")), state(pruning, info), outcome{Changes: deleted, Errors: loss},
		},
		"a claim becomes a hook": {
			state(pruning, info, data), state(pruning, debug, claim("helm.sh/hook: pre-install")),
			outcome{Changes: map[string]Change{"data": Changed, "settings": Changed}, Errors: loss},
		},
		"deleted with a finalizer":    {state(cascading, data), nil, outcome{Changes: deleted, Errors: loss}},
		"deleted without a finalizer": {state(pruning, data), nil, outcome{Changes: orphaned}},
		"deleted with Delete=false":   {state(cascading, claim(options+"Delete=false")), nil, outcome{Changes: orphaned}},
		"a new image": {
			state(pruning, server("a", "one")), state(pruning, server("a", "two")),
			outcome{Changes: map[string]Change{"web": Changed}, Restarts: []string{"web"}},
		},
		"a new selector": {
			state(pruning, server("a", "one")), state(pruning, server("b", "one")),
			outcome{Changes: map[string]Change{"web": Refused}, Errors: []string{finding.UpdateRefused}},
		},
		"a kept password": {state(keeping, secret("db")), state(keeping, secret("db")), outcome{}},
		"its rule goes": {
			state(keeping, secret("db")), state(pruning, secret("db")),
			outcome{Changes: map[string]Change{"db": Changed}, Errors: []string{finding.NewPassword}},
		},
		"its Secret is renamed": {
			state(keeping, secret("db")), state(keeping, secret("database")),
			outcome{Changes: map[string]Change{"db": Deleted, "database": Added}, Errors: []string{finding.NewPassword}},
		},
		"pruning is switched on": {state(automated, info), state(pruning, info), outcome{Warnings: loss}},
		"although it was off for an object that has left": {
			state("metadata: {annotations: {"+policy.KeptAnnotation+": PersistentVolumeClaim/shop/data}}, "+automated, info), state(pruning, info),
			outcome{Errors: loss, Warnings: loss},
		},
	} {
		result := Sync{Before: test.before, After: test.after}.Forecast(t.Context())
		got := outcome{Changes: map[string]Change{}, Waits: result.WaitsFor != ""}
		for _, o := range result.Objects {
			if got.Changes[o.Name] = o.Change; o.Restarts {
				got.Restarts = append(got.Restarts, o.Name)
			}
			if strings.Contains(o.Diff, "b25l") || strings.Contains(o.Diff, "dHdv") {
				t.Errorf("%s: the diff shows a password:\n%s", name, o.Diff)
			}
		}
		for _, f := range result.Findings {
			if f.Severity == finding.Error {
				got.Errors = append(got.Errors, f.Code)
			} else {
				got.Warnings = append(got.Warnings, f.Code)
			}
		}
		testkit.Equal(t, name, test.want, got)
	}
}

func TestAccept(t *testing.T) {
	lossOf := func(name string) finding.Finding {
		return finding.Finding{Code: finding.DataLoss, Severity: finding.Error, Object: finding.Object{Kind: "Namespace", Name: name}}
	}
	failed := finding.Finding{Code: finding.RenderFailed, Severity: finding.Error}
	var got []finding.Severity
	for _, f := range Accept([]finding.Finding{lossOf("a"), lossOf("b"), failed}, func(name string) bool { return name != "data-loss Namespace b" }) {
		got = append(got, f.Severity)
	}
	testkit.Equal(t, "severities", []finding.Severity{finding.Info, finding.Error, finding.Error}, got)
}
