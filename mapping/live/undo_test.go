package live

import (
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
)

func TestUndoPutsBackWhatWasThere(t *testing.T) {
	w := newWorld(t, worldOptions{chart: keptChart})
	before := w.get(theSettings).GetAnnotations()
	w.expect(Cutover.Start, StateStarted)
	w.expect(Cutover.Undo, StateFlux)
	w.expectUntouched()
	testkit.Equal(t, "the object's annotations", before, w.get(theSettings).GetAnnotations())
}

func TestUndoKeepsTheGuardsUntilFluxHasCaughtUp(t *testing.T) {
	w := newWorld(t, worldOptions{})
	w.expect(Cutover.Start, StateStarted)
	guards := func() string {
		return w.annotation(theRelease, pruneAnnotation) + w.annotation(theNamespace, pruneAnnotation)
	}
	w.isFluxDown = true
	w.expect(Cutover.Undo, StateFlux)
	testkit.Equal(t, "while Flux is down", disabled+disabled, guards())
	w.isFluxDown = false
	w.expect(Cutover.Undo, StateFlux)
	testkit.Equal(t, "afterwards", "", guards())
}

func TestUndoLetsFluxOnOnlyOnceArgoCDIsOff(t *testing.T) {
	w := newWorld(t, worldOptions{})
	w.expect(Cutover.Start, StateStarted)
	w.isArgoDown = true
	w.patch(theApplication, "operation: {sync: {}}, status: {operationState: {phase: Running}}, metadata: {finalizers: [example.com/other]}")
	w.expect(Cutover.Undo, StateStarted, finding.NotSynced)
	w.expectFenced()

	w.cutover.Accept = []string{finding.NotSynced}
	w.expect(Cutover.Undo, StateStarted, finding.StepFailed)
	w.expectFenced()
	w.patch(theApplication, "metadata: {finalizers: null}")
	w.expect(Cutover.Undo, StateFlux)
	w.expectUntouched()
}
