package fetch

import "strings"

// fromDiskOr returns the archive with a digest from the cache directory, or else downloads it and keeps it there.
// Only an archive that has the digest is kept, so one without a digest, or with a stale one, is always downloaded.
func (f *Fetcher) fromDiskOr(digest string, download func() ([]byte, error)) ([]byte, error) {
	if digest == "" {
		return download()
	}
	key := []byte(strings.ToLower(strings.TrimPrefix(digest, "sha256:")))
	if archive, found := f.disk.Get(key); found {
		return archive, nil
	}
	archive, err := download()
	if err == nil && checkDigest(digestOf(archive), digest) == nil {
		f.disk.Put(key, archive)
	}
	return archive, err
}
