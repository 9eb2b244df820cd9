package render

import (
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/util/version"
)

// Helm is the Helm program that a render imitates.
type Helm int

const (
	// Helm3 is Helm 3 up to 3.19.4, which every Argo CD up to 3.4 has.
	Helm3 Helm = iota
	// Helm4 is Helm 4.2, which Argo CD 3.5 has, and Flux from helm-controller 1.5.5.
	Helm4
	// Helm43 is Helm 4.3.3, which Argo CD 3.6 has.
	Helm43
)

// HelmOf returns the Helm that a version of Argo CD has. Without a version, that is Helm 3.
func HelmOf(argoVersion string) Helm {
	argo, err := version.ParseGeneric(argoVersion)
	switch {
	case err != nil || !argo.AtLeast(version.MajorMinor(3, 5)):
		return Helm3
	case argo.AtLeast(version.MajorMinor(3, 6)):
		return Helm43
	}
	return Helm4
}

// String returns the name with the minor version, such as "Helm 4.2".
func (h Helm) String() string { return "Helm " + h.version()[1:strings.LastIndex(h.version(), ".")] }

// version is what templates see as .Capabilities.HelmVersion.Version.
func (h Helm) version() string { return [...]string{"v3.19.4", "v4.2.1", "v4.3.3"}[h] }

// isAssumedByOneHelm reports whether one Helm takes an API for granted, and another does not.
// Each assumes all API versions that its Kubernetes library knows.
func isAssumedByOneHelm(api string) bool {
	return slices.ContainsFunc([]Helm{Helm3, Helm4, Helm43}, func(h Helm) bool { return slices.Contains(h.ownAPIs(), api) })
}

// ownAPIs are the API versions that this Helm assumes and another does not.
func (h Helm) ownAPIs() []string {
	return [...][]string{
		Helm3:  {"autoscaling/v2beta1", "autoscaling/v2beta2", "scheduling.k8s.io/v1alpha1", "storagemigration.k8s.io/v1alpha1"},
		Helm4:  {"scheduling.k8s.io/v1alpha2", "storagemigration.k8s.io/v1beta1"},
		Helm43: {"lifecycle.k8s.io/v1alpha1", "scheduling.k8s.io/v1alpha3", "storagemigration.k8s.io/v1", "storagemigration.k8s.io/v1beta1"},
	}[h]
}

// assumedAPIs returns the API versions that `helm template` assumes of any cluster.
func (h Helm) assumedAPIs() []string {
	return append(slices.DeleteFunc(slices.Clone(chartutil.DefaultVersionSet), isAssumedByOneHelm), h.ownAPIs()...)
}
