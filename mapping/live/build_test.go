package live

import (
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
)

const (
	theLimits   = "apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: limits}"
	limitsInGit = "{" + theLimits + ", data: {cpu: one, memory: two}}"
)

func TestAKustomizationMovesWithItsObjects(t *testing.T) {
	w := newWorld(t, worldOptions{movesKustomizations: true, applied: limitsInGit})
	testkit.Equal(t, "start", map[string]standing{"web": {State: StateStarted}, "apps": {State: StateStarted}}, w.stepOfAll(Cutover.Start))
	testkit.Equal(t, "finish", map[string]standing{"web": {State: StateFinished}, "apps": {State: StateFinished}}, w.stepOfAll(Cutover.Finish))
	testkit.Equal(t, "the Kustomization is there", false, w.get(theKustomization) != nil)
	testkit.Equal(t, "the object's data", "map[cpu:one memory:two]", w.field(theLimits, "data"))
	testkit.Equal(t, "Flux's labels", nil, w.get(theLimits).GetLabels())
}

func TestAKustomizationIsRefusedUnlessItsBuildIsWhatRuns(t *testing.T) {
	pushing := func(file, content string) func(*world) {
		return func(w *world) { w.git.Commit(map[string]string{file: content}) }
	}
	for name, test := range map[string]struct {
		change func(*world)
		want   string
	}{
		"another value in Git":      {pushing("apps/applied.yaml", "{"+theLimits+", data: {cpu: three, memory: two}}"), finding.ManifestDiffers},
		"a field that has left Git": {pushing("apps/applied.yaml", "{"+theLimits+", data: {cpu: one}}"), finding.ManifestDiffers},
		"a build that fails":        {pushing("apps/applied.yaml", "{"+theLimits), finding.RenderFailed},
		"an object that has gone":   {func(w *world) { w.remove(theLimits) }, finding.InventoryDiffers},
		"an object that Flux lacks": {patching(theKustomization, "status: {inventory: {entries: []}}"), finding.InventoryDiffers},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, worldOptions{movesKustomizations: true, applied: limitsInGit})
			test.change(w)
			testkit.Equal(t, "start", standing{StateFlux, []string{test.want}}, w.stepOfAll(Cutover.Start)["apps"])
			testkit.Equal(t, "the fence", "", w.field(theKustomization, "spec", "suspend"))
		})
	}
}
