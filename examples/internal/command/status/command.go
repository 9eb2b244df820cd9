// Package status is the command that shows the health and the owner of Kubernetes objects.
package status

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/health"
	"github.com/argobridge/argobridge/mapping/appcheck"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/objects"
	"github.com/argobridge/argobridge/tracking"
)

type config struct {
	output                         cli.Output
	filter                         health.Filter
	states, failOn                 []string
	configFile, method, nextMethod string
	kstatus                        bool
}

// Command returns the command.
func Command() *cobra.Command {
	var c config
	command := &cobra.Command{
		Use:   "status PATH...",
		Short: "Show the health and the owner of objects, as Argo CD would judge them",
		Long: `Show the health and the owner of Kubernetes objects, and check the Applications among them.
The input is the output of kubectl get -o yaml: files, directories or - for standard input.`,
		Example: `  kubectl get applications,deployments -A -o yaml | $0 -
  $0 export.yaml --health Degraded,Missing`,
		RunE: cli.RunE(c.run),
	}
	cli.Group(command, "Filters", func(flags *pflag.FlagSet) {
		flags.StringSliceVar(&c.states, "health", nil, "show only these states, such as Degraded,Progressing")
		flags.StringSliceVar(&c.filter.Sync, "sync", nil,
			"show only Applications that are Synced, OutOfSync or Unknown")
		flags.StringArrayVarP(&c.filter.Labels, "label", "l", nil,
			"show only objects with this key:value, or with this term in a label")
	})
	cli.Group(command, "Argo CD", func(flags *pflag.FlagSet) {
		flags.StringVar(&c.configFile, "argocd-cm", "",
			"`file` with the ConfigMap argocd-cm, for its health checks and tracking settings")
		flags.StringVar(&c.method, "tracking-method", "",
			"label, annotation or annotation+label (default: from argocd-cm, or annotation)")
		flags.StringVar(&c.nextMethod, "to-tracking-method", "", "report what a change to this method would do")
		flags.BoolVar(&c.kstatus, "kstatus", false, "judge kinds that Argo CD has no check for by their conditions")
	})
	cli.Group(command, "Findings", func(flags *pflag.FlagSet) {
		flags.StringSliceVar(&c.failOn, "fail-on", nil,
			"`codes` of findings, or states such as Degraded and OutOfSync, that fail the run; warning stands for all warnings")
	})
	c.output.Define(command, "table", "json")
	return command
}

type row struct {
	health.Item
	// Owner joins Owners, and is empty for nobody.
	Owner  string           `json:"owner"`
	Owners []tracking.Owner `json:"owners"`
}

type report struct {
	Objects  []row             `json:"objects"`
	Summary  health.Summary    `json:"summary"`
	Findings []finding.Finding `json:"findings"`
}

// judge is what the flags come to.
type judge struct {
	checker *health.Checker
	filter  health.Filter
	// marks is how Argo CD tracks now, and next how it will, if a change was asked about.
	marks tracking.Config
	next  *tracking.Config
	// config is argocd-cm as the flags give it. It is empty if they say nothing of it.
	config []*unstructured.Unstructured
}

func (c *config) run(ctx context.Context, args []string, streams cli.Streams) ([]finding.Finding, error) {
	if len(args) == 0 {
		return nil, cli.ErrNoInput
	}
	// Nearly all that is read stays in use, so the usual room for garbage would only double the memory.
	defer debug.SetGCPercent(debug.SetGCPercent(20))
	j, err := c.newJudge(ctx, streams)
	if err != nil {
		return nil, err
	}
	set, err := objects.Read(ctx, args, objects.Options{Stdin: streams.In})
	if err != nil {
		return nil, err
	}
	// An error finding says by itself why there are none.
	if len(set.Objects) == 0 && !finding.HasError(set.Findings) {
		return nil, errors.New("the input has no objects")
	}
	r := j.judge(ctx, set)
	if r.Findings, err = c.graded(r); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	cli.WriteFindings(streams.Err, r.Findings, c.output.Verbose)
	if c.output.Format == "json" {
		return r.Findings, cli.WriteJSON(streams.Out, r)
	}
	return r.Findings, r.writeTable(streams.Out)
}

