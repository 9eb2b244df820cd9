package ignoregen

import (
	"cmp"
	"context"
	"fmt"

	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/worker"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Rule is one entry of spec.ignoreDifferences. Package rule judges what one does.
type Rule = rule.Rule

// Result holds the rules, one per object, and the findings, most serious first.
type Result struct {
	Rules    []Rule            `json:"ignoreDifferences"`
	Findings []finding.Finding `json:"findings"`
	// ServerSideDiff is set if the Application needs the annotation argocd.argoproj.io/compare-options
	// with the value ServerSideDiff=true. That happens only with the option ServerSideApply.
	ServerSideDiff bool `json:"serverSideDiff,omitempty"`
	// Mode is how the Application has to apply and compare. It is nil unless an option asks for one.
	Mode *rule.Mode `json:"-"`
}

// ChartOptions say how Argo CD will render the chart.
type ChartOptions struct {
	// Values override the chart's defaults.
	Values map[string]any
	// ReleaseName defaults to "release-name", as in `helm template`.
	ReleaseName string
	// Namespace is the Application's destination. If it is empty, the chart is
	// rendered for "default", and the rules fit any destination.
	Namespace string
	// KubeVersion is the cluster's Kubernetes version; it defaults to 1.34.0.
	KubeVersion string
	// APIVersions are what the cluster serves beyond Kubernetes' own stable
	// APIs, as "group/version" or "group/version/Kind".
	APIVersions []string
	// SkipCRDs leaves out the chart's crds/ directory.
	SkipCRDs bool
	// SkipSchemaValidation accepts values that break the chart's schema.
	SkipSchemaValidation bool
	// SkipClusterDrift leaves out the rules for fields that the cluster changes, such as autoscaled replicas.
	SkipClusterDrift bool
	// ServerSideApply is for an Application with that sync option. It asks for live-only rules, under which a sync
	// keeps a value that is live and writes one that is not. They need a server-side diff. If the API server
	// would refuse that, the rules stay plain, and a finding says why. [Result].ServerSideDiff tells which it is.
	ServerSideApply bool
	// Mode, if set, takes the place of ServerSideApply. It is how the Application would like to apply and compare.
	// The rules then cover only the drift of that mode, and [Result].Mode is another one if the chart needs that.
	Mode *rule.Mode
	// Upgrade is for an Application that exists. The findings then name the generated fields that a sync would not
	// write and the passwords that it would lose, and the rules are those for the one sync that writes the new fields.
	Upgrade *Upgrade
	// ExtraRules are rules of your own. They follow the generated ones in the result, as they are.
	ExtraRules []Rule
	// ArgoVersion, such as "3.5", decides which Helm the render follows. The default is one with Helm 3.
	ArgoVersion string

	Limits Limits
	// Workers, if set, do the rendering. Without them a chart can bring the calling process down.
	Workers *Workers
}

// Upgrade is what an Application has now.
type Upgrade struct {
	rule.Previous
	// Chart and Values are what it has deployed. Without a chart, a generated field that has no rule yet may be new, and is held.
	Chart  *chart.Chart
	Values map[string]any
}

// fallbackNamespace is what a chart is rendered for if there is no destination.
const fallbackNamespace = "default"

// FromChart renders a chart with its random values, clock and map order made
// to differ, so that it gives the same rules on every run. It does not modify
// its arguments, and uses neither a cluster nor the network.
//
// An error from a template can quote the values, as Helm's own does.
func FromChart(ctx context.Context, c *chart.Chart, opts ChartOptions) (*Result, error) {
	analyzed, err := opts.run(ctx, c, job.Analyse)
	if err != nil {
		return nil, err
	}
	result := publicResult(analyzed.Rules, analyzed.Findings, analyzed.Mode)
	// Without a destination, the rules must not name the namespace that stood in for it.
	for i := range result.Rules {
		if opts.Namespace == "" && result.Rules[i].Namespace == fallbackNamespace {
			result.Rules[i].Namespace = ""
		}
	}
	result.Rules = append(result.Rules, opts.ExtraRules...)
	return result, nil
}

func (opts ChartOptions) run(ctx context.Context, c *chart.Chart, tasks job.Tasks) (*job.Result, error) {
	if _, err := version.ParseGeneric(opts.ArgoVersion); err != nil && opts.ArgoVersion != "" {
		return nil, fmt.Errorf("invalid Argo CD version: %w", err)
	}
	work := job.Job{Tasks: tasks, Chart: c, Options: analysis.ChartOptions{
		RuleOptions: ruleOptions(opts.SkipClusterDrift, opts.ServerSideApply),
		// Whether a server-side diff works can depend on a schema.
		SkipSchemas:          !opts.ServerSideApply && opts.Mode == nil,
		FindRetyped:          true,
		Observe:              true,
		Values:               opts.Values,
		ReleaseName:          cmp.Or(opts.ReleaseName, "release-name"),
		Namespace:            cmp.Or(opts.Namespace, fallbackNamespace),
		KubeVersion:          opts.KubeVersion,
		APIVersions:          opts.APIVersions,
		SkipCRDs:             opts.SkipCRDs,
		SkipSchemaValidation: opts.SkipSchemaValidation,
		Helm:                 render.HelmOf(opts.ArgoVersion),
		Limits:               render.Limits(opts.Limits),
	}}
	if opts.Mode != nil {
		work.Options.Apply = analysis.Apply{Mode: *opts.Mode, Choice: analysis.ChooseMode}
	}
	if upgrade := opts.Upgrade; upgrade != nil {
		work.Previous = &analysis.Previous{Previous: upgrade.Previous}
		if upgrade.Chart != nil {
			deployed := &job.Job{Chart: upgrade.Chart, Options: work.Options}
			deployed.Options.Values = upgrade.Values
			work.Host.Deployed = func(context.Context) *job.Job { return deployed }
		}
	}
	return work.Run(ctx, (*worker.Pool)(opts.Workers))
}

func ruleOptions(skipClusterDrift, serverSideApply bool) analysis.RuleOptions {
	opts := analysis.RuleOptions{ClusterDrift: !skipClusterDrift}
	if serverSideApply {
		opts.Apply = analysis.Apply{Mode: rule.Mode{ServerSideApply: true, ServerSideDiff: true}, Choice: analysis.ChooseDiff}
	}
	return opts
}

// ManifestOptions say how Argo CD will apply the manifests.
type ManifestOptions struct {
	// Namespace is the Application's destination. If it is empty, a rule for an
	// object without a namespace has none either.
	Namespace string
	// SkipClusterDrift leaves out the rules for fields that the cluster changes, such as autoscaled replicas.
	SkipClusterDrift bool
	// ServerSideApply asks for live-only rules, as in [ChartOptions].
	ServerSideApply bool
}

// FromManifests compares renders of the same input by any tool, each a YAML
// stream. It sees only what differs between them, so more renders find more;
// a single one gives just the rules for cluster drift.
func FromManifests(ctx context.Context, renders [][]byte, opts ManifestOptions) (*Result, error) {
	texts := make([]string, len(renders))
	for i, data := range renders {
		text, err := yamlstream.Text(data)
		if err != nil {
			return nil, fmt.Errorf("render %d: %w", i+1, err)
		}
		texts[i] = text
	}
	wanted := ruleOptions(opts.SkipClusterDrift, opts.ServerSideApply)
	analyzed, err := analysis.Manifests(ctx, texts, opts.Namespace, wanted)
	if err != nil {
		return nil, err
	}
	return publicResult(analyzed.Rules, analyzed.Findings, analyzed.Mode), nil
}

func publicResult(rules rule.Set, findings []finding.Finding, mode *rule.Mode) *Result {
	return &Result{
		Rules: append([]Rule{}, rules...), Findings: finding.Sorted(findings), Mode: mode, ServerSideDiff: mode != nil && mode.ServerSideDiff,
	}
}
