package bridge

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/mapping"
)

// fetchChart prefers a local copy. Its Revision is empty if that copy cannot say which revision it is.
func (r *renderer) fetchChart(ctx context.Context, c *mapping.Chart) (*fetch.Result, error) {
	if c.Folder != "" {
		source := r.sourceFor(c)
		source.Kind, source.URL, source.Chart = fetch.Local, c.Folder, cmp.Or(c.Name, ".")
		fetched, err := r.Fetcher.Fetch(ctx, source)
		if err == nil {
			fetched.Revision = ""
		}
		return fetched, err
	}
	local, passedOver, err := r.fromChartsDir(ctx, c)
	if local != nil || err != nil {
		return local, err
	}
	fetched, err := r.Fetcher.Fetch(ctx, r.sourceFor(c))
	if err != nil && len(passedOver) > 0 {
		err = fmt.Errorf("%w (the local chart is version %s, not %s)", err, strings.Join(passedOver, " or "), c.Version)
	}
	return fetched, err
}

func (r *renderer) sourceFor(c *mapping.Chart) fetch.Source {
	either := func(key, oldKey string) []byte {
		if value := c.Credentials[key]; value != nil {
			return value
		}
		return c.Credentials[oldKey]
	}
	credentials := fetch.Credentials{
		Username: string(c.Credentials["username"]), Password: string(c.Credentials["password"]), BearerToken: string(c.Credentials["bearerToken"]),
		CA: either("ca.crt", "caFile"), ClientCert: either("tls.crt", "certFile"), ClientKey: either("tls.key", "keyFile"),
		SSHKey: c.Credentials["identity"], KnownHosts: c.Credentials["known_hosts"],
		DockerConfig: c.Credentials[".dockerconfigjson"], PassToOtherHosts: c.PassCredentials,
	}
	if credentials.DockerConfig == nil {
		credentials.DockerConfig = r.DockerConfig
	}
	return fetch.Source{
		Kind: fetch.Kind(c.Kind), URL: c.URL, Chart: c.Name, Version: c.Version, PlainHTTP: c.PlainHTTP,
		Files: c.ValuesFiles, Credentials: credentials,
	}
}

// fromChartsDir returns the highest local version that fits, or else the versions that do not.
func (r *renderer) fromChartsDir(ctx context.Context, c *mapping.Chart) (best *fetch.Result, passedOver []string, err error) {
	name := path.Base(cmp.Or(c.Name, c.URL))
	wanted, notRange := semver.NewConstraint(strings.ReplaceAll(c.Version, "_", "+"))
	byVersion := notRange == nil && c.Kind != mapping.SourceGit
	var bestVersion *semver.Version
	for _, entry := range r.localCharts {
		suffix, named := strings.CutPrefix(strings.TrimSuffix(entry.Name(), ".tgz"), name)
		if _, err := semver.NewVersion(strings.TrimPrefix(suffix, "-")); !named || suffix != "" && (suffix[0] != '-' || err != nil) {
			continue
		}
		fetched, err := r.fromLocalChart(ctx, filepath.Join(r.ChartsDir, entry.Name()), c)
		if err != nil {
			return nil, nil, err
		}
		version, err := semver.NewVersion(fetched.Revision)
		if err != nil || byVersion && !wanted.Check(version) {
			passedOver = append(passedOver, fetched.Revision)
		} else if best == nil || version.GreaterThan(bestVersion) {
			best, bestVersion = fetched, version
		}
	}
	if best != nil && !byVersion {
		best.Revision = ""
	}
	return best, passedOver, nil
}

func (r *renderer) fromLocalChart(ctx context.Context, location string, c *mapping.Chart) (*fetch.Result, error) {
	// Values files in Git are named from the repository's root, but here there is only the chart.
	source := fetch.Source{Kind: fetch.Local, URL: location}
	for _, name := range c.ValuesFiles {
		if c.Kind == mapping.SourceGit {
			name = strings.TrimPrefix(name, c.Name+"/")
		}
		source.Files = append(source.Files, name)
	}
	fetched, err := r.Fetcher.Fetch(ctx, source)
	if err != nil {
		return nil, err
	}
	for i, name := range source.Files {
		if data, found := fetched.Files[name]; found {
			fetched.Files[c.ValuesFiles[i]] = data
		}
	}
	return fetched, nil
}
