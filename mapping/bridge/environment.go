package bridge

import (
	"path"
	"testing/fstest"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
	"github.com/argobridge/argobridge/mapping/internal/argo/repository"
	"github.com/argobridge/argobridge/mapping/internal/flux/access"
	"github.com/argobridge/argobridge/naming"
)

func newEnvironment(opts Options) (reposerver.Environment, error) {
	return reposerver.New(charts.Tools(opts.Tools), "", opts.KubeVersion, opts.APIVersions)
}

// environmentOf adds what Argo CD will have once a release is committed: its files, and credentials like those of Flux.
func environmentOf(server reposerver.Environment, release *mapping.Release, logins *subchartLogins) reposerver.Environment {
	chart := release.Chart
	server.Version, _ = argocd.ParseVersion(chart.ArgoVersion) // The projection has checked it.
	server.Confidential, server.SubchartCredentials = chart.Confidential, logins.complete
	server.Credentials = func(source *fetch.Source) {
		if repository.SameOrigin(source.URL, chart.URL) {
			source.Credentials, source.PlainHTTP = access.Credentials(chart.Credentials), chart.PlainHTTP
			source.Credentials.PassToOtherHosts = chart.PassCredentials
		}
	}

	isInGit := chart.Kind == mapping.SourceGit
	if isInGit && chart.Folder != "" {
		server.Checkouts = server.Checkouts.With(chart.URL, worktree.Open(chart.Folder, worktree.Options{}))
	}
	if len(release.Files) == 0 {
		return server
	}

	output, files := release.FilesAt, map[string][]byte{}
	for name, content := range release.Files {
		files[path.Join(output.Path, name)] = content
	}
	// Of the output's repository nothing else is needed, unless the chart is read from it.
	holdsChart := isInGit && naming.CanonicalURL(chart.URL) == naming.CanonicalURL(output.URL)
	if !holdsChart || chart.Folder == "" && (len(server.Charts.LocalCopies(fetch.Source{Chart: chart.Name})) > 0) {
		server.Checkouts = server.Checkouts.With(output.URL, fstest.MapFS{})
	}
	server.Checkouts = server.Checkouts.WithUnpushed(output.URL, files)
	return server
}
