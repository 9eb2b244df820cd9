package fetch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/test/chartserver"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

// largeIndex returns an index of three charts as Helm writes it, with about a kilobyte for each version.
func largeIndex(versions int) []byte {
	var text bytes.Buffer
	text.WriteString("apiVersion: v1\nentries:\n")
	for _, name := range []string{"api", "'on'", "web"} {
		fmt.Fprintf(&text, "  %s:\n", name)
		for i := range versions {
			fmt.Fprintf(&text, "  - annotations:\n      changes: |\n        - version: 9.9.9\n\n        # entries:\n"+
				"    digest: a%063d\n    keywords:\n%s    urls:\n    - web-1.0.%[1]d.tgz\n    version: 1.0.%[1]d\n",
				i, strings.Repeat("    - name: keyword\n", 40))
		}
	}
	text.WriteString("generated: today\nserverInfo:\n  other:\n  - version: 9.9.9\n")
	return text.Bytes()
}

func TestLargeIndexInEveryLayout(t *testing.T) {
	plain := string(largeIndex(500))
	want := testkit.Must(parseIndex([]byte(plain)))
	testkit.Equal(t, "versions", 500, len(want["web"]))
	asJSON := string(testkit.Must(yaml.YAMLToJSON([]byte(plain))))
	for name, test := range map[string]struct {
		text       string
		needsWhole bool
	}{
		"as Helm writes it": {text: plain},
		"CRLF":              {text: strings.ReplaceAll(plain, "\n", "\r\n")},
		"with comments":     {text: "# charts\n---\n" + strings.ReplaceAll(plain, "\n  - ", "\n# next\n  - ")},
		"indented lists":    {text: strings.NewReplacer("\n  - ", "\n    - ", "\n    ", "\n      ").Replace(plain)},
		"JSON":              {text: asJSON},
		"a quoted key":      {text: strings.Replace(plain, "entries:", `"entries":`, 1), needsWhole: true},
		"a flow map":        {text: strings.Replace(asJSON, `"entries":`, "entries: ", 1), needsWhole: true},
		"aliases": {
			text:       strings.ReplaceAll(strings.Replace(plain, "name: keyword", "name: &k k", 1), "name: keyword", "name: *k  "),
			needsWhole: true,
		},
	} {
		_, err := readIndex(strings.NewReader(test.text))
		testkit.Equal(t, name+" needs to be parsed whole", test.needsWhole, errors.Is(err, errLayout))

		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, test.text) }))
		got, err := New(Options{}).loadIndex(t.Context(), Source{}, testkit.Must(url.Parse(server.URL)))
		server.Close()
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		testkit.Equal(t, name, want, got)
	}
}

// heapAtEnd notes the live heap when its reader ends.
type heapAtEnd struct {
	io.Reader
	bytes uint64
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func (h *heapAtEnd) Read(into []byte) (int, error) {
	n, err := h.Reader.Read(into)
	if err != nil {
		h.bytes = liveHeap()
	}
	return n, err
}

func TestIndexIsNotHeldInMemory(t *testing.T) {
	text := largeIndex(2000)
	before, body := liveHeap(), &heapAtEnd{Reader: bytes.NewReader(text)}
	testkit.Must(readIndex(body))
	if held := int(body.bytes) - int(before); held > len(text)/2 {
		t.Errorf("reading %d bytes holds %d", len(text), held)
	}
}

func TestJSONIndexWithAStaleDigest(t *testing.T) {
	first := chartserver.Chart{Name: "web", Version: "1.0.0"}.Archive()
	again := chartserver.Chart{Name: "web", Version: "1.0.0", Files: map[string]string{"a": "b"}}.Archive()
	archives := [][]byte{again, first}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/index.yaml" {
			fmt.Fprintf(w, `{"entries": {"web": [{"version": "1.0.0", "digest": %q, "urls": ["\/web.tgz"]}]}}`, digestOf(first))
			return
		}
		_, _ = w.Write(archives[0])
		archives = archives[1:]
	}))
	defer server.Close()
	f, source := New(Options{MaxAge: time.Nanosecond}), Source{Kind: HelmRepository, URL: server.URL, Chart: "web"}
	// An archive that does not fit is asked for again, and one that fits is kept.
	for _, isStale := range []bool{true, false, false} {
		testkit.Equal(t, "a stale digest", isStale, testkit.Must(f.Fetch(t.Context(), source)).StaleDigest)
	}
}

func FuzzIndexInPieces(f *testing.F) {
	f.Add(string(largeIndex(2)))
	f.Add("entries:\n  a:\n    - version: '1'\n  b: []\n")
	f.Fuzz(func(t *testing.T, text string) {
		inPieces, err := readYAMLIndex(strings.NewReader(text))
		whole, wholeErr := parseIndex([]byte(text))
		// What only one of the two can read is no disagreement.
		if err == nil && wholeErr == nil && strings.Count(text, "entries") == 1 && !strings.ContainsAny(text, "\r<\u0085\u2028\u2029") {
			testkit.Equal(t, "the index", whole, inPieces)
		}
	})
}
