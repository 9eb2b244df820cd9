package manifest

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v2"
)

// SchemaKey is the field of a CRD that [Parser].HashSchemas replaces.
const SchemaKey = "openAPIV3Schema"

// hashSchemas replaces each indented block under SchemaKey in a CRD's text by its hash.
func hashSchemas(document string) (short string, isCRD bool) {
	const (
		kindLine = "kind: CustomResourceDefinition"
		keyLine  = " " + SchemaKey + ":\n"
	)
	if !strings.HasPrefix(document, kindLine) && !strings.Contains(document, "\n"+kindLine) {
		return "", false
	}
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(document, keyLine)
		out.WriteString(before)
		if !found {
			return out.String(), true
		}
		keyIndent := len(before) - strings.LastIndexByte(before, '\n')
		schema := indentedBlock(rest, keyIndent)
		fmt.Fprintf(&out, " %s: sha256-%x\n", SchemaKey, sha256.Sum256([]byte(schema)))
		document = rest[len(schema):]
	}
}

// indentedBlock returns the first lines of text, as far as they are blank, comments, or indented more than their key.
func indentedBlock(text string, keyIndent int) string {
	length := 0
	for line := range strings.Lines(text) {
		content := strings.TrimLeft(line, " ")
		indent := len(line) - len(content)
		isBlankOrComment := content == "\n" || strings.HasPrefix(content, "#")
		if indent <= keyIndent && !isBlankOrComment {
			break
		}
		length += len(line)
	}
	return text[:length]
}

// decodeDirectly gives what Kubernetes' reader would, without its detour through
// JSON. It reports false for a document with anything that the detour might change.
func decodeDirectly(text string) (map[string]any, bool) {
	var document any
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, false
	}
	converted, ok := asJSON(document)
	content, isMap := converted.(map[string]any)
	return content, ok && (isMap || document == nil)
}

// asJSON converts decoded YAML to the types of decoded JSON. It reports false for
// a floating-point number, a key that is not text, and text that is not UTF-8.
func asJSON(node any) (any, bool) {
	switch node := node.(type) {
	case nil, bool:
		return node, true
	case string:
		return node, utf8.ValidString(node)
	case int:
		return int64(node), true
	case []any:
		items := make([]any, len(node))
		for i, item := range node {
			converted, ok := asJSON(item)
			if !ok {
				return nil, false
			}
			items[i] = converted
		}
		return items, true
	case map[any]any:
		fields := make(map[string]any, len(node))
		for key, value := range node {
			name, isText := key.(string)
			converted, ok := asJSON(value)
			if !ok || !isText || !utf8.ValidString(name) {
				return nil, false
			}
			fields[name] = converted
		}
		return fields, true
	}
	return nil, false
}
