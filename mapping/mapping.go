package mapping

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
	"github.com/argobridge/argobridge/mapping/internal/helmrelease"
)

// Getter looks up the sources, ConfigMaps and Secrets that a HelmRelease refers
// to, always into an *unstructured.Unstructured. A controller-runtime client is
// one, and so is a fluxrepo.Set. A projection makes one lookup at a time.
type Getter interface {
	Get(ctx context.Context, key client.ObjectKey, object client.Object, opts ...client.GetOption) error
}

// OriginGetter is a Getter that knows how its objects were read. The objects of
// any other Getter are taken to be in a cluster, as Flux sees them.
type OriginGetter interface {
	Getter
	Origin(object *unstructured.Unstructured) Origin
}

// Origin says how an object was read.
type Origin struct {
	// File is the file that declares the object.
	File string
	// LineOf returns the line in File of a field, given as a JSON pointer, or 0. It may be nil.
	LineOf func(field string) int `json:"-"`
	// Texts are the YAML documents that the object was made from, as they were written: its own, and then its patches.
	Texts []string `json:"-"`
	// Folder is a local copy of what a source holds, if there is one.
	Folder string
	// Findings apply to every release that uses the object, or the key of it that they name. An error blocks it.
	Findings []finding.Finding
	// Unsubstituted is set if a ${VAR} in the object may be one that Flux would replace.
	Unsubstituted bool
	// Confidential is set if a Secret's value may have been substituted into the object.
	Confidential bool
	// Live is set if the object is from a cluster in which Flux acts on it, so that its status says what runs.
	Live bool
	// Complete is set if all that the object refers to was looked up in its cluster.
	// What is not among the objects then does not exist.
	Complete bool
	// After lists the releases that a HelmRelease waits for through its parent Kustomizations.
	After []types.NamespacedName
	// KubeConfig is the Secret or ConfigMap with which a parent sends the object to another cluster.
	KubeConfig types.NamespacedName
}

// Input is a set of releases to project together.
type Input struct {
	HelmReleases []*unstructured.Unstructured
	// Applications are those that exist. One that links to a release keeps its
	// name, unless it deploys to another cluster. No other release takes a name of theirs.
	// It also becomes the release's Existing, which shows the generated fields that an upgrade adds.
	Applications []*unstructured.Unstructured
	Objects      Getter
}

// Project projects one HelmRelease. What is wrong with the release is in the
// result's findings; an error means bad options or a failed lookup.
func Project(ctx context.Context, helmRelease *unstructured.Unstructured, objects Getter, opts Options) (*Release, error) {
	input := helmrelease.Input{HelmReleases: []*unstructured.Unstructured{helmRelease}, Alone: true}
	releases, err := project(ctx, input, objects, opts)
	if err != nil {
		return nil, err
	}
	return releases[0], nil
}

// ProjectAll projects many HelmReleases, keeps their Applications' names apart
// and turns their dependencies into sync waves. The result is in input order.
func ProjectAll(ctx context.Context, input Input, opts Options) ([]*Release, error) {
	all := helmrelease.Input{HelmReleases: input.HelmReleases, Applications: input.Applications}
	return project(ctx, all, input.Objects, opts)
}

func project(ctx context.Context, input helmrelease.Input, objects Getter, opts Options) ([]*Release, error) {
	settings, err := opts.settings()
	if err != nil {
		return nil, err
	}
	if objects == nil && len(input.HelmReleases) > 0 {
		return nil, errors.New("there is no Getter to look up sources with")
	}
	input.Store = storeOf(objects)
	projections, err := helmrelease.ProjectAll(ctx, input, settings)
	if err != nil {
		return nil, err
	}
	releases := make([]*Release, len(projections))
	for i, projection := range projections {
		releases[i] = newRelease(projection)
	}
	return releases, nil
}

func storeOf(objects Getter) *fluxobject.Store {
	store := &fluxobject.Store{Objects: objects}
	if origins, ok := objects.(OriginGetter); ok {
		store.OriginOf = func(object *unstructured.Unstructured) fluxobject.Origin {
			return fluxobject.Origin(origins.Origin(object))
		}
	}
	return store
}
