package cutover

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/internal/shell"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/live"
)

var hints = cli.Hints{
	BySetting: map[finding.Setting]string{
		finding.SetChartsDir:     "See --charts.",
		finding.SetContext:       "See --context.",
		finding.SetArgoContext:   "See --argo-context.",
		finding.SetRemoteContext: "See --remote-context.",
	},
	ByCode: map[string]string{
		finding.ClusterDiffers: "See convert --from-cluster.",
		finding.OtherCluster:   "See convert --cluster-name.",
		finding.VersionDiffers: "See convert --from-cluster --pin-versions.",
	},
}

// report prints the results, and returns all their findings.
func (c *config) report(streams cli.Streams, results []live.Result) ([]finding.Finding, error) {
	var findings []finding.Finding
	var acceptances []string
	for i := range results {
		result := &results[i]
		result.Findings = hints.Add(result.Findings)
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
		err = cli.WriteJSON(streams.Out, c.document(results))
	} else {
		err = c.writeTable(streams.Out, results)
	}
	if next := c.nextStep(results); next != "" && !finding.HasError(findings) && !c.cutover.DryRun {
		fmt.Fprintln(streams.Err, "Next:", next)
	}
	c.writeNeedingFlux(streams.Err, slices.ContainsFunc(results, isOnPlugin))
	return findings, err
}

func isKustomization(result live.Result) bool { return result.Kind == "Kustomization" }

func isOnPlugin(result live.Result) bool { return result.OnPlugin }

// nameOf returns a name that --only takes.
func nameOf(result live.Result) string {
	if isKustomization(result) {
		return result.Kind + "/" + result.Namespace + "/" + result.Name
	}
	return result.Namespace + "/" + result.Name
}

func (c *config) document(results []live.Result) map[string]any {
	document := map[string]any{
		"releases":       slices.DeleteFunc(slices.Clone(results), isKustomization),
		"kustomizations": slices.DeleteFunc(slices.Clone(results), func(r live.Result) bool { return !isKustomization(r) }),
	}
	if c.needingFlux != nil {
		document["needingFlux"] = c.needingFlux
	}
	return document
}

const howToRemoveFlux = `Nothing needs Flux any more. To remove it without losing anything:
  1. If an Application installs Flux or its operator, delete it with ` + "`argocd app delete NAME --cascade=false`" + `.
  2. Run ` + "`flux uninstall --keep-namespace`" + `; under the Flux Operator, delete the FluxInstance first.
     Delete neither the namespace flux-system nor a Kustomization by hand: both can take your objects with them.
`

const deadFiles = `  3. These files are dead now: flux-system/gotk-components.yaml, the HelmReleases,
     their sources, and the ConfigMaps of their values.
     Remove them with their lines in kustomization files, accept "dead-edit removal" in .argobridge.yaml, and run check --fix.
     Keep the Kustomizations, their GitRepository and their variables: that fix writes the overlays from them.
`

const deadFilesOnPlugin = `  3. Only flux-system/gotk-components.yaml is dead now. Keep all other files:
     the plugin reads them, and prunes what leaves them. Keep the Secrets in flux-system too.
`

func (c *config) writeNeedingFlux(w io.Writer, isOnPlugin bool) {
	const shown = 10
	switch count := len(c.needingFlux); {
	case c.needingFlux == nil:
	case count == 0 && isOnPlugin:
		fmt.Fprint(w, howToRemoveFlux, deadFilesOnPlugin)
	case count == 0:
		fmt.Fprint(w, howToRemoveFlux, deadFiles)
	default:
		fmt.Fprintf(w, "Objects that still need Flux: %d.\n", count)
		for i, object := range c.needingFlux {
			if i == shown && !c.output.Verbose {
				fmt.Fprintln(w, "  and others; --verbose shows them")
				return
			}
			fmt.Fprintln(w, "  "+cli.Printable(object.String()))
		}
	}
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
			nameOf(result), result.Application, string(result.State),
			result.Sync, result.Health, strings.Join(slices.Compact(problems), ", "),
		})
	}
	if err := cli.WriteTable(w, rows); err != nil || !c.cutover.DryRun {
		return err
	}
	fmt.Fprintln(w, "\nThis was a dry run. The step would:")
	for _, result := range results {
		for _, change := range result.Changes {
			fmt.Fprintln(w, cli.Printable("  "+nameOf(result)+": "+change))
		}
	}
	return nil
}

// nextStep advises on the release that is furthest along without being finished.
func (c *config) nextStep(results []live.Result) string {
	anyIn := func(state live.State) bool {
		return slices.ContainsFunc(results, func(result live.Result) bool {
			// A Kustomization without an Application stays with Flux for as long as anything in it does.
			return result.State == state && (result.Application != "" || state != live.StateFlux)
		})
	}
	switch {
	case c.name == "undo":
		return ""
	case anyIn(live.StateFinishing):
		return "run finish again."
	case anyIn(live.StateStarting):
		return "run start again, or undo."
	case anyIn(live.StateStarted) && slices.ContainsFunc(results, isOnPlugin):
		return "run finish once all have started. Leave the Flux files in Git."
	case anyIn(live.StateStarted) && slices.ContainsFunc(results, isKustomization):
		return "run finish. It names any edit in Git that it needs."
	case anyIn(live.StateStarted):
		return "remove the started HelmReleases from Git as PLAN.md says, push, and run finish."
	case anyIn(live.StateFlux):
		return "run start."
	case c.name == "finish" && slices.ContainsFunc(results, isOnPlugin):
		return "commit the output directory, and go on editing the Flux files."
	case c.name == "finish":
		return "commit the output directory. It is now the source of these Applications."
	}
	return ""
}
