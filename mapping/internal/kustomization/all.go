package kustomization

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/parallel"
	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/internal/argo/inspect"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// Input is what [ProjectAll] works on.
type Input struct {
	Source *fluxrepo.Set
	// Releases are those of Source, in its order. They get their waves anew, and a tenant's get its project.
	Releases []*mapping.Release
	// Applications are those that exist.
	Applications []*unstructured.Unstructured
	Options      mapping.Options
	// RootPath is where the directory that was walked lies in the repository of Options.Git. It is empty if that is the top.
	RootPath string
	// Impersonation says that Argo CD syncs as the service accounts that its projects name.
	Impersonation    bool
	SkipClusterDrift bool
	// Plugin is set if package plugin renders the Applications.
	Plugin *Plugin
}

// conversion is what the Kustomizations of one walk share.
type conversion struct {
	Input
	settings *policy.Settings
	store    *fluxobject.Store
	builds   []fluxrepo.Build
	// instance is the spec of the Flux Operator's FluxInstance, or nil.
	instance map[string]any
	// trees has the files of each local copy of a source.
	trees       sync.Map
	secretUsers func() map[string]users
}

func (c *conversion) treeOf(folder string) fs.FS {
	tree, _ := c.trees.LoadOrStore(folder, worktree.Open(folder, worktree.Options{}))
	return tree.(fs.FS)
}

// ProjectAll projects each Kustomization of a walk, parents first. It returns an error only if a lookup fails.
func ProjectAll(ctx context.Context, input Input) ([]*Projection, *Tenants, error) {
	c, err := newConversion(input)
	if err != nil {
		return nil, nil, err
	}
	var all, applying []*Projection
	for _, build := range c.builds {
		p := newProjection(c, build)
		if p.sortObjects(); !p.Idle {
			applying = append(applying, p)
		}
		// Nothing says that an entry directory has a Kustomization, so one is assumed only if it has work to do.
		if !p.Idle || build.Kustomization != nil {
			all = append(all, p)
		}
	}
	subjects := c.name(applying)
	if c.Plugin != nil {
		applying[0].ApplicationName = c.Plugin.Root
	}
	_, err = parallel.Map(ctx, applying, func(p *Projection) (*Projection, error) {
		if err := p.project(ctx); err != nil {
			return nil, fmt.Errorf("%s: %w", p.Place.Object, err)
		}
		return p, nil
	})
	if err != nil {
		return nil, nil, err
	}
	if c.settings.HarnessEnvironment != "" {
		policy.LabelForHarness(subjects, c.settings.HarnessEnvironment)
	}
	reportSharedObjects(applying)
	c.assignWaves(applying)
	tenants := c.confineTenants(applying)
	for _, p := range all {
		p.decide()
	}
	return all, tenants, nil
}

// SettingsOf returns an error for an option that is not valid.
func SettingsOf(opts mapping.Options, forPlugin bool) (*policy.Settings, error) {
	// The two types of options have the same fields.
	options := policy.Options{ForPlugin: forPlugin}
	if err := json.Unmarshal([]byte(jsontree.Canonical(opts)), &options); err != nil {
		return nil, err
	}
	return policy.NewSettings(options)
}

func newConversion(input Input) (*conversion, error) {
	settings, err := SettingsOf(input.Options, input.Plugin != nil)
	if err != nil {
		return nil, err
	}
	set := input.Source
	c := &conversion{Input: input, settings: settings, builds: set.Builds(), store: &fluxobject.Store{
		Objects: set,
		OriginOf: func(object *unstructured.Unstructured) fluxobject.Origin {
			return fluxobject.Origin(set.Origin(object))
		},
	}}
	c.secretUsers = sync.OnceValue(c.findSecretUsers)
	for object := range c.appliedObjects {
		if instance := instanceIn(object); instance != nil {
			c.instance = instance
		}
	}
	return c, nil
}

// instanceIn returns the spec of a FluxInstance, or nil.
func instanceIn(object *unstructured.Unstructured) map[string]any {
	// The chart flux-instance has that spec in its values.
	if values := jsontree.Get[map[string]any](object.Object, "spec", "values", "instance"); values["distribution"] != nil {
		return values
	}
	if object.GetKind() == "FluxInstance" {
		return jsontree.Get[map[string]any](object.Object, "spec")
	}
	return nil
}

func (c *conversion) appliedObjects(yield func(*unstructured.Unstructured) bool) {
	for _, build := range c.builds {
		for _, applied := range build.Objects {
			if !yield(applied.Object) {
				return
			}
		}
	}
}

// name comes after the releases have their names. A Kustomization often has the name of the release in
// it, and yields even if that release is blocked, so that no name depends on what converts today.
func (c *conversion) name(projections []*Projection) []*policy.Subject {
	existing, isReleasesName := slices.Clone(c.Applications), map[string]bool{}
	for _, release := range c.Releases {
		isReleasesName[release.Name] = true
		if release.Application != nil {
			taken := &unstructured.Unstructured{}
			taken.SetName(release.Application.Name)
			existing = append(existing, taken)
		}
	}
	subjects := make([]*policy.Subject, len(projections))
	for i, p := range projections {
		if isReleasesName[p.Key().Name] {
			p.NameSuffix = "-manifests"
		}
		subjects[i] = &p.Subject
	}
	policy.AssignClusters(subjects, c.settings)
	policy.AssignNames(subjects, existing, c.settings)
	return subjects
}

func reportSharedObjects(projections []*Projection) {
	inventories := make([]inspect.Inventory, len(projections))
	for i, p := range projections {
		inventories[i] = inspect.Inventory{Owner: p.Place.Object.String(), Destination: p.Cluster}
		for _, o := range p.kept {
			inventories[i].Add(o.Object)
		}
	}
	for i, findings := range inspect.SharedObjects(inventories) {
		projections[i].Findings = append(projections[i].Findings, findings...)
	}
}
