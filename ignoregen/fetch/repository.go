package fetch

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// index is the part of a repository's index.yaml that is needed to find a chart.
type index struct {
	Entries map[string][]indexEntry `yaml:"entries"`
}

type indexEntry struct {
	Version string   `yaml:"version"`
	Digest  string   `yaml:"digest"`
	URLs    []string `yaml:"urls"`
}

func (f *Fetcher) fromRepository(ctx context.Context, source Source) (*Result, error) {
	base, err := url.Parse(source.URL)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" {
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
	ownHost := sameOrigin(location, base)
	if location.Scheme == "oci" {
		return f.fromIndexedRegistry(ctx, source, location, entry.Version)
	}
	if ownHost && location.RawQuery == "" {
		location.RawQuery = base.RawQuery
	}
	maxAge := forever
	if entry.Digest == "" {
		maxAge = f.opts.MaxAge
	}
	archive, err := cached(ctx, f.cache, keyOf(source, location.String(), entry.Digest), maxAge, func() ([]byte, int64, error) {
		data, err := download(ctx, location, source.Credentials, ownHost || source.Credentials.PassToOtherHosts, archiveFile)
		if err == nil {
			err = checkDigest(digestOf(data), entry.Digest)
		}
		return data, int64(len(data)), err
	})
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

func fromPinnedArchive(archive []byte, source Source) (*Result, error) {
	digest := digestOf(archive)
	if err := checkDigest(digest, source.Digest); err != nil {
		return nil, err
	}
	result, err := fromArchive(archive, source.Files)
	if err != nil {
		return nil, err
	}
	result.Digest = digest
	return result, nil
}

// fromIndexedRegistry follows an index entry that points into an OCI registry.
func (f *Fetcher) fromIndexedRegistry(ctx context.Context, source Source, location *url.URL, version string) (*Result, error) {
	repository, tag, hasTag := strings.Cut(location.Path, ":")
	if !hasTag {
		tag = version
	}
	registry := Source{
		Kind: OCI, URL: "oci://" + location.Host + repository, Version: tag, Files: source.Files,
		PlainHTTP: source.PlainHTTP, Credentials: source.Credentials,
	}
	if !source.Credentials.PassToOtherHosts {
		registry.Credentials = source.Credentials.forOtherHost()
	}
	result, err := f.fromRegistry(ctx, registry)
	if err != nil {
		return nil, err
	}
	result.Revision = version
	return result, nil
}

// forOtherHost keeps what is either public or already tied to a host.
func (c Credentials) forOtherHost() Credentials {
	return Credentials{CA: c.CA, DockerConfig: c.DockerConfig}
}

func (f *Fetcher) findEntry(ctx context.Context, source Source, indexURL *url.URL) (indexEntry, error) {
	charts, err := cached(ctx, f.cache, keyOf(source, indexURL.String()), f.opts.MaxAge, func() (index, int64, error) {
		data, err := download(ctx, indexURL, source.Credentials, true, indexFile)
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

func parseIndex(data []byte) (parsed index, size int64, err error) {
	if yaml.Unmarshal(data, &parsed) != nil || parsed.Entries == nil {
		return index{}, 0, errors.New("it is not the index of a Helm repository")
	}
	const bytesPerEntry = 300
	for _, entries := range parsed.Entries {
		size += int64(len(entries)) * bytesPerEntry
	}
	return parsed, size, nil
}

type fileKind int

const (
	archiveFile fileKind = iota
	indexFile
)

func download(ctx context.Context, location *url.URL, credentials Credentials, authenticate bool, kind fileKind) ([]byte, error) {
	client, release, err := newClient(credentials)
	if err != nil {
		return nil, err
	}
	defer release()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location.String(), nil) // with http.NoBody, the transport would not retry
	if err != nil {
		return nil, errors.New("the URL is not valid")
	}
	if authenticate && credentials.Username+credentials.Password != "" {
		request.SetBasicAuth(credentials.Username, credentials.Password)
	}
	if kind == indexFile {
		request.Header.Set("Accept-Encoding", "gzip")
	}
	response, err := client.Do(request)
	if failure := (*url.Error)(nil); errors.As(err, &failure) {
		return nil, failure.Err // without the URL, whose query may be a signature
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errorf(reasonOfStatus(response.StatusCode), "%s answered %s", response.Request.URL.Host, response.Status)
	}
	if kind == archiveFile {
		return readAtMost(response.Body, response.ContentLength, maxArchiveBytes)
	}
	var body io.Reader = response.Body
	if response.Header.Get("Content-Encoding") == "gzip" {
		if body, err = gzip.NewReader(body); err != nil {
			return nil, err
		}
	}
	return readAtMost(body, response.ContentLength, maxIndexBytes)
}
