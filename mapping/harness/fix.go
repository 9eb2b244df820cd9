package harness

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/argobridge/argobridge/identifier"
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
	var labels []labelNode
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, yamlstream.Chunk{Line: 1}.Explain(err)
		}
		labels = append(labels, findLabels(&document)...)
	}
	values := map[string][]string{}
	for _, label := range labels {
		values[label.key] = append(values[label.key], label.text())
	}
	repairs := repairsFor(values)
	lines := bytes.Split([]byte(text), []byte("\n"))
	for _, label := range slices.Backward(labels) {
		if label.isRepairable() && label.value.Line <= len(lines) {
			lines[label.value.Line-1] = label.replaceIn(lines[label.value.Line-1], repairs[label.key][label.text()])
		}
	}
	return bytes.Join(lines, []byte("\n")), nil
}

type labelNode struct {
	key   string
	value *yaml.Node
}

func (l labelNode) text() string {
	if l.value.Kind == yaml.AliasNode {
		return l.value.Alias.Value
	}
	return l.value.Value
}

func (l labelNode) isRepairable() bool {
	problems := identifier.CheckLabels(map[string]string{l.key: l.text()})
	return len(problems) > 0 && problems[0].Kind == identifier.ProblemInvalid && !isTemplated(l.text()) && l.text() != ""
}

// replaceIn leaves the line alone unless the value stands on it, plainly: one
// with an anchor is other fields' too, and a block would need its lines redone.
func (l labelNode) replaceIn(line []byte, repaired string) []byte {
	runes := []rune(string(line))
	before, rest := string(runes[:min(l.value.Column-1, len(runes))]), string(runes[min(l.value.Column-1, len(runes)):])
	spelled := l.value.Value
	switch {
	case l.value.Kind == yaml.AliasNode:
		spelled, repaired = "*"+spelled, strconv.Quote(repaired)
	case l.value.Style == yaml.DoubleQuotedStyle:
		spelled, repaired = strconv.Quote(spelled), strconv.Quote(repaired)
	case l.value.Style == yaml.SingleQuotedStyle:
		spelled, repaired = "'"+strings.ReplaceAll(spelled, "'", "''")+"'", "'"+repaired+"'"
	default:
		plain, _ := yamlstream.Marshal(repaired) // quotes a word such as "on"
		repaired = strings.TrimSpace(string(plain))
	}
	if after, found := strings.CutPrefix(rest, spelled); found {
		return []byte(before + repaired + after)
	}
	return line
}

func child(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		next := &yaml.Node{}
		for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
			if node.Content[i].Value == key {
				next = node.Content[i+1]
			}
		}
		node = next
	}
	return node
}

// findLabels returns the Harness labels of the Applications under node, in the order of the text.
func findLabels(node *yaml.Node) []labelNode {
	var found []labelNode
	labels := child(node, "metadata", "labels")
	switch child(node, "kind").Value {
	case kindApplicationSet:
		labels = child(node, "spec", "template", "metadata", "labels")
	case kindApplication:
	default:
		for _, inner := range node.Content {
			found = append(found, findLabels(inner)...)
		}
		return found
	}
	for i := 0; labels.Kind == yaml.MappingNode && i+1 < len(labels.Content); i += 2 {
		if key := labels.Content[i].Value; key == identifier.ServiceLabel || key == identifier.EnvironmentLabel {
			found = append(found, labelNode{key, labels.Content[i+1]})
		}
	}
	return found
}
