package harness

import (
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"
)

// Support is what Harness says of an agent version with an Argo CD version.
type Support string

// The degrees of support.
const (
	// SupportVerified means that Harness lists the pair.
	SupportVerified Support = "verified"
	// SupportSameMinor means that another patch of that Argo CD is verified.
	SupportSameMinor Support = "same-minor"
	// SupportUnknown means that Harness does not list the pair, or that a version does not parse.
	SupportUnknown Support = "unknown"
	// SupportWithdrawn means that Harness has withdrawn the agent's version.
	SupportWithdrawn Support = "withdrawn"
)

// verifiedVersions are the Argo CD versions that Harness has verified any agent with, in order.
var verifiedVersions = []string{
	"2.7.2", "2.7.8", "2.8.2", "2.9.0", "2.9.3", "2.9.4", "2.10.10", "2.10.14",
	"2.13.2", "2.13.5", "2.14.9", "2.14.13", "2.14.16", "2.14.21",
	"3.1.8", "3.2.5", "3.3.0", "3.3.9", "3.3.10", "3.4.2",
}

// agentRange is a row of Harness's table.
type agentRange struct {
	// The row is about the agents 0.first to 0.last.
	first, last uint
	// They are verified with the verifiedVersions from oldest up to the one that they package.
	oldest, packaged string
	// extra is one more verified version, or "".
	extra string
}

var agentRanges = []agentRange{
	{first: 60, last: 63, oldest: "2.7.2", packaged: "2.8.2", extra: "2.3.5"},
	{first: 64, last: 65, oldest: "2.7.2", packaged: "2.9.0"},
	{first: 66, last: 66, oldest: "2.7.2", packaged: "2.9.3"},
	{first: 67, last: 76, oldest: "2.7.2", packaged: "2.9.4"},
	{first: 77, last: 77, oldest: "2.8.2", packaged: "2.10.10"},
	{first: 78, last: 81, oldest: "2.8.2", packaged: "2.10.14"},
	{first: 83, last: 83, oldest: "2.8.2", packaged: "2.10.14"},
	{first: 84, last: 85, oldest: "2.9.0", packaged: "2.13.2"},
	{first: 86, last: 93, oldest: "2.9.4", packaged: "2.13.5"},
	{first: 94, last: 96, oldest: "2.10.10", packaged: "2.14.9"},
	{first: 97, last: 101, oldest: "2.10.14", packaged: "2.14.13"},
	{first: 102, last: 103, oldest: "2.10.14", packaged: "2.14.16"},
	{first: 104, last: 105, oldest: "2.10.14", packaged: "2.14.21"},
	{first: 106, last: 106, oldest: "2.10.14", packaged: "3.1.8", extra: "2.8.2"},
	{first: 108, last: 108, oldest: "2.10.14", packaged: "3.2.5", extra: "2.8.2"},
	{first: 110, last: 117, oldest: "2.10.14", packaged: "3.3.0", extra: "2.8.2"},
	{first: 118, last: 119, oldest: "2.10.14", packaged: "3.3.9", extra: "2.8.2"},
	{first: 120, last: 121, oldest: "2.10.14", packaged: "3.3.10", extra: "2.8.2"},
	{first: 122, last: 125, oldest: "2.10.14", packaged: "3.4.2", extra: "2.8.2"},
}

// verified returns the Argo CD versions that the row's agents are verified with.
func (r agentRange) verified() []string {
	from := slices.Index(verifiedVersions, r.oldest)
	to := slices.Index(verifiedVersions, r.packaged)
	versions := slices.Clone(verifiedVersions[from : to+1])
	if r.extra != "" {
		versions = append(versions, r.extra)
	}
	return versions
}

// rangeOf returns the row for an agent of major version 0.
func rangeOf(agent *version.Version) (agentRange, bool) {
	minor := agent.Minor()
	// The rows for these two begin at patch 2.
	if (minor == 84 || minor == 86) && agent.Patch() < 2 {
		return agentRange{}, false
	}
	for _, r := range agentRanges {
		if r.first <= minor && minor <= r.last {
			return r, true
		}
	}
	return agentRange{}, false
}

// SupportOf looks an agent version, such as "0.110.0", up in Harness's table, which is known up to agent 0.125.
func SupportOf(agentVersion, argoVersion string) Support {
	agent, err := version.ParseGeneric(agentVersion)
	if err != nil || agent.Major() != 0 {
		return SupportUnknown
	}
	if agent.Minor() == 82 && agent.Patch() == 0 {
		return SupportWithdrawn
	}
	row, listed := rangeOf(agent)
	argo, err := version.ParseGeneric(argoVersion)
	if err != nil || !listed {
		return SupportUnknown
	}
	support := SupportUnknown
	for _, text := range row.verified() {
		verified := version.MustParseGeneric(text)
		if verified.String() == argo.String() {
			return SupportVerified
		}
		if verified.Major() == argo.Major() && verified.Minor() == argo.Minor() {
			support = SupportSameMinor
		}
	}
	return support
}

// supportedOlderMinors is how many minor versions of Argo CD before its newest Harness supports.
const supportedOlderMinors = 2

// packagedWith returns the version of Argo CD that an agent comes with, or "" if that is not known.
func packagedWith(agentVersion string) string {
	agent, err := version.ParseGeneric(agentVersion)
	if err != nil || agent.Major() != 0 {
		return ""
	}
	row, _ := rangeOf(agent)
	return row.packaged
}

// minorsBehind counts Argo CD's minor releases from a version up to a newer one. It is 0 for a string that is no version.
func minorsBehind(argoVersion, newer string) int {
	argo, err := version.ParseGeneric(argoVersion)
	if err != nil {
		return 0
	}
	return releaseNumber(version.MustParseGeneric(newer)) - releaseNumber(argo)
}

// releaseNumber numbers the minor releases from 1.0 on. Version 1 had nine of them, and version 2 fifteen.
func releaseNumber(argo *version.Version) int {
	const before2, before3 = 9, 9 + 15
	minor := int(min(argo.Minor(), math.MaxInt16))
	switch argo.Major() {
	case 0, 1:
		return minor
	case 2:
		return before2 + minor
	case 3:
		return before3 + minor
	}
	return math.MaxInt32
}

// isBefore reports whether a string is a version, and one before major.minor.
func isBefore(text string, major, minor uint) bool {
	parsed, err := version.ParseGeneric(text)
	return err == nil && parsed.LessThan(version.MajorMinor(major, minor))
}
