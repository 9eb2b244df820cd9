package render

import (
	"slices"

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
)

// HelmOf returns the Helm that a version of Argo CD has. Without a version, that is Helm 3.
func HelmOf(argoVersion string) Helm {
	argo, err := version.ParseGeneric(argoVersion)
	if err == nil && argo.AtLeast(version.MajorMinor(3, 5)) {
		return Helm4
	}
	return Helm3
}

// String returns "Helm 3" or "Helm 4".
func (h Helm) String() string {
	if h == Helm4 {
		return "Helm 4"
	}
	return "Helm 3"
}

// version is what templates see as .Capabilities.HelmVersion.Version.
func (h Helm) version() string {
	if h == Helm4 {
		return "v4.2.1"
	}
	return "v3.19.4"
}

// isAssumedByOneHelm reports whether one Helm takes an API for granted, and the other does not.
// Each assumes all API versions that its Kubernetes library knows, and Helm 4 has a newer library.
func isAssumedByOneHelm(api string) bool {
	return slices.Contains(Helm3.ownAPIs(), api) || slices.Contains(Helm4.ownAPIs(), api)
}

// ownAPIs are the API versions that this Helm assumes and the other does not.
func (h Helm) ownAPIs() []string {
	if h == Helm4 {
		return []string{"scheduling.k8s.io/v1alpha2", "storagemigration.k8s.io/v1beta1"}
	}
	return []string{
		"autoscaling/v2beta1", "autoscaling/v2beta2", "scheduling.k8s.io/v1alpha1", "storagemigration.k8s.io/v1alpha1",
	}
}

// assumedAPIs returns the API versions that `helm template` assumes of any cluster.
func (h Helm) assumedAPIs() []string {
	// Our own Kubernetes library is newer than that of either.
	newer := []string{"lifecycle.k8s.io/v1alpha1", "scheduling.k8s.io/v1alpha3", "storagemigration.k8s.io/v1"}
	shared := slices.DeleteFunc(slices.Clone(chartutil.DefaultVersionSet), func(api string) bool {
		return isAssumedByOneHelm(api) || slices.Contains(newer, api)
	})
	return append(shared, h.ownAPIs()...)
}
