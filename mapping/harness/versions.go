package harness

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// Support is what Harness says of an agent version with an Argo CD version.
type Support string

// The degrees of support.
const (
	SupportVerified Support = "verified"
	// SupportSameMinor means that another patch of that Argo CD is verified.
	SupportSameMinor Support = "same-minor"
	SupportUnknown   Support = "unknown"
	SupportWithdrawn Support = "withdrawn"
)

// verifiedVersions are the Argo CD versions that Harness has verified any agent with, in order.
const verifiedVersions = "2.7.2 2.7.8 2.8.2 2.9.0 2.9.3 2.9.4 2.10.10 2.10.14 2.13.2 2.13.5 2.14.9 2.14.13 2.14.16 2.14.21 3.1.8 3.2.5 3.3.0 3.3.9 3.3.10 3.4.2"

// agentRange is the agents 0.first to 0.last. They are verified from floor up to the Argo CD that they package, and with extra.
type agentRange struct {
	first, last            uint
	floor, packaged, extra string
}

var agentRanges = []agentRange{
	{60, 63, "2.7.2", "2.8.2", "2.3.5"}, {64, 65, "2.7.2", "2.9.0", ""}, {66, 66, "2.7.2", "2.9.3", ""}, {67, 76, "2.7.2", "2.9.4", ""},
	{77, 77, "2.8.2", "2.10.10", ""}, {78, 81, "2.8.2", "2.10.14", ""}, {83, 83, "2.8.2", "2.10.14", ""},
	{84, 85, "2.9.0", "2.13.2", ""}, {86, 93, "2.9.4", "2.13.5", ""}, {94, 96, "2.10.10", "2.14.9", ""},
	{97, 101, "2.10.14", "2.14.13", ""}, {102, 103, "2.10.14", "2.14.16", ""}, {104, 105, "2.10.14", "2.14.21", ""},
	{106, 106, "2.10.14", "3.1.8", "2.8.2"}, {108, 108, "2.10.14", "3.2.5", "2.8.2"}, {110, 117, "2.10.14", "3.3.0", "2.8.2"},
	{118, 119, "2.10.14", "3.3.9", "2.8.2"}, {120, 121, "2.10.14", "3.3.10", "2.8.2"}, {122, 125, "2.10.14", "3.4.2", "2.8.2"},
}

func (a Agent) predatesExpressions() bool {
	agent, err := version.ParseGeneric(a.Version)
	return err == nil && agent.LessThan(version.MajorMinor(0, 105))
}

// SupportOf looks an agent version, such as "0.110.0", up in Harness's table, which is known up to agent 0.125.
func SupportOf(agentVersion, argoVersion string) Support {
	agent, err := version.ParseGeneric(agentVersion)
	if err != nil || agent.Major() != 0 {
		return SupportUnknown
	}
	minor := agent.Minor()
	if minor == 82 && agent.Patch() == 0 {
		return SupportWithdrawn
	}
	argo, err := version.ParseGeneric(argoVersion)
	i := slices.IndexFunc(agentRanges, func(r agentRange) bool { return r.first <= minor && minor <= r.last })
	if unlisted := (minor == 84 || minor == 86) && agent.Patch() < 2; err != nil || i < 0 || unlisted {
		return SupportUnknown
	}
	all, r, support := strings.Fields(verifiedVersions), agentRanges[i], SupportUnknown
	for _, text := range slices.Concat(all[slices.Index(all, r.floor):slices.Index(all, r.packaged)+1], strings.Fields(r.extra)) {
		switch listed := version.MustParseGeneric(text); {
		case listed.String() == argo.String():
			return SupportVerified
		case listed.Major() == argo.Major() && listed.Minor() == argo.Minor():
			support = SupportSameMinor
		}
	}
	return support
}
