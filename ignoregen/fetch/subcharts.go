package fetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
)

// loadWithSubcharts loads the chart at dir, and adds the dependencies that its charts/ directory lacks.
// The depth counts the file:// dependencies that led to this chart.
func (f *Fetcher) loadWithSubcharts(
	ctx context.Context, tree fs.FS, dir string, source Source, depth int,
) (*Result, error) {
	loaded, err := loadFolder(tree, dir, source.MetadataOnly)
	if err != nil {
		return nil, fmt.Errorf("loading the chart: %w", err)
	}
	result := &Result{Chart: loaded, Revision: loaded.Metadata.Version, Fingerprint: fingerprintOf("", loaded.Raw...)}
	present := loaded.Dependencies()
	for _, need := range loaded.Metadata.Dependencies {
		if slices.ContainsFunc(present, func(sub *chart.Chart) bool { return sub.Name() == need.Name }) {
			continue
		}
		var sub *Result
		relative, isFolder := strings.CutPrefix(need.Repository, "file://")
		subDir := path.Join(dir, relative)
		switch {
		case !isFolder:
			sub, err = f.fetchSubchart(ctx, need, loaded.Lock, source)
		case depth >= maxDepth:
			err = errorf(ErrLimit, "the charts depend on each other")
		case path.IsAbs(relative) || !fs.ValidPath(subDir):
			err = errors.New("its path leads out of the chart's source")
		default:
			sub, err = f.loadWithSubcharts(ctx, tree, subDir, source, depth+1)
		}
		if err != nil {
			// Only the outermost subchart is named, or a loop of charts would name each of its turns.
			if depth == 0 {
				err = fmt.Errorf("subchart %s: %w", need.Name, err)
			}
			return nil, err
		}
		loaded.AddDependency(sub.Chart)
		result.Fingerprint = fingerprintOf(result.Fingerprint + sub.Fingerprint)
	}
	return result, nil
}

// fetchSubchart gets a dependency from its Helm repository or registry.
func (f *Fetcher) fetchSubchart(
	ctx context.Context, need *chart.Dependency, lock *chart.Lock, parent Source,
) (*Result, error) {
	location, err := url.Parse(need.Repository)
	isAlias := strings.HasPrefix(need.Repository, "@") || strings.HasPrefix(need.Repository, "alias:")
	if isAlias && parent.FetchSubchart != nil {
		location = &url.URL{}
	} else if err != nil || location.Host == "" {
		return nil, errorf(ErrNotFound, "it is not in charts/, and Chart.yaml gives no URL for it")
	}
	source := Source{
		Kind:         HelmRepository,
		URL:          need.Repository,
		Chart:        need.Name,
		Version:      lockedVersion(need, lock),
		MetadataOnly: parent.MetadataOnly,
		PlainHTTP:    parent.PlainHTTP,
		Anonymous:    parent.Anonymous,
		Credentials:  parent.Credentials.forOtherHost(),
	}
	if location.Scheme == "oci" {
		source.Kind = OCI
	}
	parentLocation, err := url.Parse(parent.URL)
	if err == nil && location.Host != "" && sameOrigin(parentLocation, location) {
		source.Credentials = parent.Credentials
	}
	if parent.FetchSubchart != nil {
		return parent.FetchSubchart(ctx, source)
	}
	return f.Fetch(ctx, source)
}

// lockedVersion returns the version in Chart.lock if that fits the dependency, and otherwise the dependency's own.
func lockedVersion(need *chart.Dependency, lock *chart.Lock) string {
	if lock == nil {
		return need.Version
	}
	version := need.Version
	for _, locked := range lock.Dependencies {
		if locked == nil || locked.Name != need.Name || locked.Repository != need.Repository {
			continue
		}
		if picked, err := pickVersion(need.Version, []string{locked.Version}); err == nil {
			version = picked
		}
	}
	return version
}
