package coverage

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestJudge(t *testing.T) {
	object := manifest.New(testkit.Object("apiVersion: v1, kind: Secret, metadata: {name: s}, data: {generated: YQ==, fixed: Yg==}").Object, "", "ns")
	render := &job.Result{
		Objects: []*manifest.Object{object}, Ignored: []analysis.Ignored{{Object: object.Key, Field: "/data/generated", Generated: true}},
	}
	type verdict struct{ Keeps, Matches bool }
	for text, want := range map[string]verdict{
		"{kind: Secret, jsonPointers: [/data/generated]}":                   {true, true},
		"{kind: '*', name: s, jqPathExpressions: ['.data[\"generated\"]']}": {true, true},
		"{kind: Secret, jsonPointers: [/data]}":                             {true, true},
		"{kind: Secret, jsonPointers: [/data/fixed]}":                       {false, true},
		"{kind: Secret, namespace: other, jsonPointers: [/data]}":           {false, false},
	} {
		var r Rule
		testkit.Check(yaml.UnmarshalStrict([]byte(text), &r.Rule))
		got := Judge(render, []Rule{r}, false)
		testkit.Equal(t, text, want, verdict{len(got.Missing) == 0, got.Uses[0].MatchesObject})
	}
}
