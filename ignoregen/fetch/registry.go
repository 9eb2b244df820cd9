package fetch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/argobridge/argobridge/internal/dockerconfig"
)

const (
	maxManifestBytes = 4 << 20
	maxTagPageBytes  = 4 << 20
	maxTags          = 100_000
	chartLayer       = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
)

// registry is one repository of an OCI registry, seen through the cache.
type registry struct {
	*Fetcher
	source     Source
	repository *remote.Repository
}

// artifact is what a tag or a digest refers to.
type artifact struct {
	digest string
	layer  ocispec.Descriptor
}

func (f *Fetcher) fromRegistry(ctx context.Context, source Source) (*Result, error) {
	repository, err := remote.NewRepository(path.Join(strings.TrimPrefix(source.URL, "oci://"), source.Chart))
	if err != nil {
		return nil, err
	}
	client, release, err := newClient(source.Credentials)
	if err != nil {
		return nil, err
	}
	defer release()
	login, err := loginFor(source.Credentials, repository.Reference.Host())
	if err != nil {
		return nil, err
	}
	repository.PlainHTTP = source.PlainHTTP
	repository.Client = &auth.Client{Client: client, Cache: auth.NewCache(), Credential: login}
	r := registry{Fetcher: f, source: source, repository: repository}
	revision, found, err := r.resolve(ctx)
	if err != nil {
		return nil, registryError(err)
	}
	archive, err := r.layer(ctx, found.layer)
	if err != nil {
		return nil, fmt.Errorf("version %s: %w", revision, registryError(err))
	}
	result, err := fromArchive(archive, source.Files)
	if err != nil {
		return nil, err
	}
	result.Revision, result.Digest = revision, found.digest
	return result, nil
}

func loginFor(given Credentials, host string) (auth.CredentialFunc, error) {
	if given.Username+given.Password != "" || len(given.DockerConfig) == 0 {
		return auth.StaticCredential(host, auth.Credential{Username: given.Username, Password: given.Password}), nil
	}
	login, err := dockerconfig.Login(given.DockerConfig, host)
	return auth.StaticCredential(host, login), err
}

func (r registry) key(parts ...string) cacheKey {
	return keyOf(r.source, append(parts, r.repository.Reference.Registry, r.repository.Reference.Repository)...)
}

// resolve tries the version as a digest or a tag, and then as a range.
func (r registry) resolve(ctx context.Context) (revision string, found artifact, err error) {
	version := r.source.Version
	if version == "" {
		version = r.repository.Reference.Reference // a tag or digest in the URL
	}
	if r.source.Digest != "" {
		version = r.source.Digest
	}
	if _, notOne := semver.NewVersion(version); notOne == nil || version != "" && !isRange(version) {
		// A tag cannot hold the + of a version, so Helm writes _ for it.
		revision = strings.ReplaceAll(version, "+", "_")
		if found, err = r.artifact(ctx, revision); notOne != nil || !errors.Is(err, errdef.ErrNotFound) {
			return revision, found, err
		}
	}
	versions, err := r.versions(ctx)
	if err != nil {
		return "", artifact{}, fmt.Errorf("listing tags: %w", err)
	}
	if version, err = pickVersion(version, versions); err != nil {
		return "", artifact{}, err
	}
	revision = strings.ReplaceAll(version, "+", "_")
	found, err = r.artifact(ctx, revision)
	return revision, found, err
}

func (r registry) versions(ctx context.Context) ([]string, error) {
	return cached(ctx, r.cache, r.key("tags"), r.opts.MaxAge, func() (versions []string, size int64, err error) {
		err = r.listTags(ctx, func(page []string) error {
			for _, tag := range page {
				versions, size = append(versions, strings.ReplaceAll(tag, "_", "+")), size+int64(len(tag))+16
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
	var overLimit *http.MaxBytesError
	if errors.As(err, &overLimit) {
		return tooLarge("a page", maxTagPageBytes)
	}
	return err
}

// tagPageClient makes reading a response fail once it passes maxTagPageBytes.
type tagPageClient struct{ next remote.Client }

func (c tagPageClient) Do(request *http.Request) (*http.Response, error) {
	response, err := c.next.Do(request)
	if err != nil {
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxTagPageBytes)
	return response, nil
}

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
		data, err := content.ReadAll(body, descriptor) // verifies the digest
		if err != nil {
			return artifact{}, 0, fmt.Errorf("manifest of %s: %w", reference, err)
		}
		layer, err := findChartLayer(data)
		return artifact{digest: descriptor.Digest.String(), layer: layer}, int64(len(data)), err
	})
}

func findChartLayer(data []byte) (ocispec.Descriptor, error) {
	var manifest ocispec.Manifest
	if err := json.Unmarshal(data, &manifest); err != nil {
		return ocispec.Descriptor{}, fmt.Errorf("the manifest is not valid: %w", err)
	}
	for _, mediaType := range []string{chartLayer, "application/tar+gzip", ocispec.MediaTypeImageLayerGzip} {
		if i := slices.IndexFunc(manifest.Layers, func(l ocispec.Descriptor) bool { return l.MediaType == mediaType }); i >= 0 {
			return manifest.Layers[i], nil
		}
	}
	return ocispec.Descriptor{}, errorf(ErrNotFound, "the artifact has no layer with a Helm chart")
}

func (r registry) layer(ctx context.Context, layer ocispec.Descriptor) ([]byte, error) {
	if layer.Size > maxArchiveBytes {
		return nil, tooLarge("the chart", maxArchiveBytes)
	}
	return cached(ctx, r.cache, r.key("layer", layer.Digest.String()), forever, func() ([]byte, int64, error) {
		data, err := content.FetchAll(ctx, r.repository.Blobs(), layer) // verifies the digest
		return data, int64(len(data)), err
	})
}
