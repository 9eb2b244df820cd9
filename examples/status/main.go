// Command status shows the health and the owner of Kubernetes objects, as Argo CD would judge them.
package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/health"
	"github.com/argobridge/argobridge/internal/cli"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/tracking"
)

const usage = `Show the health and the owner of Kubernetes objects, and check the Applications among them.

Usage:
  status PATH... [flags]    output of kubectl get -o yaml: files, folders or - for standard input`

func main() { cli.Main("status", run) }

type row struct {
	health.Item
	// Owner joins Owners, and is empty for nobody.
	Owner  string           `json:"owner"`
	Owners []tracking.Owner `json:"owners"`
}

type report struct {
	Objects  []row             `json:"objects"`
	Summary  health.Summary    `json:"summary"`
	Findings []mapping.Finding `json:"findings"`
}

func run(ctx context.Context, args []string, streams cli.Streams) ([]mapping.Finding, error) {
	var filter health.Filter
	flags := cli.NewFlags(usage, streams, "table", "json")
	states := flags.StringSlice("health", nil, "show only these states, such as Degraded,Progressing")
	flags.StringSliceVar(&filter.Sync, "sync", nil, "show only Applications that are Synced, OutOfSync or Unknown")
	flags.StringArrayVarP(&filter.Labels, "label", "l", nil, "show only objects with this key:value, or with this term in a label")
	configFile := flags.String("argocd-cm", "", "`file` with the ConfigMap argocd-cm, for its health checks and tracking settings")
	method := flags.String("tracking-method", "", "label, annotation or annotation+label (default: from argocd-cm, or annotation)")
	nextMethod := flags.String("to-tracking-method", "", "report what a change to this method would do")
	kstatus := flags.Bool("kstatus", false, "judge kinds that Argo CD has no check for by their conditions")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if flags.NArg() == 0 {
		return nil, errors.New("give a file, a folder or - for standard input; see --help")
	}
	config, marks, configErr := readConfig(streams, *configFile)
	if *method != "" {
		marks.Method = tracking.Method(*method)
	}
	next := marks
	next.Method = tracking.Method(*nextMethod)
	checker, checkerErr := health.NewChecker(health.Options{ArgoCDConfig: config, KStatus: *kstatus})
	files, filesErr := streams.ReadFiles(flags.Args())
	var healthErr, syncErr error
	filter.Health, healthErr = oneOf("--health", *states, health.Statuses())
	filter.Sync, syncErr = oneOf("--sync", filter.Sync, []string{"Synced", "OutOfSync", "Unknown"})
	if err := errors.Join(configErr, checkerErr, filesErr, healthErr, syncErr, marks.Validate(), next.Validate()); err != nil {
		return nil, err
	}

	objects, findings := cli.Objects(files)
	r := report{Objects: []row{}}
	var items []health.Item
	var shown []*unstructured.Unstructured
	for _, object := range objects {
		if item := checker.Describe(ctx, object); filter.Matches(item) {
			items, shown, r.Objects = append(items, item), append(shown, object), append(r.Objects, newRow(item, marks.Owners(object)))
			if item.Check == health.CheckReported {
				findings = append(findings, mapping.CheckApplication(object, objects)...)
			}
		}
	}
	findings = append(findings, marks.CheckOwners(shown)...)
	if *nextMethod != "" {
		findings = append(findings, tracking.CheckChange(marks, next, shown)...)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r.Summary, r.Findings = health.Summarize(items), finding.Sorted(findings)
	cli.WriteFindings(streams.Err, r.Findings, flags.Verbose)
	if flags.Output == "json" {
		return r.Findings, cli.WriteJSON(streams.Out, r)
	}
	return r.Findings, r.writeTable(streams.Out)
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

func readConfig(streams cli.Streams, name string) (map[string]string, tracking.Config, error) {
	if name == "" {
		return nil, tracking.Config{}, nil
	}
	files, err := streams.ReadFiles([]string{name})
	if err != nil {
		return nil, tracking.Config{}, err
	}
	objects, broken := cli.Objects(files)
	objects = slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool {
		return o.GetKind() != "ConfigMap" || len(objects) > 1 && o.GetName() != "argocd-cm"
	})
	switch {
	case len(broken) > 0:
		return nil, tracking.Config{}, fmt.Errorf("%s: %s", name, broken[0].Message)
	case len(objects) == 0:
		return nil, tracking.Config{}, fmt.Errorf("%s does not hold the ConfigMap argocd-cm", name)
	}
	data := map[string]string{}
	fields, _ := objects[0].Object["data"].(map[string]any)
	for key, value := range fields {
		if value != nil {
			data[key] = fmt.Sprint(value) // people leave true unquoted
		}
	}
	marks, err := tracking.ConfigFrom(objects[0].GetNamespace(), data)
	return data, marks, err
}
