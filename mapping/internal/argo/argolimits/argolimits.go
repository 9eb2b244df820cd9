package argolimits

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

const (
	helmConfig      = "application/vnd.cncf.helm.config.v1+json"
	helmLayer       = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	legacyHelmLayer = "application/tar+gzip"
	genericLayer    = "application/vnd.oci.image.layer.v1.tar"
	maxLayers       = 10

	pushWithHelm = "Push the chart with `helm push`."
)

// Target is how Argo CD will be asked for the chart.
type Target struct {
	// Version is Argo CD's, such as "3.1.5". Without a patch number it stands for the newest patch.
	Version string
	// NativeOCI is set if the Application's source has an oci:// URL and the path ".", and no chart name.
	NativeOCI bool
}

// Check returns a finding at the given place for each reason why Argo CD cannot read
// the chart. All of them hold the Application. It fails only if the version is not valid.
func Check(fetched *fetch.Result, target Target, at report.Place) ([]finding.Finding, error) {
	argo, err := version.ParseGeneric(target.Version)
	if err != nil {
		return nil, fmt.Errorf("the Argo CD version %q is not valid", target.Version)
	}
	if len(argo.Components()) == 2 {
		argo = argo.WithPatch(math.MaxInt32)
	}
	c := checker{argo: argo, at: at}
	if fetched.SSHKeyHasPassphrase {
		c.fail("The SSH key has a passphrase, and Argo CD cannot unlock a key. Give it a key without one.")
	}
	switch {
	case fetched.Artifact == nil:
	case target.NativeOCI:
		c.checkLayers(fetched.Artifact)
		c.checkTag(fetched.Artifact, fetched.Revision)
	default:
		c.checkForHelm(fetched.Artifact)
	}
	return c.findings, nil
}

type checker struct {
	argo     *version.Version
	at       report.Place
	findings report.List
}

func (c *checker) fail(format string, args ...any) {
	c.findings.Fail(finding.UnsupportedSource, c.at, format, args...)
}

func (c *checker) isAtLeast(major, minor, patch uint) bool {
	return c.argo.AtLeast(version.MajorMinor(major, minor).WithPatch(patch))
}

// checkForHelm applies the conditions of `helm pull`.
func (c *checker) checkForHelm(artifact *fetch.Artifact) {
	hasChart := slices.Contains(artifact.LayerTypes, helmLayer) || slices.Contains(artifact.LayerTypes, legacyHelmLayer)
	if artifact.ConfigType != helmConfig || !hasChart {
		c.fail("Argo CD pulls this chart with Helm, which refuses an artifact that lacks Helm's media types. " +
			pushWithHelm)
	}
}

// checkLayers applies the conditions of Argo CD's own client.
func (c *checker) checkLayers(artifact *fetch.Artifact) {
	layers := len(artifact.LayerTypes)
	archives := c.archivesOf(artifact)
	switch {
	case layers > 1 && !c.isAtLeast(3, 1, 6):
		c.fail("The artifact has %d layers, and before 3.1.6 Argo CD reads only one that has a single layer. "+
			"A provenance file is a layer too. Upgrade Argo CD, or push the chart by itself.", layers)
	case layers > maxLayers:
		c.fail("The artifact has %d layers, and Argo CD reads none with more than %d. "+pushWithHelm, layers, maxLayers)
	case len(archives) == 0:
		c.fail("The artifact has no layer that Argo CD takes for its content. " + pushWithHelm)
	case len(archives) > 1:
		c.fail("The artifact has %d layers that Argo CD takes for its content, and it cannot choose one. "+
			pushWithHelm, len(archives))
	default:
		c.checkArchive(archives[0], artifact.Folder)
	}
}

// archivesOf returns the media types of the layers that Argo CD would unpack.
func (c *checker) archivesOf(artifact *fetch.Artifact) []string {
	onlyHelmCounts := artifact.ConfigType == helmConfig && c.isAtLeast(3, 3, 0)
	// Docker's spelling came with 3.3.1, and was taken back into 3.2.7.
	knowsDockerLayers := c.isAtLeast(3, 3, 1) || (c.isAtLeast(3, 2, 7) && !c.isAtLeast(3, 3, 0))
	var archives []string
	for _, mediaType := range artifact.LayerTypes {
		isArchive := strings.HasSuffix(mediaType, "tar") ||
			strings.HasSuffix(mediaType, "tar+gzip") ||
			(knowsDockerLayers && strings.HasSuffix(mediaType, "tar.gzip"))
		if mediaType == helmLayer || (isArchive && !onlyHelmCounts) {
			archives = append(archives, mediaType)
		}
	}
	return archives
}

// checkArchive judges the one layer that Argo CD unpacks.
func (c *checker) checkArchive(mediaType, folder string) {
	if !slices.Contains([]string{helmLayer, genericLayer, genericLayer + "+gzip"}, mediaType) {
		// This is no error, because the list may have been extended already.
		c.findings.Hold(finding.UnsupportedSource, c.at,
			"The chart is in a layer of type %q, which Argo CD refuses by default. Add that type to "+
				"ARGOCD_REPO_SERVER_OCI_LAYER_MEDIA_TYPES on the repo server, or push the chart with `helm push`.",
			mediaType)
	}
	if mediaType != helmLayer && folder != "." {
		c.fail("The chart is packaged in a layer that is not Helm's, so Argo CD unpacks it into the folder %q "+
			"and finds no chart at the top. Set the source's path to that folder, or push the chart with `helm push`.",
			folder)
	}
}

// checkTag finds a tag that Argo CD picks from a range, and then asks for with a plus sign that no tag can have.
func (c *checker) checkTag(artifact *fetch.Artifact, tag string) {
	if artifact.FromRange && strings.Contains(tag, "_") {
		c.fail("The range resolves to the tag %s, and Argo CD cannot pull a tag with build metadata "+
			"through a range. Name that tag instead.", tag)
	}
}
