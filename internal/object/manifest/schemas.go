package manifest

import (
	"crypto/sha256"
	"fmt"
	"strings"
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
