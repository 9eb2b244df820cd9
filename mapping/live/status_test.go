package live

import (
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
)

func TestStatusWarnsOfAStateThatMustNotLast(t *testing.T) {
	start := func(w *world) { w.expect(Cutover.Start, StateStarted) }
	for name, test := range map[string]struct {
		steps    []func(*world)
		state    State
		warnings []string
	}{
		"under Flux": {state: StateFlux},
		"started":    {steps: []func(*world){start}, state: StateStarted},
		"resumed by hand": {
			steps: []func(*world){start, patching(theRelease, "spec: {suspend: false}")},
			state: StateStarting, warnings: []string{finding.WrongState},
		},
		"undone while Flux was down": {
			steps: []func(*world){start, func(w *world) {
				w.isFluxDown = true
				w.expect(Cutover.Undo, StateFlux)
			}},
			state: StateFlux, warnings: []string{finding.NotInGit},
		},
		"deployed by both": {
			steps: []func(*world){func(w *world) {
				w.create(theApplication + ", spec: {destination: {server: 'https://kubernetes.default.svc'}, syncPolicy: {automated: {}}}")
				w.patch(theApplication, "metadata: {annotations: {argobridge.github.io/helmrelease: shop/web}}")
			}},
			state: StateFlux, warnings: []string{finding.SharedOwnership},
		},
		"with its name taken": {
			steps: []func(*world){func(w *world) { w.create(theApplication) }},
			state: StateFlux, warnings: []string{finding.NameCollision},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, worldOptions{})
			for _, step := range test.steps {
				step(w)
			}
			result := w.expect(Cutover.Status, test.state)
			testkit.Equal(t, "warnings", test.warnings, codesOf(result, finding.Warning))
			testkit.Equal(t, "changes", nil, result.Changes)
		})
	}
}

func TestNoStepGoesByAMarkThatWasEdited(t *testing.T) {
	const damage = "metadata: {annotations: {" + cutoverAnnotation + ": edited}}"
	for _, object := range []string{theRelease, theApplication} {
		w := started(t, worldOptions{})
		w.patch(object, damage)
		w.expect(Cutover.Start, StateStarting, finding.InvalidInput)
		w.expect(Cutover.Finish, StateStarting, finding.InvalidInput)
		w.expect(Cutover.Undo, StateStarting, finding.InvalidInput)
		w.expectFenced()
	}
}
