// Package mapping projects Flux HelmReleases into Argo CD Applications.
//
// It neither fetches nor renders, so its Applications have no ignore rules and
// do not sync by themselves until [Release.Attach] gives them some. Package
// bridge does all of it in one call.
package mapping

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/parallel"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Finding is something to know or fix. It has a stable Code, a Severity, the
// Object, the Field as a JSON pointer, the File, and a Message with the remedy.
type Finding = finding.Finding

// Severity says how much a Finding matters.
type Severity = finding.Severity

// ObjectRef is the Kind, Namespace and Name of the object that a Finding is about.
type ObjectRef = finding.Object

// The severities of a Finding.
const (
	SeverityInfo    = finding.Info
	SeverityWarning = finding.Warning
	SeverityError   = finding.Error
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
	File string
	// Folder is a local copy of what a source holds, if there is one.
	Folder string
	// Findings apply to every release that uses the object, or the key of it that they name. An error blocks it.
	Findings []Finding
	// Unsubstituted is set if a ${VAR} in the object may be one that Flux would replace.
	Unsubstituted bool
	// Confidential is set if a Secret's value may have been substituted into the object.
	Confidential bool
	// After lists the releases that a HelmRelease waits for through its parent Kustomizations.
	After []types.NamespacedName
	// KubeConfig is the Secret or ConfigMap with which a parent sends the object to another cluster.
	KubeConfig types.NamespacedName
}

// Input is a set of releases to project together.
type Input struct {
	HelmReleases []*unstructured.Unstructured
	// Applications are those that exist. One that links to a release keeps its
	// name, and no other release takes that name.
	Applications []*unstructured.Unstructured
	Objects      Getter
}

// Project projects one HelmRelease. What is wrong with the release is in the
// result's findings; an error means bad options or a failed lookup.
func Project(ctx context.Context, helmRelease *unstructured.Unstructured, objects Getter, opts Options) (*Release, error) {
	releases, err := projectEach(ctx, Input{HelmReleases: []*unstructured.Unstructured{helmRelease}, Objects: objects}, opts)
	if err != nil {
		return nil, err
	}
	releases[0].settle()
	return releases[0], nil
}

// ProjectAll projects many HelmReleases, keeps their Applications' names apart
// and turns their dependencies into sync waves. The result is in input order.
func ProjectAll(ctx context.Context, input Input, opts Options) ([]*Release, error) {
	releases, err := projectEach(ctx, input, opts)
	if err != nil {
		return nil, err
	}
	holdNamesakes(releases)
	assignWaves(releases)
	for _, release := range releases {
		release.settle()
	}
	return releases, nil
}

func projectEach(ctx context.Context, input Input, opts Options) ([]*Release, error) {
	settings, err := opts.settle()
	if err != nil {
		return nil, err
	}
	if input.Objects == nil && len(input.HelmReleases) > 0 {
		return nil, errors.New("there is no Getter to look up sources with")
	}
	releases := make([]*Release, len(input.HelmReleases))
	for i, object := range input.HelmReleases {
		if object == nil {
			return nil, fmt.Errorf("HelmRelease number %d is nil", i+1)
		}
		releases[i] = newRelease(object, input.Objects, settings)
	}
	assignNames(releases, input.Applications, settings)
	releases, err = parallel.Map(ctx, releases, func(release *Release) (*Release, error) {
		if err := release.project(ctx); err != nil {
			return nil, fmt.Errorf("%s: %w", release.self.ref, err)
		}
		return release, nil
	})
	if err != nil {
		return nil, err
	}
	if settings.HarnessEnvironment != "" {
		labelForHarness(releases, settings.HarnessEnvironment)
	}
	return releases, nil
}
