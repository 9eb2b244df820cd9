package appcheck_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/appcheck"
)

const argoKind = "apiVersion: argoproj.io/v1alpha1, kind: "

func codesOfTraps(texts ...string) string {
	var objects []*unstructured.Unstructured
	for _, text := range texts {
		objects = append(objects, testkit.Object(text))
	}
	var codes []string
	for _, f := range appcheck.Traps(objects, objects) {
		codes = append(codes, f.Code)
	}
	return strings.Join(codes, " ")
}

func argoConfig(data string) string {
	return "kind: ConfigMap, metadata: {name: argocd-cm}, data: {" + data + "}"
}

func TestTrapsOfApplicationsAndTemplates(t *testing.T) {
	const (
		git     = "source: {repoURL: r, path: p}"
		project = argoKind + "AppProject, metadata: {name: p}, spec: "
		byLabel = "application.resourceTrackingMethod: label"
	)
	rule := func(fields string) string { return respects + ", ignoreDifferences: [{" + fields + "}]" }
	ownChart := func(version string) string {
		return "source: {repoURL: 'https://argoproj.github.io/argo-helm', chart: argo-cd, targetRevision: " + version + "}"
	}
	for _, test := range []struct{ metadata, spec, other, want string }{
		{spec: rule("kind: Deployment, jsonPointers: [/a]"), want: "invalid-rule"},
		{spec: rule("group: apps, kind: Secret, jsonPointers: [/a]"), want: "invalid-rule"},
		{spec: rule("group: serving.knative.dev, kind: Service, jsonPointers: [/a]")},
		{spec: rule("kind: Namespace, namespace: a, jsonPointers: [/a]"), want: "invalid-rule"},
		{spec: rule("kind: Secret, jqPathExpressions: ['.spec.x | keys[]']"), want: "invalid-rule"},
		{spec: rule(`kind: Secret, jqPathExpressions: ['.a[] | select(keys | length > 1)', 'select(.metadata.name == "a") | .b'], jsonPointers: [/a]`)},
		{spec: rule(`kind: Secret, jqPathExpressions: ['select(.metadata.name == "a")'], jsonPointers: [/a]`), want: "invalid-rule"},
		{spec: "syncPolicy: {syncOptions: [Retry=true]}", want: "unknown-option"},
		{spec: "syncPolicy: {syncOptions: [CreateNamespace=false, Prune=confirm]}"},
		{spec: "syncPolicy: {retry: {limit: -1}}", want: "endless-retry"},
		{metadata: "annotations: {argocd.argoproj.io/compare-options: ServerSideDiff=true}", spec: git, want: "hidden-removal"},
		{spec: git + ", sources: [{repoURL: r}]", want: "ignored-setting"},
		{spec: "source: {helm: {values: 'a: 1', valuesObject: {}}}", want: "ignored-setting"},
		{spec: "source: {helm: {valueFiles: [$values/a.yaml]}}", want: "missing-values"},
		{spec: "source: {helm: {valueFiles: [$ARGOCD_APP_NAME/a.yaml]}}"},
		{spec: ownChart("9.4.0"), want: "large-object"},
		{spec: ownChart("9.4.12")},
		{spec: "source: {helm: {releaseName: other}}"},
		{spec: "source: {helm: {releaseName: other}}", other: argoConfig(byLabel), want: "instance-label"},
		{spec: "source: {helm: {releaseName: other}}", other: argoConfig(byLabel + ", application.instanceLabelKey: own")},
		{spec: git, other: project + "{sourceRepos: [r], destinations: [{server: '*', namespace: '*'}]}"},
		{spec: git, other: project + "{sourceRepos: [r], destinations: [{server: 'https://c', namespace: argocd}]}"},
		{spec: git, other: project + "{sourceRepos: [x], destinations: [{name: c, namespace: '*'}]}", want: "forbidden-by-project"},
		{spec: git, other: project + "{sourceRepos: [r], destinations: [{server: '*', namespace: x}]}", want: "forbidden-by-project"},
		{metadata: "finalizers: [resources-finalizer.argocd.argoproj.io]", spec: "source: {path: apps/notifier}"},
		{metadata: "finalizers: [resources-finalizer.argocd.argoproj.io]", spec: "source: {path: prod/apps/}", want: "cascading-root"},
	} {
		fields := "metadata: {name: a, " + test.metadata + "}, spec: {project: p, destination: {name: c, namespace: argocd}, " +
			test.spec + "}"
		testkit.Equal(t, fields, test.want, codesOfTraps(argoKind+"Application, "+fields, test.other))
		testkit.Equal(t, "in a set: "+fields, test.want,
			codesOfTraps(argoKind+"ApplicationSet, spec: {template: {"+fields+"}}", test.other))
	}
}

