package analysis

import (
	"slices"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
)

// This file decides how Argo CD is to compare the objects, and with that the form of the rules.

// Apply is how an Application's objects reach the cluster.
type Apply int

const (
	// AnyApply asks for plain rules, which suit both kinds of apply.
	AnyApply Apply = iota
	// ClientSideIfPossible is client-side apply, unless an object is too large for that.
	ClientSideIfPossible
	// ServerSide is server-side apply.
	ServerSide
	// ServerSideWithoutDiff is server-side apply for an Application that has no server-side diff, and gets none.
	ServerSideWithoutDiff
)

// chooseDiff gives server-side apply a server-side diff unless that would fail, and says why if it would.
// Client-side apply never gets one, since a key that leaves the chart would then show as Synced.
func (a *analyzer) chooseDiff(apply Apply) {
	objects := slices.Concat(a.base().objects, a.base().idleHooks)
	if apply == ClientSideIfPossible && !slices.ContainsFunc(objects, (*manifest.Object).NeedsServerSideApply) {
		return
	}
	a.serverSideApply = apply != AnyApply
	obstacles := a.dryRunObstacles()
	couldHaveDiff := len(obstacles) == 0 && apply != ServerSideWithoutDiff
	a.serverSideDiff = a.serverSideApply && couldHaveDiff
	if couldHaveDiff {
		return
	}
	for _, o := range obstacles {
		a.findings.Inform(finding.NoServerSideDiff, o.place(),
			"%s, so a server-side diff would fail. The rules are plain, and need it to stay off.", o.why)
	}
	schemas := schemasIn(a.base().objects)
	for _, object := range a.resources() {
		if f, found := schemas.defaultInList(object); found {
			a.findings.Inform(finding.NeedsServerSideDiff, f.place(),
				"The API server may fill in defaults in this list. Under server-side apply and without a "+
					"server-side diff, the object then stays OutOfSync. Client-side apply does not mind them.")
		}
	}
}

// inUsualForm gives each field the form of rule that it keeps once it is live.
func (a *analyzer) inUsualForm(fields []field) []ignoredField {
	return mapSlice(fields, func(f field) ignoredField {
		// A live Secret has no stringData, so a live-only rule would let each sync replace the key.
		// Its metadata has no mask by which a rule could tell Argo CD's copy from the chart's output.
		needsPlainRule := f.isStringData() || f.object.Is("", "Secret") && !f.isSecretData()
		if !a.serverSideDiff || needsPlainRule {
			return ignoredField{field: f}
		}
		return a.inLiveOnlyForm(f)
	})
}

// secretMask is what Argo CD puts in the place of each value in the chart's copy of a Secret.
//
// Before 3.3.14 and 3.4.7, and in 3.5.0, it compares that copy once more without the dry run, and keeps the outcome
// for later refreshes (its issue 25260). The copy has no UID, so under a live-only rule alone the Secret turns OutOfSync.
const secretMask = "++++++++"

func (a *analyzer) inLiveOnlyForm(f field) ignoredField {
	return ignoredField{field: f, liveOnly: true, masked: a.serverSideDiff && f.isSecretData()}
}

func (f field) isSecretData() bool { return f.object.Is("", "Secret") && f.path[0].key == "data" }
