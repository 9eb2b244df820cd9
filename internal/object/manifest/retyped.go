package manifest

import (
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// Retyped is a place where an unquoted word such as off is text to kustomize, and a boolean to Kubernetes' reader.
type Retyped struct {
	Object  *Object
	Pointer string
}

// FindRetyped returns each [Retyped] in a stream. It skips the documents that do not parse.
func (p *Parser) FindRetyped(template, stream string) []Retyped {
	var found []Retyped
	for _, chunk := range yamlstream.Split(stream) {
		if !mayHoldOldBoolean(chunk.Text) {
			continue
		}
		content, err := decode(chunk)
		if err != nil {
			continue
		}
		object := New(content, template, p.namespace)
		for _, pointer := range retypedUnder("", readAsKustomize(chunk), content) {
			found = append(found, Retyped{object, pointer})
		}
	}
	return found
}

// readAsKustomize returns nil for what kustomize cannot read, which Flux did not deploy.
func readAsKustomize(chunk yamlstream.Chunk) map[string]any {
	chunk.LastKeyWins = true
	if documents, _ := chunk.Decode(); len(documents) == 1 {
		return jsontree.Get[map[string]any](documents[0].Value)
	}
	return nil
}

// retypedUnder walks the two readings of one node, and returns where the first has text and the second a boolean.
func retypedUnder(pointer string, asText, asBoolean any) []string {
	var pointers []string
	switch node := asText.(type) {
	case string:
		if _, isBoolean := asBoolean.(bool); isBoolean {
			return []string{pointer}
		}
	case []any:
		items, _ := asBoolean.([]any)
		for i := range min(len(node), len(items)) {
			pointers = append(pointers, retypedUnder(jsontree.Index(pointer, i), node[i], items[i])...)
		}
	case map[string]any:
		for _, key := range jsontree.Keys(node) {
			if child, kept := jsontree.Lookup(asBoolean, key); kept {
				pointers = append(pointers, retypedUnder(jsontree.Child(pointer, key), node[key], child)...)
			} else if yamlstream.IsOldBoolean(key) {
				// The key itself has become "true" or "false".
				pointers = append(pointers, jsontree.Child(pointer, key))
			}
		}
	}
	return pointers
}

// mayHoldOldBoolean spares most documents a second parse: it looks for such a word between YAML's punctuation.
func mayHoldOldBoolean(text string) bool {
	isPunctuation := func(r rune) bool { return strings.ContainsRune("\n:,[]{}#", r) }
	for part := range strings.FieldsFuncSeq(text, isPunctuation) {
		if yamlstream.IsOldBoolean(strings.Trim(part, " \t\r-")) {
			return true
		}
	}
	return false
}
