package builder

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/source"
)

func TestABuildGoesOnPastWhatFluxWouldFailFor(t *testing.T) {
	const a = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"
	for name, test := range map[string]struct {
		other, kustomization string
		want                 []string
	}{
		"no kustomization file": {other: strings.Replace(a, "name: a", "name: b", 1), want: []string{"p-a", "p-b"}},
		"a broken file":         {other: "a: [", want: []string{"p-a", "error:invalid-input"}},
		"a repeated object":     {other: a, want: []string{"p-a", "duplicate-object"}},
		"a remote base":         {kustomization: "resources: [a.yaml, 'https://127.0.0.1:1/x']", want: []string{"p-a", "remote-base"}},
		"a path that leads out": {kustomization: "resources: [a.yaml, ../../x.yaml]", want: []string{"p-a", "error:invalid-input"}},
	} {
		files := fstest.MapFS{"a.yaml": {Data: []byte(a)}, "b.yaml": {Data: []byte(test.other)}}
		if test.kustomization != "" {
			files["kustomization.yaml"] = &fstest.MapFile{Data: []byte(test.kustomization)}
		}
		build := Run(testkit.Must(source.List(files, "")), Spec{NamePrefix: "p-"}, Host{Cancelled: t.Context().Err})
		testkit.Check(build.Failure)
		var got []string
		for _, object := range build.Objects {
			got = append(got, jsontree.Get[string](object.Value, "metadata", "name"))
		}
		testkit.Equal(t, name, test.want, append(got, testkit.Codes(build.Findings)...))
	}
}
