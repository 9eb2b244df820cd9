// Package appdiff says what a change to a repository will do to the clusters that Argo CD deploys it to. It needs no cluster.
//
// [Diff] follows the tree of Applications at a base revision and in the working directory, and renders what the change can touch.
// It then does what Argo CD and the API server would: it applies ignore rules, sync policies and defaults, prunes, and validates.
// The base revision is taken to be live. Changes by hand, by controllers and by admission webhooks are not seen.
//
// No result has a generated value, or a value of a Secret. This package does not import Flux.
package appdiff

import (
	"context"
	"errors"
	"slices"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/apptree"
	"github.com/argobridge/argobridge/mapping/internal/argo/forecast"
)

// Options say what to compare.
type Options struct {
	apprender.Repository
	// Base is the Git revision that is deployed.
	Base string
}

// The values of a Change.
const (
	// Added is made.
	Added = forecast.Added
	// Changed is updated, or deleted and made anew.
	Changed = forecast.Changed
	// Deleted is pruned, or goes with its Application.
	Deleted = forecast.Deleted
	// Orphaned leaves Git and stays live.
	Orphaned = forecast.Orphaned
	// Refused is an object that the API server turns down. A finding has the way through.
	Refused = forecast.Refused
	// Ignored is an object whose change an ignore rule keeps from being deployed.
	Ignored = forecast.Ignored
	// Unknown is an Application that does not render at one of the revisions. A finding says why.
	Unknown = forecast.Unknown
)

// Report is all that will happen.
type Report struct {
	// Applications are those that something happens to.
	Applications []Application `json:"applications"`
	// Findings are about files, roots and ApplicationSets.
	Findings []finding.Finding `json:"findings"`
}

// Application is what happens to one Application.
type Application struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Change is Added, Changed, Deleted, Orphaned or Unknown. Reason may say why.
	Change string `json:"change"`
	Reason string `json:"reason,omitempty"`
	// Objects are what Argo CD does by itself.
	Objects []Object `json:"objects"`
	// Pending stands in for Objects if a person has to act first. WaitsFor says how.
	Pending  []Object `json:"pending,omitempty"`
	WaitsFor string   `json:"waitsFor,omitempty"`
	// Ignored has the changes that rules keep from being deployed.
	Ignored []Object `json:"ignored,omitempty"`
	// Hooks are those that run.
	Hooks []finding.Object `json:"hooks,omitempty"`
	// Findings has an error for each dangerous change that has not been accepted.
	Findings []finding.Finding `json:"findings"`
}

// Object is what happens to one object.
type Object struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Change is Added, Changed, Deleted, Orphaned, Refused or Ignored.
	Change string `json:"change"`
	// Restarts is set for a workload that replaces its Pods, and Recreated for an object that is deleted and made anew.
	Restarts  bool `json:"restarts"`
	Recreated bool `json:"recreated,omitempty"`
	Hook      bool `json:"hook,omitempty"`
	// Fields has the JSON pointers of what changes in the live object.
	Fields []string `json:"fields"`
	// Reason may say why, and Diff has the hunks of a unified diff of the object as YAML.
	Reason string `json:"reason,omitempty"`
	Diff   string `json:"diff,omitempty"`
}

