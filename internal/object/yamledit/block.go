package yamledit

import (
	"encoding/json"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// document is one parsed text. Its methods return changes to it, and offsets count bytes.
type document struct {
	text, newline     string
	root              *yaml.Node
	value             any
	isJSON, addsFirst bool
	// lineStarts has the offset of each line.
	lineStarts []int
}

func (p *piece) document() (*document, error) {
	root, value, err := parse(p.text)
	d := &document{text: p.text, newline: p.newline, root: root, value: value, isJSON: json.Valid([]byte(p.text))}
	d.addsFirst = p.addsFirst
	for offset := 0; offset < len(d.text); offset = d.lineEnd(offset) {
		d.lineStarts = append(d.lineStarts, offset)
	}
	return d, err
}

// splice replaces a span of a document's text. The zero value changes nothing.
type splice struct {
	start, end int
	text       string
}

func isFlow(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 }

func (d *document) offsetOf(node *yaml.Node) int {
	if node.Line > len(d.lineStarts) {
		return len(d.text)
	}
	offset, column := d.lineStarts[node.Line-1], 1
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
	// Only comments can stand between the dash and the item, so the search need not start at the top of a long text.
	from := max(0, offset-4096)
	if strings.HasSuffix(d.text[:offset], "- ") {
		return offset - len("- ")
	}
	dashes := dashBeforeItem.FindStringSubmatchIndex(d.text[from:offset])
	if dashes == nil {
		return offset
	}
	return from + dashes[2]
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

// lines returns a string with an indentation, and with the file's line ending.
func (d *document) lines(text string, indent int) string {
	var indented strings.Builder
	for line := range strings.Lines(text) {
		indented.WriteString(strings.Repeat(" ", indent) + strings.TrimSuffix(line, "\n") + d.newline)
	}
	return indented.String()
}

// insertLines also serves a string that lacks its last line ending, and leaves it so.
func (d *document) insertLines(offset int, lines string) splice {
	if offset == len(d.text) && !strings.HasSuffix(d.text, "\n") {
		lines = d.newline + strings.TrimSuffix(lines, d.newline)
	}
	return splice{offset, offset, lines}
}

// addEntry takes a list of items for a list, and a map of one key for a map.
func (d *document) addEntry(parent *yaml.Node, addition any) splice {
	entries := entriesOf(parent)
	switch {
	case len(entries) == 0:
		return splice{}
	case isFlow(parent):
		return d.addToFlow(last(entries), addition)
	}
	start, end := d.startOf(last(entries)), d.endOf(last(entries))
	lines := d.lines(d.block(addition), d.columnOf(start))
	if first := d.startOf(entries[0]); d.addsFirst && parent.Kind == yaml.MappingNode && d.startsLine(first) {
		first = d.lineStart(first)
		for first > 0 && strings.HasPrefix(strings.TrimSpace(d.text[d.lineStart(first-1):first]), "#") {
			first = d.lineStart(first - 1)
		}
		return d.insertLines(first, lines)
	}
	// A block scalar at the very end of the text would gain a line break if anything came after it.
	if parent.Kind == yaml.MappingNode && end == len(d.text) && !strings.HasSuffix(d.text, "\n") && endsInBlockScalar(parent) {
		return d.insertLines(d.aboveComments(start), lines)
	}
	return d.insertLines(end, lines)
}

func endsInBlockScalar(node *yaml.Node) bool {
	if len(node.Content) > 0 {
		return endsInBlockScalar(last(node.Content))
	}
	return node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
}

// aboveComments returns the start of an entry's line, or of the comments that stand right above it.
func (d *document) aboveComments(entry int) int {
	start, prefix := d.lineStart(entry), strings.Repeat(" ", d.columnOf(entry))+"#"
	for start > 0 && strings.HasPrefix(d.text[d.lineStart(start-1):], prefix) {
		start = d.lineStart(start - 1)
	}
	return start
}

var emptyValue = regexp.MustCompile(`^(?:\[\s*\]|\{\s*\}|null|Null|NULL|~)`)

// fillEmpty replaces a null, an empty map or an empty list.
func (d *document) fillEmpty(entry step, value any) splice {
	start := d.offsetOf(entry.value)
	end := start
	if entry.value.Value != "" || entry.value.Kind != yaml.ScalarNode {
		end += len(emptyValue.FindString(d.text[start:]))
	}
	if isFlow(entry.parent) || entry.key == nil {
		return splice{start, end, d.flow(value)}
	}
	indent := d.columnOf(d.startOf(entry))
	if _, isList := value.([]any); !isList || d.indentsLists() {
		indent += d.indentWidth()
	}
	afterColon := len(strings.TrimRight(d.text[:start], " \t"))
	below := d.insertLines(d.lineEnd(end), d.lines(d.block(value), indent))
	return splice{afterColon, below.end, d.text[end:below.start] + below.text}
}

// replaceScalar keeps the kind of quotes that a string has.
func (d *document) replaceScalar(node *yaml.Node, value any) splice {
	start := d.offsetOf(node)
	text, isText := value.(string)
	switch {
	case node.Kind == yaml.AliasNode:
		return splice{start, start + len("*"+node.Value), string(asJSON(value))}
	case start == len(d.text):
		return splice{}
	case node.Style == yaml.SingleQuotedStyle && isText:
		return splice{start, d.closingQuote(start) + 1, "'" + strings.ReplaceAll(text, "'", "''") + "'"}
	case node.Style == yaml.DoubleQuotedStyle:
		return splice{start, d.closingQuote(start) + 1, string(asJSON(value))}
	}
	return splice{start, start + len(node.Value), d.flow(value)}
}

func (d *document) removeEntry(entry step) splice {
	if isFlow(entry.parent) {
		return d.removeFromFlow(entry)
	}
	start, end := d.lineStart(d.startOf(entry)), d.endOf(entry)
	if end == len(d.text) && !strings.HasSuffix(d.text, "\n") {
		start = len(strings.TrimSuffix(d.text[:start], d.newline))
	}
	return splice{start: start, end: end}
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
