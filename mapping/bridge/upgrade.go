package bridge

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
)

// fetchDeployed gets what the existing Application has deployed. The chart is nil if that cannot be known.
func fetchDeployed(ctx context.Context, server reposerver.Environment, release *mapping.Release) (charts.Request, *fetch.Result) {
	deployed := lastSynced(release.Existing)
	spec := deployed.Spec.GetSource()
	// The earlier values of a wrapper, or of a values file, are in an earlier commit. And only
	// the release's own source is ever asked, so that its credentials go nowhere else.
	if deployed.Spec.HasMultipleSources() || spec.Helm == nil || !sameRepository(deployed, release.Application) || !isFixed(spec) {
		return charts.Request{}, nil
	}

	// A local copy of the source has the revision of today.
	server.Checkouts = checkouts.Fetching(server.Charts.Fetcher)
	source, fetched, err := server.FetchChart(ctx, deployed)
	// The folder of local charts stands in for a commit or a digest with whichever version it has.
	if err != nil || !isSameRevision(fetched.Revision, fetched.Digest, spec.TargetRevision) {
		return charts.Request{}, nil
	}
	return *source.Chart, fetched
}

// lastSynced returns the Application with the source of its last full sync, if its status tells of one.
func lastSynced(existing *argov1.Application) *argov1.Application {
	if len(existing.Status.History) == 0 || existing.Spec.HasMultipleSources() {
		return existing
	}
	last, deployed := existing.Status.History.LastRevisionHistory(), existing.DeepCopy()
	deployed.Spec.Source = last.Source.DeepCopy()
	if !isFixed(last.Source) {
		deployed.Spec.Source.TargetRevision = last.Revision
	}
	return deployed
}

func sameRepository(a, b *argov1.Application) bool {
	return a.Spec.GetSource().RepoURL == b.Spec.GetSource().RepoURL
}

// isFixed reports whether a source names a version, a commit or a digest, and so still means the chart that it meant.
func isFixed(source argov1.ApplicationSource) bool {
	_, err := semver.StrictNewVersion(asVersion(source.TargetRevision))
	return err == nil || hashPattern.MatchString(source.TargetRevision)
}

func isSameRevision(revision, digest, wanted string) bool {
	isGitTag := hashPattern.MatchString(revision) && !hashPattern.MatchString(wanted)
	return isGitTag || slices.Contains([]string{asVersion(revision), digest}, asVersion(wanted))
}

// hashPattern matches a commit or the digest of an OCI manifest.
var hashPattern = regexp.MustCompile(`^(?:[0-9a-f]{40}|sha256:[0-9a-f]{64})$`)

// asVersion undoes the ways in which a tag or a constraint spells one version.
func asVersion(revision string) string {
	return strings.ReplaceAll(strings.TrimLeft(revision, "=v"), "_", "+")
}
