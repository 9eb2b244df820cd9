package cutover

import (
	"testing"

	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/live"
)

func TestNextStep(t *testing.T) {
	release := func(state live.State) live.Result {
		return live.Result{Kind: "HelmRelease", Application: "a", State: state}
	}
	idle := live.Result{Kind: "Kustomization", State: live.StateFlux}
	for _, test := range []struct {
		step    string
		results []live.Result
		want    string
	}{
		{"verify", []live.Result{release(live.StateFlux)}, "run start."},
		{"undo", []live.Result{release(live.StateFlux)}, ""},
		{"status", []live.Result{release(live.StateStarted), release(live.StateFinishing)}, "run finish again."},
		{"start", []live.Result{release(live.StateStarted), release(live.StateStarting)}, "run start again, or undo."},
		{"finish", []live.Result{release(live.StateFinished), idle}, "commit the output directory. It is now the source of these Applications."},
	} {
		testkit.Equal(t, test.step, test.want, (&config{name: test.step}).nextStep(test.results))
	}
}
