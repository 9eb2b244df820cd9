package bridge

import (
	"context"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/Masterminds/semver/v3"
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/internal/argo/charts"
	"github.com/argobridge/argobridge/mapping/internal/argo/checkouts"
	"github.com/argobridge/argobridge/mapping/internal/argo/reposerver"
	"github.com/argobridge/argobridge/mapping/internal/helmrelease"
	"github.com/argobridge/argobridge/naming"
)

// deployed is what the existing Application has synced last, and what renders that.
type deployed struct {
	application *argov1.Application
	server      reposerver.Environment
}

// deployedOf takes the files of the output directory as they were before this conversion, which may be none.
func deployedOf(server reposerver.Environment, release *mapping.Release, output fs.FS) deployed {
	d := deployed{lastSynced(release.Existing), server}
	// A local copy of the source has the revision of today.
	d.server.Checkouts = checkouts.Fetching(server.Charts.Fetcher)
	at, earlier := release.FilesAt, map[string][]byte{}
	for _, root := range []string{helmrelease.ValuesFile(d.application.Name), helmrelease.WrapperFolder(d.application.Name)} {
		_ = fs.WalkDir(output, root, func(name string, _ fs.DirEntry, _ error) error {
			if content, err := fs.ReadFile(output, name); err == nil {
				earlier[path.Join(at.Path, name)] = content
			}
			return nil // Most releases have no such file.
		})
	}
	if naming.CanonicalURL(release.Chart.URL) != naming.CanonicalURL(at.URL) {
		d.server.Checkouts = d.server.Checkouts.With(at.URL, fstest.MapFS{})
	}
	d.server.Checkouts = d.server.Checkouts.WithUnpushed(at.URL, earlier)
	return d
}

// fetch gets the deployed chart, which is nil if it cannot be known.
func (d deployed) fetch(ctx context.Context, release *mapping.Release) (charts.Request, *fetch.Result) {
	// Only the release's own source is ever asked, so that its credentials go nowhere else.
	if !sameRepository(d.application, release.Application) {
		return charts.Request{}, nil
	}
	sources := d.server.Resolve(ctx, d.application)
	if len(sources) == 0 || sources[0].Chart == nil || !isFixed(sources[0].Chart.Source.Version) {
		return charts.Request{}, nil
	}
	source, fetched, err := d.server.FetchChart(ctx, d.application)
	// The directory of local charts stands in for a commit or a digest with whichever version it has.
	if err != nil || !isSameRevision(fetched.Revision, fetched.Digest, source.Chart.Source.Version) {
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
	if !isFixed(last.Source.TargetRevision) {
		deployed.Spec.Source.TargetRevision = last.Revision
	}
	return deployed
}

func sameRepository(a, b *argov1.Application) bool {
	return a.Spec.GetSource().RepoURL == b.Spec.GetSource().RepoURL
}

// isFixed reports whether a revision is a version, a commit or a digest, and so still means the chart that it meant.
func isFixed(revision string) bool {
	_, err := semver.StrictNewVersion(asVersion(revision))
	return err == nil || hashPattern.MatchString(revision)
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
