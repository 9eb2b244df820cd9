package cutover

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/cli"
	"github.com/argobridge/argobridge/internal/shell"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/live"
)

var hints = []cli.Hint{
	{Code: finding.ClusterDiffers, Text: "See convert --from-cluster."},
	{Code: finding.OtherCluster, Text: "See convert --cluster-name."},
	{Code: finding.RenderFailed, If: "local copy", Text: "See --charts."},
	{Code: finding.VersionDiffers, Text: "See convert --from-cluster --pin-versions."},
	{Code: finding.WrongCluster, If: "remote", Text: "See --remote-context."},
	{Code: finding.WrongCluster, If: "Check the context", Text: "See --context."},
	{Code: finding.WrongCluster, If: "Argo CD's", Text: "See --argo-context."},
}

// report prints the results, and returns all their findings.
func (c *config) report(streams cli.Streams, results []live.Result) ([]finding.Finding, error) {
	var findings []finding.Finding
	var acceptances []string
	for i := range results {
		result := &results[i]
		result.Findings = cli.WithHints(result.Findings, hints)
		for _, f := range result.Findings {
			findings = append(findings, cli.ForRelease(f, result.Namespace, result.Name))
			if entry := result.Acceptance(f); entry != "" && !slices.Contains(acceptances, entry) {
				acceptances = append(acceptances, entry)
			}
		}
	}
	cli.WriteFindings(streams.Err, findings, c.output.Verbose)
	if len(acceptances) > 0 {
		fmt.Fprintln(streams.Err, "If you have looked into one of these and want to go on in spite of it, name it:")
		for _, entry := range acceptances {
			fmt.Fprintf(streams.Err, "  --accept %s\n", cli.Printable(shell.Word(entry)))
		}
	}

	var err error
	if c.output.Format == "json" {
		err = cli.WriteJSON(streams.Out, map[string]any{"releases": results})
	} else {
		err = c.writeTable(streams.Out, results)
	}
	if next := c.nextStep(results); next != "" && !finding.HasError(findings) && !c.cutover.DryRun {
		fmt.Fprintln(streams.Err, "Next:", next)
	}
	return findings, err
}

func (c *config) writeTable(w io.Writer, results []live.Result) error {
	rows := [][]string{{"RELEASE", "APPLICATION", "STATE", "SYNC", "HEALTH", "PROBLEMS"}}
	for _, result := range results {
		var problems []string
		for _, f := range result.Findings {
			if f.Severity == finding.Error {
				problems = append(problems, f.Code)
			}
		}
		rows = append(rows, []string{
			result.Namespace + "/" + result.Name, result.Application, string(result.State),
			result.Sync, result.Health, strings.Join(slices.Compact(problems), ", "),
		})
	}
	if err := cli.WriteTable(w, rows); err != nil || !c.cutover.DryRun {
		return err
	}
	fmt.Fprintln(w, "\nThis was a dry run. The step would:")
	for _, result := range results {
		for _, change := range result.Changes {
			fmt.Fprintln(w, cli.Printable("  "+result.Namespace+"/"+result.Name+": "+change))
		}
	}
	return nil
}

// nextStep advises on the release that is furthest along without being finished.
func (c *config) nextStep(results []live.Result) string {
	anyIn := func(state live.State) bool {
		return slices.ContainsFunc(results, func(result live.Result) bool { return result.State == state })
	}
	switch {
	case c.name == "undo":
		return ""
	case anyIn(live.StateFinishing):
		return "run finish again."
	case anyIn(live.StateStarting):
		return "run start again, or undo."
	case anyIn(live.StateStarted):
		return "remove the started HelmReleases from Git as PLAN.md says, push, and run finish."
	case anyIn(live.StateFlux):
		return "run start."
	case c.name == "finish":
		return "commit the output folder. It is now the source of these Applications."
	}
	return ""
}
