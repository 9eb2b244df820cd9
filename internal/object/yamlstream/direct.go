package yamlstream

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// directWriter lays out maps, lists and ordinary texts as the YAML library does, in a
// fraction of its time. It asks the library for each other scalar, and declines what is left.
type directWriter struct {
	out      []byte
	declined bool
}

func writeDirectly(value any) ([]byte, bool) {
	fields, _ := value.(map[string]any)
	w := directWriter{declined: len(fields) == 0}
	w.fields(fields, "", "")
	return w.out, !w.declined
}

func (w *directWriter) write(texts ...string) {
	for _, text := range texts {
		w.out = append(w.out, text...)
	}
}

// fields writes a map whose first line starts with lead, and the others with indent.
func (w *directWriter) fields(fields map[string]any, lead, indent string) {
	const longestSimpleKey = 100
	for _, key := range jsontree.Keys(fields) {
		w.declined = w.declined || len(key) > longestSimpleKey || !isPlainWord(key)
		w.write(lead, key, ":")
		lead = indent
		if child, _ := fields[key].(map[string]any); len(child) > 0 {
			w.write("\n")
			w.fields(child, indent+"  ", indent+"  ")
		} else if items, _ := fields[key].([]any); len(items) > 0 {
			w.write("\n")
			w.items(items, indent)
		} else {
			w.leaf(fields[key], indent)
		}
	}
}

func (w *directWriter) items(items []any, indent string) {
	for _, item := range items {
		if child, _ := item.(map[string]any); len(child) > 0 {
			w.fields(child, indent+"- ", indent+"  ")
		} else {
			w.write(indent, "-")
			w.leaf(item, indent)
		}
	}
}

// leaf ends the line that a key or a dash has begun.
func (w *directWriter) leaf(value any, indent string) {
	switch text, isText := value.(string); {
	case w.declined:
	case isPlainWord(text):
		w.write(" ", text, "\n")
	case isText && isPlainBlock(text):
		w.write(" |\n")
		for line := range strings.Lines(text) {
			if line != "\n" {
				w.write(indent, "  ")
			}
			w.write(line)
		}
	default:
		w.otherLeaf(value)
	}
}

func (w *directWriter) otherLeaf(value any) {
	switch value.(type) {
	case bool, int64, json.Number:
		w.out = fmt.Appendf(w.out, " %v\n", value)
		return
	}
	line, err := writeWithLibrary(map[string]any{"k": value})
	if w.declined = err != nil || slices.Index(line, '\n') != len(line)-1; !w.declined {
		w.out = append(w.out, line[len("k:"):]...)
	}
}

// isPlainWord reports whether a text is certain to need no quotes.
func isPlainWord(text string) bool {
	if text == "" || !isLetter(rune(text[0])) && text[0] != '/' || strings.HasSuffix(text, ":") {
		return false
	}
	if IsOldBoolean(text) || len(text) <= len("false") &&
		slices.Contains([]string{"true", "false", "null"}, strings.ToLower(text)) {
		return false
	}
	return !strings.ContainsFunc(text, func(r rune) bool {
		return !isLetter(r) && (r < '-' || r > ':') && r != '_' && r != '=' && r != '~'
	})
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

// isPlainBlock reports whether a text is lines of ASCII that a literal block holds without any indicator.
func isPlainBlock(text string) bool {
	return strings.HasSuffix(text, "\n") && isLetter(rune(text[0])) && !strings.HasSuffix(text, "\n\n") &&
		!strings.Contains(text, " \n") &&
		!strings.ContainsFunc(text, func(r rune) bool { return (r < ' ' || r > '~') && r != '\n' })
}
