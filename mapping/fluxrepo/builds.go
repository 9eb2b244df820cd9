package fluxrepo

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/source"
)

// Build is what one Flux Kustomization applies. Its objects belong to the Set and must not be changed.
type Build struct {
	// Kustomization is the object with its spec, as its parent applies it.
	// It is nil for an entry folder that no Kustomization in the repository describes.
	Kustomization *unstructured.Unstructured
	// Parent is the Kustomization that applies this one. It is zero for the entry, and for
	// the children of an entry that no Kustomization describes.
	Parent types.NamespacedName
	// KubeConfig is the Secret or ConfigMap that leads to the cluster which gets the objects.
	// It is zero for the cluster that is bootstrapped from the entry.
	KubeConfig types.NamespacedName
	// Source is where the files come from, and Path is the folder in it.
	Source finding.Object
	Path   string
	// Failed is set if there are no objects because the source is not at hand, or does not build.
	// The Set's findings say which.
	Failed bool
	// Objects are in kustomize's order, with their variables substituted and the common metadata added.
	Objects []Applied
}

// Applied is one object of a [Build]. A variable whose value is unknown or withheld
// stands in it as ${NAME}, and the origin has a finding for it.
type Applied struct {
	Object *unstructured.Unstructured
	Origin mapping.Origin
}

// Builds returns a Build for each Kustomization that a walk has met: the entry's
// first, and parents before their children. After [Read] there are none.
func (s *Set) Builds() []Build {
	builds := make([]Build, len(s.walked))
	for i, k := range s.walked {
		build := Build{
			KubeConfig: k.kubeConfig(),
			Path:       source.Clean(k.spec.Path),
			Failed:     k.build == nil || k.build.Failure != nil,
		}
		if k.entry != nil {
			build.Kustomization, build.Source = k.entry.object, k.sourceKey().ref()
		}
		if k.parent != nil {
			build.Parent = k.parent.key.namespacedName()
		}
		for _, e := range k.applied {
			build.Objects = append(build.Objects, Applied{Object: e.object, Origin: e.origin})
		}
		builds[i] = build
	}
	return builds
}
