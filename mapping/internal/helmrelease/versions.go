package helmrelease

import (
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"
)

var partialVersion = regexp.MustCompile(`^v?\d+(\.\d+)?$`)

// widenPartial spells out the range that Flux reads into 1.2; Argo CD would read 1.2.0.
func widenPartial(version string) string {
	if partialVersion.MatchString(version) {
		return version + ".x"
	}
	return version
}

// asRange keeps Argo CD from reading a semver range as the name of a tag: 1.2.3 also matches v1.2.3.
func asRange(constraint string) string {
	if isVersion(constraint) {
		return "=" + constraint
	}
	return widenPartial(constraint)
}

// asRef keeps Argo CD from reading the name of a branch or tag, such as 1.x, as a range of tags.
func asRef(prefix, name string) string {
	_, err := semver.NewVersion(name)
	if name != "" && err != nil && isRange(name) {
		return prefix + name
	}
	return name
}

func isVersion(text string) bool {
	_, err := semver.NewVersion(text)
	return err == nil && !partialVersion.MatchString(text)
}

// isRange is also true of a single version.
func isRange(text string) bool {
	_, err := semver.NewConstraint(text)
	return err == nil
}

// An OCI tag cannot hold a plus sign, so Helm writes an underscore for it.
func versionToTag(version string) string { return strings.ReplaceAll(version, "+", "_") }
func tagToVersion(tag string) string     { return strings.ReplaceAll(tag, "_", "+") }
