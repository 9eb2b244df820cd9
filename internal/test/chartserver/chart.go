package chartserver

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

// Chart is a chart's name and version, and its files but for Chart.yaml.
type Chart struct {
	Name, Version string
	Files         map[string]string
}

// Under returns all files of the chart, with a prefix on their paths.
func (c Chart) Under(prefix string) map[string]string {
	chartYAML := fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", c.Name, c.Version)
	files := map[string]string{prefix + "Chart.yaml": chartYAML}
	for name, content := range c.Files {
		files[prefix+name] = content
	}
	return files
}

// Archive packages the chart.
func (c Chart) Archive() []byte { return archiveOf(c.Under(c.Name + "/")) }

func archiveOf(files map[string]string) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for _, name := range jsontree.Keys(files) {
		testkit.Check(archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name]))}))
		testkit.Must(io.WriteString(archive, files[name]))
	}
	testkit.Check(archive.Close())
	testkit.Check(zipped.Close())
	return out.Bytes()
}

// Digest returns the sha256 digest of data, with its algorithm.
func Digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }
