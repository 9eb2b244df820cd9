package main

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestPrintsTheRules(t *testing.T) {
	server := httptest.NewServer(chartserver.Repository("", chartserver.Chart{
		Name: "db", Version: "1.0.0",
		Files: map[string]string{
			"templates/a.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {p: {{ uuidv4 }} } }",
		},
	}))
	defer server.Close()
	var out strings.Builder
	testkit.Check(printRules(t.Context(), &out, server.URL, "db"))
	testkit.Equal(t, "output", "Secret s [/data/p] []\n", out.String())
}