func (c *config) newJudge(ctx context.Context, streams cli.Streams) (judge, error) {
	settings, marks, configErr := readConfig(ctx, streams, c.configFile)
	if c.method != "" {
		marks.Method = tracking.Method(c.method)
	}
	j := judge{filter: c.filter, marks: marks}
	if settings != nil || c.method != "" {
		j.config = append(j.config, configMapOf(settings, marks))
	}
	var checkerErr, healthErr, syncErr, nextErr error
	if c.nextMethod != "" {
		next := marks
		next.Method = tracking.Method(c.nextMethod)
		j.next, nextErr = &next, next.Validate()
	}
	j.checker, checkerErr = health.NewChecker(health.Options{ArgoCDConfig: settings, KStatus: c.kstatus})
	j.filter.Health, healthErr = oneOf("--health", c.states, health.Statuses())
	j.filter.Sync, syncErr = oneOf("--sync", c.filter.Sync, []string{"Synced", "OutOfSync", "Unknown"})
	return j, errors.Join(configErr, checkerErr, healthErr, syncErr, marks.Validate(), nextErr)
}

func (j judge) judge(ctx context.Context, set *objects.Set) report {
	r := report{Objects: []row{}}
	var items []health.Item
	var shown []*unstructured.Unstructured
	for _, object := range set.Objects {
		item := j.checker.Describe(ctx, object)
		if j.filter.Matches(item) {
			items = append(items, item)
			shown = append(shown, object)
			r.Objects = append(r.Objects, newRow(item, j.marks.Owners(object)))
		}
	}
	findings := slices.Concat(set.Findings, appcheck.Traps(shown, slices.Concat(set.Objects, j.config)), j.marks.CheckOwners(shown))
	if j.next != nil {
		findings = append(findings, tracking.CheckChange(j.marks, *j.next, shown)...)
	}
	r.Summary, r.Findings = health.Summarize(items), set.Locate(findings)
	return r
}

func newRow(item health.Item, owners []tracking.Owner) row {
	names := make([]string, len(owners))
	for i, owner := range owners {
		names[i] = owner.String()
	}
	return row{Item: item, Owner: strings.Join(names, ", "), Owners: append([]tracking.Owner{}, owners...)}
}

// oneOf returns the choices that the words name, in any case.
func oneOf[T ~string](flag string, words []string, choices []T) ([]T, error) {
	var chosen []T
	for _, word := range words {
		i := slices.IndexFunc(choices, func(choice T) bool { return strings.EqualFold(string(choice), word) })
		if i < 0 {
			return nil, fmt.Errorf("%s is one of %v, not %q", flag, choices, word)
		}
		chosen = append(chosen, choices[i])
	}
	return chosen, nil
}

// graded returns the findings as --fail-on wants them, with one for each object in a state that it names.
func (c *config) graded(r report) ([]finding.Finding, error) {
	findings, codes := r.Findings, []string(nil)
	for _, word := range c.failOn {
		states, err := oneOf("", []string{word}, append(health.Statuses(), "OutOfSync"))
		if err != nil {
			codes = append(codes, word)
			continue
		}
		for _, row := range r.Objects {
			f := finding.Finding{
				Code: finding.NotHealthy, Severity: finding.Error, Message: fmt.Sprintf("It is %s.", states[0]),
				Object: finding.Object{Kind: row.Kind, Namespace: row.Namespace, Name: row.Name},
			}
			if row.Sync == "OutOfSync" && states[0] == "OutOfSync" {
				f.Code = finding.NotSynced
			} else if row.Status != states[0] || row.Check == health.CheckNone {
				continue
			}
			findings = append(findings, f)
		}
	}
	return finding.Sorted(finding.FailOn(findings, codes)), finding.CheckCodes(codes)
}
