package live

import (
	"context"

	"github.com/argobridge/argobridge/mapping/finding"
)

// status warns of the states in which a release must not stay.
func (m *move) status(context.Context) error {
	_, hasFence := m.fence()
	progress, _ := m.progress()
	isAutomated := m.application != nil && m.application.Spec.SyncPolicy != nil &&
		m.application.Spec.SyncPolicy.IsAutomatedSyncEnabled()
	switch {
	case m.original == nil:
	case m.isUndone():
		m.findings.Warn(finding.NotInGit, m.atOriginal(""),
			"It still has its guard against pruning. Undo again once Flux is Ready.")
	case !m.isFenced() && (hasFence || progress.Synced):
		m.findings.Warn(finding.WrongState, m.atOriginal(""),
			"The fence has been lifted by hand, so Flux acts on the release again. "+
				"Do not remove it from Git: start again, or undo.")
	case !m.isFenced() && isAutomated:
		m.findings.Warn(finding.SharedOwnership, m.atApplication(""),
			"Both Flux and Argo CD deploy this release by themselves. The step start leaves it to Argo CD.")
	}
	if m.foreign != nil {
		m.findings.Warn(finding.NameCollision, m.atApplication(""), "The name is taken: %v.", m.foreign)
	}
	return nil
}
