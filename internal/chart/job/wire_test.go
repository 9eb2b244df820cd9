package job

import (
	"testing"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/internal/worker"
)

func TestAChartCrossesThePipeWithAllThatARenderReads(t *testing.T) {
	parent := &chart.Chart{
		Metadata: &chart.Metadata{Name: "a"}, Values: map[string]any{"size": 1.0}, Schema: []byte("{}"),
		Raw: []*chart.File{{Name: "values.yaml", Data: []byte("size: 1")}, {Name: "README.md"}},
	}
	parent.AddDependency(&chart.Chart{Metadata: &chart.Metadata{Name: "b"}, Templates: []*chart.File{{Name: "t", Data: []byte("a: b")}}})
	var arrived *wireJob
	testkit.Check(worker.Unmarshal(testkit.Must(worker.Marshal(wireJobOf(&Job{Tasks: Analyse, Chart: parent}))), &arrived))
	j := arrived.job()
	testkit.Equal(t, "tasks", Analyse, j.Tasks)
	testkit.Equal(t, "values", parent.Values, j.Chart.Values)
	testkit.Equal(t, "schema", parent.Schema, j.Chart.Schema)
	testkit.Equal(t, "raw files", parent.Raw[:1], j.Chart.Raw)
	testkit.Equal(t, "templates of the subchart", parent.Dependencies()[0].Templates, j.Chart.Dependencies()[0].Templates)
	testkit.Equal(t, "path of the subchart", "a/charts/b", j.Chart.Dependencies()[0].ChartFullPath())
}
