package fetch

import (
	"bytes"
	"context"
	"io"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/storage/memory"
)

// maxGitBytes bounds what one fetch from Git brings, packed or not.
const maxGitBytes = 512 << 20

// untilStalled makes a call to a Git server, which restarts the watchdog whenever it hears from it.
// The Git client ignores the context during an SSH handshake, so a call that has stalled is left behind.
func untilStalled[T any](
	ctx context.Context, limit time.Duration, call func(context.Context, *watchdog) (T, error),
) (T, error) {
	ctx, dog := watchForStall(ctx, limit)
	defer dog.release()
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = call(ctx, dog)
		done <- err
	}()
	select {
	case err := <-done:
		return value, orCause(ctx, err)
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}

// fetchInto fills the storage, which must not be used after an error.
func (f *Fetcher) fetchInto(ctx context.Context, storage *memory.Storage, url string, options git.FetchOptions) error {
	_, err := untilStalled(ctx, f.opts.StallTimeout, func(ctx context.Context, dog *watchdog) (any, error) {
		// A server reports its progress while it works out the pack.
		options.Progress = signsOfLife{dog}
		receiver := &packReceiver{Storage: storage, dog: dog}
		remote := git.NewRemote(receiver, &config.RemoteConfig{Name: git.DefaultRemoteName, URLs: []string{url}})
		return nil, remote.FetchContext(ctx, &options)
	})
	return err
}

type signsOfLife struct{ dog *watchdog }

func (s signsOfLife) Write(text []byte) (int, error) {
	s.dog.restart()
	return len(text), nil
}

// packReceiver is a storage that takes a pack as bytes, which is the only way to see them arrive.
type packReceiver struct {
	*memory.Storage
	dog  *watchdog
	pack bytes.Buffer
}

// PackfileWriter implements storer.PackfileWriter.
func (r *packReceiver) PackfileWriter() (io.WriteCloser, error) { return r, nil }

func (r *packReceiver) Write(data []byte) (int, error) {
	r.dog.restart()
	if r.pack.Len()+len(data) > maxGitBytes {
		return 0, tooLarge("the repository", maxGitBytes)
	}
	return r.pack.Write(data)
}

func (r *packReceiver) Close() error {
	r.dog.pause()
	return packfile.UpdateObjectStorage(&boundedStorage{Storage: r.Storage}, &r.pack)
}

// boundedStorage refuses objects once they add up to more than the limit.
type boundedStorage struct {
	*memory.Storage
	size int64
}

// SetEncodedObject implements storer.EncodedObjectStorer.
func (s *boundedStorage) SetEncodedObject(object plumbing.EncodedObject) (plumbing.Hash, error) {
	if s.size += object.Size(); s.size > maxGitBytes {
		return plumbing.ZeroHash, tooLarge("the repository", maxGitBytes)
	}
	return s.Storage.SetEncodedObject(object)
}
