package job

import (
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/argobridge/argobridge/internal/chart/render"
)

// question is one of the things that a job asks of its host.
type question struct {
	Lookup     *render.Query
	PostRender *[]map[string]any
	// With neither, it asks what is deployed.
}

type answer struct {
	Objects  []map[string]any
	Deployed *wireJob
}

// outcome keeps the type of a template's error.
type outcome struct {
	Result  *Result
	Failure *render.TemplateError
}

// wireJob is a job whose chart is data, and which only says which functions its host has.
type wireJob struct {
	Job                      Job
	Chart                    wireChart
	HasLookup, HasPostRender bool
}

func wireJobOf(j *Job) *wireJob {
	if j == nil {
		return nil
	}
	return &wireJob{
		Job:           *j,
		Chart:         wireChartOf(j.Chart),
		HasLookup:     j.Host.Lookup != nil,
		HasPostRender: j.Host.PostRender != nil,
	}
}

func (w *wireJob) job() *Job {
	if w == nil {
		return nil
	}
	j := w.Job
	j.Chart = w.Chart.chart()
	return &j
}

// wireChart has what a render reads of a chart.
type wireChart struct {
	Metadata         *chart.Metadata
	Templates, Files []*chart.File
	Values           map[string]any
	// ValuesFile is the one raw file that a render reads, since Helm 4 reads it in another way.
	ValuesFile []*chart.File
	Schema     []byte
	Subcharts  []wireChart
}

func wireChartOf(c *chart.Chart) wireChart {
	w := wireChart{Metadata: c.Metadata, Templates: c.Templates, Files: c.Files, Values: c.Values, Schema: c.Schema}
	for _, file := range c.Raw {
		if file.Name == chartutil.ValuesfileName {
			w.ValuesFile = append(w.ValuesFile, file)
		}
	}
	for _, sub := range c.Dependencies() {
		w.Subcharts = append(w.Subcharts, wireChartOf(sub))
	}
	return w
}

func (w wireChart) chart() *chart.Chart {
	c := &chart.Chart{
		Metadata: w.Metadata, Templates: w.Templates, Files: w.Files, Values: w.Values, Schema: w.Schema, Raw: w.ValuesFile,
	}
	for _, sub := range w.Subcharts {
		c.AddDependency(sub.chart())
	}
	return c
}
