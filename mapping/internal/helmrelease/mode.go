package helmrelease

import (
	"slices"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// Server-side apply needs a server-side diff in order to stay Synced wherever the API server fills in defaults.
// Client-side apply must not have one, since a key that leaves the chart would then show as Synced.

// takeMode sets how Argo CD applies and compares, once the render has shown what stands in the way.
func (p *Projection) takeMode(rendered Rendered, objects []*manifest.Object) {
	mode := rendered.Mode
	if mode == nil {
		mode = p.assumedMode(rendered, objects)
	}

	sync := p.Application.Spec.SyncPolicy
	if mode.ServerSideApply {
		sync.SyncOptions = sync.SyncOptions.AddOption(argocd.ServerSideApply)
	} else {
		sync.SyncOptions = sync.SyncOptions.RemoveOption(argocd.ServerSideApply)
	}
	// Without the explicit false, a tool that merges annotations would leave an earlier server-side diff on.
	hadDiff := argocd.AsksForServerSideDiff(p.Application) || p.Existing != nil && argocd.AsksForServerSideDiff(p.Existing)
	if mode.ServerSideApply || hadDiff {
		argocd.SetServerSideDiff(p.Application, mode.ServerSideDiff)
	}
}

// assumedMode is for rules that were not made for the Application's mode. It holds the release where that could matter.
func (p *Projection) assumedMode(rendered Rendered, objects []*manifest.Object) *rule.Mode {
	isTooLarge := slices.ContainsFunc(objects, (*manifest.Object).NeedsServerSideApply) && !argocd.HasOption(p.Application, argocd.Replace)
	mode := &rule.Mode{ServerSideApply: isTooLarge || argocd.HasOption(p.Application, argocd.ServerSideApply)}
	mode.ServerSideDiff = mode.ServerSideApply && !finding.Has(rendered.Findings, finding.NoServerSideDiff)

	isLiveOnly := func(r rule.Rule) bool { return slices.ContainsFunc(r.Entries(), rule.Entry.IsLiveOnly) }
	switch {
	// The one sync that writes new fields has live-only rules on purpose, and is held already.
	case mode.ServerSideDiff || finding.Has(rendered.Findings, finding.NewField):
	case slices.ContainsFunc(argocd.RuleSet(rendered.Rules), isLiveOnly):
		p.Findings.Hold(finding.NeedsServerSideDiff, p.Place,
			"The rules match only live objects, so without a server-side diff the Application never becomes Synced. Attach plain rules.")
	case mode.ServerSideApply && finding.Has(rendered.Findings, finding.NeedsServerSideDiff):
		p.Findings.Hold(finding.NeedsServerSideDiff, p.Place,
			"Under server-side apply the Application may never become Synced. Analyse the chart for the release's Mode, and attach the result's.")
	}
	return mode
}
