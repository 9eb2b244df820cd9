package live

import (
	"context"
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
)

const withSettings = "status: {inventory: {entries: [{id: shop_settings__ConfigMap, v: v1}]}}"

// stepOfAll takes a step, and returns the state and the errors of each kind.
func (w *world) stepOfAll(step func(Cutover, context.Context) ([]Result, error)) map[string][]string {
	outcomes := map[string][]string{}
	for _, result := range testkit.Must(step(w.cutover, w.t.Context())) {
		outcomes[result.Kind] = []string{string(result.State)}
		for _, f := range result.Findings {
			if f.Severity == finding.Error {
				outcomes[result.Kind] = append(outcomes[result.Kind], f.Code)
			}
		}
	}
	return outcomes
}

func TestAnIdleKustomizationLeavesWithItsReleases(t *testing.T) {
	w := newWorld(t, worldOptions{movesKustomizations: true})
	testkit.Equal(t, "start", map[string][]string{"HelmRelease": {"started"}, "Kustomization": {"started"}}, w.stepOfAll(Cutover.Start))
	testkit.Equal(t, "finish", map[string][]string{"HelmRelease": {"finished"}, "Kustomization": {"finished"}}, w.stepOfAll(Cutover.Finish))
	testkit.Equal(t, "the workload stays", true, w.get(theSettings) != nil)
	testkit.Equal(t, "what needs Flux", nil, testkit.Must(w.cutover.Flux.NeedingFlux(t.Context())))
}

func TestAnIdleKustomizationRunsWhileAReleaseInItDoes(t *testing.T) {
	w := newWorld(t, worldOptions{movesKustomizations: true})
	w.patch(theSettings, "data: {size: large}")
	want := map[string][]string{"HelmRelease": {"flux", finding.ManifestDiffers}, "Kustomization": {"flux"}}
	testkit.Equal(t, "start", want, w.stepOfAll(Cutover.Start))
}

func TestAKustomizationThatAppliesMoreIsNotIdle(t *testing.T) {
	w := newWorld(t, worldOptions{movesKustomizations: true})
	w.patch(theKustomization, withSettings)
	want := []string{"flux", finding.InventoryDiffers}
	testkit.Equal(t, "verify", want, w.stepOfAll(Cutover.Verify)["Kustomization"])
	testkit.Equal(t, "start", want, w.stepOfAll(Cutover.Start)["Kustomization"])
}

func TestNeedingFlux(t *testing.T) {
	release := finding.Object{Kind: "HelmRelease", Namespace: "shop", Name: "web"}
	both := []finding.Object{release, {Kind: "Kustomization", Namespace: "shop", Name: "apps"}}
	for patch, want := range map[string][]finding.Object{
		"":                          {release},
		withSettings:                both,
		"status: {inventory: null}": both,
		"spec: {kubeConfig: {}}":    both,
	} {
		w := newWorld(t, worldOptions{})
		w.patch(theKustomization, patch)
		testkit.Equal(t, patch, want, testkit.Must(w.cutover.Flux.NeedingFlux(t.Context())))
	}
}
