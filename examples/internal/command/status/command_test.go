package status

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/examples/internal/cli/clitest"
	"github.com/argobridge/argobridge/internal/test/healthcases"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

const cluster = "../../../../examples/status/testdata/cluster.yaml"

func TestFlags(t *testing.T) {
	const config = "{apiVersion: v1, kind: ConfigMap, " +
		"data: {resource.customizations.health.ConfigMap: 'return {status = \"Degraded\"}'}}"
	for args, want := range map[string]string{
		"--health healthy,progressing":        "Application Deployment Certificate",
		"--sync synced":                       "Application",
		"-l PROD":                             "Application",
		"-l helm.toolkit.fluxcd.io/name:shop": "Deployment",
		"-l harness.io/envRef:prod":           "",
		"-l harness.io/envRef=production":     "Application",
		"--health Unknown":                    "",
		"--health Degraded --argocd-cm -":     "ConfigMap", "--health Healthy --kstatus": "Certificate ConfigMap",
	} {
		stdout, _, _ := clitest.Run(t, Command, config, strings.Fields(cluster+" -o json "+args)...)
		var got report
		testkit.Check(json.Unmarshal([]byte(stdout), &got))
		var kinds []string
		for _, row := range got.Objects {
			kinds = append(kinds, row.Kind)
		}
		testkit.Equal(t, args, strings.Fields(want), kinds)
		testkit.Equal(t, args+": total", len(kinds), got.Summary.Total)
	}
	for args, want := range map[string]int{
		"": 2, "gone": 2, "- --health fine": 2, "- --tracking-method x": 2, "- --argocd-cm command.go": 2, "-": 1,
	} {
		_, _, status := clitest.Run(t, Command, "a: [", strings.Fields(args)...)
		testkit.Equal(t, args, want, status)
	}
}

func TestInputWithoutObjectsCannotBeJudged(t *testing.T) {
	for _, input := range []string{"", "a: 1", "{kind: List, items: []}"} {
		_, _, status := clitest.Run(t, Command, input, "-")
		testkit.Equal(t, input, 2, status)
	}
}

func TestTrapsGoByTheGivenConfigAndPassOverTemplates(t *testing.T) {
	dir := testkit.Folder(t, map[string]string{
		"chart/Chart.yaml": "name: x",
		"chart/templates/a.yaml": "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: '{{ " +
			".Values.a }}'}, spec: {x: 1}}",
		"app.yaml": "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, " +
			"spec: {source: {helm: {releaseName: b}}}}",
	})
	stdout, _, _ := clitest.Run(t, Command, "", dir, "-o", "json", "--tracking-method", "label")
	var got report
	testkit.Check(json.Unmarshal([]byte(stdout), &got))
	testkit.Equal(t, "codes", []string{"instance-label"}, testkit.Codes(got.Findings))
}

func TestArgoCDsOwnCases(t *testing.T) {
	cases := healthcases.All(t)
	args := []string{"-o", "json"}
	for _, c := range cases {
		args = append(args, c.Path)
	}
	stdout, stderr, _ := clitest.Run(t, Command, "", args...)
	var got report
	testkit.Check(json.Unmarshal([]byte(stdout), &got))
	if len(got.Objects) != len(cases) {
		t.Fatalf("%d objects for %d cases\n%s", len(got.Objects), len(cases), stderr)
	}
	for i, c := range cases {
		c.Check(t, string(got.Objects[i].Status), got.Objects[i].Message)
	}
}
