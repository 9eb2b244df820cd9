package fetch

import (
	"cmp"
	"slices"

	"github.com/Masterminds/semver/v3"
)

// pickVersion returns want if it is available, or else the highest version in its range. Empty means any release.
func pickVersion(want string, available []string) (string, error) {
	if want != "" && slices.Contains(available, want) {
		return want, nil
	}
	want = cmp.Or(want, "*")
	best := highestInRange(want, available)
	if best == nil {
		return "", errorf(ErrNotFound, "none of the %d versions matches %q", len(available), want)
	}
	return best.Original(), nil
}

// highestInRange returns nil if no version is in the range, or if that is not a range.
func highestInRange(versionRange string, available []string) *semver.Version {
	constraint, err := semver.NewConstraint(versionRange)
	if err != nil {
		return nil
	}
	var best *semver.Version
	for _, candidate := range available {
		version, err := semver.NewVersion(candidate)
		if err != nil || !constraint.Check(version) {
			continue
		}
		if best == nil || version.GreaterThan(best) {
			best = version
		}
	}
	return best
}

// isVersion reports whether the text is one version, such as "1.2.3" or "v1.2".
func isVersion(text string) bool {
	_, err := semver.NewVersion(text)
	return err == nil
}

// isRange reports whether the text can be read as a range of versions, which one version can too.
func isRange(text string) bool {
	_, err := semver.NewConstraint(text)
	return err == nil
}
