package traps

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

func TestCheck(t *testing.T) {
	const target = "destination: {name: c, namespace: ns}, "
	rule := func(fields string) string {
		return target + "syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}, ignoreDifferences: [{" + fields + "}]"
	}
	const first = "invalid-rule /spec/ignoreDifferences/0"
	others := []*unstructured.Unstructured{testkit.Object("apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: v}")}
	for spec, want := range map[string]string{
		target: "",
		rule("kind: Secret, jsonPointers: [/data/k, /stringData/k, /data/other, /metadata/labels/a~1b]"): "",
		rule("kind: Pod, jqPathExpressions: ['.spec.containers[] | select(.name == \"a\")']"):            "",
		rule("kind: Secret, name: another, jsonPointers: [/data/k]"):                                     "",
		rule("kind: Secret, jsonPointers: [/data/k]"):                                                    first + "/jsonPointers/0",
		rule("kind: Secret, jsonPointers: [/stringData]"):                                                first + "/jsonPointers/0",
		rule("group: core, kind: Pod, jsonPointers: [/a]"):                                               first + "/group",
		rule("group: apps/v1, kind: X, jsonPointers: [/a]"):                                              first + "/group",
		rule("kind: X, jsonPointers: ['/a[0]/b']"):                                                       first + "/jsonPointers/0",
		rule("kind: X, jsonPointers: [/metadata/annotations/checksum/secret]"):                           first + "/jsonPointers/0",
		rule("kind: X, jqPathExpressions: ['.a |']"):                                                     first + "/jqPathExpressions/0",
		rule("kind: X, jqPathExpressions: ['.data | keys[]']"):                                           first + "/jqPathExpressions/0",
		rule("kind: X, jsonPointers: [/a], jsonPointer: x"):                                              "unknown-field /spec/ignoreDifferences/0/jsonPointer",
		target + "ignoreDifferences: [{kind: X, jsonPointers: [/a]}]":                                    "rules-not-respected /spec/syncPolicy/syncOptions",
		target + "syncPolicy: {syncOptions: [Replace=true, ServerSideApply=true]}":                       "conflicting-options /spec/syncPolicy/syncOptions",
		target + "syncWaves: 1":                                                                          "unknown-field /spec/syncWaves",
		target + "project: 1":                                                                            "invalid-input /spec/project",
		"destination: {name: c, server: s}":                                                              "invalid-destination /spec/destination",
		"destination: {name: c, namespace: argocd}":                                                      "cascading-root /metadata/finalizers/0",
	} {
		var got []string
		for _, f := range Check(testkit.Object("metadata: {finalizers: [resources-finalizer.argocd.argoproj.io]}, spec: {"+spec+"}"), Relate(others, argocd.FromObjects(others))) {
			got = append(got, f.Code+" "+f.Field)
		}
		testkit.Equal(t, spec, want, strings.Join(got, ", "))
	}
}
