package reposerver

import (
	"slices"
	"strings"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/internal/argo/argocd"
)

// Argo CD has two ways into an OCI registry. A source with a chart name goes through the Helm
// program, which wants an artifact as `helm push` makes it. A source with an oci:// URL and a path,
// which is called native here and came with 3.1, goes through Argo CD's own client:
//
//	before 3.1.6  The artifact has exactly one layer.
//	from 3.1.6    It has at most ten, of which exactly one is a tar archive.
//	from 3.3      If its configuration is Helm's, only layers of Helm's type count as archives.
//
// In all versions the archive's media type has to be on the repo server's list, only an archive of Helm's
// type loses its top directory when it is unpacked, and a range fails if it ends at a tag with build metadata.
// No version can unlock an SSH key.
//
// These conditions were read from Argo CD's source up to 3.5.1 (util/oci/client.go, util/git/client.go)
// and from Helm's registry client. The repo server is taken to have its default list of media types.

const (
	helmConfig      = "application/vnd.cncf.helm.config.v1+json"
	helmLayer       = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	legacyHelmLayer = "application/tar+gzip"
	genericLayer    = "application/vnd.oci.image.layer.v1.tar"
	maxLayers       = 10

	pushWithHelm = "Push the chart with `helm push`."
)

// checkArtifact returns a finding for each reason why Argo CD cannot read a chart that was fetched here.
// A native source has an oci:// URL, and no chart name.
func checkArtifact(fetched *fetch.Result, argo argocd.Version, isNativeOCI bool, at report.Place) report.List {
	c := artifactCheck{argo: argo, at: at}
	if fetched.StaleDigest {
		c.findings = report.StaleDigest(at)
	}
	if fetched.SSHKeyHasPassphrase {
		c.fail("The SSH key has a passphrase, and Argo CD cannot unlock a key. Give it a key without one.")
	}
	switch {
	case fetched.Artifact == nil:
	case isNativeOCI:
		c.checkLayers(fetched.Artifact)
		c.checkTag(fetched.Artifact, fetched.Revision)
	default:
		c.checkForHelm(fetched.Artifact)
	}
	return c.findings
}

type artifactCheck struct {
	argo     argocd.Version
	at       report.Place
	findings report.List
}

func (c *artifactCheck) fail(format string, args ...any) {
	c.findings.Fail(finding.UnsupportedSource, c.at, format, args...)
}

// checkForHelm applies the conditions of `helm pull`.
func (c *artifactCheck) checkForHelm(artifact *fetch.Artifact) {
	hasChart := slices.Contains(artifact.LayerTypes, helmLayer) || slices.Contains(artifact.LayerTypes, legacyHelmLayer)
	if artifact.ConfigType != helmConfig || !hasChart {
		c.fail("Argo CD pulls this chart with Helm, which refuses an artifact that lacks Helm's media types. " +
			pushWithHelm)
	}
}

// checkLayers applies the conditions of Argo CD's own client.
func (c *artifactCheck) checkLayers(artifact *fetch.Artifact) {
	layers := len(artifact.LayerTypes)
	archives := c.archivesOf(artifact)
	switch {
	case layers > 1 && !c.argo.AtLeastPatch(3, 1, 6):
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
func (c *artifactCheck) archivesOf(artifact *fetch.Artifact) []string {
	onlyHelmCounts := artifact.ConfigType == helmConfig && c.argo.AtLeastPatch(3, 3, 0)
	// Docker's spelling came with 3.3.1, and was taken back into 3.2.7.
	knowsDockerLayers := c.argo.AtLeastPatch(3, 3, 1) || (c.argo.AtLeastPatch(3, 2, 7) && !c.argo.AtLeastPatch(3, 3, 0))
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
func (c *artifactCheck) checkArchive(mediaType, folder string) {
	if !slices.Contains([]string{helmLayer, genericLayer, genericLayer + "+gzip"}, mediaType) {
		// This is no error, because the list may have been extended already.
		c.findings.Hold(finding.UnsupportedSource, c.at,
			"The chart is in a layer of type %q, which Argo CD refuses by default. Add that type to "+
				"ARGOCD_REPO_SERVER_OCI_LAYER_MEDIA_TYPES on the repo server, or push the chart with `helm push`.",
			mediaType)
	}
	if mediaType != helmLayer && folder != "." {
		c.fail("The chart is packaged in a layer that is not Helm's, so Argo CD unpacks it into the directory %q "+
			"and finds no chart at the top. Set the source's path to that directory, or push the chart with `helm push`.",
			folder)
	}
}

// checkTag finds a tag that Argo CD picks from a range, and then asks for with a plus sign that no tag can have.
func (c *artifactCheck) checkTag(artifact *fetch.Artifact, tag string) {
	if artifact.FromRange && strings.Contains(tag, "_") {
		c.fail("The range resolves to the tag %s, and Argo CD cannot pull a tag with build metadata "+
			"through a range. Name that tag instead.", tag)
	}
}
