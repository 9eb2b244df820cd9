package apprender

import (
	"context"
	"io"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/apptree"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
)

// Root is where a tree of Applications starts: a file with Applications or ApplicationSets, or a
// directory that a person or another tool applies. The other fields are for a directory with a chart.
type Root struct {
	Path        string
	ValuesFiles []string
	// Set has values as NAME=VALUE, in the form of Helm's --set.
	Set []string
	// ReleaseName defaults to the directory's name, and Namespace to "argocd".
	ReleaseName, Namespace string
}

// Repository says how to read a repository of Applications. The file .argobridge.yaml at its top has the defaults.
type Repository struct {
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// Roots default to each file, kustomization and chart under the paths that has Applications, and that nothing else renders.
	Roots []Root
	// Exclude has the paths that are not searched. In them * stands for any part of a name, and ** for any directories.
	Exclude []string
	// Sources has the directory that holds a copy of a Git repository, by its URL.
	// The checkout that holds the input needs no entry: it is known by its remotes.
	Sources map[string]string
	// Offline fetches no Git repository, and no chart unless a Fetcher is given.
	Offline bool
	// ArgoVersion is as in [Options]. The default is the version that the input installs, and otherwise 3.4.
	ArgoVersion string
	// Plugins render the Applications of config management plugins, by their names. Each is made anew for each revision.
	Plugins map[string]func() PluginFunc
	Capabilities
	// Without a Fetcher, the CacheDir of the tools keeps the charts too.
	Tools
}

// Node is an Application that Argo CD gets from a repository.
type Node struct {
	Application *argov1.Application
	// ApplicationSet is the name of the set that generates it, if any.
	ApplicationSet string
	// File and Line are where a person edits it.
	File string
	Line int
	// Children are the Applications that it renders, or that the sets do which it renders.
	Children []Node
}

// Tree follows the roots under some paths to all their Applications. The findings say what could not be read or expanded.
// An error means bad options, a path that cannot be read, or a cancelled context.
func Tree(ctx context.Context, paths []string, repository Repository) ([]Node, []finding.Finding, error) {
	input, err := apptree.Open(repository.Input(paths))
	if err != nil {
		return nil, nil, err
	}
	tree, err := input.Head(ctx)
	if err != nil {
		return nil, nil, err
	}
	findings := tree.Findings
	for _, node := range tree.Nodes() {
		findings = append(findings, tree.ProblemsOf(node)...)
	}
	for _, app := range tree.Applications() {
		if app.ChildrenUnknown {
			var unknown report.List
			unknown.Warn(finding.NotChecked, report.Place{Object: finding.ObjectOf(app.Object)},
				"The Application does not render, so its children are missing from the tree. Render it to see why.")
			findings = append(findings, tree.Place(app.Node, unknown)...)
		}
	}
	return nodesOf(tree, tree.Roots), finding.Sorted(findings), nil
}

func nodesOf(tree *apptree.Tree, nodes []*apptree.Node) (all []Node) {
	for _, node := range nodes {
		for _, app := range node.Applications {
			if app.IsBootstrap {
				all = append(all, nodesOf(tree, app.Children)...)
				continue
			}
			public := Node{Application: app.Typed, ApplicationSet: node.SetName(), Children: nodesOf(tree, app.Children)}
			public.File, public.Line = tree.Locate(node, "")
			all = append(all, public)
		}
	}
	return all
}

// Input is how the packages of this module that take a Repository pass it on. Its result is of no use outside them.
func (r Repository) Input(paths []string) apptree.Options {
	settings := apptree.Settings{Exclude: r.Exclude, ArgoVersion: r.ArgoVersion, KubeVersion: r.KubeVersion, APIVersions: r.APIVersions}
	for _, root := range r.Roots {
		settings.Roots = append(settings.Roots, apptree.Root(root))
	}
	return apptree.Options{
		Paths: paths, Stdin: r.Stdin, Sources: r.Sources, Tools: charts.Tools(r.Tools), Offline: r.Offline,
		Settings: settings, NewPlugins: r.newPlugins,
	}
}
