// Package chartserver serves charts for tests: as a Helm repository, from an OCI registry and from Git.
package chartserver

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/testkit"
)

// Chart is a chart's name and version, and its files but for Chart.yaml.
type Chart struct {
	Name, Version string
	Files         map[string]string
}

// Under returns all files of the chart, with a prefix on their paths.
func (c Chart) Under(prefix string) map[string]string {
	files := map[string]string{prefix + "Chart.yaml": fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", c.Name, c.Version)}
	for name, content := range c.Files {
		files[prefix+name] = content
	}
	return files
}

// Archive packages the chart.
func (c Chart) Archive() []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	files := c.Under(c.Name + "/")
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

// Repository serves a Helm repository. The index gives each archive's URL as base plus its file name.
func Repository(base string, charts ...Chart) http.Handler {
	mux, entries := http.NewServeMux(), map[string][]any{}
	for _, c := range charts {
		file, archive := c.Name+"-"+c.Version+".tgz", c.Archive()
		entries[c.Name] = append(entries[c.Name], map[string]any{
			"apiVersion": "v2", "name": c.Name, "version": c.Version, "urls": []string{base + file},
			"digest": strings.TrimPrefix(Digest(archive), "sha256:"),
		})
		mux.Handle("/"+file, content(archive))
	}
	mux.Handle("/index.yaml", content(testkit.Must(json.Marshal(map[string]any{"apiVersion": "v1", "entries": entries}))))
	return mux
}

func content(data []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) }
}

// Registry serves an OCI registry with each chart at charts/NAME, and returns the manifests' digests by version.
func Registry(charts ...Chart) (http.Handler, map[string]string) {
	handler, digests := registry.New(registry.Logger(log.New(io.Discard, "", 0))), map[string]string{}
	send := func(method, path, mediaType string, body []byte) {
		request, response := httptest.NewRequest(method, path, bytes.NewReader(body)), httptest.NewRecorder() //nolint:noctx // never sent
		request.Header.Set("Content-Type", mediaType)
		if handler.ServeHTTP(response, request); response.Code != http.StatusCreated {
			panic(response.Body.String())
		}
	}
	for _, c := range charts {
		blob := func(mediaType string, data []byte) map[string]any {
			send(http.MethodPost, "/v2/charts/"+c.Name+"/blobs/uploads/?digest="+Digest(data), mediaType, data)
			return map[string]any{"mediaType": mediaType, "digest": Digest(data), "size": len(data)}
		}
		const manifestType = "application/vnd.oci.image.manifest.v1+json"
		manifest := testkit.Must(json.Marshal(map[string]any{
			"schemaVersion": 2, "mediaType": manifestType,
			"config": blob("application/vnd.cncf.helm.config.v1+json", fmt.Appendf(nil, `{"name":%q,"version":%q}`, c.Name, c.Version)),
			"layers": []any{blob("application/vnd.cncf.helm.chart.content.v1.tar+gzip", c.Archive())},
		}))
		send(http.MethodPut, "/v2/charts/"+c.Name+"/manifests/"+strings.ReplaceAll(c.Version, "+", "_"), manifestType, manifest)
		digests[c.Version] = Digest(manifest)
	}
	return handler, digests
}
