package cutover

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/examples/internal/cli/clitest"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/live"
)

func TestReport(t *testing.T) {
	shop := live.Result{Kind: "HelmRelease", Namespace: "retail", Name: "shop", Application: "shop", State: live.StateFlux}
	apps := live.Result{Kind: "Kustomization", Namespace: "flux-system", Name: "apps", Application: "apps", State: live.StateStarted}
	refused, planned, finished := shop, shop, shop
	refused.Findings = []finding.Finding{{
		Code: finding.VersionDiffers, Severity: finding.Error, Effect: finding.Blocks, Message: "Flux runs another version.",
		Object: finding.Object{Kind: "HelmRelease", Namespace: "retail", Name: "shop"},
	}}
	planned.Changes = []string{"suspend the HelmRelease"}
	finished.State, finished.Sync, finished.Health = live.StateFinished, "Synced", "Healthy"
	onPlugin := finished
	onPlugin.OnPlugin = true

	var transcript strings.Builder
	for _, test := range []struct {
		name    string
		config  config
		results []live.Result
	}{
		{"a refusal gives no next step", config{}, []live.Result{refused}},
		{"neither does a dry run", config{cutover: live.Cutover{DryRun: true}}, []live.Result{planned}},
		{"JSON has each kind apart", config{output: cli.Output{Format: "json"}}, []live.Result{shop, apps}},
		{"Flux stays while it is needed", config{needingFlux: []finding.Object{{Kind: "Alert", Name: "chat"}}}, []live.Result{finished}},
		{"the Flux files of plain Applications are dead", config{needingFlux: []finding.Object{}}, []live.Result{finished}},
		{"the plugin still reads them", config{needingFlux: []finding.Object{}}, []live.Result{onPlugin}},
	} {
		transcript.WriteString("\n# " + test.name + "\n")
		testkit.Must(test.config.report(cli.Streams{Out: &transcript, Err: &transcript}, test.results))
	}
	testkit.Golden(t, "testdata/reports.txt", transcript.String())
}

func TestNoStepRunsWithoutItsInputs(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")
	for want, args := range map[string][]string{
		"the step is verify":        {},
		"unknown command":           {"finnish", "out"},
		"give the output directory": {"finish"},
		absent:                      {"finish", "out", "--kubeconfig", absent},
	} {
		if _, stderr, status := clitest.Run(t, Command, "", args...); status != 2 || !strings.Contains(stderr, want) {
			t.Errorf("%v: status %d, and %q lacks %q", args, status, stderr, want)
		}
	}
}
