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
	const kind, opening = "kind: CustomResourceDefinition", " " + SchemaKey + ":\n"
	if !strings.HasPrefix(document, kind) && !strings.Contains(document, "\n"+kind) {
		return "", false
	}
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(document, opening)
		if out.WriteString(before); !found {
			return out.String(), true
		}
		column, length := len(before)-strings.LastIndexByte(before, '\n'), 0
		for line := range strings.Lines(rest) {
			if content := strings.TrimLeft(line, " "); len(line)-len(content) <= column && content != "\n" && !strings.HasPrefix(content, "#") {
				break
			}
			length += len(line)
		}
		fmt.Fprintf(&out, " %s: sha256-%x\n", SchemaKey, sha256.Sum256([]byte(rest[:length])))
		document = rest[length:]
	}
}

// decodeDirectly gives what Kubernetes' reader would, without its detour through
// JSON. It declines a document with anything whose conversion is not plain.
func decodeDirectly(text string) (map[string]any, bool) {
	var document any
	if yaml.Unmarshal([]byte(text), &document) != nil {
		return nil, false
	}
	converted, ok := asJSON(document)
	content, isMap := converted.(map[string]any)
	return content, ok && (isMap || document == nil)
}

func asJSON(node any) (converted any, ok bool) {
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
			if items[i], ok = asJSON(item); !ok {
				return nil, false
			}
		}
		return items, true
	case map[any]any:
		fields := make(map[string]any, len(node))
		for key, value := range node {
			name, isText := key.(string)
			if fields[name], ok = asJSON(value); !ok || !isText || !utf8.ValidString(name) {
				return nil, false
			}
		}
		return fields, true
	}
	return nil, false
}
