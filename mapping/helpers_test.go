package mapping_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

const (
	fromRepository = "chart: {spec: {chart: web, version: 1.0.0, sourceRef: {kind: HelmRepository, name: src}}}"
	fromGit        = "chart: {spec: {chart: charts/web, reconcileStrategy: Revision, sourceRef: {kind: GitRepository, name: src}}}"
	fromOCI        = "chartRef: {kind: OCIRepository, name: src}"
)

var repository = source("HelmRepository", "url: https://charts.example.com")

// release and the functions below it write one object in the namespace "ns", given the inside of a flow map.
func release(name, spec string) string {
	namespace, name, found := strings.Cut(name, "/")
	if !found {
		namespace, name = "ns", namespace
	}
	return "---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: " + namespace + ", name: " + name + "}, spec: {" + spec + "}}\n"
}

func source(kind, spec string) string {
	return "---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: " + kind + ", metadata: {namespace: ns, name: src}, spec: {" + spec + "}}\n"
}

func holder(kind, name, fields string) string {
	return "---\n{apiVersion: v1, kind: " + kind + ", metadata: {namespace: ns, name: " + name + "}, " + fields + "}\n"
}

func read(input string) mapping.Input {
	set := testkit.Must(fluxrepo.Read(context.Background(), []string{"-"}, fluxrepo.Options{Stdin: strings.NewReader(input)}))
	if len(set.Findings) > 0 {
		panic(set.Findings[0].String())
	}
	return set.Input()
}

func project(input string, opts mapping.Options) []*mapping.Release {
	return testkit.Must(mapping.ProjectAll(context.Background(), read(input), opts))
}

// check compares dotted paths of an object, given as a YAML map in which null means unset.
func check(t *testing.T, object any, fields string) {
	t.Helper()
	var want map[string]any
	var got any
	testkit.Check(yaml.Unmarshal([]byte("{"+fields+"}"), &want))
	testkit.Check(json.Unmarshal(testkit.Must(json.Marshal(object)), &got))
	for path, value := range want {
		testkit.Equal(t, path, value, jsontree.Get[any](got, strings.Split(path, ".")...))
	}
}
