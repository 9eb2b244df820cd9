package fetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
)

// Checkout returns the files of a Git source at its Version, and the commit that this resolved to.
// The source needs no Chart. The files are shared with the cache, and are only to be read.
func (f *Fetcher) Checkout(ctx context.Context, source Source) (files fs.FS, commit string, err error) {
	ctx, cancel := context.WithTimeout(ctx, f.opts.Timeout)
	defer cancel()
	source, err = source.withoutUserinfo()
	switch {
	case err != nil:
		return nil, "", err
	case source.Kind != Git:
		return nil, "", errors.New("only a Git source can be checked out")
	case f.opts.Offline:
		return nil, "", errorf(ErrNotFound, "%s is not local, and the network is switched off", source.URL)
	}
	tree, err := f.checkOut(ctx, source)
	if err != nil {
		return nil, "", fmt.Errorf("fetching %s: %w", source.URL, err)
	}
	return tree.files, tree.commit, nil
}

func (f *Fetcher) checkOut(ctx context.Context, source Source) (checkout, error) {
	auth, err := gitAuth(source)
	if err != nil {
		return checkout{}, err
	}
	target, err := f.resolveRef(ctx, source, auth)
	if err != nil {
		return checkout{}, gitError(err)
	}
	key := keyOf(source, source.URL, target.object)
	tree, err := cached(ctx, f.cache, key, forever, func() (checkout, int64, error) {
		return clone(ctx, source, auth, target)
	})
	if err != nil {
		return checkout{}, gitError(err)
	}
	return tree, nil
}
