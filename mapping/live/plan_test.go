package live

import (
	"fmt"
	"testing"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/outdir"
)

// plannerIn returns a planner for a release in a state, or for an idle Kustomization.
func plannerIn(state State, isIdle bool) *planner {
	p := &planner{run: &run{Flux: &Cluster{}}, kind: helmReleaseKind, record: &outdir.Record{Application: "shop"}, desired: &argov1.Application{}, loaded: true}
	if isIdle {
		p.kind, p.record = kustomizationKind, &outdir.Record{Kind: "Kustomization"}
	}
	fenced := map[string]string{cutoverAnnotation: "{}", reconcileAnnotation: disabled, pruneAnnotation: disabled}
	if state == StateFlux || state == StateStarting || state == StateStarted {
		p.original = testkit.Object(fmt.Sprintf("spec: {suspend: %t}", state == StateStarted))
	}
	if state == StateStarting || state == StateStarted {
		p.original.SetAnnotations(fenced)
	}
	if !isIdle && state != StateFlux && state != StateUnknown {
		p.application = &argov1.Application{}
		if state != StateFinished {
			p.application.Annotations = map[string]string{cutoverAnnotation: jsontree.Canonical(progress{Synced: state != StateStarting})}
		}
	}
	return p
}

func TestPlans(t *testing.T) {
	type stages = [][]action
	start, finish, undo := ifKnown((*planner).planStart), step((*planner).planFinish), ifKnown((*planner).planUndo)
	takeOver := stages{
		{compareWithFlux, checkOrder}, {createProject, createApplication, checkArgoCanRender}, {checkArgoReachesTarget},
		{raiseFence}, {guardNamespaces, syncAndWait},
	}
	leaveFlux := stages{{checkFinishable}, {protectKept, deleteOriginal, deleteLeftovers, removeFluxMarks, empower}}
	for name, test := range map[string]struct {
		step    step
		state   State
		isIdle  bool
		want    stages
		refusal string
	}{
		"start":                     {step: start, state: StateFlux, want: takeOver},
		"start again":               {step: start, state: StateStarted, want: takeOver},
		"start while finishing":     {step: start, state: StateFinishing, refusal: finding.WrongState},
		"start after finish":        {step: start, state: StateFinished},
		"start in another cluster":  {step: start, state: StateUnknown, refusal: finding.WrongCluster},
		"start when idle":           {step: start, state: StateFlux, isIdle: true, want: stages{{fenceIdle}}},
		"finish":                    {step: finish, state: StateStarted, want: leaveFlux},
		"finish after a break":      {step: finish, state: StateFinishing, want: leaveFlux},
		"finish too early":          {step: finish, state: StateStarting, refusal: finding.WrongState},
		"finish before start":       {step: finish, state: StateFlux, refusal: finding.WrongState},
		"finish again":              {step: finish, state: StateFinished, want: stages{{updateFolder}}},
		"finish with nothing left":  {step: finish, state: StateUnknown, want: stages{{recoverAndFinish}}},
		"finish when idle":          {step: finish, state: StateStarted, isIdle: true, want: stages{{checkGate}, {deleteOriginal}}},
		"finish when idle, resumed": {step: finish, state: StateStarting, isIdle: true, refusal: finding.WrongState},
		"undo":                      {step: undo, state: StateStarted, want: stages{{stopSync}, {removeArgoMarks, deleteApplication}, {liftFence}}},
		"undo before start":         {step: undo, state: StateFlux},
		"undo too late":             {step: undo, state: StateFinishing, refusal: finding.WrongState},
	} {
		p := plannerIn(test.state, test.isIdle)
		testkit.Equal(t, name+": state", test.state, p.state())
		testkit.Equal(t, name, test.want, test.step(p).stages)
		refusal := ""
		if p.refused() {
			refusal = p.findings[0].Code
		}
		testkit.Equal(t, name+": refusal", test.refusal, refusal)
	}
}
