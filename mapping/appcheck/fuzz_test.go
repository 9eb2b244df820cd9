package appcheck_test

import (
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/appcheck"
	"github.com/argobridge/argobridge/mapping/objects"
)

// FuzzTraps reaches the readers of rules, sync options, the silence annotation and argocd-cm.
// None may panic or change its input, and the findings have to be the same each time.
func FuzzTraps(f *testing.F) {
	f.Add("{" + argoKind + "Application, metadata: {name: a, annotations: {argobridge.github.io/silence: 'lookup: why'}}, " +
		"spec: {project: p, source: {repoURL: u, helm: {values: 'a: 1'}}, syncPolicy: {syncOptions: [Replace=true]}, " +
		"ignoreDifferences: [{kind: Secret, jsonPointers: [/data/a], jqPathExpressions: ['.data[]']}]}}")
	f.Add("{" + argoKind + "ApplicationSet, spec: {generators: [{list: {}}], template: {spec: {project: '{{p}}'}}}}\n---\n" +
		"{" + argoKind + "AppProject, metadata: {name: p}, spec: {destinations: [{server: '*'}]}}")
	f.Add("{apiVersion: v1, " + argoConfig("resource.customizations.ignoreDifferences.all: 'jsonPointers: [/a]', "+
		"resource.customizations: 'apps/Deployment: {health.lua: x}', globalProjects: '[{projectName: p}]'") + "}")
	f.Fuzz(func(t *testing.T, manifests string) {
		read := func() (*objects.Set, error) {
			return objects.Read(t.Context(), []string{"-"}, objects.Options{Stdin: strings.NewReader(manifests)})
		}
		set, err := read()
		if err != nil {
			t.Skip()
		}
		first := appcheck.Traps(set.Objects, set.Objects)
		testkit.Equal(t, "the objects", testkit.Must(read()).Objects, set.Objects)
		testkit.Equal(t, "the findings", first, appcheck.Traps(set.Objects, set.Objects))
	})
}
