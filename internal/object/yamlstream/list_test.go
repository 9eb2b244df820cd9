package yamlstream

import (
	"reflect"
	"strings"
	"testing"
)

const exportedList = `apiVersion: v1
items:
# the first
- kind: A
  text: |
    - no item

    items:
  version: 1.10
- {kind: B, on: yes}
kind: List
metadata: {date: 2024-01-02}
`

// sameInPieces reports whether a string can be decoded an item at a time, and fails the test if that changes the result.
func sameInPieces(t *testing.T, text string) bool {
	t.Helper()
	chunk := Chunk{Text: text, Line: 3}
	inPieces, ok := chunk.decodeList()
	whole, err := chunk.Decode()
	if !ok || err != nil || len(text) >= largeListBytes {
		return ok
	}
	byPointer := func(d Document) map[string]Scalar {
		scalars := map[string]Scalar{}
		for _, scalar := range d.Ambiguous {
			scalars[scalar.Pointer] = scalar
		}
		return scalars
	}
	want := []any{whole[0].Value, whole[0].Lines, byPointer(whole[0])}
	if got := []any{inPieces.Value, inPieces.Lines, byPointer(inPieces)}; !reflect.DeepEqual(want, got) {
		t.Errorf("%q:\nwant %v\ngot  %v", text, want, got)
	}
	return true
}

func TestListInPieces(t *testing.T) {
	for text, want := range map[string]bool{
		exportedList: true,
		strings.ReplaceAll(exportedList, "\n", "\r\n"):         true,
		"kind: List\nitems:\n  - a: 1\n    b:\n    - c\n  - d": true,
		"items:\n- &a {b: c}\n- *a\n":                          false,
		"items:\n- 'a\n- b'\n":                                 false,
		"items:\n  a:\n  - b\n":                                false,
		"spec:\n  items:\n  - a\n":                             false,
		"a: 'b\nitems:\n- c\nd'\n":                             false,
	} {
		if got := sameInPieces(t, text); got != want {
			t.Errorf("%q: decoded in pieces is %t", text, got)
		}
	}
}

func FuzzListInPieces(f *testing.F) {
	f.Add(exportedList)
	f.Fuzz(func(t *testing.T, text string) { sameInPieces(t, text) })
}
