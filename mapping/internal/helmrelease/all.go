package helmrelease

import (
	"context"
	"fmt"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/parallel"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/fluxobject"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// Input is what [ProjectAll] works on.
type Input struct {
	HelmReleases []*unstructured.Unstructured
	// Applications are those that exist.
	Applications []*unstructured.Unstructured
	Store        *fluxobject.Store
	// Alone is set if other releases exist that are not given, so that nothing can be said about dependencies.
	Alone bool
}

// ProjectAll projects each HelmRelease, in order. It returns an error only if a lookup fails.
func ProjectAll(ctx context.Context, input Input, settings *policy.Settings) ([]*Projection, error) {
	projections := make([]*Projection, len(input.HelmReleases))
	subjects := make([]*policy.Subject, len(projections))
	for i, object := range input.HelmReleases {
		if object == nil {
			return nil, fmt.Errorf("HelmRelease number %d is nil", i+1)
		}
		projections[i] = newProjection(object, input.Store, settings)
		subjects[i] = &projections[i].Subject
	}
	policy.AssignClusters(subjects, settings)
	policy.AssignNames(subjects, input.Applications, settings)

	projections, err := parallel.Map(ctx, projections, func(p *Projection) (*Projection, error) {
		if err := p.project(ctx); err != nil {
			return nil, fmt.Errorf("%s: %w", p.Place.Object, err)
		}
		return p, nil
	})
	if err != nil {
		return nil, err
	}

	if settings.HarnessEnvironment != "" {
		policy.LabelForHarness(subjects, settings.HarnessEnvironment)
	}
	if !input.Alone {
		holdNamesakes(projections)
		policy.AssignWaves(subjects)
	}
	for _, p := range projections {
		p.Decide()
	}
	return projections, nil
}

// holdNamesakes finds releases that Helm knows by one name in one place.
// Their Applications would fight over the same objects.
func holdNamesakes(projections []*Projection) {
	type place struct {
		destination argov1.ApplicationDestination
		releaseName string
	}
	byPlace := map[place][]*Projection{}
	for _, p := range projections {
		if p.Application != nil {
			at := place{p.Application.Spec.Destination, p.Chart.ReleaseName}
			byPlace[at] = append(byPlace[at], p)
		}
	}
	for _, namesakes := range byPlace {
		if len(namesakes) == 1 {
			continue
		}
		for i, p := range namesakes {
			other := namesakes[(i+1)%len(namesakes)]
			p.Findings.Hold(finding.SharedOwnership, p.self.At("/spec/releaseName"),
				"HelmRelease %s has the same Helm release name and namespace, "+
					"so both Applications would claim its objects. Keep one.", other.Key())
		}
	}
}
