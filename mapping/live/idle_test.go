package live

import (
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
)

const withSettings = "status: {inventory: {entries: [{id: shop_settings__ConfigMap, v: v1}]}}"

func TestAnIdleKustomizationLeavesWithItsReleases(t *testing.T) {
	w := newWorld(t, worldOptions{movesKustomizations: true})
	testkit.Equal(t, "start", map[string]standing{"web": {State: StateStarted}, "apps": {State: StateStarted}}, w.stepOfAll(Cutover.Start))
	testkit.Equal(t, "finish", map[string]standing{"web": {State: StateFinished}, "apps": {State: StateFinished}}, w.stepOfAll(Cutover.Finish))
	testkit.Equal(t, "the workload stays", true, w.get(theSettings) != nil)
	testkit.Equal(t, "what needs Flux", nil, testkit.Must(w.cutover.Flux.NeedingFlux(t.Context())))
}

func TestAnIdleKustomizationRunsWhileAReleaseInItDoes(t *testing.T) {
	w := newWorld(t, worldOptions{movesKustomizations: true})
	w.patch(theSettings, "data: {size: large}")
	want := map[string]standing{"web": {StateFlux, []string{finding.ManifestDiffers}}, "apps": {State: StateFlux}}
	testkit.Equal(t, "start", want, w.stepOfAll(Cutover.Start))
}

func TestAKustomizationThatAppliesMoreIsNotIdle(t *testing.T) {
	w := newWorld(t, worldOptions{movesKustomizations: true})
	w.patch(theKustomization, withSettings)
	want := standing{StateFlux, []string{finding.InventoryDiffers}}
	testkit.Equal(t, "verify", want, w.stepOfAll(Cutover.Verify)["apps"])
	testkit.Equal(t, "start", want, w.stepOfAll(Cutover.Start)["apps"])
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
