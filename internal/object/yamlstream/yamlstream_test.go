package yamlstream_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	kubeyaml "sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

func decode(stream string) (values []any, err error) {
	for _, chunk := range yamlstream.Split(stream) {
		documents, err := chunk.Decode()
		if err != nil {
			return nil, err
		}
		for _, document := range documents {
			if document.Value != nil {
				values = append(values, document.Value)
			}
		}
	}
	return values, nil
}

func TestDecode(t *testing.T) {
	deepJSON := strings.Repeat(`{"a":[`, 101) + strings.Repeat("]}", 101)
	for stream, want := range map[string]string{
		"a: 1\n--- # note\n---\n\n---\nb: x":                "[map[a:1] map[b:x]]",
		"%YAML 1.1\n---\na: |\r\n  x\r\n---\r\nb: 1\n...\n": "[map[a:x\n] map[b:1]]",
		`{"a": "\ud83d\ude00"} {"b": 1}`:                    "[map[a:😀] map[b:1]]",
		"a: &x {k: 1, l: 1}\nb: {l: 2, <<: *x}":             "[map[a:map[k:1 l:1] b:map[k:1 l:2]]]",
		"[on, 2024-01-01, 0o17, 9007199254740993, True]":    "[[on 2024-01-01 15 9007199254740993 true]]",
		"a: 1\n---\nb: 1\nb: 2":                             `line 4: key "b" stands twice`,
		"a: 1\n---\nb:\n\tc: 2":                             "line 4: found character",
		"a: .inf":                                           "line 1: JSON has no such number",
		"a: &x [*x]":                                        "line 1: aliases expand",
		deepJSON:                                            "line 1: nested more than 200 levels",
		aliasBomb(9):                                        "aliases expand to more than",
		aliasBomb(30):                                       "aliases expand to more than",
	} {
		values, err := decode(stream)
		if got := fmt.Sprint(values, err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", stream, got, want)
		}
	}
}

func aliasBomb(levels int) string {
	bomb := "l0: &l0 [x]\n"
	for i := range levels {
		bomb += fmt.Sprintf("l%d: &l%[1]d [*l%d, *l%[2]d, *l%[2]d]\n", i+1, i)
	}
	return bomb
}

// FuzzMarshal checks that any text survives both Helm's reader and ours, as a key and as a value.
func FuzzMarshal(f *testing.F) {
	for seed := range strings.SplitSeq(
		"on|012|1e3|<<|~|1:30|2024-01-01|a\n| a\nb|\n|\ta\n|a: b|0x1F|1_000|.5|\u0085|a\n---\nb|#|", "|") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip()
		}
		want := map[string]any{text: []any{text, map[string]any{"k": text}}}
		written := testkit.Must(yamlstream.Marshal(want))
		var got map[string]any
		if err := kubeyaml.Unmarshal(written, &got); err != nil {
			t.Fatalf("%s: %v", written, err)
		}
		testkit.Equal(t, "as Helm reads it", want, got)
		testkit.Equal(t, "as we read it", []any{want}, testkit.Must(decode(string(written))))
	})
}

// asJSON makes 1 and 1.0 alike.
func asJSON(value any) (plain any) {
	testkit.Check(json.Unmarshal(testkit.Must(json.Marshal(value)), &plain))
	return plain
}

// FuzzDecode checks that what decodes can be written, and then decodes to the same.
func FuzzDecode(f *testing.F) {
	f.Add("a: &x {k: 1.10}\nb: {<<: [*x], k: no}\n---\n[1, ~]")
	f.Fuzz(func(t *testing.T, stream string) {
		values, _ := decode(stream)
		for _, value := range values {
			once := testkit.Must(yamlstream.Marshal(value))
			again, err := decode(string(once))
			if err != nil || len(again) != 1 {
				t.Fatalf("%s reads back as %v, %v", once, again, err)
			}
			testkit.Equal(t, "as JSON", asJSON(value), asJSON(again[0]))
		}
	})
}
