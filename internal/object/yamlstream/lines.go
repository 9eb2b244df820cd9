package yamlstream

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// Lines knows on which line each field of a document stands. It is a tree laid
// out flat, each field before its children, which keeps it far smaller than the parsed document.
type Lines []fieldLine

type fieldLine struct {
	// key is empty for an item of a list.
	key  string
	line int32
	// size counts the field and all that is under it.
	size int32
}

func linesOf(document *yaml.Node, offset int) Lines {
	var lines Lines
	var add func(key string, line int, node *yaml.Node)
	add = func(key string, line int, node *yaml.Node) {
		at := len(lines)
		//nolint:gosec // Files have a size limit.
		lines = append(lines, fieldLine{key: key, line: int32(line + offset)})
		switch node.Kind {
		case yaml.MappingNode:
			for pair := range slices.Chunk(node.Content, 2) {
				add(pair[0].Value, pair[0].Line, pair[1])
			}
		case yaml.SequenceNode:
			for _, item := range node.Content {
				add("", item.Line, item)
			}
		}
		lines[at].size = int32(len(lines) - at) //nolint:gosec // Files have a size limit.
	}
	add("", document.Content[0].Line, document.Content[0])
	return lines
}

// Line returns the line of the field at a JSON pointer, or of the nearest field above it
// that the document spells out. It returns 0 if no lines are known.
func (l Lines) Line(pointer string) int {
	if len(l) == 0 {
		return 0
	}
	for _, key := range jsontree.Split(pointer) {
		child := l.Child(key)
		if child == nil {
			break
		}
		l = child
	}
	return int(l[0].line)
}

// Child returns the lines of one key of a map, or of one index of a list, or nil.
func (l Lines) Child(key string) Lines {
	for i, child := range l.Children() {
		if child[0].key == key || child[0].key == "" && strconv.Itoa(i) == key {
			return child
		}
	}
	return nil
}

// Children returns the lines of each key of a map, or of each item of a list.
func (l Lines) Children() []Lines {
	var children []Lines
	for at := 1; at < len(l); at += int(l[at].size) {
		children = append(children, l[at:at+int(l[at].size)])
	}
	return children
}
