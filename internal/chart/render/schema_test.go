package render

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestSchemaReadsNothingOutsideTheChart(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = w.Write([]byte("false"))
	}))
	defer server.Close()
	folder := testkit.Folder(t, map[string]string{"refuse.json": "false"})

	for name, schema := range map[string]string{
		"a reference":          `{"$ref": "` + server.URL + `/a.json"}`,
		"an escaped keyword":   `{"\u0024ref": "` + server.URL + `/a.json"}`,
		"a dialect":            `{"$schema": "` + server.URL + `/a.json"}`,
		"a reference by an ID": `{"$id": "` + server.URL + `/", "$ref": "a.json"}`,
		"a file":               `{"$ref": "file://` + filepath.ToSlash(folder) + `/refuse.json"}`,
	} {
		if _, err := renderText(t, Steered, files{"values.schema.json": schema}, Options{}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	testkit.Equal(t, "requests", 0, requests.Load())
}

func TestSchemaWithinTheChartIsChecked(t *testing.T) {
	const needsPort = `{"$schema": "http://json-schema.org/draft-07/schema#", "required": ["port"]}`
	const byOwnID = `{"$ref": "urn:x:port", "$defs": {"a": {"$id": "urn:x:port", "required": ["port"]}}}`
	for name, chart := range map[string]files{
		"a standard draft":          {"values.schema.json": needsPort},
		"a subchart":                {"charts/db/Chart.yaml": "", "charts/db/values.schema.json": needsPort},
		"a reference to its own ID": {"values.schema.json": byOwnID},
	} {
		_, err := renderText(t, Steered, chart, Options{})
		if err == nil || !strings.Contains(err.Error(), "missing property 'port'") {
			t.Errorf("%s: got %v", name, err)
		}
		if _, err := renderText(t, Steered, chart, Options{SkipSchemaValidation: true}); err != nil {
			t.Errorf("%s, skipped: %v", name, err)
		}
	}
}

func TestHelm43RefusesASchemaThatNeedsAnotherDocument(t *testing.T) {
	for ref, isRefused := range map[string]bool{"https://127.0.0.1:1/a.json": true, "other.json": true, "urn:x:unknown": false} {
		_, err := renderText(t, Steered, files{"values.schema.json": `{"$ref": "` + ref + `"}`}, Options{Helm: Helm43})
		testkit.Equal(t, ref, isRefused, err != nil && strings.Contains(err.Error(), "skipSchemaValidation"))
	}
}
