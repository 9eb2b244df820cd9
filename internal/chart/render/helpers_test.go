package render

import (
	"maps"
	"path"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

// files are the files of a chart by their path. A Chart.yaml needs only what it has besides a name and a version.
type files map[string]string

// complete returns the files with a whole Chart.yaml for the chart, which is called "top", and for each subchart.
func (f files) complete() files {
	all := files{"Chart.yaml": ""}
	maps.Copy(all, f)
	for name, text := range all {
		if path.Base(name) == "Chart.yaml" {
			all[name] = "apiVersion: v2\nversion: 1.0.0\nname: " + path.Base(path.Dir("top/"+name)) + "\n" + text
		}
	}
	return all
}

func (f files) load() *chart.Chart {
	var buffered []*loader.BufferedFile
	all := f.complete()
	for _, name := range jsontree.Keys(all) {
		buffered = append(buffered, &loader.BufferedFile{Name: name, Data: []byte(all[name])})
	}
	return testkit.Must(loader.LoadFiles(buffered))
}

// constructor is Steered or Plain.
type constructor func(*chart.Chart, Options) (*Renderer, error)

// renderText returns the output of all templates of the base render, joined by spaces.
func renderText(t *testing.T, construct constructor, f files, opts Options) (string, error) {
	t.Helper()
	opts.ReleaseName = "rel"
	r, err := construct(f.load(), opts)
	if err != nil {
		return "", err
	}
	output, err := r.Render(t.Context(), Variant{})
	if err != nil {
		return "", err
	}
	var texts []string
	for _, file := range output.Files {
		texts = append(texts, file.Text)
	}
	return strings.Join(texts, " "), nil
}
