package tracking

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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
		owners = append(owners, Owner{OwnerApplication, application.Namespace, application.Name})
	}
	if inheritsMarks(object) {
		return owners
	}
	byLabels := func(kind OwnerKind, group string) Owner {
		return Owner{kind, label(object, group+"/namespace"), label(object, group+"/name")}
	}
	release := byLabels(OwnerHelmRelease, "helm.toolkit.fluxcd.io")
	if release.Name == "" {
		release = Owner{OwnerHelm, annotation(object, "meta.helm.sh/release-namespace"), annotation(object, helmNameAnnotation)}
	}
	for _, owner := range []Owner{release, byLabels(OwnerKustomization, "kustomize.toolkit.fluxcd.io")} {
		if owner.Name != "" {
			owners = append(owners, owner)
		}
	}
	return owners
}

// inheritsMarks reports whether the object was made from another one, whose labels and annotations it may carry.
func inheritsMarks(object *unstructured.Unstructured) bool {
	// Endpoints get their Service's labels without an owner reference.
	isMirror := object.GetAPIVersion() == "v1" && object.GetKind() == "Endpoints" && annotation(object, helmNameAnnotation) == ""
	return isMirror || len(object.GetOwnerReferences()) > 0
}

// CheckOwners reports each object that more than one owner claims.
func (c Config) CheckOwners(objects []*unstructured.Unstructured) []Finding {
	var findings []Finding
	for _, object := range objects {
		var names []string
		for _, owner := range c.Owners(object) {
			names = append(names, owner.String())
		}
		if len(names) > 1 {
			findings = append(findings, Finding{
				Code: finding.SharedOwnership, Severity: finding.Warning, Object: finding.ObjectOf(object), Field: "/metadata",
				Message: "The object has the marks of " + strings.Join(names, " and ") + ". If both still run, they undo each other's changes: " +
					"finish the cut-over. Old marks that linger after it are harmless.",
			})
		}
	}
	return finding.Sorted(findings)
}
