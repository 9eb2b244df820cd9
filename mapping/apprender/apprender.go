// Package apprender renders an Argo CD Application as Argo CD's repo server would, without Argo CD, Helm or kustomize installed.
//
// Build an [Environment] once, and call [Render] for each Application. It reads charts from Helm repositories, registries
// and Git, kustomizations and directories of manifests, with values files from other sources, overrides and submodules.
// What the chosen version of Argo CD refuses is an error finding here too. A source that needs a program, such as a
// plugin or Jsonnet, gives the warning not-checked, and the result is then not complete.
//
// The conversion, the checks and the cut-over render through the same code, and take the same [Tools].
// This package does not import Flux.
package apprender

import (
	"cmp"
	"context"
	"io"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/ignoregen"
	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/internal/worker"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/appset"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
)

// Tools say where charts come from, and what bounds the work on them. The zero value fetches, and renders in this process.
type Tools struct {
	// Fetcher gets the charts and the Git repositories. Pass your own to keep its cache between calls.
	Fetcher *fetch.Fetcher
	// ChartsDir is a directory of charts, as NAME/ or NAME-VERSION.tgz. One whose version fits is used in place of its source.
	ChartsDir string
	// CacheDir, if set, keeps up to 512 MiB of results between runs, and any number of runs may share it. A result
	// that depends on a Secret is not kept. For the charts themselves, give the Fetcher that directory too.
	CacheDir string
	// DockerConfig has registry credentials for sources that have none of their own.
	DockerConfig []byte
	// Limits bound the work on each chart.
	Limits ignoregen.Limits
	// Workers, if set, do the rendering. Without them one chart can bring the calling process down.
	Workers *ignoregen.Workers
}

// Capabilities are what a chart is told about the destination cluster.
type Capabilities struct {
	// KubeVersion is its Kubernetes version; the default is 1.34.0.
	KubeVersion string
	// APIVersions are what it serves beyond Kubernetes' own stable APIs, as "group/version" or "group/version/Kind".
	APIVersions []string
}

// Options describe one installation of Argo CD and one destination. The zero value is a default install of Argo CD 3.4.
type Options struct {
	Tools
	Capabilities
	// ArgoVersion is from "2.14". Without its patch number it stands for the newest patch.
	// The default is the one that a workload among the Objects runs, or else "3.4".
	ArgoVersion string
	// Objects are searched for argocd-cm and Argo CD's other ConfigMaps, for AppProjects and for repository Secrets.
	Objects []*unstructured.Unstructured
	// Sources has the directory that holds a copy of a Git repository, by its URL. Any
	// branch then means the files as they are, without those that Git ignores.
	Sources map[string]string
}

// Environment is all that a render depends on besides the Application. It is safe for concurrent use.
type Environment struct {
	server reposerver.Environment
}

// NewEnvironment returns an error if an option is not valid.
func NewEnvironment(opts Options) (*Environment, error) {
	argo := argocd.FromObjects(opts.Objects)
	server, err := reposerver.New(charts.Tools(opts.Tools), cmp.Or(opts.ArgoVersion, argo.Version), opts.KubeVersion, opts.APIVersions)
	if err != nil {
		return nil, err
	}
	server.Argo = argo
	if server.Checkouts, err = checkouts.New(nil, opts.Sources, server.Charts.Fetcher); err != nil {
		return nil, err
	}
	return &Environment{server}, nil
}

// Result is what an Application renders.
type Result struct {
	// Objects are in the order of the sources. Of two with one name, only the later source's is there.
	Objects []Object
	// Rules are the ignore rules that the objects need, in the Application's mode of applying and comparing.
	Rules rule.Set
	// Complete is set if every source was rendered. Otherwise a finding says why not.
	Complete bool
	Findings []finding.Finding
}

// Object is one rendered object, without Argo CD's tracking marks. Its random values are real ones, made for this render.
type Object struct {
	*unstructured.Unstructured
	// Source is the index of the source that it comes from, and Template the chart's file, if it is from a chart.
	Source   int
	Template string
	// Generated has the JSON pointers of the fields that get another value in each render.
	Generated []string
}

// Render renders an Application. What is wrong with it is in the result's findings; an error means a cancelled context.
func Render(ctx context.Context, application *argov1.Application, environment *Environment) (*Result, error) {
	server := environment.server
	apply := analysis.Apply{Mode: server.Argo.ModeOf(application, server.Version), Choice: analysis.FixedMode}
	work := charts.Work{Tasks: job.Analyse | job.ListIgnored | job.RenderPlainly, ClusterDrift: true, Apply: apply}
	rendering := server.Render(ctx, application, func(*reposerver.Source) charts.Work { return work })
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}

	findings := rendering.Findings
	at := report.Place{Object: finding.Object{Kind: "Application", Namespace: application.Namespace, Name: application.Name}}
	for i, source := range rendering.Sources {
		findings = append(findings, source.Problems(server.Version, at.At(argocd.SourceField(&application.Spec, i)))...)
	}
	generated := map[manifest.Key][]string{}
	for _, field := range rendering.Ignored {
		if field.Generated {
			generated[field.Object] = append(generated[field.Object], field.Field)
		}
	}

	result := &Result{Rules: rendering.Rules, Complete: rendering.IsWhole() && len(rendering.Sources) > 0, Findings: finding.Sorted(findings)}
	for _, o := range rendering.Objects {
		result.Objects = append(result.Objects, Object{
			Unstructured: &unstructured.Unstructured{Object: jsontree.Clone(o.Content)},
			Source:       rendering.SourceOf[o.Ref()], Template: o.Template, Generated: generated[o.Key],
		})
	}
	return result, nil
}

// ServeWorker is [ignoregen.ServeWorker] for the Workers of [Tools]. Such a worker also runs kustomize, and the
// templates of ApplicationSets. With one that serves only charts, those run in the calling process.
func ServeWorker(in io.Reader, out io.Writer) error {
	return worker.Serve(in, out, job.Routine, appset.Routine, reposerver.KustomizeRoutine)
}