func TestOtherTraps(t *testing.T) {
	set := func(metadata, spec, template string) string {
		return argoKind + "ApplicationSet, metadata: {" + metadata + "}, spec: {template: {spec: {" + template + "}}, " + spec + "}"
	}
	job := func(annotations, spec string) string {
		return "apiVersion: batch/v1, kind: Job, metadata: {annotations: {" + annotations + "}}, spec: {" + spec + "}"
	}
	inWave := func(wave string) string {
		return argoKind + "Application, metadata: {annotations: {argocd.argoproj.io/sync-wave: '" + wave + "'}}"
	}
	const createOnly, patched = "syncPolicy: {applicationsSync: create-only}",
		"project: p, ignoreDifferences: [{kind: X, jsonPointers: ['{{p}}']}]"
	for _, test := range []struct {
		objects []string
		want    string
	}{
		{[]string{set("", "goTemplate: true", "")}, "missing-key"},
		{[]string{set("", "generators: [{git: {}}]", "project: '{{p}}', destination: {name: c}")}, "templated-project"},
		{[]string{set("", "generators: [{list: {}}]", "project: '{{p}}', destination: {name: '{{n}}', server: '{{s}}'}")}, ""},
		{[]string{set("", "strategy: {type: RollingSync}", "syncPolicy: {automated: {}}")}, "rolling-sync"},
		{[]string{set("", createOnly, "")}, "cascading-set"},
		{[]string{set("finalizers: [resources-finalizer.argocd.argoproj.io]", createOnly, "")}, ""},
		{[]string{set("", "", patched)}, "invalid-destination rules-not-respected"},
		{[]string{set("", "templatePatch: 'destination syncOptions'", patched)}, ""},
		{[]string{argoConfig("repositories: x, configManagementPlugins: ''")}, "ignored-setting"},
		{[]string{argoConfig("resource.customizations.ignoreDifferences.apps_Deployment: 'jsonPointers: [spec]'")}, "invalid-rule"},
		{[]string{argoConfig("resource.customizations.ignoreDifferences.all: '['")}, "invalid-rule"},
		{[]string{job("argocd.argoproj.io/hook: PreDelete", "")}, "unbounded-hook"},
		{[]string{job("argocd.argoproj.io/hook: PreDelete", "activeDeadlineSeconds: 60")}, ""},
		{[]string{job("argocd.argoproj.io/hook: PreSync, helm.sh/hook: 'pre-install,post-upgrade'", "")}, "mixed-hooks"},
		{[]string{job("argocd.argoproj.io/hook: PreSync, helm.sh/hook: pre-install", "")}, ""},
		{[]string{job("argocd.argoproj.io/hook: PreSync", ""), job("helm.sh/hook: pre-install", "")}, "mixed-hooks"},
		{[]string{inWave("1"), inWave("2"), inWave("3"), argoConfig("")}, "waves-do-not-wait"},
		{[]string{inWave("1"), inWave("2"), argoConfig("resource.customizations.health.argoproj.io_Application: x")}, ""},
		{[]string{argoKind + "Application, status: {conditions: [{type: ComparisonError}, {type: OrphanedResourceWarning}]}"},
			"application-error"},
	} {
		testkit.Equal(t, strings.Join(test.objects, "\n"), test.want, codesOfTraps(test.objects...))
	}
}

func TestConditionIsCutBeforeItQuotesValues(t *testing.T) {
	app := testkit.Object(argoKind + "Application, status: {conditions: [{type: ComparisonError, " +
		"message: 'Failed to load target state: `helm template . --set password=hunter2` failed'}]}")
	message := appcheck.Traps([]*unstructured.Unstructured{app}, nil)[0].Message
	testkit.Equal(t, "message", "Argo CD reports the condition ComparisonError: Failed to load target state: ...", message)
}
