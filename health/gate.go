package health

import (
	"cmp"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argobridge/argobridge/tracking"
)

// Wait is a dependency that is not ready.
type Wait struct {
	// Release is the HelmRelease that is waited for.
	Release types.NamespacedName
	// Reason says in words why it is not ready.
	Reason string
}

// Gate returns what a release still waits for; it may go ahead if that is nothing.
// A dependency without a namespace is in the release's own. Each is found among
// the Applications by its link annotation, and has to be [PhaseReady].
func Gate(namespace string, dependsOn []types.NamespacedName, applications []argov1.Application) []Wait {
	var waits []Wait
	for _, dependency := range dependsOn {
		dependency.Namespace = cmp.Or(dependency.Namespace, namespace)
		state := StateOf(applicationOf(dependency, applications))
		if state.Phase != PhaseReady {
			waits = append(waits, Wait{Release: dependency, Reason: strings.TrimSpace(state.Message)})
		}
	}
	return waits
}

// applicationOf returns the last Application that links to the release, or nil.
func applicationOf(release types.NamespacedName, applications []argov1.Application) *argov1.Application {
	var found *argov1.Application
	for i := range applications {
		if linked, ok := tracking.Link(&applications[i]); ok && linked == release {
			found = &applications[i]
		}
	}
	return found
}
