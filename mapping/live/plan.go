package live

import "github.com/argobridge/argobridge/mapping/finding"

// action is one thing that a step can do. Each can be done twice, so a step that was cut off is simply run again.
type action int

const (
	compareWithFlux action = iota
	checkIsIdle
	checkOrder
	warnOfStalled
	fenceIdle
	createProject
	createApplication
	checkArgoCanRender
	checkArgoReachesTarget
	raiseFence
	guardNamespaces
	syncAndWait
	recoverAndFinish
	checkFinishable
	checkGate
	protectKept
	deleteOriginal
	deleteLeftovers
	removeFluxMarks
	empower
	updateFolder
	stopAutomation
	stopSync
	removeArgoMarks
	deleteApplication
	liftFence
	awaitPowers
)

// plan is what a step does for one release. A finding that blocks ends it before the next stage, and an error at once.
type plan struct {
	stages [][]action
	// target has the workloads. It is nil if the plan starts with a comparison, which finds that cluster.
	target *Cluster
}

func only(actions ...action) plan { return plan{stages: [][]action{actions}} }

// step makes the plan for one command. It refuses by a finding.
type step func(*planner) plan

// ifKnown refuses a step for a release of which the clusters know nothing.
func ifKnown(step step) step {
	return func(p *planner) plan {
		if p.state() == StateUnknown {
			p.reportUnknown("If its Application was deleted during finish, run finish again.")
			return plan{}
		}
		return step(p)
	}
}

func (p *planner) refuse(format string, args ...any) plan {
	p.findings.Block(finding.WrongState, p.atOriginal(""), format, args...)
	return plan{}
}

func (p *planner) planStatus() plan {
	p.warnOfState()
	return plan{}
}

func (*planner) planWarnings() plan { return only(warnOfStalled) }

func (p *planner) planVerify() plan {
	switch {
	case p.original == nil:
		p.findings.Inform(finding.NotCompared, p.atOriginal(""), "It has left Flux, so there is nothing to compare with.")
		return plan{}
	case p.record.IsIdle():
		return only(checkIsIdle)
	}
	return only(compareWithFlux)
}

// planStart creates the Application before it fences Flux's object. An Application that has not
// synced changes nothing, so Flux goes on undisturbed if Argo CD turns out unable to take over.
func (p *planner) planStart() plan {
	switch state := p.state(); {
	case state == StateFinished:
		return plan{}
	case state == StateFinishing:
		return p.refuse("The release is already finishing. Run the step finish again.")
	case p.record.IsIdle():
		return only(fenceIdle)
	}
	return plan{stages: [][]action{
		{compareWithFlux, checkOrder},
		{createProject, createApplication, checkArgoCanRender}, {checkArgoReachesTarget},
		{raiseFence}, {guardNamespaces, syncAndWait},
	}}
}

func (p *planner) planFinish() plan {
	switch state, isIdle := p.state(), p.record.IsIdle(); {
	case isIdle && state == StateStarting:
		return p.refuse("Its fence has been lifted by hand. Run the step start first.")
	case isIdle && state == StateStarted:
		return plan{stages: [][]action{{checkGate}, {deleteOriginal}}}
	case isIdle:
		return plan{}
	case state == StateUnknown:
		return only(recoverAndFinish)
	case state == StateFinished:
		// This may be another copy of the directory than the one that the release finished with.
		return only(updateFolder)
	case state == StateFlux || state == StateStarting:
		return p.refuse("It is not both fenced and synced by Argo CD. Run the step start first.")
	}
	target, _ := p.target()
	// A mark to keep an object may have been added since start. Helm's own marks tell which CRDs it keeps, so they go last.
	return plan{[][]action{{checkFinishable}, {protectKept, deleteOriginal, deleteLeftovers, removeFluxMarks, empower}}, target}
}

// planUndo takes Argo CD off the release before it lets Flux back on, so that the two never act at once.
// It leaves alone an Application that no cut-over has made, unless Flux's object is fenced for it.
func (p *planner) planUndo() (undo plan) {
	state := p.state()
	if state == StateFinishing || state == StateFinished {
		return p.refuse("The release is %s, and there is no way back from there.", state)
	}
	undo.target, _ = p.target()
	if p.application != nil && state != StateFlux {
		if sync := p.application.Spec.SyncPolicy; sync != nil && sync.Automated != nil {
			undo.stages = append(undo.stages, []action{stopAutomation})
		}
		undo.stages = append(undo.stages, []action{stopSync}, []action{removeArgoMarks, deleteApplication})
	}
	if _, isFenced := p.fence(); isFenced {
		undo.stages = append(undo.stages, []action{liftFence})
	}
	return undo
}
