package policy

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/tracking"
)

// The kinds of Flux object that an Application can be made from.
const (
	HelmReleaseKind   = "HelmRelease"
	KustomizationKind = "Kustomization"
)

// KustomizationAnnotation has the NAMESPACE/NAME of the Flux Kustomization that an Application was made from.
const KustomizationAnnotation = "argobridge.github.io/kustomization"

// LinkOf returns the Flux object that an Application was made from.
func LinkOf(application metav1.Object) (from finding.Object, linked bool) {
	if release, linked := tracking.Link(application); linked {
		return finding.Object{Kind: HelmReleaseKind, Namespace: release.Namespace, Name: release.Name}, true
	}
	namespace, name, linked := strings.Cut(application.GetAnnotations()[KustomizationAnnotation], "/")
	if !linked {
		return finding.Object{}, false
	}
	return finding.Object{Kind: KustomizationKind, Namespace: namespace, Name: name}, true
}

func linkAnnotation(kind string) string {
	if kind == KustomizationKind {
		return KustomizationAnnotation
	}
	return tracking.LinkAnnotation
}

// link returns what [LinkOf] gives for the subject's Application. An object of any other kind was meant as a HelmRelease.
func (s *Subject) link() finding.Object {
	link := s.Place.Object
	if link.Kind != KustomizationKind {
		link.Kind = HelmReleaseKind
	}
	return link
}
