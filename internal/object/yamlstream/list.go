package yamlstream

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// largeListBytes is the size from which a List is parsed an item at a time.
// The parser's tree takes twenty times the size of its text.
const largeListBytes = 256 << 10

// decodeList decodes a document that has a block of "items", as kubectl prints it. It reports
// false for any other, and for one whose items do not parse apart, such as through an alias.
func (c Chunk) decodeList() (Document, bool) {
	frame, items := c.cutItems()
	if len(items) == 0 || hasUnusualLineBreak(c.Text) {
		return Document{}, false
	}
	shared := converter{
		lastKeyWins: c.LastKeyWins, oldBooleans: c.OldBooleans, aliases: newAliasBudget(len(c.Text)), texts: map[string]any{},
	}
	root, ok := frame.parse()
	if !ok {
		return Document{}, false
	}
	shared.lineOffset = c.Line - 1
	list, err := shared.document(root)
	fields, _ := list.Value.(map[string]any)
	if value, found := fields["items"]; err != nil || !found || value != nil {
		return Document{}, false
	}
	frameLines := linesOf(root, shared.lineOffset)
	at := frameLines.indexOf("items")
	if at < 0 {
		return Document{}, false
	}
	// Most lines have one field, and the first line of an item has two.
	room := strings.Count(c.Text, "\n") + strings.Count(c.Text, "- ")
	list.Lines = append(make(Lines, 0, room), frameLines[:at+1]...)

	values := make([]any, len(items))
	for i, item := range items {
		node, ok := item.parse()
		if !ok || node.Content[0].Kind != yaml.SequenceNode || len(node.Content[0].Content) != 1 {
			return Document{}, false
		}
		node.Content = node.Content[0].Content
		shared.lineOffset, shared.path = item.Line-1, []string{"items", strconv.Itoa(i)}
		document, err := shared.document(node)
		if err != nil {
			return Document{}, false
		}
		values[i] = document.Value
		list.Lines = append(list.Lines, linesOf(node, shared.lineOffset)...)
		list.Ambiguous = append(list.Ambiguous, document.Ambiguous...)
	}
	fields["items"] = values
	list.Lines = append(list.Lines, frameLines[at+1:]...)
	added := int32(len(list.Lines) - len(frameLines)) //nolint:gosec // Files have a size limit.
	list.Lines[0].size += added
	list.Lines[at].size += added
	return list, true
}

// hasUnusualLineBreak reports whether the parser would see a line end where cutItems sees none.
func hasUnusualLineBreak(text string) bool {
	has := func(mark string) bool { return strings.Contains(text, mark) }
	return has("\u0085") || has("\u2028") || has("\u2029") || strings.Count(text, "\r") != strings.Count(text, "\r\n")
}

// parse reports false unless the chunk is exactly one document.
func (c Chunk) parse() (*yaml.Node, bool) {
	var node yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(c.Text))
	ok := decoder.Decode(&node) == nil && errors.Is(decoder.Decode(new(yaml.Node)), io.EOF)
	return &node, ok
}

// cutItems returns the text of each item, and the document with blank lines in their place.
func (c Chunk) cutItems() (frame Chunk, items []Chunk) {
	var rest strings.Builder
	// dash is what the first line of each item starts with.
	var dash string
	var inItems bool
	offset, itemStart, number := 0, 0, c.Line
	for line := range strings.Lines(c.Text) {
		text := strings.TrimLeft(line, " ")
		isBlank := strings.TrimSpace(text) == "" || text[0] == '#'
		if inItems && dash == "" && strings.HasPrefix(text, "- ") {
			dash = line[:len(line)-len(text)] + "- "
		}
		switch {
		case inItems && dash != "" && strings.HasPrefix(line, dash):
			items, itemStart = append(items, Chunk{Line: number}), offset
		case !isBlank && (text == line || dash == ""):
			inItems = strings.TrimRight(line, " \r\n") == "items:" && len(items) == 0
		}
		offset, number = offset+len(line), number+1
		if inItems && len(items) > 0 {
			items[len(items)-1].Text = c.Text[itemStart:offset]
			line = "\n"
		}
		rest.WriteString(line)
	}
	return Chunk{Text: rest.String(), Line: c.Line}, items
}

// indexOf returns where a top-level key is, or -1.
func (l Lines) indexOf(key string) int {
	for at := 1; at < len(l); at += int(l[at].size) {
		if l[at].key == key {
			return at
		}
	}
	return -1
}

// share returns a node's text, and keeps one copy of a short one for all the items of a List.
func (c *converter) share(node *yaml.Node) any {
	const longest, most = 64, 1 << 16
	if shared, found := c.texts[node.Value]; found {
		node.Value, _ = shared.(string)
		return shared
	}
	var text any = node.Value
	if c.texts != nil && len(node.Value) <= longest && len(c.texts) < most {
		c.texts[node.Value] = text
	}
	return text
}
