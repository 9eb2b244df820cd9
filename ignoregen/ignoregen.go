package ignoregen

import (
	"cmp"
	"context"
	"fmt"

	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/chart/render"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Rule is one entry of spec.ignoreDifferences. It converts to Argo CD's
// ResourceIgnoreDifferences with a plain Go conversion.
type Rule struct {
	// Group, Kind and Name are the object's. Group is empty for the core API.
	Group string `json:"group,omitempty"`
	Kind  string `json:"kind"`
	Name  string `json:"name,omitempty"`
	// Namespace is empty for cluster-scoped kinds, and for custom resources whose name is enough.
	Namespace string `json:"namespace,omitempty"`
	// JSONPointers name the ignored fields that are reached through maps alone.
	JSONPointers []string `json:"jsonPointers,omitempty"`
	// JQPathExpressions name the others: those in lists, those ignored only while
	// they have a certain value, and those ignored only in the live object.
	JQPathExpressions []string `json:"jqPathExpressions,omitempty"`
	// ManagedFieldsManagers is never set in a generated rule.
	ManagedFieldsManagers []string `json:"managedFieldsManagers,omitempty"`
}

// Result holds the rules, one per object, and the findings, most serious first.
type Result struct {
	Rules    []Rule            `json:"ignoreDifferences"`
	Findings []finding.Finding `json:"findings"`
	// ServerSideDiff is set if the Application needs the annotation argocd.argoproj.io/compare-options
	// with the value ServerSideDiff=true. That happens only with the option ServerSideApply.
	ServerSideDiff bool `json:"serverSideDiff,omitempty"`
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
	// SkipCRDs leaves out the chart's crds/ folder.
	SkipCRDs bool
	// SkipSchemaValidation accepts values that break the chart's schema.
	SkipSchemaValidation bool
	// SkipClusterDrift leaves out the rules for fields that the cluster changes, such as autoscaled replicas.
	SkipClusterDrift bool
	// ServerSideApply is for an Application with that sync option. It asks for live-only rules, under which a sync
	// keeps a value that is live and writes one that is not. They need a server-side diff. If the API server
	// would refuse that, the rules stay plain, and a finding says why. [Result].ServerSideDiff tells which it is.
	ServerSideApply bool
	// ExtraRules are rules of your own. They follow the generated ones in the result, as they are.
	ExtraRules []Rule
	// ArgoVersion, such as "3.5", decides which Helm the render follows. The default is one with Helm 3.
	ArgoVersion string

	Limits Limits
	// Workers, if set, do the rendering. Without them a chart can bring the calling process down.
	Workers *Workers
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
	result := publicResult(analyzed.Rules, analyzed.Findings, analyzed.ServerSideDiff)
	// Without a destination, the rules must not name the namespace that stood in for it.
	for i, rule := range result.Rules {
		if opts.Namespace == "" && rule.Namespace == fallbackNamespace {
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
		SkipSchemas: !opts.ServerSideApply,
		FindRetyped: true,
		Observe:     true,
		Options: render.Options{
			Values:               opts.Values,
			ReleaseName:          cmp.Or(opts.ReleaseName, "release-name"),
			Namespace:            cmp.Or(opts.Namespace, fallbackNamespace),
			KubeVersion:          opts.KubeVersion,
			APIVersions:          opts.APIVersions,
			SkipCRDs:             opts.SkipCRDs,
			SkipSchemaValidation: opts.SkipSchemaValidation,
			Helm:                 render.HelmOf(opts.ArgoVersion),
			Limits:               render.Limits(opts.Limits),
		},
	}}
	return work.Run(ctx, (*job.Pool)(opts.Workers))
}

func ruleOptions(skipClusterDrift, serverSideApply bool) analysis.RuleOptions {
	opts := analysis.RuleOptions{ClusterDrift: !skipClusterDrift}
	if serverSideApply {
		opts.Apply = analysis.ServerSide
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
	return publicResult(analyzed.Rules, analyzed.Findings, analyzed.ServerSideDiff), nil
}

func publicResult(rules []analysis.Rule, findings []finding.Finding, serverSideDiff bool) *Result {
	result := &Result{Rules: make([]Rule, len(rules)), Findings: findings, ServerSideDiff: serverSideDiff}
	for i, rule := range rules {
		result.Rules[i] = Rule(rule)
	}
	if findings == nil {
		result.Findings = []finding.Finding{}
	}
	return result
}
