package fetch

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"helm.sh/helm/v3/pkg/chart/loader"
)

// maxChartBytes bounds a chart, whether it is packed or not.
const maxChartBytes = 100 << 20

var gzipMagic = []byte{0x1f, 0x8b}

// fromArchive loads a packaged chart, and returns those of the source's files that are in it.
func fromArchive(archive []byte, source Source) (*Result, error) {
	unpacked, err := loader.LoadArchiveFiles(bytes.NewReader(archive))
	if err != nil {
		return nil, fmt.Errorf("loading the chart: %w", loaderError(err))
	}
	loaded, err := loadFiles(unpacked, source.MetadataOnly)
	if err != nil {
		return nil, fmt.Errorf("loading the chart: %w", err)
	}
	files, err := readWanted(source.Files, func(name string) ([]byte, error) {
		for _, file := range loaded.Raw {
			if file.Name == name {
				return file.Data, nil
			}
		}
		return nil, fs.ErrNotExist
	})
	if err != nil {
		return nil, err
	}
	return &Result{Chart: loaded, Revision: loaded.Metadata.Version, Fingerprint: digestOf(archive), Files: files}, nil
}

// fromPinnedArchive is fromArchive for an archive that has to have the source's digest, if that has one.
func fromPinnedArchive(archive []byte, source Source) (*Result, error) {
	digest := digestOf(archive)
	if err := checkDigest(digest, source.Digest); err != nil {
		return nil, err
	}
	result, err := fromArchive(archive, source)
	if err != nil {
		return nil, err
	}
	result.Digest = digest
	return result, nil
}

// chartFolder returns the directory that holds Chart.yaml in an archive that has loaded, or "." for its root.
func chartFolder(archive []byte) string {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return ""
	}
	entries := tar.NewReader(unzipped)
	for {
		header, err := entries.Next()
		if err != nil {
			return ""
		}
		if folder, name, _ := strings.Cut(header.Name, "/"); name == "Chart.yaml" {
			return folder
		}
	}
}

func digestOf(data []byte) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data))
}

// checkDigest fails unless the digests are the same. The wanted one may be empty, or lack its "sha256:".
func checkDigest(got, want string) error {
	same := strings.EqualFold(strings.TrimPrefix(got, "sha256:"), strings.TrimPrefix(want, "sha256:"))
	if want != "" && !same {
		return fmt.Errorf("the digest is %s, not %s", got, want)
	}
	return nil
}

// readAtMost reads all of r, and refuses more than limit bytes. The expected size, if it is known, saves copying.
func readAtMost(r io.Reader, expected, limit int64) ([]byte, error) {
	if expected > limit {
		return nil, tooLarge("it", limit)
	}
	var data bytes.Buffer
	data.Grow(int(max(expected, 0)) + bytes.MinRead)
	size, err := data.ReadFrom(io.LimitReader(r, limit+1))
	if size > limit {
		return nil, tooLarge("it", limit)
	}
	return data.Bytes(), err
}
