package analysis

import (
	"slices"

	"github.com/argobridge/argobridge/ignoregen/rule"
	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/mapping/finding"
)

// This file decides how Argo CD is to compare the objects, and with that the form of the rules.

// Apply is how an Application's objects are to reach the cluster, and how far the analysis may depart from that.
type Apply struct {
	Mode   rule.Mode
	Choice Choice
	// Replaces is set if objects are replaced. They then lack the annotation by which client-side apply skips defaults.
	Replaces bool
}

// Choice says what may be changed in a mode that does not suit the objects.
type Choice int

const (
	// AnyMode is for an Application that is not known. It asks for plain rules, which suit both kinds of apply.
	AnyMode Choice = iota
	// FixedMode is for an Application that exists, and stays as it is.
	FixedMode
	// ChooseDiff does without a server-side diff that would fail.
	ChooseDiff
	// ChooseMode also turns to the other kind of apply if only that one works.
	ChooseMode
)

// hasLiveOnlyRules is never so under client-side apply, where a server-side diff shows a key that has left the chart as Synced.
func (a *analyzer) hasLiveOnlyRules() bool { return a.mode.ServerSideApply && a.mode.ServerSideDiff }

// isClientSide reports whether Argo CD is known to compare with the annotation that client-side apply leaves.
func (a *analyzer) isClientSide() bool {
	return a.opts.Apply.Choice != AnyMode && !a.mode.ServerSideApply
}

// chooseMode settles the mode, and says what stands in the way of the one that was asked for.
func (a *analyzer) chooseMode() {
	choice := a.opts.Apply.Choice
	turnsServerSide := choice == ChooseMode && a.hasTooLargeObject()
	a.mode = a.opts.Apply.Mode
	if turnsServerSide {
		a.mode = rule.Mode{ServerSideApply: true, ServerSideDiff: true}
	}
	if a.isClientSide() && !a.mode.ServerSideDiff {
		return
	}

	obstacles := a.dryRunObstacles()
	for _, o := range obstacles {
		switch {
		case choice != FixedMode:
			a.mode.ServerSideDiff = false
			a.findings.Inform(finding.NoServerSideDiff, o.place(),
				"%s, so a server-side diff would fail. The rules are plain, and need it to stay off.", o.why)
		case a.mode.ServerSideDiff:
			a.findings.Fail(finding.NoServerSideDiff, o.place(),
				"%s, so the server-side diff fails. Set ServerSideDiff=false in the annotation %s.", o.why, manifest.CompareOptionsAnnotation)
		}
	}
	if choice == FixedMode && a.mode == (rule.Mode{ServerSideApply: true}) || choice != FixedMode && len(obstacles) > 0 {
		a.doWithoutDiff(choice == ChooseMode && !turnsServerSide)
	}
	// The rules have to suit the Application once it is fixed.
	a.mode.ServerSideDiff = a.mode.ServerSideDiff && len(obstacles) == 0
}

// hasTooLargeObject reports whether an object does not fit into the annotation that client-side apply leaves.
func (a *analyzer) hasTooLargeObject() bool {
	return slices.ContainsFunc(slices.Concat(a.base().objects, a.base().idleHooks), (*manifest.Object).NeedsServerSideApply)
}

// doWithoutDiff deals with the objects that stay Synced under server-side apply only with a server-side diff.
func (a *analyzer) doWithoutDiff(mayTurnClientSide bool) {
	const cause = "The API server may fill in defaults in this list. Under server-side apply only a server-side diff allows for those"
	schemas := schemasIn(a.base().objects)
	for _, object := range a.resources() {
		f, found := schemas.defaultInList(object)
		switch choice := a.opts.Apply.Choice; {
		case !found:
		case choice == AnyMode || choice == FixedMode:
			a.findings.Inform(finding.NeedsServerSideDiff, f.place(),
				cause+", and without one the object stays OutOfSync. Client-side apply does not mind them.")
		case mayTurnClientSide:
			a.mode.ServerSideApply = false
			a.findings.Warn(finding.NeedsServerSideDiff, f.place(),
				cause+", and the Application can have none. So it uses client-side apply, which does not mind them.")
			return
		default:
			a.findings.Hold(finding.NeedsServerSideDiff, f.place(),
				cause+", and the Application can have none. It may never become Synced. Remove what stands in the way of that diff.")
			return
		}
	}
}

// inUsualForm gives each field the form of rule that it keeps once it is live.
func (a *analyzer) inUsualForm(fields []field) []ignoredField {
	return mapSlice(fields, func(f field) ignoredField {
		// A live Secret has no stringData, so a live-only rule would let each sync replace the key.
		// Its metadata has no mask by which a rule could tell Argo CD's copy from the chart's output.
		needsPlainRule := f.isStringData() || f.object.Is("", "Secret") && !f.isSecretData()
		if !a.hasLiveOnlyRules() || needsPlainRule {
			return ignoredField{field: f}
		}
		return a.inLiveOnlyForm(f)
	})
}

// SecretMask is what Argo CD puts in the place of each value in the chart's copy of a Secret.
//
// Before 3.3.14 and 3.4.7, and in 3.5.0, it compares that copy once more without the dry run, and keeps the outcome
// for later refreshes (its issue 25260). The copy has no UID, so under a live-only rule alone the Secret turns OutOfSync.
const SecretMask = "++++++++"

func (a *analyzer) inLiveOnlyForm(f field) ignoredField {
	return ignoredField{field: f, liveOnly: true, masked: a.hasLiveOnlyRules() && f.isSecretData()}
}

func (f field) isSecretData() bool { return f.object.Is("", "Secret") && f.path[0].key == "data" }
