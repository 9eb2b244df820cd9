package helmrelease

import (
	"context"

	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/helmrecord"
)

// compareWithStatus holds a live release that does not run what its spec asks for.
func (r *release) compareWithStatus() {
	if !r.self.Origin.Live {
		return
	}
	status, at := r.status, r.self.At("/status")
	switch reason := status.NotReady(); {
	case status.LagsBehind():
		remedy := "The Application names the one that runs."
		if r.Chart.Kind == fromGit {
			remedy = "Name the commit that runs in the GitRepository."
		}
		r.Findings.Hold(finding.NotReady, at,
			"Flux has tried version %s of the chart, but version %s is what runs. %s Fix the upgrade before you go on.",
			status.LastAttemptedRevision, status.RunningVersion, remedy)
	case reason != "":
		r.Findings.Hold(finding.NotReady, at,
			"The release is not Ready (%s), so the Application may deploy what Flux could not. Fix it first.", reason)
	}
	if status.HasOtherValues(r.Chart.Values) {
		r.Findings.Hold(finding.ValuesDiffer, r.self.At("/spec/values"),
			"The release runs with other values than these, so a sync would change it. Compare with `helm get values`.")
	}
}

// recordedApplyMode says how Flux applied a live release, if Helm's record of it is among the objects.
func (r *release) recordedApplyMode(ctx context.Context) (serverSide, known bool, err error) {
	if r.status.Running == nil || r.Chart.Remote {
		return false, false, nil
	}
	secret, found, err := r.store.Find(ctx, "Secret", r.status.Record())
	if !found {
		return false, false, err
	}
	record, unreadable := helmrecord.Decode(string(secret.Values()[helmrecord.Key]))
	return unreadable == nil && record.ServerSide(), unreadable == nil, nil
}
