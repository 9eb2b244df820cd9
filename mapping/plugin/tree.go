package plugin

import (
	"context"
	"slices"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argobridge/argobridge/internal/parallel"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
)

// Tree is all the Applications of the Flux repository at one revision, from one walk. It is safe for concurrent use.
type Tree struct {
	plugin   *Plugin
	revision Revision
	set      *fluxrepo.Set
	// units start with the root's.
	units       []*unit
	byObject    map[finding.Object]*unit
	projects    []*argov1.AppProject
	repository  *corev1.Secret
	hasStandIns bool
}

// Walk follows the entry to all its Kustomizations and HelmReleases. It renders no chart.
func (p *Plugin) Walk(ctx context.Context, revision Revision) (*Tree, error) {
	return p.requestOfRoot(revision).newWalk().run(ctx)
}

func (p *Plugin) requestOfRoot(revision Revision) *request {
	root := &argov1.Application{}
	root.Spec.Source = &argov1.ApplicationSource{RepoURL: p.config.RepoURL, TargetRevision: p.config.Revision}
	return &request{Plugin: p, application: root, revision: revision, own: revision}
}

// Render is [Plugin.Render] without a further walk.
func (t *Tree) Render(ctx context.Context, application *argov1.Application, cluster apprender.Capabilities) (*Rendering, error) {
	object, err := t.plugin.admit(application)
	if err != nil {
		return nil, err
	}
	u, err := t.unitOf(object)
	if err != nil {
		return nil, err
	}
	r := t.plugin.requestOfRoot(t.revision)
	r.application, r.capabilities = withOneSource(application), cluster
	return r.render(ctx, u)
}

// Source returns what the walk has read.
func (t *Tree) Source() *fluxrepo.Set { return t.set }

// Node is the Application of one Kustomization or HelmRelease.
type Node struct {
	// Kind is that of the Flux object.
	Kind string
	// Release has the Application as it is once Flux's object has gone. One that is blocked has it too.
	// Only the root has a Repository, and only a HelmRelease that is not blocked has a Chart, without values or credentials.
	mapping.Release
	// Parent is the name of the Application that renders this one. It is empty for the root.
	Parent string
}

// Nodes returns the root, the other Kustomizations with each parent before its children, and then the HelmReleases.
func (t *Tree) Nodes(ctx context.Context) ([]*Node, error) {
	parents, r := map[*unit]string{}, t.plugin.requestOfRoot(t.revision)
	for _, u := range t.units {
		for _, child := range u.Children {
			parents[child] = u.Application.Name
		}
	}
	nodes, err := parallel.Map(ctx, t.units, func(u *unit) (*Node, error) {
		release, err := r.releaseOf(ctx, u)
		return &Node{Kind: u.Object.Kind, Release: release, Parent: parents[u]}, err
	})
	if err == nil {
		nodes[0].Repository = t.repository
	}
	return nodes, err
}

// Projects returns an AppProject for each service account by which Flux confines a tenant. [Config].Projects has to list them.
func (t *Tree) Projects() (projects []*argov1.AppProject) {
	for _, project := range t.projects {
		project = project.DeepCopy()
		project.Spec.SourceRepos = slices.Concat([]string{t.plugin.config.RepoURL}, t.plugin.config.Sources)
		projects = append(projects, project)
	}
	return projects
}
