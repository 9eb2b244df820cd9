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

func TestUndoSaysWhatFluxWillLack(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*world)
		want   []string
	}{
		"nothing":                    {func(*world) {}, nil},
		"the release in Git":         {(*world).removeFromGit, []string{finding.NotInGit}},
		"a dependency that has left": {patching(theRelease, "spec: {dependsOn: [{name: db}]}"), []string{finding.MissingDependency}},
	} {
		w := newWorld(t, worldOptions{})
		w.expect(Cutover.Start, StateStarted)
		test.change(w)
		testkit.Equal(t, name, test.want, codesOf(w.expect(Cutover.Undo, StateFlux), finding.Warning))
	}
}
