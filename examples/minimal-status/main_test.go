package main

import (
	"strings"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestPrintsHealthAndOwners(t *testing.T) {
	var out strings.Builder
	testkit.Check(printStatus(t.Context(), &out, []string{"../status/testdata/cluster.yaml"}))
	testkit.Equal(t, "the Deployment", "Deployment shop Progressing [Application argocd/shop HelmRelease retail/shop]", strings.Split(out.String(), "\n")[1])
}
