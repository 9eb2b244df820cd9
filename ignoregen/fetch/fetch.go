package fetch

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"helm.sh/helm/v3/pkg/chart"

	"github.com/argobridge/argobridge/internal/diskcache"
)

// Result is a fetched chart.
type Result struct {
	// Chart has all its subcharts, and is the caller's to change.
	Chart *chart.Chart
	// Revision is what Version resolved to: a chart version, an OCI tag or digest, or a commit.
	Revision string
	// Digest is that of the archive or the OCI manifest, if the chart came as one.
	Digest string
	// StaleDigest is set if a Helm repository's index gives another digest for the archive. Helm does not
	// check it, so it is no error: most often the chart was published again under the same version.
	StaleDigest bool
	// Fingerprint changes with any file of the chart or of its subcharts, and with any of Files.
	Fingerprint string
	// Files holds those of Source.Files that exist.
	Files map[string][]byte
	// Artifact says how a registry stores the chart. It is nil for a chart from elsewhere.
	Artifact *Artifact
	// SSHKeyHasPassphrase is set if the chart came over SSH, with a key that had to be unlocked.
	SSHKeyHasPassphrase bool
}

// Artifact describes the OCI artifact that a chart came in. This package reads more
// kinds of artifact than Helm or Argo CD do, and these facts tell whether they could.
type Artifact struct {
	// ConfigType is the media type of its configuration.
	ConfigType string
	// LayerTypes has the media type of each layer, in order.
	LayerTypes []string
	// Folder is the directory within its layer that holds Chart.yaml. A packaged chart has its name there.
	Folder string
	// FromRange is set if the tag, which is the result's Revision, was picked from a range of versions.
	FromRange bool
}

// Options configure a Fetcher.
type Options struct {
	// CacheBytes bounds the cache; the default is 256 MiB.
	CacheBytes int64
	// CacheDir, if set, is a directory in which up to 512 MiB of chart archives are kept between runs.
	// Indexes and tags are still asked for, so a chart that is published anew is noticed.
	CacheDir string
	// MaxAge is how long an index, a tag or a branch is taken to be unchanged; the default is a minute.
	MaxAge time.Duration
	// Timeout bounds one Fetch; the default is two minutes.
	Timeout time.Duration
	// StallTimeout is how long a server may send nothing; the default is 15 seconds.
	StallTimeout time.Duration
	// OutageAge is how long a server that has stalled, or was too busy, is not asked again.
	// The default is 30 seconds; a server's Retry-After can make it up to ten minutes.
	OutageAge time.Duration
	// RegistryLogins, if set, is asked when a registry wants credentials and the source has none.
	// This is the place to run a docker credential helper. Its credentials are sent only over TLS.
	RegistryLogins LoginFinder
	// LoginsOverPlainHTTP sends them to a source with PlainHTTP too. Set it only if no input can name a source.
	LoginsOverPlainHTTP bool
	// Offline makes every source but Local fail with [ErrNotFound].
	Offline bool
}

// Fetcher fetches charts through a cache of its own. It is safe for concurrent
// use, and concurrent calls for the same thing share one download.
type Fetcher struct {
	opts    Options
	cache   *cache
	disk    *diskcache.Cache
	outages *outages

	indexTurns        *semaphore.Weighted
	parsingWholeIndex sync.Mutex
}

// New returns a Fetcher with an empty cache.
func New(opts Options) *Fetcher {
	opts.MaxAge = cmp.Or(opts.MaxAge, time.Minute)
	opts.Timeout = cmp.Or(opts.Timeout, 2*time.Minute)
	opts.StallTimeout = cmp.Or(opts.StallTimeout, 15*time.Second)
	return &Fetcher{
		opts:       opts,
		cache:      newCache(cmp.Or(opts.CacheBytes, 256<<20)),
		disk:       diskcache.New(opts.CacheDir, "charts", diskcache.DefaultBytes),
		outages:    &outages{duration: cmp.Or(opts.OutageAge, 30*time.Second), known: map[cacheKey]outage{}},
		indexTurns: semaphore.NewWeighted(indexesAtOnce),
	}
}

func (f *Fetcher) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, f.opts.Timeout, timeoutError{f.opts.Timeout})
}

// Fetch returns the chart. For a chart in a directory or in Git it also gets the
// subcharts that are missing from charts/, as `helm dependency build` would.
//
// Test its error for [ErrNotFound], [ErrUnauthorized] and [ErrLimit] with [errors.Is].
func (f *Fetcher) Fetch(ctx context.Context, source Source) (*Result, error) {
	ctx, cancel := f.withTimeout(ctx)
	defer cancel()
	source, err := source.withSettledCredentials()
	if err != nil {
		return nil, err
	}
	result, err := f.fetch(ctx, source)
	if err != nil {
		return nil, fetchError(ctx, source, err)
	}
	result.addFilesToFingerprint()
	return result, nil
}

func (f *Fetcher) fetch(ctx context.Context, source Source) (*Result, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if f.opts.Offline && source.Kind != Local {
		return nil, errorf(ErrNotFound, "the chart is not local, and the network is switched off")
	}
	switch source.Kind {
	case Local:
		return f.fromLocal(ctx, source)
	case HelmRepository:
		return f.fromRepository(ctx, source)
	case OCI:
		return f.fromRegistry(ctx, source, "")
	case Git:
		return f.fromGit(ctx, source)
	}
	return nil, fmt.Errorf("unknown kind of source %q", source.Kind)
}
