package fetch

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"path"
	"strings"
	"testing/fstest"
)

// Checkout returns the files of a Git source or an OCI artifact at its Version, and the commit or the digest that this
// resolved to. The source needs no Chart. The files are shared with the cache, and are only to be read.
// The directories of Git submodules are empty.
func (f *Fetcher) Checkout(ctx context.Context, source Source) (files fs.FS, commit string, err error) {
	ctx, cancel := f.withTimeout(ctx)
	defer cancel()
	source, err = source.withSettledCredentials()
	switch {
	case err != nil:
		return nil, "", err
	case source.Kind != Git && source.Kind != OCI:
		return nil, "", errors.New("only a Git source or an OCI artifact can be checked out")
	case f.opts.Offline:
		return nil, "", fetchError(ctx, source, errorf(ErrNotFound, "it is not local, and the network is switched off"))
	}
	open := f.checkOut
	if source.Kind == OCI {
		open = f.unpackArtifact
	}
	tree, err := open(ctx, source)
	if err != nil {
		return nil, "", fetchError(ctx, source, err)
	}
	return tree.files, tree.commit, nil
}

func (f *Fetcher) checkOut(ctx context.Context, source Source) (checkout, error) {
	auth, err := gitAuth(source)
	if err != nil {
		return checkout{}, err
	}
	tree, err := ask(ctx, f.outages, keyOf(source, source.URL), func() (checkout, error) {
		target, err := f.resolveRef(ctx, source, auth)
		if err != nil {
			return checkout{}, err
		}
		return cached(ctx, f.cache, keyOf(source, source.URL, target.object), forever, func() (checkout, int64, error) {
			return f.clone(ctx, source, auth, target)
		})
	})
	return tree, gitError(err)
}

// unpackArtifact leaves out the directory around a packaged chart, as Argo CD does.
func (f *Fetcher) unpackArtifact(ctx context.Context, source Source) (checkout, error) {
	pulled, err := f.pull(ctx, source, "")
	if err != nil {
		return checkout{}, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(pulled.archive))
	if err != nil {
		return checkout{}, err
	}

	files, entries, room := fstest.MapFS{}, tar.NewReader(unzipped), int64(maxChartBytes)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return checkout{commit: pulled.digest, files: files}, nil
		}
		if err != nil {
			return checkout{}, err
		}
		// An entry takes memory even if it is empty.
		if room -= max(header.Size, 1024); room < 0 {
			return checkout{}, tooLarge("the artifact", maxChartBytes)
		}
		name := path.Clean("/" + header.Name)[1:]
		if pulled.layer.MediaType == chartMediaTypes[0] {
			_, name, _ = strings.Cut(name, "/")
		}
		if header.Typeflag == tar.TypeReg {
			files[name] = &fstest.MapFile{}
			if files[name].Data, err = io.ReadAll(entries); err != nil {
				return checkout{}, err
			}
		}
	}
}

// Download returns the content behind an HTTP URL, such as a manifest that a kustomization names. It sends no credentials
// but those in the URL. The content is shared with the cache, and is only to be read.
func (f *Fetcher) Download(ctx context.Context, address string) ([]byte, error) {
	ctx, cancel := f.withTimeout(ctx)
	defer cancel()
	parsed, err := url.Parse(address)
	switch {
	case err != nil || parsed.Scheme != "http" && parsed.Scheme != "https":
		return nil, errors.New("it is no HTTP URL")
	case f.opts.Offline:
		return nil, errorf(ErrNotFound, "the network is switched off")
	}
	return cached(ctx, f.cache, keyOf(Source{}, address), f.opts.MaxAge, func() (data []byte, size int64, err error) {
		err = f.download(ctx, remoteFile{url: parsed, maxBytes: maxChartBytes}, Credentials{}, func(body io.Reader) (err error) {
			data, err = io.ReadAll(body)
			return err
		})
		return data, int64(len(data)), err
	})
}
