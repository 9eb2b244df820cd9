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

	"github.com/argobridge/argobridge/internal/jsontree"
)

// stableKinds has each "group/version/Kind" of Kubernetes' stable APIs, with the minor version that brought it.
var stableKinds = sync.OnceValue(func() map[string]int {
	kinds := map[string]int{
		"apiextensions.k8s.io/v1/CustomResourceDefinition": 0, "apiregistration.k8s.io/v1": 0, "apiregistration.k8s.io/v1/APIService": 0,
	}
	own := runtime.NewScheme() // the shared one has whatever the program has added
	utilruntime.Must(scheme.AddToScheme(own))
	for gvk := range own.AllKnownTypes() {
		object, _ := own.New(gvk)                                                                        // it is known
		if _, isObject := object.(metav1.Object); !isObject || strings.ContainsAny(gvk.Version, "ab_") { // alpha, beta, __internal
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

// builtInKinds returns what Argo CD tells Helm of any cluster of that version, and Helm alone does not assume.
func builtInKinds(version chartutil.KubeVersion) []string {
	minor, _ := strconv.Atoi(version.Minor) // Helm made it from a number
	var kinds []string
	for _, kind := range jsontree.Keys(stableKinds()) {
		if stableKinds()[kind] <= minor {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// HasAPI is .Capabilities.APIVersions.Has, and records what a template asks for in vain.
func (s *steering) HasAPI(served interface{ Has(string) bool }, api string) bool {
	if served.Has(api) {
		return true
	}
	if !isNotes(s.template) {
		s.trace.AbsentAPIs = append(s.trace.AbsentAPIs, api)
	}
	return false
}
