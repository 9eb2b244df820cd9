package live

import "github.com/argobridge/argobridge/mapping/finding"

// warnOfState warns of the states in which a release must not stay.
func (p *planner) warnOfState() {
	_, hasFence := p.fence()
	progress, _ := p.progress()
	isAutomated := p.application != nil && p.application.Spec.SyncPolicy != nil &&
		p.application.Spec.SyncPolicy.IsAutomatedSyncEnabled()
	switch {
	case p.original == nil:
	case p.isUndone():
		p.findings.Warn(finding.NotInGit, p.atOriginal(""),
			"It still has its guard against pruning. Undo again once Flux is Ready.")
	case !p.isFenced() && (hasFence || progress.Synced):
		p.findings.Warn(finding.WrongState, p.atOriginal(""),
			"The fence has been lifted by hand, so Flux acts on the release again. "+
				"Do not remove it from Git: start again, or undo.")
	case !p.isFenced() && isAutomated:
		p.findings.Warn(finding.SharedOwnership, p.atApplication(""),
			"Both Flux and Argo CD deploy this release by themselves. The step start leaves it to Argo CD.")
	}
	if p.foreign != nil {
		p.findings.Warn(finding.NameCollision, p.atApplication(""), "The name is taken: %v.", p.foreign)
	}
}
