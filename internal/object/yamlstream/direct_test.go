package yamlstream

import (
	"strings"
	"testing"
)

// FuzzWriteDirectly holds the shortcut against the library, for a text in every position and for any document.
func FuzzWriteDirectly(f *testing.F) {
	for seed := range strings.SplitSeq("a|Null|/a~1b|a:b|a:|a: b|1.0|--x=y|a\n\n  b\n|a \n|a\nb|a\n---\n"+
		"|é||a: [[1, 2.5], [], {}, ~, {b: [{c: true}]}]", "|") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		values := []any{
			map[string]any{
				"a": text, "b": []any{text, map[string]any{"c": text, "d": map[string]any{"e": []any{text}}}},
			},
			map[string]any{text: map[string]any{text: int64(1)}},
		}
		documents, _ := Chunk{Text: text}.Decode()
		for _, document := range documents {
			values = append(values, document.Value)
		}
		for _, value := range values {
			if got, ok := writeDirectly(value); ok {
				if want, err := writeWithLibrary(value); err != nil || string(want) != string(got) {
					t.Errorf("got %q, want %q, %v", got, want, err)
				}
			}
		}
	})
}

func TestUsualDocumentsAreWrittenDirectly(t *testing.T) {
	if _, ok := writeDirectly(map[string]any{"values": "a: 1\n", "list": []any{"1.2", map[string]any{"empty": nil}}}); !ok {
		t.Error("the shortcut declined")
	}
}
