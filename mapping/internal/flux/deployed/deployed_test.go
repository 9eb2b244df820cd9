package deployed

import (
	"fmt"
	"testing"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func TestStatus(t *testing.T) {
	const ready = "conditions: [{type: Ready, status: 'True'}], history: [{chartVersion: 1.0.0, status: deployed}]"
	for status, want := range map[string]string{
		"":                                "Flux has not reconciled it yet, lags: false",
		"observedGeneration: 2, " + ready: ", lags: false",
		"observedGeneration: 1, " + ready: "Flux has not reconciled its latest spec yet, lags: false",
		"observedGeneration: 2, lastAttemptedRevision: 2.0.0, " + ready:         ", lags: true",
		"conditions: [{type: Ready, status: 'False', reason: Why, message: x}]": "Why, lags: false",
	} {
		s := Of(testkit.Object("kind: HelmRelease, metadata: {generation: 2}, status: {" + status + "}"))
		testkit.Equal(t, status, want, fmt.Sprintf("%s, lags: %t", s.NotReady(), s.LagsBehind()))
	}
}

func TestApplies(t *testing.T) {
	parent := testkit.Object("status: {inventory: {entries: [{id: shop_web_apps_Deployment}, {id: _a__b_rbac.authorization.k8s.io_ClusterRole}]}}")
	for key, want := range map[manifest.Key]bool{
		{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"}:    true,
		{Group: "apps", Kind: "Deployment", Namespace: "other", Name: "web"}:   false,
		{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole", Name: "a:b"}: true,
	} {
		testkit.Equal(t, key.Name, want, Applies(parent, key))
	}
}
