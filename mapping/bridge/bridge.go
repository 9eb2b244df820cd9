package bridge

import (
	"context"
	"errors"
	"io/fs"
	"runtime"
	"strings"
	"sync"
	"testing/fstest"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argobridge/argobridge/mapping"
	"github.com/argobridge/argobridge/mapping/apprender"
	"github.com/argobridge/argobridge/mapping/internal/argo/inspect"
)

// Options add to those of the projection what fetching and rendering need.
type Options struct {
	mapping.Options
	apprender.Tools
	apprender.Capabilities

	// NoRender only projects. The Applications get no rules and do not sync by themselves.
	NoRender bool
	// SkipClusterDrift leaves out the rules for fields that the cluster changes, such as autoscaled replicas.
	SkipClusterDrift bool
	// FindRemedies searches each chart that generates something for the values under
	// which it does not, and gives them in a finding. That takes dozens of renders.
	FindRemedies bool

	// HelmRepositories is where [Render] and [Resolve] look for the one that has a subchart's URL, and for
	// its credentials. The other functions look among their objects.
	HelmRepositories client.Reader
	// LookupObjects is where [Render] answers a chart's `lookup`, to hold a release that would lose what it finds.
	// Unless it is a client.Reader too, it is asked only for ConfigMaps and Secrets by name. The answer Forbidden holds the release.
	LookupObjects mapping.Getter

	// Accept has the names of the dangerous changes that an upgrade is meant to make, as its findings give them.
	Accept []string
	// Output has the files of the output directory from before this conversion, if there are any. An existing Application may read them.
	Output fs.FS
	// Concurrency is how many releases are worked on at once; the default is twice the number of CPUs.
	Concurrency int
	// Progress, if set, is called after each release, one call at a time.
	Progress func(done, total int)
}

// Convert converts one HelmRelease. What is wrong with the release or its chart is
// in the result's findings; an error means bad options, a failed lookup or a cancelled context.
func Convert(
	ctx context.Context, helmRelease *unstructured.Unstructured, objects mapping.Getter, opts Options,
) (*mapping.Release, error) {
	release, err := mapping.Project(ctx, helmRelease, objects, opts.Options)
	if err != nil {
		return nil, err
	}
	input := mapping.Input{HelmReleases: []*unstructured.Unstructured{helmRelease}, Objects: objects}
	if err := renderAll(ctx, []*mapping.Release{release}, input, opts); err != nil {
		return nil, err
	}
	return release, nil
}

// ConvertAll converts many HelmReleases, as [mapping.ProjectAll] projects them.
// One bad release does not stop the others. An object that two releases render is reported for both.
func ConvertAll(ctx context.Context, input mapping.Input, opts Options) ([]*mapping.Release, error) {
	releases, err := mapping.ProjectAll(ctx, input, opts.Options)
	if err != nil {
		return nil, err
	}
	if err := renderAll(ctx, releases, input, opts); err != nil {
		return nil, err
	}
	return releases, nil
}

// Render does for a projected release what [Convert] does after the projection:
// it fetches and renders the chart, and attaches the rules. Of opts it ignores those of the projection.
// Without opts.LookupObjects it cannot answer a chart's `lookup`, and only warns of one.
func Render(ctx context.Context, release *mapping.Release, opts Options) error {
	return renderAll(ctx, []*mapping.Release{release}, mapping.Input{}, opts)
}

// Resolve returns a string that changes whenever a projected release's version
// comes to mean another chart. It renders nothing, so a controller can poll with it.
func Resolve(ctx context.Context, release *mapping.Release, opts Options) (string, error) {
	if release.Chart == nil || release.Application == nil {
		return "", errors.New("the release is blocked")
	}
	server, err := newEnvironment(opts)
	if err != nil {
		return "", err
	}
	_, fetched, err := environmentOf(server, release, share(opts.HelmRepositories).subchartLogins(release)).FetchChart(ctx, release.Application)
	if err != nil {
		return "", err
	}
	return strings.TrimSuffix(fetched.Revision+"@"+fetched.Digest, "@"), nil
}

// renderAll takes the input that the releases were projected from, or an empty one.
func renderAll(ctx context.Context, releases []*mapping.Release, input mapping.Input, opts Options) error {
	if opts.NoRender {
		return nil
	}
	server, err := newEnvironment(opts)
	if err != nil {
		return err
	}
	if opts.Concurrency <= 0 {
		opts.Concurrency = 2 * runtime.GOMAXPROCS(0)
	}
	if opts.Output == nil {
		opts.Output = fstest.MapFS{}
	}
	var (
		workers  errgroup.Group
		progress sync.Mutex
		done     int
	)
	workers.SetLimit(opts.Concurrency)
	around := surroundingsOf(input.Objects, opts)
	inventories := make([]inspect.Inventory, len(releases))
	for i, release := range releases {
		workers.Go(func() error {
			switch {
			case release.Application != nil:
				inventories[i] = complete(ctx, server, release, around, opts)
			case input.Objects != nil:
				adviseOnSecretValues(ctx, server, release, input.HelmReleases[i], around.sources, opts.Options)
			}
			progress.Lock()
			defer progress.Unlock()
			done++
			if opts.Progress != nil {
				opts.Progress(done, len(releases))
			}
			return ctx.Err()
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	reportSharedObjects(releases, inventories)
	return nil
}
