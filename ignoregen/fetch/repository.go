package fetch

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxIndexBytes = 200 << 20

// index is the part of a repository's index.yaml that is needed to find a chart.
type index struct {
	// Entries has the versions of each chart, by its name.
	Entries map[string][]indexEntry `yaml:"entries"`
}

type indexEntry struct {
	Version string   `yaml:"version"`
	Digest  string   `yaml:"digest"`
	URLs    []string `yaml:"urls"`
}

func (f *Fetcher) fromRepository(ctx context.Context, source Source) (*Result, error) {
	base, err := url.Parse(source.URL)
	if err != nil || (base.Scheme != "http" && base.Scheme != "https") {
		return nil, errors.New("a Helm repository's URL starts with https:// or http://")
	}
	indexURL := base.JoinPath("index.yaml")
	entry, err := f.findEntry(ctx, source, indexURL)
	if err != nil {
		return nil, err
	}
	location, err := indexURL.Parse(entry.URLs[0])
	if err != nil {
		return nil, fmt.Errorf("the index has no valid URL for version %s", entry.Version)
	}
	if location.Scheme == "oci" {
		return f.fromIndexedRegistry(ctx, source, location, entry.Version)
	}

	ownHost := sameOrigin(location, base)
	if ownHost && location.RawQuery == "" {
		location.RawQuery = base.RawQuery // The query may be a token that opens the whole repository.
	}
	file := remoteFile{
		url:       location,
		maxBytes:  maxChartBytes,
		sendLogin: ownHost || source.Credentials.PassToOtherHosts,
	}
	archive, err := f.downloadArchive(ctx, source, file, entry.Digest)
	if err != nil {
		return nil, fmt.Errorf("version %s: %w", entry.Version, err)
	}
	result, err := fromPinnedArchive(archive, source)
	if err != nil {
		return nil, err
	}
	result.Revision = entry.Version
	return result, nil
}

// downloadArchive gets an archive through the cache. The digest is the index's, and may be empty.
func (f *Fetcher) downloadArchive(ctx context.Context, source Source, file remoteFile, digest string) ([]byte, error) {
	maxAge := forever
	if digest == "" {
		maxAge = f.opts.MaxAge
	}
	return cached(ctx, f.cache, keyOf(source, file.url.String(), digest), maxAge, func() ([]byte, int64, error) {
		data, err := download(ctx, file, source.Credentials)
		if err != nil {
			return nil, 0, err
		}
		return data, int64(len(data)), checkDigest(digestOf(data), digest)
	})
}

// fromIndexedRegistry follows an index entry that points into an OCI registry.
func (f *Fetcher) fromIndexedRegistry(
	ctx context.Context, source Source, location *url.URL, version string,
) (*Result, error) {
	repository, tag, hasTag := strings.Cut(location.Path, ":")
	if !hasTag {
		tag = version
	}
	inRegistry := Source{
		Kind:        OCI,
		URL:         "oci://" + location.Host + repository,
		Version:     tag,
		Files:       source.Files,
		PlainHTTP:   source.PlainHTTP,
		Credentials: source.Credentials,
	}
	if !source.Credentials.PassToOtherHosts {
		inRegistry.Credentials = source.Credentials.forOtherHost()
	}
	result, err := f.fromRegistry(ctx, inRegistry, source.Digest)
	if err != nil {
		return nil, err
	}
	result.Revision = version
	return result, nil
}

// findEntry returns the entry of the index for the source's chart and version. It has at least one URL.
func (f *Fetcher) findEntry(ctx context.Context, source Source, indexURL *url.URL) (indexEntry, error) {
	file := remoteFile{url: indexURL, maxBytes: maxIndexBytes, sendLogin: true, allowGzip: true}
	charts, err := cached(ctx, f.cache, keyOf(source, indexURL.String()), f.opts.MaxAge, func() (index, int64, error) {
		data, err := download(ctx, file, source.Credentials)
		if err != nil {
			return index{}, 0, err
		}
		return parseIndex(data)
	})
	if err != nil {
		return indexEntry{}, fmt.Errorf("index.yaml: %w", err)
	}
	entries := charts.Entries[source.Chart]
	if len(entries) == 0 {
		return indexEntry{}, errorf(ErrNotFound, "the repository has no such chart")
	}
	versions := make([]string, len(entries))
	for i, entry := range entries {
		versions[i] = entry.Version
	}
	version, err := pickVersion(source.Version, versions)
	if err != nil {
		return indexEntry{}, err
	}
	entry := entries[slices.Index(versions, version)]
	if len(entry.URLs) == 0 {
		return indexEntry{}, errorf(ErrNotFound, "the index has no URL for version %s", version)
	}
	return entry, nil
}

// parseIndex also returns an estimate of the index's size in memory.
func parseIndex(data []byte) (parsed index, size int64, err error) {
	const bytesPerEntry = 300
	err = yaml.Unmarshal(data, &parsed)
	if err != nil || parsed.Entries == nil {
		return index{}, 0, errors.New("it is not the index of a Helm repository")
	}
	for _, entries := range parsed.Entries {
		size += int64(len(entries)) * bytesPerEntry
	}
	return parsed, size, nil
}
