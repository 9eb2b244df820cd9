package fetch

import (
	"cmp"
	"slices"

	"github.com/Masterminds/semver/v3"
)

// pickVersion returns want if it is available, or else the highest version in its range.
func pickVersion(want string, available []string) (string, error) {
	if want != "" && slices.Contains(available, want) {
		return want, nil
	}
	want = cmp.Or(want, "*")
	var best *semver.Version
	if constraint, err := semver.NewConstraint(want); err == nil {
		for _, candidate := range available {
			version, err := semver.NewVersion(candidate)
			if err == nil && constraint.Check(version) && (best == nil || version.GreaterThan(best)) {
				best = version
			}
		}
	}
	if best == nil {
		return "", errorf(ErrNotFound, "none of the %d versions matches %q", len(available), want)
	}
	return best.Original(), nil
}

func isRange(version string) bool {
	_, err := semver.NewConstraint(version)
	return err == nil
}
