package kustomization

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/fluxrepo"
	"github.com/argobridge/argobridge/mapping/internal/policy"
)

// Accounts says which service accounts confine what Flux applies.
type Accounts struct {
	// Defaults has, for a kind of Flux, the account that an object gets if it names none.
	Defaults map[string]string
	// Admins may do anything, and so confine nothing. Each is NAMESPACE:NAME.
	Admins []string
}

// TenantOf returns the name of the account that confines a HelmRelease or a Kustomization, in its namespace, or "". The object may be nil.
func (a Accounts) TenantOf(object *unstructured.Unstructured) string {
	if object == nil {
		return ""
	}
	name := cmp.Or(jsontree.Get[string](object.Object, "spec", "serviceAccountName"), a.Defaults[object.GetKind()])
	controllers := []string{"flux-system:kustomize-controller", "flux-system:helm-controller"}
	if slices.Contains(append(controllers, a.Admins...), object.GetNamespace()+":"+name) {
		return ""
	}
	return name
}

// AccountsIn reads the installation of Flux. What a tenant applies says nothing about that.
func AccountsIn(builds []fluxrepo.Build) Accounts {
	a := Accounts{Defaults: map[string]string{}}
	for i, build := range builds {
		for _, applied := range build.Objects {
			if i == 0 || a.TenantOf(build.Kustomization) == "" {
				a.read(applied.Object)
			}
		}
	}
	a.Admins = slices.Compact(slices.Sorted(slices.Values(a.Admins)))
	return a
}

func (a *Accounts) read(object *unstructured.Unstructured) {
	if instance := instanceIn(object); jsontree.Get[bool](instance, "cluster", "multitenant") {
		account := cmp.Or(jsontree.Get[string](instance, "cluster", "tenantDefaultServiceAccount"), "default")
		a.Defaults[policy.KustomizationKind], a.Defaults[policy.HelmReleaseKind] = account, account
	}
	kind := map[string]string{"kustomize-controller": policy.KustomizationKind, "helm-controller": policy.HelmReleaseKind}[object.GetName()]
	switch {
	case object.GetKind() == "Deployment" && kind != "":
		jsontree.Walk(object.Object["spec"], "", func(_ string, value any) {
			if account, found := strings.CutPrefix(jsontree.Get[string](value), "--default-service-account="); found {
				a.Defaults[kind] = account
			}
		})
	case object.GetKind() == "ClusterRoleBinding" && jsontree.At(object.Object, "/roleRef/name") == "cluster-admin":
		for _, subject := range jsontree.Get[[]any](object.Object, "subjects") {
			if jsontree.Get[string](subject, "kind") == "ServiceAccount" {
				a.Admins = append(a.Admins, jsontree.Get[string](subject, "namespace")+":"+jsontree.Get[string](subject, "name"))
			}
		}
	}
}
