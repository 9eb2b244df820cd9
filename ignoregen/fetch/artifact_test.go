package fetch_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/argobridge/argobridge/ignoregen/fetch"
	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

const (
	helmConfig = "application/vnd.cncf.helm.config.v1+json"
	helmLayer  = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	fluxLayer  = "application/vnd.cncf.flux.content.v1.tar+gzip"
)

func TestArtifactSaysHowTheTagWasFound(t *testing.T) {
	registry, _ := chartserver.Registry(web("1.0.0+b1")...)
	source := inRegistry(serve(t, registry))
	fetcher := newFetcher()
	for version, fromRange := range map[string]bool{"1.0.0+b1": false, "1.x": true, "1.0.0": true} {
		result := testkit.Must(fetcher.Fetch(t.Context(), withVersion(source, version)))
		want := &fetch.Artifact{
			ConfigType: helmConfig, LayerTypes: []string{helmLayer}, Folder: "web", FromRange: fromRange,
		}
		testkit.Equal(t, version, want, result.Artifact)
		testkit.Equal(t, version, "1.0.0_b1", result.Revision)
		result.Artifact.LayerTypes[0] = "changed by the caller"
	}
}

func TestArtifactListsItsLayers(t *testing.T) {
	registry, _ := chartserver.Registry(web("1.0.0")...)
	send := func(method, tag string, body []byte) []byte {
		path := "/v2/charts/web/manifests/" + tag
		request := httptest.NewRequestWithContext(t.Context(), method, path, bytes.NewReader(body))
		request.Header.Set("Content-Type", ocispec.MediaTypeImageManifest)
		response := httptest.NewRecorder()
		registry.ServeHTTP(response, request)
		return response.Body.Bytes()
	}
	var manifest ocispec.Manifest
	testkit.Check(json.Unmarshal(send(http.MethodGet, "1.0.0", nil), &manifest))
	manifest.Layers[0].MediaType = fluxLayer
	manifest.Layers = append(manifest.Layers, manifest.Config)
	send(http.MethodPut, "flux", testkit.Must(json.Marshal(manifest)))

	result := testkit.Must(newFetcher().Fetch(t.Context(), withVersion(inRegistry(serve(t, registry)), "flux")))
	testkit.Equal(t, "layers", []string{fluxLayer, helmConfig}, result.Artifact.LayerTypes)
}

func TestDigestPinsAnIndexEntryInARegistry(t *testing.T) {
	charts := web("1.0.0")
	registry, manifestDigests := chartserver.Registry(charts...)
	location := strings.Replace(serve(t, registry), "http", "oci", 1) + "/charts/web:1.0.0"
	source := inRepository(serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`entries: {web: [{version: 1.0.0, urls: ["` + location + `"]}]}`))
	})))
	source.PlainHTTP = true

	for _, digest := range []string{"", manifestDigests["1.0.0"], chartserver.Digest(charts[0].Archive())} {
		source.Digest = digest
		expectVersion(t, newFetcher(), source, "1.0.0")
	}
	source.Digest = chartserver.Digest([]byte("another chart"))
	expectError(t, newFetcher(), source, "the digest is")
}
