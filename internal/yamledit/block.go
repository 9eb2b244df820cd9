package yamledit

import (
	"encoding/json"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// document is one parsed text. Its methods return an edited text, and offsets count bytes.
type document struct {
	text, newline string
	root          *yaml.Node
	value         any
}

func (d *document) isJSON() bool { return json.Valid([]byte(d.text)) }

func isFlow(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 }

func (d *document) offsetOf(node *yaml.Node) int {
	offset := 0
	for range node.Line - 1 {
		offset = d.lineEnd(offset)
	}
	column := 1
	for i := range d.text[offset:] {
		if column == node.Column {
			return offset + i
		}
		column++
	}
	return len(d.text)
}

func (d *document) lineStart(offset int) int { return strings.LastIndexByte(d.text[:offset], '\n') + 1 }

// lineEnd returns where the next line starts.
func (d *document) lineEnd(offset int) int {
	if i := strings.IndexByte(d.text[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(d.text)
}

func (d *document) columnOf(offset int) int { return offset - d.lineStart(offset) }

func (d *document) startsLine(offset int) bool {
	return strings.TrimSpace(d.text[d.lineStart(offset):offset]) == ""
}

// startOf returns where an entry starts: at its key, or at the dash before an item of a block.
func (d *document) startOf(entry step) int {
	switch {
	case entry.key != nil:
		return d.offsetOf(entry.key)
	case isFlow(entry.parent):
		return d.offsetOf(entry.value)
	}
	offset := d.offsetOf(entry.value)
	dashes := dashBeforeItem.FindStringSubmatchIndex(d.text[:offset])
	if dashes == nil {
		return offset
	}
	return dashes[2]
}

var dashBeforeItem = regexp.MustCompile(`(?:^|\s)(-)(?:\s+(?:#[^\n]*\n\s*)*)$`)

// endOf returns where the line after an entry of a block starts. Comments at its end that are not indented further stay outside.
func (d *document) endOf(entry step) int {
	start := d.startOf(entry)
	indent, end := d.columnOf(start), d.lineEnd(start)
	for offset := end; offset < len(d.text); offset = d.lineEnd(offset) {
		line := d.text[offset:d.lineEnd(offset)]
		content, depth := strings.TrimSpace(line), len(line)-len(strings.TrimLeft(line, " "))
		isItemOfKey := entry.key != nil && depth == indent && (content == "-" || strings.HasPrefix(content, "- "))
		switch {
		case content == "" || content[0] == '#' && depth <= indent:
		case depth > indent || isItemOfKey || content[0] == ']' || content[0] == '}':
			end = d.lineEnd(offset)
		default:
			return end
		}
	}
	return end
}

// lines returns a text with an indentation, and with the file's line ending.
func (d *document) lines(text string, indent int) string {
	var indented strings.Builder
	for line := range strings.Lines(text) {
		indented.WriteString(strings.Repeat(" ", indent) + strings.TrimSuffix(line, "\n") + d.newline)
	}
	return indented.String()
}

// insertLines also serves a text that lacks its last line ending, and leaves it so.
func (d *document) insertLines(offset int, lines string) string {
	if offset == len(d.text) && !strings.HasSuffix(d.text, "\n") {
		return d.text + d.newline + strings.TrimSuffix(lines, d.newline)
	}
	return d.text[:offset] + lines + d.text[offset:]
}

// addEntry takes a list of one item for a list, and a map of one key for a map.
func (d *document) addEntry(parent *yaml.Node, addition any) string {
	entries := entriesOf(parent)
	switch {
	case len(entries) == 0:
		return ""
	case isFlow(parent):
		return d.addToFlow(last(entries), addition)
	}
	indent := d.columnOf(d.startOf(last(entries)))
	return d.insertLines(d.endOf(last(entries)), d.lines(d.block(addition), indent))
}

var emptyValue = regexp.MustCompile(`^(?:\[\s*\]|\{\s*\}|null|Null|NULL|~)`)

// fillEmpty replaces a null, an empty map or an empty list.
func (d *document) fillEmpty(entry step, value any) string {
	start := d.offsetOf(entry.value)
	end := start
	if entry.value.Value != "" || entry.value.Kind != yaml.ScalarNode {
		end += len(emptyValue.FindString(d.text[start:]))
	}
	if isFlow(entry.parent) || entry.key == nil {
		return d.text[:start] + d.flow(value) + d.text[end:]
	}
	indent := d.columnOf(d.startOf(entry))
	if _, isList := value.([]any); !isList || d.indentsLists() {
		indent += d.indentWidth()
	}
	before := strings.TrimRight(d.text[:start], " \t")
	emptied := &document{text: before + d.text[end:], newline: d.newline}
	return emptied.insertLines(emptied.lineEnd(len(before)), d.lines(d.block(value), indent))
}

func (d *document) removeEntry(entry step) string {
	if isFlow(entry.parent) {
		return d.removeFromFlow(entry)
	}
	kept, rest := d.text[:d.lineStart(d.startOf(entry))], d.text[d.endOf(entry):]
	if rest == "" && !strings.HasSuffix(d.text, "\n") {
		return strings.TrimSuffix(kept, d.newline)
	}
	return kept + rest
}

// commentAbove returns the span of the line with a comment, which is empty if there is
// none, and the key's indentation. That is -1 if the key is absent or does not start its line.
func (d *document) commentAbove(keys []string, prefix string) (start, end, indent int) {
	steps := d.follow(keys)
	if len(steps) < len(keys) || !d.startsLine(d.startOf(last(steps))) {
		return 0, 0, -1
	}
	key := d.startOf(last(steps))
	end = d.lineStart(key)
	// People put comments of their own between ours and the key.
	for above := end; above > 0; {
		below := above
		above = d.lineStart(above - 1)
		line := strings.TrimSpace(d.text[above:below])
		if strings.HasPrefix(line, "# "+prefix) {
			return above, below, d.columnOf(key)
		}
		if !strings.HasPrefix(line, "#") {
			break
		}
	}
	return end, end, d.columnOf(key)
}
