package helmrelease

import (
	"github.com/Masterminds/semver/v3"

	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/flux/deployed"
)

// The rules fit one chart. An Application that follows a range gets the next one without them, and with it perhaps
// a password that each sync replaces. This file names the chart that was rendered instead.

// pins reports whether a version that floats is to be replaced. People edit the chart on a branch, so that is followed by default.
func (s *chartSource) pins() bool {
	return s.settings.PinVersions || !s.settings.FollowVersions && !s.followsBranch
}

// versionToKeep returns the chart version that runs, if the Application should name it in place of the spec's:
// because the spec's has failed, or because it is to be pinned. Otherwise it returns "".
// The spec's is given as a range, which is "" for a tag that moves.
func (s *chartSource) versionToKeep(wanted string) string {
	running := s.status.RunningVersion
	if s.Chart.VersionSuffixed {
		running = deployed.WithoutSuffix(running)
	}
	if s.status.LagsBehind() || s.settings.PinVersions || s.pins() && (wanted == "" || satisfies(running, wanted)) {
		return running
	}
	return ""
}

func satisfies(version, constraint string) bool {
	parsed, versionErr := semver.NewVersion(version)
	allowed, rangeErr := semver.NewConstraint(constraint)
	return versionErr == nil && rangeErr == nil && !isVersion(constraint) && allowed.Check(parsed)
}

// pin is for a version that floats.
func (p *Projection) pin(rendered Rendered) {
	chart := p.Chart
	fluxSkipsIt := chart.Kind != fromGit && rendered.Revision != chart.Version && partialVersion.MatchString(rendered.Revision)
	// A wrapper takes a chart in Git from its own commit, whichever that is.
	canPin := rendered.Revision != "" && (p.wrapper == nil || chart.Kind != fromGit)
	switch {
	case fluxSkipsIt:
		p.Findings.Hold(finding.Approximate, p.Place,
			"For this range Argo CD takes %s, but Flux skips a version without three parts. Name the version that runs.",
			rendered.Revision)
	case !p.pins() || !canPin && p.followsBranch:
		p.Findings.Warn(finding.FloatingVersion, p.Place.See(finding.SetPinVersions),
			"The rules fit the chart as it is now, and the Application will follow later versions, which may need others. "+
				"Check each change to the chart before it is merged, or pin its version.")
	case !canPin:
		p.Findings.Hold(finding.FloatingVersion, p.Place.See(finding.SetFollowVersions),
			"A local copy of the chart was rendered, so the version that its tag or range now means is not known, and "+
				"cannot be pinned. Convert with the chart from its source, or ask to follow versions.")
	default:
		p.nameRevision(p.pinnedRevision(rendered))
	}
}

func (p *Projection) nameRevision(revision string) {
	p.Chart.Version = revision
	if p.wrapper != nil {
		p.writeWrapper()
	} else {
		p.Application.Spec.GetSourcePtrByIndex(0).TargetRevision = revision
	}
	if !p.settings.PinVersions {
		p.Findings.Inform(finding.FloatingVersion, p.Place.See(finding.SetFollowVersions),
			"The Application names the chart that was rendered, and does not follow later versions, which may need other rules. "+
				"Convert again to upgrade, or ask to follow versions.")
	}
}

func (p *Projection) pinnedRevision(rendered Rendered) string {
	version := tagToVersion(rendered.Revision)
	byTag := p.source.IsOCI() && p.wrapper == nil
	switch {
	case p.Chart.Kind == fromOCI && !byTag:
		return version
	case byTag && !isVersion(version) && rendered.Digest != "":
		// A tag such as latest moves on.
		return rendered.Digest
	}
	return rendered.Revision
}
