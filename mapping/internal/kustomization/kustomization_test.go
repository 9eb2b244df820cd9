package kustomization

import (
	"testing"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestSubstitutions(t *testing.T) {
	for _, test := range []struct {
		before, after string
		want          []operation
	}{
		{"a: fixed", "a: fixed", nil},
		{"a: [x, '${N}']", "a: [x, true]", []operation{{"test", "/a/1", "${N}"}, {"replace", "/a/1", true}}},
		{"'${K}/b': v", "k/b: v", []operation{{"test", "/${K}~1b", "v"}, {"remove", "/${K}~1b", nil}, {"add", "/k~1b", "v"}}},
	} {
		testkit.Equal(t, test.before, test.want, substitutionsOf(testkit.Object(test.before).Object, testkit.Object(test.after).Object, ""))
	}
}

func TestWhichPatchesAreForFlux(t *testing.T) {
	for patch, want := range map[string]bool{
		"target: {kind: HelmRelease}":                               true,
		"target: {kind: HelmRelease, group: example.com}":           false,
		"target: {group: source.toolkit.fluxcd.io}":                 true,
		"patch: '{apiVersion: helm.toolkit.fluxcd.io/v2, kind: X}'": true,
		"patch: '{apiVersion: apps/v1, kind: Deployment}'":          false,
	} {
		var decoded types.Patch
		testkit.Check(yaml.Unmarshal([]byte(patch), &decoded))
		testkit.Equal(t, patch, want, isForFlux(decoded))
	}
}
