package harness

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/argobridge/argobridge/internal/yamlstream"
)

// Fix returns YAML or JSON manifests with the invalid Harness labels of
// Applications and ApplicationSets repaired, and all else, comments too, as it was.
// Different values stay different. Templates and scoped values are left alone.
func Fix(manifests []byte) ([]byte, error) {
	text, err := yamlstream.Text(manifests)
	if err != nil {
		return nil, err
	}
	labels, err := parseLabels(text)
	if err != nil {
		return nil, err
	}
	valuesByKey := map[string][]string{}
	for _, label := range labels {
		valuesByKey[label.key] = append(valuesByKey[label.key], label.text())
	}
	repairs := repairsFor(valuesByKey)

	lines := bytes.Split([]byte(text), []byte("\n"))
	// A repair shifts the rest of its line, so the labels are taken from the back.
	for _, label := range slices.Backward(labels) {
		i := label.value.Line - 1
		if label.isRepairable() && i < len(lines) {
			lines[i] = label.replaceIn(lines[i], repairs[label.key][label.text()])
		}
	}
	return bytes.Join(lines, []byte("\n")), nil
}

// parseLabels returns the Harness labels in all documents, in the order of the text.
func parseLabels(text string) ([]labelNode, error) {
	var labels []labelNode
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return labels, nil
		}
		if err != nil {
			return nil, yamlstream.Chunk{Line: 1}.Explain(err)
		}
		labels = append(labels, findLabels(&document)...)
	}
}

// labelNode is a Harness label in the text of a manifest.
type labelNode struct {
	key   string
	value *yaml.Node
}

// text returns the value, or the value that it is an alias of.
func (l labelNode) text() string {
	if l.value.Kind == yaml.AliasNode {
		return l.value.Alias.Value
	}
	return l.value.Value
}

func (l labelNode) isRepairable() bool {
	value := l.text()
	return value != "" && !isTemplated(value) && isInvalidValue(value)
}

// replaceIn returns the line with the repaired value. It leaves the line alone unless the value stands
// on it plainly: a value with an anchor belongs to other fields too, and a block spans several lines.
func (l labelNode) replaceIn(line []byte, repaired string) []byte {
	// The parser counts columns in characters, from 1.
	runes := []rune(string(line))
	column := min(l.value.Column-1, len(runes))
	before, rest := string(runes[:column]), string(runes[column:])

	oldText, newText := l.spellings(repaired)
	after, found := strings.CutPrefix(rest, oldText)
	if !found {
		return line
	}
	return []byte(before + newText + after)
}

// spellings returns the value as it stands in the text, and the repaired value in the same style.
func (l labelNode) spellings(repaired string) (oldText, newText string) {
	value := l.value.Value
	switch {
	case l.value.Kind == yaml.AliasNode:
		return "*" + value, strconv.Quote(repaired)
	case l.value.Style == yaml.DoubleQuotedStyle:
		return strconv.Quote(value), strconv.Quote(repaired)
	case l.value.Style == yaml.SingleQuotedStyle:
		return "'" + strings.ReplaceAll(value, "'", "''") + "'", "'" + repaired + "'"
	}
	plain, _ := yamlstream.Marshal(repaired) // This adds quotes to a word such as "on".
	return value, strings.TrimSpace(string(plain))
}

// findLabels returns the Harness labels of the Applications under node, in the order of the text.
func findLabels(node *yaml.Node) []labelNode {
	switch child(node, "kind").Value {
	case kindApplication:
		return harnessLabels(child(node, "metadata", "labels"))
	case kindApplicationSet:
		return harnessLabels(child(node, "spec", "template", "metadata", "labels"))
	}
	var found []labelNode
	for _, inner := range node.Content {
		found = append(found, findLabels(inner)...)
	}
	return found
}

func harnessLabels(labels *yaml.Node) []labelNode {
	var found []labelNode
	for key, value := range entries(labels) {
		if isHarnessLabel(key) {
			found = append(found, labelNode{key: key, value: value})
		}
	}
	return found
}

// child follows keys from node, and returns an empty node if one is missing. Of a repeated key the last counts.
func child(node *yaml.Node, keys ...string) *yaml.Node {
	for _, wanted := range keys {
		next := &yaml.Node{}
		for key, value := range entries(node) {
			if key == wanted {
				next = value
			}
		}
		node = next
	}
	return node
}

// entries yields the keys and values of a map, and nothing for any other node.
func entries(node *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		if node.Kind != yaml.MappingNode {
			return
		}
		for i := 0; i+1 < len(node.Content); i += 2 {
			if !yield(node.Content[i].Value, node.Content[i+1]) {
				return
			}
		}
	}
}
