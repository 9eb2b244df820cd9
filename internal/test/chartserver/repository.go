package chartserver

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/argobridge/argobridge/internal/test/testkit"
)

// Repository serves a Helm repository. The index gives each archive's URL as base plus its file name.
func Repository(base string, charts ...Chart) http.Handler {
	mux := http.NewServeMux()
	entries := map[string][]any{}
	for _, c := range charts {
		file := c.Name + "-" + c.Version + ".tgz"
		archive := c.Archive()
		entries[c.Name] = append(entries[c.Name], map[string]any{
			"apiVersion": "v2",
			"name":       c.Name,
			"version":    c.Version,
			"urls":       []string{base + file},
			"digest":     strings.TrimPrefix(Digest(archive), "sha256:"),
		})
		mux.Handle("/"+file, serveBytes(archive))
	}
	index := testkit.Must(json.Marshal(map[string]any{"apiVersion": "v1", "entries": entries}))
	mux.Handle("/index.yaml", serveBytes(index))
	return mux
}

func serveBytes(data []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) }
}
