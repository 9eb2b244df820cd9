package argocd

import (
	"cmp"
	"fmt"
	"math"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// DefaultVersion is the Argo CD that Applications are for, unless an option or the installation names another.
const DefaultVersion = "3.4"

// Version is a version of Argo CD. The zero value is older than all.
type Version struct {
	text                string
	major, minor, patch uint
}

// ParseVersion takes "" for the default. A version without its patch number stands for the newest patch.
func ParseVersion(text string) (Version, error) {
	text = cmp.Or(text, DefaultVersion)
	parsed, err := version.ParseGeneric(text)
	if err != nil || parsed.LessThan(version.MajorMinor(2, 14)) || parsed.Major() > 3 {
		return Version{}, fmt.Errorf("the Argo CD version is from 2.14 to 3.x, not %q", text)
	}
	v := Version{text: text, major: parsed.Major(), minor: parsed.Minor(), patch: parsed.Patch()}
	if len(parsed.Components()) < 3 {
		v.patch = math.MaxUint
	}
	return v, nil
}

func (v Version) String() string { return v.text }

// AtLeast reports whether this is the given minor version, or a later one.
func (v Version) AtLeast(major, minor uint) bool { return v.AtLeastPatch(major, minor, 0) }

// AtLeastPatch reports whether this is the given release, or a later one.
func (v Version) AtLeastPatch(major, minor, patch uint) bool {
	return cmp.Or(cmp.Compare(v.major, major), cmp.Compare(v.minor, minor), cmp.Compare(v.patch, patch)) >= 0
}

// DropsStringData reports whether this version has Argo CD issue 29644, in which a rule for a key of stringData makes
// a sync drop the Secret's data. It came with 3.3.13, 3.4.5 and 3.5.0, and 3.3.19 and 3.6.7 still have it.
func (v Version) DropsStringData() bool {
	return v.AtLeastPatch(3, 4, 5) || v.AtLeastPatch(3, 3, 13) && !v.AtLeast(3, 4)
}

// release matches the tag of Argo CD's image, and the revision in a URL of its manifests.
var release = regexp.MustCompile(`(?:\bargocd:|argoproj/argo-cd/|argoproj/argo-cd\b\S*\?ref=)v?(\d+\.\d+\.\d+)\b`)

// VersionIn returns the version that an image or a URL names, if that is a supported one, and otherwise "".
func VersionIn(text string) string {
	match := release.FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	if _, err := ParseVersion(match[1]); err != nil {
		return ""
	}
	return match[1]
}

// versionRunBy returns the version of Argo CD that a workload's containers run, or "". A tool's Job may have the image for its CLI.
func versionRunBy(workload *unstructured.Unstructured) string {
	if workload.GetLabels()[PartOfLabel] != "argocd" || workload.GetKind() != "Deployment" && workload.GetKind() != "StatefulSet" {
		return ""
	}
	return VersionIn(jsontree.Get[string](workload.Object, "spec", "template", "spec", "containers", "0", "image"))
}
