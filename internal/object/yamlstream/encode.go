package yamlstream

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// Marshal writes a value as YAML with sorted keys, which every YAML version
// reads back as the value's JSON. Unlike Kubernetes' writer it folds no lines,
// so jq expressions stay whole, and it quotes every text that could be misread.
func Marshal(value any) ([]byte, error) {
	node, err := toNode(value)
	if err != nil {
		return nil, err
	}
	return encode(node)
}

func encode(node *yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(node); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}

func toNode(value any) (*yaml.Node, error) {
	switch value := value.(type) {
	case string:
		return TextNode(value), nil
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}, nil
	case bool, int64, json.Number:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)}, nil
	case map[string]any:
		node := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range jsontree.Keys(value) {
			child, err := toNode(value[key])
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, TextNode(key), child)
		}
		return node, nil
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode, Content: make([]*yaml.Node, len(value))}
		for i, item := range value {
			var err error
			if node.Content[i], err = toNode(item); err != nil {
				return nil, err
			}
		}
		return node, nil
	}
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var plain any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&plain); err != nil {
		return nil, err
	}
	return toNode(plain)
}

// misreadable matches what YAML 1.1 takes for a boolean, a merge, a number or a time, though 1.2 does not.
var misreadable = regexp.MustCompile(
	`^(?i:y|n|yes|no|on|off|<<|=|[-+]?\d[\d_]*(?::[\d_.]+)+|[-+]?[\d_]*\.?[\d_]*|\d{4}-\d\d?-\d.*)$`)

func isMisreadable(text string) bool {
	// Nearly all texts are words, and the expression is slow.
	isWord := len(text) > len("yes") && text[0] >= 'A' && text[0] != '_'
	return !isWord && text != "." && misreadable.MatchString(text)
}

// TextNode returns a node that every YAML version reads back as this text.
func TextNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(text, "\ufffd")}
	// The writer gets the indentation of a block wrong if it starts with white space.
	startsBlank := strings.TrimLeftFunc(text, unicode.IsSpace) != text
	if startsBlank || isMisreadable(text) || strings.ContainsAny(text, "\u0085\u2028\u2029\ufeff") {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
