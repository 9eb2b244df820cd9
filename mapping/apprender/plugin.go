package apprender

import (
	"context"
	"io/fs"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/chart/analysis"
	"github.com/argobridge/argobridge/internal/chart/job"
	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
)

// PluginFunc renders an Application of one config management plugin. It has to be safe for concurrent use.
//
// The plugin is trusted to keep the live value of each Generated field, so no ignore rule is asked for. A result that
// is not Complete counts as not checked, for the reason in its first finding. An error is a render that Argo CD would fail too.
type PluginFunc func(context.Context, PluginRequest) (*Result, error)

// PluginRequest is what a [PluginFunc] has to work with.
type PluginRequest struct {
	Application *argov1.Application
	Tools
	Capabilities
	// Offline is set if no repository may be fetched.
	Offline bool
	// Open returns the files of a Git repository, from the working directory if that is a copy of it.
	Open func(ctx context.Context, repoURL, revision string) (fs.FS, error)
}

func (r Repository) newPlugins() map[string]reposerver.Plugin {
	plugins := map[string]reposerver.Plugin{}
	for name, newPlugin := range r.Plugins {
		plugins[name] = r.adapt(newPlugin())
	}
	return plugins
}

func (r Repository) adapt(render PluginFunc) reposerver.Plugin {
	return func(ctx context.Context, application *argov1.Application, server reposerver.Environment) (*job.Result, bool, error) {
		request := PluginRequest{
			Application: application, Tools: r.Tools, Offline: r.Offline, KubeVersion: server.KubeVersion, APIVersions: server.APIVersions,
			Open: func(ctx context.Context, repoURL, revision string) (fs.FS, error) {
				source := argov1.ApplicationSource{RepoURL: repoURL, TargetRevision: revision}
				checkout, err := server.Checkouts.Open(ctx, server.Locate(source, application.Spec.Project))
				return checkout.Files, err
			},
		}
		request.Fetcher = server.Charts.Fetcher
		rendered, err := render(ctx, request)
		if err != nil {
			return nil, false, err
		}
		result := &job.Result{Findings: rendered.Findings}
		for _, object := range rendered.Objects {
			o := manifest.New(object.Object, object.Template, application.Spec.Destination.Namespace)
			result.Objects = append(result.Objects, o)
			for _, pointer := range object.Generated {
				field := analysis.Varying{Object: o.Key, Field: pointer, Path: pointer, Other: jsontree.At(o.Content, pointer)}
				if o.Is("", "Secret") {
					field.Content = analysis.Password
				}
				result.Varying = append(result.Varying, field)
			}
		}
		return result, rendered.Complete, nil
	}
}
