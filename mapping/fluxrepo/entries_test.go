package fluxrepo_test

import (
	"testing"
	"testing/fstest"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

func TestEntriesWithoutABootstrap(t *testing.T) {
	applies := func(path string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, spec: {path: " + path + "}}")}
	}
	for name, test := range map[string]struct {
		files fstest.MapFS
		want  []string
	}{
		"a path that is here": {fstest.MapFS{"prod/apps.yaml": applies("apps"), "apps/a.yaml": {}}, []string{"prod"}},
		"paths in an artifact": {
			fstest.MapFS{"clusters/prod/apps.yaml": applies("inside"), "base/b.yaml": applies("x")}, []string{"clusters/prod"},
		},
		"another repository's": {fstest.MapFS{"prod/apps.yaml": applies("apps")}, nil},
	} {
		testkit.Equal(t, name, test.want, testkit.Must(fluxrepo.Entries(test.files)))
	}
}
