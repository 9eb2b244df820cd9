package kustomization

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// assignWaves orders the releases and the Kustomizations together. Only dependsOn counts. Flux applies a release
// together with the objects beside it, and either may wait for the other, so those are in the same wave.
func (c *conversion) assignWaves(projections []*Projection) {
	applies := map[finding.Object]bool{}
	for _, p := range projections {
		applies[p.Place.Object] = true
	}
	var subjects []*policy.Subject
	for _, p := range projections {
		p.Needs = needsOf(p.build, applies)
		for i, ref := range p.spec.DependsOn {
			on := finding.Object{Kind: policy.KustomizationKind, Namespace: cmp.Or(ref.Namespace, p.Key().Namespace), Name: ref.Name}
			if applies[on] {
				p.Needs = append(p.Needs, policy.Need{On: on, Field: jsontree.Index("/spec/dependsOn", i)})
			}
		}
		subjects = append(subjects, &p.Subject)
	}
	policy.AssignWaves(append(subjects, c.subjectsOfReleases(applies)...))
}

func needsOf(build fluxrepo.Build, applies map[finding.Object]bool) []policy.Need {
	all := slices.Concat(needsOn(policy.HelmReleaseKind, build.AfterReleases), needsOn(policy.KustomizationKind, build.AfterKustomizations))
	// One that has nothing to apply would only add an empty wave.
	return slices.DeleteFunc(all, func(need policy.Need) bool { return need.On.Kind == policy.KustomizationKind && !applies[need.On] })
}

func needsOn(kind string, keys []types.NamespacedName) []policy.Need {
	needs := make([]policy.Need, len(keys))
	for i, key := range keys {
		needs[i].On = finding.Object{Kind: kind, Namespace: key.Namespace, Name: key.Name}
	}
	return needs
}

// subjectsOfReleases shares the releases' Applications, so that they get their waves. What
// there is to say about their dependencies has been said, so the subjects' findings are not used.
func (c *conversion) subjectsOfReleases(applies map[finding.Object]bool) []*policy.Subject {
	inherited := map[types.NamespacedName][]policy.Need{}
	for _, build := range c.builds {
		for _, applied := range build.Objects {
			if applied.Object.GetKind() == policy.HelmReleaseKind {
				inherited[client.ObjectKeyFromObject(applied.Object)] = needsOf(build, applies)
			}
		}
	}
	var subjects []*policy.Subject
	for i, helmRelease := range c.Source.Input().HelmReleases {
		subject := &policy.Subject{
			Place:       report.Place{Object: finding.ObjectOf(helmRelease)},
			Needs:       inherited[client.ObjectKeyFromObject(helmRelease)],
			Application: c.Releases[i].Application,
		}
		for _, wait := range deployed.Awaited(helmRelease, policy.HelmReleaseKind) {
			subject.Needs = append(subject.Needs, needsOn(policy.HelmReleaseKind, []types.NamespacedName{wait.On})...)
		}
		subjects = append(subjects, subject)
	}
	return subjects
}
