package tracking

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// OwnerKind is what manages an object.
type OwnerKind string

// The kinds of owner.
const (
	OwnerApplication   OwnerKind = "Application"
	OwnerHelmRelease   OwnerKind = "HelmRelease"
	OwnerKustomization OwnerKind = "Kustomization"
	// OwnerHelm is a Helm release that Flux does not drive.
	OwnerHelm OwnerKind = "Helm"
)

// Owner is an Argo CD Application, a Flux object or a plain Helm release.
type Owner struct {
	Kind      OwnerKind `json:"kind"`
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
}

// String returns "Kind namespace/name".
func (o Owner) String() string {
	return finding.Object{Kind: string(o.Kind), Namespace: o.Namespace, Name: o.Name}.String()
}

const helmNameAnnotation = "meta.helm.sh/release-name"

// Owners returns who claims a live object, Argo CD first. There are several
// while a cut-over is half done, and none for an object that a controller made.
func (c Config) Owners(object *unstructured.Unstructured) []Owner {
	var owners []Owner
	if application, ok := c.Read(object); ok {
		owners = append(owners, Owner{Kind: OwnerApplication, Namespace: application.Namespace, Name: application.Name})
	}
	if inheritsMarks(object) {
		return owners
	}
	// Flux's releases have Helm's marks too, so those count only where Flux's are absent.
	release := fluxOwner(object, OwnerHelmRelease, "helm.toolkit.fluxcd.io")
	if release.Name == "" {
		release = helmOwner(object)
	}
	kustomization := fluxOwner(object, OwnerKustomization, "kustomize.toolkit.fluxcd.io")
	for _, owner := range []Owner{release, kustomization} {
		if owner.Name != "" {
			owners = append(owners, owner)
		}
	}
	return owners
}

// fluxOwner reads the labels that the Flux controller of an API group writes.
func fluxOwner(object *unstructured.Unstructured, kind OwnerKind, group string) Owner {
	return Owner{Kind: kind, Namespace: label(object, group+"/namespace"), Name: label(object, group+"/name")}
}

func helmOwner(object *unstructured.Unstructured) Owner {
	return Owner{
		Kind:      OwnerHelm,
		Namespace: annotation(object, "meta.helm.sh/release-namespace"),
		Name:      annotation(object, helmNameAnnotation),
	}
}

// inheritsMarks reports whether the object was made from another one, whose labels and annotations it may carry.
func inheritsMarks(object *unstructured.Unstructured) bool {
	// Endpoints get their Service's labels without an owner reference.
	isEndpoints := object.GetAPIVersion() == "v1" && object.GetKind() == "Endpoints"
	mirrorsService := isEndpoints && annotation(object, helmNameAnnotation) == ""
	return mirrorsService || len(object.GetOwnerReferences()) > 0
}

// CheckOwners reports each object that more than one owner claims.
func (c Config) CheckOwners(objects []*unstructured.Unstructured) []finding.Finding {
	var findings report.List
	for _, object := range objects {
		var names []string
		for _, owner := range c.Owners(object) {
			names = append(names, owner.String())
		}
		if len(names) > 1 {
			findings.Warn(finding.SharedOwnership, placeIn(object, "/metadata"),
				"The object has the marks of %s. If both still run, they undo each other's changes: "+
					"finish the cut-over. Old marks that linger after it are harmless.", strings.Join(names, " and "))
		}
	}
	return finding.Sorted(findings)
}
