package live

import (
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/cutover"
	"github.com/argobridge/argobridge/mapping/finding"
)

const (
	theTenantsProject = "apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {namespace: argocd, name: shop-deployer-c3fd0999}"
	theArgoSettings   = "apiVersion: v1, kind: ConfigMap, metadata: {namespace: argocd, name: argocd-cm}"
)

// newTenantsWorld returns a world whose release Flux confines to a service account, and whose Argo CD impersonates.
func newTenantsWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t, worldOptions{
		spec: "serviceAccountName: deployer", movesKustomizations: true, convert: func(opts *cutover.Options) { opts.Impersonation = true },
	})
	w.create(theArgoSettings + `, data: {application.sync.impersonation.enabled: "true"}`)
	return w
}

func TestATenantGetsItsProjectBeforeItSyncs(t *testing.T) {
	w := newTenantsWorld(t)
	testkit.Equal(t, "start", standing{State: StateStarted}, w.stepOfAll(Cutover.Start)["web"])
	testkit.Equal(t, "the Application's project", testkit.Object(theTenantsProject).GetName(), w.field(theApplication, "spec", "project"))
	testkit.Equal(t, "its accounts", "[map[defaultServiceAccount:shop:deployer namespace:* server:*]]", w.field(theTenantsProject, "spec", "destinationServiceAccounts"))
}

func TestATenantNeverSyncsWithMoreRightsThanUnderFlux(t *testing.T) {
	refused := []string{finding.Tenant}
	for name, change := range map[string]func(*world){
		"without impersonation": patching(theArgoSettings, "data: null"),
		"with another account in the project": patching(theTenantsProject,
			"spec: {destinationServiceAccounts: [{server: '*', namespace: '*', defaultServiceAccount: admin}]}"),
	} {
		t.Run(name, func(t *testing.T) {
			w := newTenantsWorld(t)
			w.stepOfAll(Cutover.Start)
			change(w)
			testkit.Equal(t, "finish", standing{StateStarted, refused}, w.stepOfAll(Cutover.Finish)["web"])
			w.stepOfAll(Cutover.Undo)
			testkit.Equal(t, "another start", standing{StateFlux, refused}, w.stepOfAll(Cutover.Start)["web"])
			w.expectUntouched()
		})
	}
}
