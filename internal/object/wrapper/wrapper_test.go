package wrapper

import (
	"testing"
	"testing/fstest"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestLayersApplyInOrderAndAreReadBack(t *testing.T) {
	set := func(value string) Layer {
		return Layer{Patches: []types.Patch{{Patch: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: " + value + "}}"}}}
	}
	for want, w := range map[string]*Wrapper{
		`{"k":"one"} null`:           {Layers: []Layer{set("one")}},
		`{"k":"three"} null`:         {Layers: []Layer{set("one"), set("two"), set("three")}},
		`{"k":"chart"} {"team":"a"}`: {Labels: map[string]string{"team": "a"}},
	} {
		files := fstest.MapFS{}
		for name, data := range testkit.Must(w.Files(Chart{Name: "web", Repo: "https://charts.example.com", Values: "a: 1\n"})) {
			files["w/"+name] = &fstest.MapFile{Data: data}
		}
		read, chart, err := Read(files, "w")
		testkit.Check(err)
		testkit.Equal(t, "the chart", "web a: 1\n", chart.Name+" "+chart.Values)
		for _, each := range []*Wrapper{w, read} {
			object := testkit.Must(each.Apply([]map[string]any{testkit.Object("apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: chart}").Object}))[0]
			testkit.Equal(t, "the object", want, jsontree.Canonical(object["data"])+" "+jsontree.Canonical(jsontree.Get[any](object, "metadata", "labels")))
		}
	}
}
