package main

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestOwnFindingReachesThePlan(t *testing.T) {
	server := httptest.NewServer(chartserver.Repository("", chartserver.Chart{Name: "shop", Version: "1.2.0"}))
	defer server.Close()
	sample := string(testkit.Must(os.ReadFile("../convert/sample/releases.yaml")))
	sample = strings.NewReplacer("https://charts.example.com", server.URL, "retail", "kube-system").Replace(sample)
	input, out := testkit.Folder(t, map[string]string{"releases.yaml": sample}), t.TempDir()

	findings := testkit.Must(convert(t.Context(), out, []string{input}))
	testkit.Equal(t, "codes", []string{"system-namespace"}, testkit.Codes(findings))
	if plan := string(testkit.Must(os.ReadFile(filepath.Join(out, "PLAN.md")))); !strings.Contains(plan,
		"held: system-namespace") {
		t.Errorf("the plan does not show the hold:\n%s", plan)
	}
}
