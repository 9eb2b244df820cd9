package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
)

const (
	maxManifestBytes = 4 << 20
	maxTagPageBytes  = 4 << 20
	maxTags          = 100_000
)

// chartMediaTypes are the types of layer that may hold a chart, the most likely first.
var chartMediaTypes = []string{
	"application/vnd.cncf.helm.chart.content.v1.tar+gzip",
	"application/tar+gzip",
	ocispec.MediaTypeImageLayerGzip,
	"application/vnd.cncf.flux.content.v1.tar+gzip",
	"application/vnd.docker.image.rootfs.diff.tar.gzip",
}

// registry is one repository of an OCI registry, seen through the cache.
type registry struct {
	*Fetcher
	source     Source
	repository *remote.Repository
}

// artifact is what a tag or a digest refers to.
type artifact struct {
	// digest is that of the manifest.
	digest string
	// layer is the one that holds the chart.
	layer ocispec.Descriptor
	// configType and layerTypes are the media types in the manifest.
	configType string
	layerTypes []string
	// fromRange is set if the tag was picked from a range.
	fromRange bool
}

// fromRegistry pulls a chart. If pin is set, the manifest or the archive must have that digest.
func (f *Fetcher) fromRegistry(ctx context.Context, source Source, pin string) (*Result, error) {
	pulled, err := f.pull(ctx, source, pin)
	if err != nil {
		return nil, err
	}
	result, err := fromArchive(pulled.archive, source)
	if err != nil {
		return nil, err
	}
	result.Revision, result.Digest = pulled.revision, pulled.digest
	result.Artifact = &Artifact{
		ConfigType: pulled.configType,
		LayerTypes: slices.Clone(pulled.layerTypes), // The cache keeps the original.
		Folder:     chartFolder(pulled.archive),
		FromRange:  pulled.fromRange,
	}
	return result, nil
}

// pulled is an artifact with the tag or digest that led to it, and the content of its layer.
type pulled struct {
	artifact
	revision string
	archive  []byte
}

func (f *Fetcher) pull(ctx context.Context, source Source, pin string) (*pulled, error) {
	repository, err := remote.NewRepository(path.Join(strings.TrimPrefix(source.URL, "oci://"), source.Chart))
	if err != nil {
		return nil, err
	}
	client, release, err := f.newClient(source.Credentials)
	if err != nil {
		return nil, err
	}
	defer release()
	if !source.PlainHTTP {
		client.Transport = tlsOnlyTransport{client.Transport}
	}
	login, err := f.loginFor(source, repository.Reference)
	if err != nil {
		return nil, err
	}
	repository.PlainHTTP = source.PlainHTTP
	repository.Client = &auth.Client{Client: client, Cache: auth.NewCache(), Credential: login.credential}
	r := registry{Fetcher: f, source: source, repository: repository}
	var revision string
	// If one chart of a registry gets no answer, its neighbours will not either.
	found, err := ask(ctx, f.outages, keyOf(source, source.URL), func() (found artifact, err error) {
		revision, found, err = r.resolve(ctx)
		return found, err
	})
	if err != nil {
		return nil, login.explain(registryError(err))
	}
	pinsArchive := checkDigest(found.layer.Digest.String(), pin) == nil
	if err := checkDigest(found.digest, pin); err != nil && !pinsArchive {
		return nil, err
	}
	archive, err := r.layer(ctx, found.layer)
	if err != nil {
		return nil, fmt.Errorf("version %s: %w", revision, registryError(err))
	}
	return &pulled{found, revision, archive}, nil
}

func (r registry) key(parts ...string) cacheKey {
	return keyOf(r.source, append(parts, r.repository.Reference.Registry, r.repository.Reference.Repository)...)
}

// A tag cannot hold the + of a version, so Helm writes _ for it.
func tagOfVersion(version string) string { return strings.ReplaceAll(version, "+", "_") }
func versionOfTag(tag string) string     { return strings.ReplaceAll(tag, "_", "+") }

