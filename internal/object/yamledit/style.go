package yamledit

import (
	"bytes"
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// This file spells new values the way in which the document spells its own. A struct keeps the order of its fields.

func asJSON(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // A value that does not encode gives an edit that does not verify.
	return bytes.TrimSpace(text.Bytes())
}

// plain returns a value with the types that a parsed document has.
func plain(value any) any {
	var decoded any
	_ = utiljson.Unmarshal(asJSON(value), &decoded) // As above.
	return decoded
}

func (d *document) block(value any) string { return d.spell(value, 0) }

func (d *document) flow(value any) string {
	if d.isJSON {
		return string(asJSON(value))
	}
	return strings.TrimSpace(d.spell(value, yaml.FlowStyle))
}

func (d *document) spell(value any, style yaml.Style) string {
	var node yaml.Node
	if yaml.Unmarshal(asJSON(value), &node) != nil {
		return "[]"
	}
	restyle(&node, style)
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(d.indentWidth())
	if !d.indentsLists() {
		encoder.CompactSeqIndent()
	}
	if encoder.Encode(&node) != nil || encoder.Close() != nil {
		return "[]"
	}
	return text.String()
}

func restyle(node *yaml.Node, style yaml.Style) {
	if node.Kind == yaml.ScalarNode && node.Tag == "!!str" {
		*node = *yamlstream.TextNode(node.Value)
		return
	}
	node.Style = style
	for _, child := range node.Content {
		restyle(child, style)
	}
}

// firstNested returns by how much the first block of a kind is indented under its key.
func (d *document) firstNested(node *yaml.Node, kind yaml.Kind) (indent int, found bool) {
	for _, entry := range entriesOf(node) {
		if isFlow(entry.value) || len(entry.value.Content) == 0 {
			continue
		}
		if entry.key != nil && entry.value.Kind == kind {
			return d.columnOf(d.startOf(entriesOf(entry.value)[0])) - d.columnOf(d.startOf(entry)), true
		}
		if indent, found := d.firstNested(entry.value, kind); found {
			return indent, true
		}
	}
	return 0, false
}

func (d *document) indentWidth() int {
	width, _ := d.firstNested(d.root, yaml.MappingNode)
	return max(width, 2)
}

func (d *document) indentsLists() bool {
	indent, _ := d.firstNested(d.root, yaml.SequenceNode)
	return indent > 0
}
