package helmrelease

import (
	"slices"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/policy"
	"github.com/argobridge/argobridge/mapping/internal/rules"
)

// Server-side apply needs a server-side diff in order to stay Synced wherever the API server fills in defaults.
// Client-side apply must not have one, since a key that leaves the chart would then show as Synced.

// chooseDiff settles how Argo CD applies and compares, once the render has shown what stands in the way.
func (p *Projection) chooseDiff(objects []*manifest.Object) {
	switch {
	case !p.appliesServerSide():
		p.dropFindings(finding.NoServerSideDiff, finding.NeedsServerSideDiff)
		if p.Existing != nil && policy.HasServerSideDiff(p.Existing) {
			// A tool that merges annotations would otherwise leave it on.
			policy.SetServerSideDiff(p.Application, false)
		}
	case !finding.Has(p.Findings, finding.NoServerSideDiff):
		policy.SetServerSideDiff(p.Application, true)
	default:
		policy.SetServerSideDiff(p.Application, false)
		p.doWithoutServerSideDiff(objects)
	}
}

func (p *Projection) appliesServerSide() bool {
	return p.Application.Spec.SyncPolicy.SyncOptions.HasOption(policy.ServerSideApply)
}

// doWithoutServerSideDiff turns to client-side apply if an object would not stay Synced otherwise.
func (p *Projection) doWithoutServerSideDiff(objects []*manifest.Object) {
	i := slices.IndexFunc(p.Findings, func(f finding.Finding) bool { return f.Code == finding.NeedsServerSideDiff })
	if i < 0 {
		return
	}
	at := report.Place{Object: p.Findings[i].Object, Field: p.Findings[i].Field, File: p.Findings[i].File}
	p.dropFindings(finding.NeedsServerSideDiff)
	const cause = "The API server may fill in defaults in this list. Under server-side apply only a server-side diff " +
		"allows for those, and the Application can have none."
	mayNeedServerSideApply := len(objects) == 0 || slices.ContainsFunc(objects, (*manifest.Object).NeedsServerSideApply)
	if mayNeedServerSideApply {
		p.Findings.Hold(finding.NeedsServerSideDiff, at,
			"%s It may never become Synced. Remove what stands in the way of that diff.", cause)
		return
	}
	sync := p.Application.Spec.SyncPolicy
	sync.SyncOptions = sync.SyncOptions.RemoveOption(policy.ServerSideApply)
	p.dropFindings(finding.ApplyRefused)
	p.Findings.Warn(finding.NeedsServerSideDiff, at, "%s So it uses client-side apply, which does not mind them.", cause)
}

func (p *Projection) dropFindings(codes ...string) {
	p.Findings = slices.DeleteFunc(p.Findings, func(f finding.Finding) bool { return slices.Contains(codes, f.Code) })
}

// holdForWrongForm holds an Application that was given live-only rules, and has no server-side diff.
func (p *Projection) holdForWrongForm(rendered Rendered) {
	// The one sync that writes new fields has such rules on purpose, and is held already.
	isFirstStep := finding.Has(rendered.Findings, finding.NewField)
	hasLiveOnly := slices.ContainsFunc(rendered.Rules, rules.HasLiveOnly)
	if hasLiveOnly && !isFirstStep && !policy.HasServerSideDiff(p.Application) {
		p.Findings.Hold(finding.NeedsServerSideDiff, p.Place,
			"The rules match only live objects, so without a server-side diff the Application never becomes Synced. "+
				"Attach plain rules.")
	}
}
