package chartserver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/google/go-containerregistry/pkg/registry"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

const (
	manifestType = "application/vnd.oci.image.manifest.v1+json"
	configType   = "application/vnd.cncf.helm.config.v1+json"
	archiveType  = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
)

// Registry serves an OCI registry with each chart at charts/NAME, and returns the manifests' digests by version.
func Registry(charts ...Chart) (http.Handler, map[string]string) {
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	digests := map[string]string{}
	for _, c := range charts {
		digests[c.Version] = push(handler, "charts/"+c.Name, c, configType, archiveType, c.Archive())
	}
	return handler, digests
}

// Manifests serves an OCI registry with an artifact of plain files at manifests:1.0.0.
func Manifests(files map[string]string) http.Handler {
	handler, _ := Registry()
	push(handler, "manifests", Chart{Version: "1.0.0"}, ocispec.MediaTypeImageConfig, ocispec.MediaTypeImageLayerGzip, archiveOf(files))
	return handler
}

// push uploads an artifact with one layer, and returns the digest of its manifest.
func push(handler http.Handler, name string, c Chart, configType, layerType string, layer []byte) string {
	repository := "/v2/" + name
	pushBlob := func(mediaType string, data []byte) (descriptor map[string]any) {
		upload(handler, http.MethodPost, repository+"/blobs/uploads/?digest="+Digest(data), mediaType, data)
		return map[string]any{"mediaType": mediaType, "digest": Digest(data), "size": len(data)}
	}
	config := pushBlob(configType, fmt.Appendf(nil, `{"name":%q,"version":%q}`, c.Name, c.Version))
	archive := pushBlob(layerType, layer)
	manifest := testkit.Must(json.Marshal(map[string]any{
		"schemaVersion": 2,
		"mediaType":     manifestType,
		"config":        config,
		"layers":        []any{archive},
	}))
	tag := strings.ReplaceAll(c.Version, "+", "_")
	upload(handler, http.MethodPut, repository+"/manifests/"+tag, manifestType, manifest)
	return Digest(manifest)
}

// upload hands a request straight to the registry, and panics unless it creates something.
func upload(handler http.Handler, method, path, mediaType string, body []byte) {
	request := httptest.NewRequestWithContext(context.Background(), method, path, bytes.NewReader(body))
	request.Header.Set("Content-Type", mediaType)
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, request)
	if response.Code != http.StatusCreated {
		panic(response.Body.String())
	}
}
