package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
)

const (
	maxIndexBytes = 200 << 20
	// maxWholeIndexBytes is for an index that cannot be parsed in pieces.
	maxWholeIndexBytes = 32 << 20
	// indexesAtOnce bounds how many are read at the same time.
	indexesAtOnce = 4
)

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
	result.StaleDigest = checkDigest(result.Digest, entry.Digest) != nil
	return result, nil
}

// downloadArchive gets an archive through the cache. The digest is the index's, and may be empty or stale.
func (f *Fetcher) downloadArchive(ctx context.Context, source Source, file remoteFile, digest string) ([]byte, error) {
	key := keyOf(source, file.url.String(), digest)
	download := func() (archive []byte, err error) {
		err = f.download(ctx, file, source.Credentials, func(body io.Reader) error {
			archive, err = io.ReadAll(body)
			return err
		})
		if err == nil && !bytes.HasPrefix(archive, gzipMagic) {
			// With a stale digest allowed, nothing else would keep an error page out of the cache.
			err = errors.New("what the server has sent is no chart archive")
		}
		return archive, err
	}
	load := func() ([]byte, int64, error) {
		archive, err := f.fromDiskOr(digest, download)
		return archive, int64(len(archive)), err
	}
	archive, err := ask(ctx, f.outages, key, func() ([]byte, error) { return cached(ctx, f.cache, key, forever, load) })
	if err == nil && (digest == "" || checkDigest(digestOf(archive), digest) != nil) {
		f.cache.expireWithin(key, f.opts.MaxAge)
	}
	return archive, err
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
		Kind:         OCI,
		URL:          "oci://" + location.Host + repository,
		Version:      tag,
		Files:        source.Files,
		MetadataOnly: source.MetadataOnly,
		PlainHTTP:    source.PlainHTTP,
		Anonymous:    source.Anonymous,
		Credentials:  source.Credentials,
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
	charts, err := f.loadIndex(ctx, source, indexURL)
	if err != nil {
		return indexEntry{}, fmt.Errorf("index.yaml: %w", err)
	}
	entries := charts[source.Chart]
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

// loadIndex gets an index through the cache.
func (f *Fetcher) loadIndex(ctx context.Context, source Source, location *url.URL) (index, error) {
	file := remoteFile{url: location, sendLogin: true, allowGzip: true}
	key := keyOf(source, location.String())
	load := func() (index, int64, error) {
		charts, err := f.downloadIndex(ctx, source, file, maxIndexBytes, readIndex)
		if errors.Is(err, errLayout) {
			charts, err = f.downloadIndex(ctx, source, file, maxWholeIndexBytes, f.readWholeIndex)
			if errors.Is(err, ErrLimit) {
				err = fmt.Errorf("%w, and for such a one %w", errLayout, err)
			}
		}
		return charts, charts.size(), err
	}
	return ask(ctx, f.outages, key, func() (index, error) { return cached(ctx, f.cache, key, f.opts.MaxAge, load) })
}

func (f *Fetcher) downloadIndex(
	ctx context.Context, source Source, file remoteFile, maxBytes int64, read func(io.Reader) (index, error),
) (charts index, err error) {
	file.maxBytes = maxBytes
	err = f.download(ctx, file, source.Credentials, func(body io.Reader) error {
		// A server that does not even answer takes no turn from the others.
		if err := f.indexTurns.Acquire(ctx, 1); err != nil {
			return err
		}
		defer f.indexTurns.Release(1)
		charts, err = read(body)
		return err
	})
	return charts, err
}

func (f *Fetcher) readWholeIndex(body io.Reader) (index, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	f.parsingWholeIndex.Lock()
	defer f.parsingWholeIndex.Unlock()
	return parseIndex(data)
}
