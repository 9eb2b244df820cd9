package render

import (
	"strconv"
	"strings"
	"sync"

	"helm.sh/helm/v3/pkg/chartutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// stableKinds has each "group/version/Kind" of Kubernetes' stable APIs, with the minor version that brought it.
var stableKinds = sync.OnceValue(func() map[string]int {
	// Every cluster serves these, but client-go has no types for them.
	kinds := map[string]int{
		"apiextensions.k8s.io/v1/CustomResourceDefinition": 0,
		"apiregistration.k8s.io/v1":                        0,
		"apiregistration.k8s.io/v1/APIService":             0,
	}
	// The shared scheme will not do, because the importing program may have added to it.
	builtIn := runtime.NewScheme()
	utilruntime.Must(scheme.AddToScheme(builtIn))
	for gvk := range builtIn.AllKnownTypes() {
		object, _ := builtIn.New(gvk) // This cannot fail for a known type.
		_, isObject := object.(metav1.Object)
		isStable := !strings.ContainsAny(gvk.Version, "ab_") // That rules out alpha, beta and __internal.
		if !isObject || !isStable {
			continue
		}
		since := 0
		if dated, ok := object.(interface{ APILifecycleIntroduced() (int, int) }); ok {
			_, since = dated.APILifecycleIntroduced()
		}
		kinds[gvk.GroupVersion().String()+"/"+gvk.Kind] = since
	}
	return kinds
})

// builtInKinds returns the kinds that any cluster of that version serves.
// Argo CD passes these to Helm, which by itself assumes only their API versions.
func builtInKinds(version chartutil.KubeVersion) []string {
	minor, _ := strconv.Atoi(version.Minor) // Helm made it from a number.
	var kinds []string
	for _, kind := range jsontree.Keys(stableKinds()) {
		if stableKinds()[kind] <= minor {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// HasAPI replaces .Capabilities.APIVersions.Has, and records what a template asks for in vain.
func (s *steering) HasAPI(served interface{ Has(string) bool }, api string) bool {
	s.trace.HelmSpecific = s.trace.HelmSpecific || isAssumedByOneHelm(api)
	if served.Has(api) {
		return true
	}
	if !isNotes(s.template) {
		s.trace.AbsentAPIs = append(s.trace.AbsentAPIs, api)
	}
	return false
}