// resolve tries the version as a digest or a tag, and then as a range.
func (r registry) resolve(ctx context.Context) (revision string, found artifact, err error) {
	inURL := r.repository.Reference.Reference
	want := cmp.Or(r.source.Digest, r.source.Version, inURL)

	isTagOrDigest := isVersion(want) || (want != "" && !isRange(want))
	if isTagOrDigest {
		revision = tagOfVersion(want)
		found, err = r.artifact(ctx, revision)
		// A version such as 1.2 is also a range, which another tag may be in.
		tryAsRange := isVersion(want) && errors.Is(err, errdef.ErrNotFound)
		if !tryAsRange {
			return revision, found, err
		}
	}

	versions, err := r.versions(ctx)
	if err != nil {
		return "", artifact{}, fmt.Errorf("listing tags: %w", err)
	}
	version, err := pickVersion(want, versions)
	if err != nil {
		return "", artifact{}, err
	}
	revision = tagOfVersion(version)
	found, err = r.artifact(ctx, revision)
	found.fromRange = true
	return revision, found, err
}

// versions returns all tags, spelled as versions.
func (r registry) versions(ctx context.Context) ([]string, error) {
	const bytesPerString = 16
	return cached(ctx, r.cache, r.key("tags"), r.opts.MaxAge, func() (versions []string, size int64, err error) {
		err = r.listTags(ctx, func(page []string) error {
			for _, tag := range page {
				versions = append(versions, versionOfTag(tag))
				size += int64(len(tag)) + bytesPerString
			}
			if len(versions) > maxTags {
				return errorf(ErrLimit, "there are more than %d", maxTags)
			}
			return nil
		})
		return versions, size, err
	})
}

// listTags calls each with every page of tags. The OCI client cuts a long page short and then calls it
// malformed, so its limit is set just above ours, which can say what happened.
func (r registry) listTags(ctx context.Context, each func(page []string) error) error {
	repository := &remote.Repository{
		Reference:        r.repository.Reference,
		PlainHTTP:        r.repository.PlainHTTP,
		Client:           tagPageClient{r.repository.Client},
		MaxMetadataBytes: maxTagPageBytes + 1,
	}
	err := repository.Tags(ctx, "", each)
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge("a page", maxTagPageBytes)
	}
	return err
}

// tagPageClient makes reading a response fail once it passes maxTagPageBytes.
type tagPageClient struct{ next remote.Client }

// Do implements remote.Client.
func (c tagPageClient) Do(request *http.Request) (*http.Response, error) {
	response, err := c.next.Do(request)
	if err != nil {
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxTagPageBytes)
	return response, nil
}

// artifact reads the manifest of a tag or a digest.
func (r registry) artifact(ctx context.Context, reference string) (artifact, error) {
	return cached(ctx, r.cache, r.key("manifest", reference), r.opts.MaxAge, func() (artifact, int64, error) {
		descriptor, body, err := r.repository.FetchReference(ctx, reference)
		if err != nil {
			return artifact{}, 0, err
		}
		defer body.Close()
		if descriptor.Size > maxManifestBytes {
			return artifact{}, 0, tooLarge("the manifest", maxManifestBytes)
		}
		data, err := content.ReadAll(body, descriptor) // This verifies the digest.
		if err != nil {
			return artifact{}, 0, fmt.Errorf("manifest of %s: %w", reference, err)
		}
		found, err := readManifest(data)
		found.digest = descriptor.Digest.String()
		return found, int64(len(data)), err
	})
}

// readManifest returns all of an artifact but its digest.
func readManifest(data []byte) (artifact, error) {
	var manifest ocispec.Manifest
	if err := json.Unmarshal(data, &manifest); err != nil {
		return artifact{}, fmt.Errorf("the manifest is not valid: %w", err)
	}
	found := artifact{configType: manifest.Config.MediaType}
	for _, layer := range manifest.Layers {
		found.layerTypes = append(found.layerTypes, layer.MediaType)
	}
	for _, mediaType := range chartMediaTypes {
		if i := slices.Index(found.layerTypes, mediaType); i >= 0 {
			found.layer = manifest.Layers[i]
			return found, nil
		}
	}
	return artifact{}, errorf(ErrNotFound, "the artifact has no layer with a Helm chart")
}

// layer downloads the archive of the chart.
func (r registry) layer(ctx context.Context, layer ocispec.Descriptor) ([]byte, error) {
	if layer.Size > maxChartBytes {
		return nil, tooLarge("the chart", maxChartBytes)
	}
	key := r.key("layer", layer.Digest.String())
	load := func() ([]byte, int64, error) {
		data, err := r.fromDiskOr(layer.Digest.String(), func() ([]byte, error) {
			return content.FetchAll(ctx, r.repository.Blobs(), layer) // This verifies the digest.
		})
		return data, int64(len(data)), err
	}
	return ask(ctx, r.outages, key, func() ([]byte, error) { return cached(ctx, r.cache, key, forever, load) })
}
