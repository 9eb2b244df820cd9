package fetch

import (
	"context"
	"errors"
	"io/fs"
)

// Checkout returns the files of a Git source at its Version, and the commit that this resolved to.
// The source needs no Chart. The files are shared with the cache, and are only to be read.
func (f *Fetcher) Checkout(ctx context.Context, source Source) (files fs.FS, commit string, err error) {
	ctx, cancel := f.withTimeout(ctx)
	defer cancel()
	source, err = source.withSettledCredentials()
	switch {
	case err != nil:
		return nil, "", err
	case source.Kind != Git:
		return nil, "", errors.New("only a Git source can be checked out")
	case f.opts.Offline:
		return nil, "", fetchError(ctx, source, errorf(ErrNotFound, "it is not local, and the network is switched off"))
	}
	tree, err := f.checkOut(ctx, source)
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
