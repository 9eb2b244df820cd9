package charts

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/argobridge/argobridge/ignoregen/fetch"
)

// Fetch gets the chart, and prefers a local copy. The result's Revision is empty if that
// copy cannot say which revision it is. The error quotes no confidential value.
func (r *Renderer) Fetch(ctx context.Context, request Request) (*fetch.Result, error) {
	source := request.Source
	source.Files = request.filesToFetch()
	if source.Credentials.DockerConfig == nil {
		source.Credentials.DockerConfig = r.opts.DockerConfig
	}
	source.FetchSubchart = r.subchartFetcher(request)
	var fetched *fetch.Result
	var err error
	if request.Folder != "" {
		fetched, err = r.fromCheckout(ctx, request.Folder, source)
	} else {
		fetched, err = r.fromChartsDirOrSource(ctx, source)
	}
	return fetched, request.redactError(err)
}

// subchartFetcher returns a function that treats a subchart like a release's own chart: a local copy comes first.
func (r *Renderer) subchartFetcher(request Request) func(context.Context, fetch.Source) (*fetch.Result, error) {
	return func(ctx context.Context, subchart fetch.Source) (*fetch.Result, error) {
		if request.SubchartCredentials != nil {
			credentials, found, err := request.SubchartCredentials(ctx, subchart.URL)
			if err != nil {
				return nil, err
			}
			if found {
				subchart.Credentials = credentials
			}
		}
		// A local copy gets its own subcharts in the usual way, so that two cannot ask for each other without end.
		return r.fromChartsDirOrSource(ctx, subchart)
	}
}

func (r *Renderer) fromCheckout(ctx context.Context, folder string, source fetch.Source) (*fetch.Result, error) {
	source.Kind, source.URL, source.Chart = fetch.Local, folder, cmp.Or(source.Chart, ".")
	fetched, err := r.opts.Fetcher.Fetch(ctx, source)
	if err != nil {
		return nil, err
	}
	fetched.Revision = ""
	return fetched, nil
}

func (r *Renderer) fromChartsDirOrSource(ctx context.Context, source fetch.Source) (*fetch.Result, error) {
	local, passedOver, err := r.fromChartsDir(ctx, source)
	if local != nil || err != nil {
		return local, err
	}
	fetched, err := r.opts.Fetcher.Fetch(ctx, source)
	if err != nil && len(passedOver) > 0 {
		err = fmt.Errorf("%w (the local chart is version %s, not %s)", err, strings.Join(passedOver, " or "), source.Version)
	}
	return fetched, err
}

// fromChartsDir returns the highest local version that fits, or else the versions that do not.
func (r *Renderer) fromChartsDir(ctx context.Context, source fetch.Source) (*fetch.Result, []string, error) {
	// A branch, a digest or a tag such as latest says nothing about the version, so any will do.
	wanted, err := semver.NewConstraint(strings.ReplaceAll(source.Version, "_", "+"))
	byVersion := err == nil && source.Kind != fetch.Git

	var best *fetch.Result
	var bestVersion *semver.Version
	var passedOver []string
	for _, entry := range r.localCharts {
		if !isCopyOf(entry.Name(), source) {
			continue
		}
		fetched, err := r.fromLocalChart(ctx, filepath.Join(r.opts.ChartsDir, entry.Name()), source)
		if err != nil {
			return nil, nil, err
		}
		version, err := semver.NewVersion(fetched.Revision)
		switch {
		case err != nil || byVersion && !wanted.Check(version):
			passedOver = append(passedOver, fetched.Revision)
		case best == nil || version.GreaterThan(bestVersion):
			best, bestVersion = fetched, version
		}
	}
	if best != nil && !byVersion {
		best.Revision = ""
	}
	return best, passedOver, nil
}

// isCopyOf reports whether a file or folder is named NAME or NAME-VERSION, with or without .tgz.
func isCopyOf(file string, source fetch.Source) bool {
	chart := path.Base(cmp.Or(source.Chart, source.URL))
	file = strings.TrimSuffix(file, ".tgz")
	version, named := strings.CutPrefix(file, chart+"-")
	if !named {
		return file == chart
	}
	_, err := semver.NewVersion(version)
	return err == nil
}

// HasLocalCopy reports whether the folder of local charts has one with the source's name.
func (r *Renderer) HasLocalCopy(source fetch.Source) bool {
	return slices.ContainsFunc(r.localCharts, func(entry os.DirEntry) bool { return isCopyOf(entry.Name(), source) })
}

func (r *Renderer) fromLocalChart(ctx context.Context, location string, source fetch.Source) (*fetch.Result, error) {
	// Values files in Git are named from the repository's root, but here there is only the chart.
	local := fetch.Source{Kind: fetch.Local, URL: location, MetadataOnly: source.MetadataOnly, FetchSubchart: source.FetchSubchart}
	for _, name := range source.Files {
		if source.Kind == fetch.Git {
			name = strings.TrimPrefix(name, source.Chart+"/")
		}
		local.Files = append(local.Files, name)
	}
	fetched, err := r.opts.Fetcher.Fetch(ctx, local)
	if err != nil {
		return nil, err
	}
	for i, name := range local.Files {
		if data, found := fetched.Files[name]; found {
			fetched.Files[source.Files[i]] = data
		}
	}
	return fetched, nil
}

// FluxCredentials reads the keys of the Secrets of a Flux source.
func FluxCredentials(data map[string][]byte) fetch.Credentials {
	firstOf := func(key, oldKey string) []byte {
		if value := data[key]; value != nil {
			return value
		}
		return data[oldKey]
	}
	return fetch.Credentials{
		Username:     string(data["username"]),
		Password:     string(data["password"]),
		BearerToken:  string(data["bearerToken"]),
		CA:           firstOf("ca.crt", "caFile"),
		ClientCert:   firstOf("tls.crt", "certFile"),
		ClientKey:    firstOf("tls.key", "keyFile"),
		SSHKey:       data["identity"],
		KnownHosts:   data["known_hosts"],
		DockerConfig: data[".dockerconfigjson"],
	}
}
