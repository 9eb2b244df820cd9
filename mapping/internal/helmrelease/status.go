package helmrelease

import (
	"context"

	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/helmrecord"
)

// compareWithStatus holds a live release that does not run what its spec asks for.
func (p *Projection) compareWithStatus() {
	if !p.self.Origin.Live {
		return
	}
	status, at := p.status, p.self.At("/status")
	switch reason := status.NotReady(); {
	case status.LagsBehind():
		remedy := "The Application names the one that runs."
		if p.Chart.Kind == fromGit {
			remedy = "Name the commit that runs in the GitRepository."
		}
		p.Findings.Hold(finding.NotReady, at,
			"Flux has tried version %s of the chart, but version %s is what runs. %s Mend the upgrade before you go on.",
			status.LastAttemptedRevision, status.RunningVersion, remedy)
	case reason != "":
		p.Findings.Hold(finding.NotReady, at,
			"The release is not Ready (%s), so the Application may deploy what Flux could not. Mend it first.", reason)
	}
	if status.HasOtherValues(p.Chart.Values) {
		p.Findings.Hold(finding.ValuesDiffer, p.self.At("/spec/values"),
			"The release runs with other values than these, so a sync would change it. Compare with `helm get values`.")
	}
}

// recordedApplyMode says how Flux applied a live release, if Helm's record of it is among the objects.
func (p *Projection) recordedApplyMode(ctx context.Context) (serverSide, known bool, err error) {
	if p.status.Running == nil || p.Chart.Remote {
		return false, false, nil
	}
	secret, found, err := p.store.Find(ctx, "Secret", p.status.Record())
	if !found {
		return false, false, err
	}
	record, unreadable := helmrecord.Decode(string(secret.Values()[helmrecord.Key]))
	return unreadable == nil && record.ServerSide(), unreadable == nil, nil
}