// Diff compares the Applications under some paths of a Git checkout with those at a base revision.
// An error means bad options, a path or a revision that cannot be read, or a cancelled context.
func Diff(ctx context.Context, paths []string, opts Options) (*Report, error) {
	if opts.Base == "" {
		return nil, errors.New("no base revision is given")
	}
	options := opts.Input(paths)
	options.Base = opts.Base
	input, err := apptree.Open(options)
	if err != nil {
		return nil, err
	}
	head, err := input.Head(ctx)
	if err != nil {
		return nil, err
	}
	base, err := input.Earlier(ctx, head)
	if err != nil {
		return nil, err
	}
	outcomes, findings, err := forecast.Between(ctx, input, head, base)
	if err != nil {
		return nil, err
	}
	isInfo := func(f finding.Finding) bool { return f.Severity == finding.Info }
	comparison := input.Compare(head, base)
	findings = slices.Concat(findings, slices.DeleteFunc(slices.Clone(head.Findings), isInfo),
		comparison.ProgramsInDoubt(), comparison.SourcesInDoubt())
	result := reportOf(head, outcomes, findings)

	var verdict report.List
	switch at := report.File(paths[0], 0); {
	case len(head.Nodes())+len(base.Nodes()) == 0:
		verdict.Fail(finding.NothingChecked, at.See(finding.SetRoots),
			"No Application was found. Add the files that have them, or name the chart or the kustomization that renders them as a root.")
	case isNothingCompared(head.Settings, outcomes) && !finding.HasError(result.AllFindings()):
		verdict.Fail(finding.NothingChecked, at, "None of the Applications that the change touches could be compared. "+
			"For one that never can be, silence %s with the annotation %s.", finding.NotChecked, apptree.SilenceAnnotation)
	}
	result.Findings = finding.Sorted(append(result.Findings, head.Settings.Graded(verdict)...))
	return result, nil
}

// reportOf leaves out the findings that the settings switch off, or that an annotation silences.
func reportOf(head *apptree.Tree, outcomes []*forecast.Application, general []finding.Finding) *Report {
	silences := map[finding.Object]apptree.Silence{}
	for _, node := range head.Nodes() {
		silences[finding.ObjectOf(node)], _ = apptree.SilenceOf(node.Unstructured)
		for _, app := range node.Applications {
			silences[finding.ObjectOf(app.Object)], _ = app.Silence()
		}
	}
	general = slices.DeleteFunc(general, func(f finding.Finding) bool { return silences[f.Object][f.Code] != "" })
	result := &Report{Applications: []Application{}, Findings: head.Settings.Graded(general)}
	for _, outcome := range outcomes {
		application := applicationOf(outcome)
		// As in a check, an Application that has left the tree silences nothing.
		if outcome.Later != nil {
			silence, _ := outcome.Later.Silence()
			application.Findings = slices.DeleteFunc(application.Findings, func(f finding.Finding) bool { return silence[f.Code] != "" })
		}
		application.Findings = head.Settings.Graded(application.Findings)
		result.Applications = append(result.Applications, application)
	}
	return result
}

// isNothingCompared reports whether all that the change touches is unknown, and the user has not put up with that.
func isNothingCompared(settings apptree.Settings, outcomes []*forecast.Application) bool {
	isCompared := func(outcome *forecast.Application) bool { return outcome.Change != Unknown }
	isMissed := func(outcome *forecast.Application) bool {
		silence, _ := outcome.Either().Silence()
		return silence[finding.NotChecked] == "" && !slices.Contains(settings.Disable, finding.NotChecked)
	}
	return !slices.ContainsFunc(outcomes, isCompared) && slices.ContainsFunc(outcomes, isMissed)
}

func applicationOf(outcome *forecast.Application) Application {
	public := func(objects []forecast.Object) []Object {
		converted := make([]Object, len(objects))
		for i, object := range objects {
			converted[i] = Object(object)
		}
		return converted
	}
	typed := outcome.Either().Typed
	a := Application{
		Namespace: typed.Namespace, Name: typed.Name, Change: outcome.Change, Reason: outcome.Reason,
		Objects: public(outcome.Objects), Ignored: public(outcome.Ignored), Hooks: outcome.Hooks, Findings: finding.Sorted(outcome.Findings),
	}
	if outcome.WaitsFor != "" && len(a.Objects) > 0 {
		a.Objects, a.Pending, a.WaitsFor = []Object{}, a.Objects, outcome.WaitsFor
	}
	return a
}

// AllFindings returns those of the report and of each Application, sorted.
func (r *Report) AllFindings() []finding.Finding {
	all := slices.Clone(r.Findings)
	for _, application := range r.Applications {
		all = append(all, application.Findings...)
	}
	return finding.Sorted(all)
}
