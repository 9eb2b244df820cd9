// Package fetch gets a Helm chart from a folder, an archive, a Helm repository,
// an OCI registry or Git. It runs no program and writes no chart to disk.
package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
)

// Kind is a kind of place that holds charts.
type Kind string

// The kinds of Source.
const (
	Local          Kind = "Local"
	HelmRepository Kind = "HelmRepository"
	OCI            Kind = "OCI"
	Git            Kind = "Git"
)

// Source says where a chart is.
//
//	Kind            URL                     Chart                  Version
//	Local           a folder or an archive  a path in the folder   unused
//	HelmRepository  https://host/path       the chart's name       version or range
//	OCI             oci://host/path         appended to URL        tag, range or digest
//	Git             https:// or ssh://      the chart's folder     branch, tag, range or commit
//
// An empty Version is the newest release, or HEAD. A local source with a Chart
// reads nothing outside its URL.
type Source struct {
	Kind    Kind
	URL     string
	Chart   string
	Version string
	// Digest, as "sha256:...", pins a chart archive or an OCI manifest.
	Digest string
	// Files are further files to return: paths from the root of a Git
	// repository or a local folder, or from the root of a packaged chart.
	Files []string
	// PlainHTTP reaches an OCI registry without TLS.
	PlainHTTP   bool
	Credentials Credentials `json:"-"`
}

// Credentials give access to a Source. Passwords and tokens go only to its own host.
type Credentials struct {
	Username, Password string
	// BearerToken serves Git over HTTP.
	BearerToken string
	// DockerConfig is the content of a config.json. Its credential helpers are not run.
	DockerConfig []byte
	// CA holds PEM certificates to trust besides the system's.
	CA []byte
	// ClientCert and ClientKey are a PEM pair for mutual TLS.
	ClientCert, ClientKey []byte
	// SSHKey is a PEM private key, which Password unlocks. KnownHosts, in
	// OpenSSH's format, defaults to the user's own file.
	SSHKey, KnownHosts []byte
	// PassToOtherHosts sends the password also to a host that a Helm repository's index names.
	PassToOtherHosts bool
}

// String hides the credentials from logs.
func (Credentials) String() string { return "[credentials]" }

// GoString hides them from the %#v verb.
func (c Credentials) GoString() string { return c.String() }

// Result is a fetched chart.
type Result struct {
	// Chart has all its subcharts, and is the caller's to change.
	Chart *chart.Chart
	// Revision is what Version resolved to: a chart version, an OCI tag or digest, or a commit.
	Revision string
	// Digest is that of the archive or the OCI manifest, if the chart came as one.
	Digest string
	// Files holds those of Source.Files that exist.
	Files map[string][]byte
}

// Options configure a Fetcher.
type Options struct {
	// CacheBytes bounds the cache; the default is 256 MiB.
	CacheBytes int64
	// MaxAge is how long an index, a tag or a branch is taken to be unchanged; the default is a minute.
	MaxAge time.Duration
	// Timeout bounds one Fetch; the default is two minutes.
	Timeout time.Duration
	// Offline makes every source but Local fail with [ErrNotFound].
	Offline bool
}

// Fetcher fetches charts through a cache of its own. It is safe for concurrent
// use, and concurrent calls for the same thing share one download.
type Fetcher struct {
	opts  Options
	cache *cache
}

// New returns a Fetcher with an empty cache.
func New(opts Options) *Fetcher {
	opts.MaxAge = cmp.Or(opts.MaxAge, time.Minute)
	opts.Timeout = cmp.Or(opts.Timeout, 2*time.Minute)
	return &Fetcher{opts: opts, cache: newCache(cmp.Or(opts.CacheBytes, 256<<20))}
}

// Fetch returns the chart. For a chart in a folder or in Git it also gets the
// subcharts that are missing from charts/, as `helm dependency build` would.
//
// Test its error for [ErrNotFound], [ErrUnauthorized] and [ErrLimit] with [errors.Is].
func (f *Fetcher) Fetch(ctx context.Context, source Source) (*Result, error) {
	ctx, cancel := context.WithTimeout(ctx, f.opts.Timeout)
	defer cancel()
	source, err := source.withoutUserinfo()
	if err != nil {
		return nil, err
	}
	result, err := f.fetch(ctx, source)
	if err != nil {
		return nil, fmt.Errorf("fetching %s: %w", strings.TrimSpace(source.URL+" "+source.Chart), err)
	}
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
		return f.fromRegistry(ctx, source)
	case Git:
		return f.fromGit(ctx, source)
	}
	return nil, fmt.Errorf("unknown kind of source %q", source.Kind)
}

// withoutUserinfo moves credentials out of the URL, so that no error shows them.
func (s Source) withoutUserinfo() (Source, error) {
	if s.Kind == Local || !strings.Contains(s.URL, "://") {
		return s, nil
	}
	parsed, err := url.Parse(s.URL)
	if err != nil {
		return s, errors.New("the URL of the chart's source is not valid")
	}
	if parsed.User != nil && parsed.Scheme != "ssh" {
		s.Credentials.Username = parsed.User.Username()
		s.Credentials.Password, _ = parsed.User.Password()
		parsed.User = nil
		s.URL = parsed.String()
	}
	return s, nil
}

// fromArchive loads a packaged chart.
func fromArchive(archive []byte, wanted []string) (*Result, error) {
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	if err != nil {
		return nil, fmt.Errorf("loading the chart: %w", loaderError(err))
	}
	files, err := readFiles(wanted, func(name string) ([]byte, error) {
		for _, file := range loaded.Raw {
			if file.Name == name {
				return file.Data, nil
			}
		}
		return nil, fs.ErrNotExist
	})
	return &Result{Chart: loaded, Revision: loaded.Metadata.Version, Files: files}, err
}
