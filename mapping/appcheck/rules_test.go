package appcheck_test

import (
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/appcheck"
)

const (
	missingPassword = "error:missing-rule /data/password"
	firstRule       = "/spec/ignoreDifferences/0"
	deployment      = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
 spec: {replicas: 2, template: {spec: {containers: [{name: web, image: web}]}}}}`
	autoscaler = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
 spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`
	onlyWithAPI   = `{{ if .Capabilities.APIVersions.Has "x.example.com/v1" }}{apiVersion: v1, kind: Secret, metadata: {name: extra}}{{ end }}`
	keepsPassword = "{kind: Secret, jsonPointers: [/data/password]}"
)

func TestRules(t *testing.T) {
	for name, test := range map[string]struct {
		values, rules, template string
		want                    []string
	}{
		"none":              {want: []string{missingPassword}},
		"pointer":           {rules: keepsPassword},
		"expression":        {rules: `{kind: '*', namespace: ns, jqPathExpressions: ['select(.metadata.namespace == "ns") | .data["password"]']}`},
		"another namespace": {rules: "{kind: Secret, namespace: other, jsonPointers: [/data/password]}", want: []string{missingPassword}},
		"a manager":         {rules: "{kind: Secret, managedFieldsManagers: [x]}", want: []string{missingPassword}},
		"another name": {rules: "{kind: Secret, name: old, jsonPointers: [/data/password]}",
			want: []string{missingPassword, "stale-rule " + firstRule}},
		"whole data": {rules: "{kind: Secret, jsonPointers: [/data]}", want: []string{"broad-rule /data/user"}},
		"a stable neighbour": {rules: "{kind: Secret, jsonPointers: [/data/password, /data/user]}",
			want: []string{"broad-rule /data/user"}},
		"live-only without a server-side diff": {
			rules: "{kind: Secret, jqPathExpressions: ['" + liveOnly + ".data.password']}",
			want:  []string{"needs-server-side-diff " + firstRule + "/jqPathExpressions/0"},
		},
		"stringData under one name": {
			values: "under: stringData", rules: keepsPassword,
			want: []string{"error:missing-rule /stringData/password", "error:string-data /stringData/password"},
		},
		"stringData under both": {
			values: "under: stringData", rules: "{kind: Secret, jsonPointers: [/data/password, /stringData/password]}",
			want: []string{"error:string-data /stringData/password"},
		},
		"rules for controllers": {
			values: "keys: []", template: deployment,
			rules: "{kind: Secret, jsonPointers: [/data]}, {kind: Service, jsonPointers: [/spec/clusterIP]}, " +
				"{group: apps, kind: Deployment, name: web, jsonPointers: [/spec/replicas, /spec/absent]}",
		},
		"a whole Pod template": {
			values: "keys: []", template: deployment, rules: "{group: apps, kind: Deployment, jsonPointers: [/spec]}",
			want: []string{"broad-rule /spec"},
		},
		"drift": {values: "keys: []", template: deployment + "\n---\n" + autoscaler,
			want: []string{"cluster-drift /spec/replicas"}},
		"drift of a manager": {values: "keys: []", template: deployment + "\n---\n" + autoscaler,
			rules: "{group: '*', kind: '*', managedFieldsManagers: [x]}"},
		"an object that needs an API": {
			values: "keys: []", template: onlyWithAPI, rules: "{kind: Secret, name: extra, jsonPointers: [/data/a]}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, test.template)
			f.write(application(withValues(test.values), "ignoreDifferences: ["+test.rules+"]", respects))
			f.expect(plainly, test.want...)
		})
	}
}

func TestGlobalRulesCover(t *testing.T) {
	const config = "{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {%s}}"
	for name, data := range map[string]string{
		"a kind's key":   `resource.customizations.ignoreDifferences.Secret: 'jsonPointers: [/data/password]'`,
		"all kinds":      `resource.customizations.ignoreDifferences.all: 'jqPathExpressions: [.data.password]'`,
		"the shared key": `resource.customizations: 'Secret: {ignoreDifferences: "jsonPointers: [/data/password]"}'`,
	} {
		configMap := strings.Replace(config, "%s", data, 1)
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			f.write(application(withValues("")) + "---\n" + configMap)
			f.expect(plainly, "error:rules-not-respected /spec/syncPolicy/syncOptions")
			f.expect(fixing)
		})
		t.Run(name+", rendered", func(t *testing.T) {
			f := newFleet(t)
			testkit.Write(f.Dir, map[string]string{"argocd/cm.yaml": configMap})
			installer := application("source: {repoURL: '" + ownURL + "', path: argocd}")
			f.write(application(withValues(""), respects) + "---\n" + strings.Replace(installer, "shop", "self", 1))
			f.expect(plainly)
		})
	}
}

func TestSilencingAndGrading(t *testing.T) {
	f := newFleet(t)
	f.write(application(withValues(""), "ignoreDifferences: [{kind: Secret, name: old, jsonPointers: [/a]}]", respects))
	f.expect(appcheck.Options{Disable: []string{"missing-rule"}, FailOn: []string{"stale-rule"}}, "error:stale-rule "+firstRule)
	f.expect(appcheck.Options{FailOn: []string{"warning"}}, missingPassword, "error:stale-rule "+firstRule)

	const annotation = "/metadata/annotations/argobridge.github.io~1silence"
	f.edit("  name: shop\n", "  name: shop\n  annotations:\n    "+appcheck.SilenceAnnotation+": |\n"+
		"      missing-rule: It is meant to rotate.\n      stale-rule\n")
	before := f.read()
	report := f.expect(fixing, "stale-rule "+firstRule, "invalid-input "+annotation)
	testkit.Equal(t, "the reason", "It is meant to rotate.", report.Applications[0].Silenced[0].Reason)
	testkit.Equal(t, "the file", before, f.read())

	_, err := appcheck.Check(t.Context(), []string{f.Dir}, appcheck.Options{FailOn: []string{"stale-rules"}})
	testkit.Equal(t, "a misspelt code is refused", true, err != nil)
}

func TestSharedObjects(t *testing.T) {
	f, first := newFleet(t), application(withValues("keys: []"))
	second := strings.Replace(first, "shop", "other", 1)
	f.write(first + "---\n" + second)
	f.expect(plainly, "shared-object", "shared-object")
	f.write(first + "---\n" + strings.Replace(second, "prod", "test", 1))
	f.expect(plainly)
}
