package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/argobridge/argobridge/internal/chart/carry"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// Offline returns the entry of [apprender.Repository].Plugins with which packages appcheck and appdiff render the plugin's
// Applications without a cluster. The variables stand in for those that only the cluster has.
func Offline(variables map[string]string) map[string]func() apprender.PluginFunc {
	return map[string]func() apprender.PluginFunc{argocd.PluginName: func() apprender.PluginFunc {
		return (&offline{variables: variables}).render
	}}
}

// offline renders the Applications of one revision.
type offline struct {
	variables map[string]string
	// trees has a function that walks once, for each configuration.
	trees sync.Map
}

// configPlace says where Git has a plugin's configuration.
type configPlace struct{ repoURL, revision, file string }

func (o *offline) render(ctx context.Context, request apprender.PluginRequest) (*apprender.Result, error) {
	source := request.Application.Spec.GetSourcePtrByIndex(0)
	place := configPlace{repoURL: source.RepoURL, revision: source.TargetRevision, file: argocd.Parameter(source, argocd.ConfigParameter)}
	if url, revision, isElsewhere := strings.Cut(argocd.Parameter(source, argocd.ConfigRepositoryParameter), "#"); isElsewhere {
		place.repoURL, place.revision = url, revision
	}
	walk, _ := o.trees.LoadOrStore(place, sync.OnceValues(func() (*Tree, error) { return o.walk(ctx, request, place) }))
	tree, err := walk.(func() (*Tree, error))()
	if err != nil {
		return nil, err
	}

	var unknown report.List
	at := report.Place{Object: finding.Object{Kind: "Application", Namespace: request.Application.Namespace, Name: request.Application.Name}}
	rendering, err := tree.Render(ctx, request.Application, request.Capabilities)
	if blocked, _ := errors.AsType[blockedError](err); blocked.mayBeInCluster {
		unknown.Warn(finding.NotChecked, at, "only the cluster can have what it lacks. %s", blocked.text)
		return &apprender.Result{Findings: unknown}, nil
	} else if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(rendering.Findings, func(f finding.Finding) bool { return f.Code == finding.EmptyVariable }); i >= 0 {
		// The plugin would stop automated sync for this, and a pull request is not to do that unseen.
		return nil, errors.New(strings.TrimPrefix(rendering.Findings[i].String(), "warning "))
	}
	if tree.hasStandIns && request.Application.Name == tree.plugin.config.Root {
		unknown.Inform(finding.NotChecked, at, "The values that SOPS has encrypted are not known here, so stand-ins take their place.")
	}
	return &apprender.Result{Objects: rendering.Objects, Findings: append(rendering.Findings, unknown...), Complete: true}, nil
}

func (o *offline) walk(ctx context.Context, request apprender.PluginRequest, place configPlace) (*Tree, error) {
	files, err := request.Open(ctx, place.repoURL, place.revision)
	if err != nil {
		return nil, err
	}
	config, err := ReadConfig(files, place.file)
	if err != nil {
		return nil, fmt.Errorf("reading the plugin's configuration: %w", err)
	}
	p, err := New(config, Options{Tools: request.Tools, Offline: request.Offline, StandIns: fluxrepo.Options{Variables: o.variables}})
	if err != nil {
		return nil, err
	}
	return p.Walk(ctx, Revision{Files: files})
}

// renderWithoutCluster renders as for an install, since a chart may refuse an upgrade whose lookups find nothing.
// The hooks and the CRDs are those of an upgrade.
func (d *deployment) renderWithoutCluster(ctx context.Context) (*Rendering, error) {
	inputs := d.inputs(d.resolved)
	d.record = record{Revision: 1, Time: time.Unix(0, 0), Pending: &pending{d.application.UID, lastSyncOf(d.application)}}
	opts := carry.Options{Options: d.options(), Seed: inputs, IsDeployed: d.isDeployed}
	objects, generated, lookups, err := carry.Forecast(ctx, d.chart, opts)
	if err != nil {
		return nil, d.explain(err, false)
	}
	rendering := d.rendering()
	if len(lookups) > 0 {
		findings := report.List(rendering.Findings)
		findings.Inform(finding.NotChecked, report.Place{Object: d.Object},
			"The chart looks up a %s in the cluster, which finds nothing here. What it makes of a live one is not known.", lookups[0].Kind)
		rendering.Findings = findings
	}
	rendering.Objects, err = keeper{request: d.request}.withLeaving(ctx, append(d.forArgoCD(objects), d.recordObject(inputs)))
	for i, object := range rendering.Objects {
		rendering.Objects[i].Generated = generated[manifest.New(object.Object, "", d.projection.Chart.Namespace).Key]
	}
	return rendering, err
}

// asUnknown turns the errors about what only a cluster can have into warnings.
func asUnknown(findings []finding.Finding) (unknown report.List) {
	for _, f := range findings {
		if f.Severity == finding.Error {
			f.Code, f.Severity, f.Effect, f.Setting = finding.NotChecked, finding.Warning, finding.Informs, ""
			f.Message = "Only the cluster can have what this lacks. " + f.Message
		}
		unknown = append(unknown, f)
	}
	return unknown
}
