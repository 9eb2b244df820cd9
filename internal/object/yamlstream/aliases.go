package yamlstream

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	maxAliasedBytes = 16 << 20
	// maxAliasedPerByte keeps many small documents from adding up to what one may not be.
	maxAliasedPerByte = 300
	// bytesPerValue is what any value costs, besides its text.
	bytesPerValue = 16
)

// CheckAliases returns an error if a string's aliases expand to too much. Call it before any other library
// parses the text: those count values at most, and one long text can stand behind thousands of aliases.
// A string that does not parse passes, since the caller's parser will say why.
func CheckAliases(text string) error {
	if !mayHaveAliases(text) {
		return nil
	}
	budget := newAliasBudget(len(text))
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var node yaml.Node
		if decoder.Decode(&node) != nil {
			return nil //nolint:nilerr // It is the end, or the caller's parser will report it.
		}
		if err := budget.spend(&node, 0); err != nil {
			return err
		}
	}
}

// mayHaveAliases spares most strings a second parse. An anchor is an & that starts a word.
func mayHaveAliases(text string) bool {
	isNamePart := func(c byte) bool {
		return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-'
	}
	for rest := text; ; {
		before, after, found := strings.Cut(rest, "&")
		if !found || after == "" {
			return false
		}
		if isNamePart(after[0]) && (before == "" || !isNamePart(before[len(before)-1])) {
			return strings.Contains(after, "*")
		}
		rest = after
	}
}

// aliasBudget counts the bytes that aliases add, without expanding any.
type aliasBudget struct {
	limit, spent int
	sizes        map[*yaml.Node]int
}

func newAliasBudget(textBytes int) *aliasBudget {
	return &aliasBudget{limit: min(maxAliasedBytes, maxAliasedPerByte*textBytes)}
}

func (b *aliasBudget) spend(node *yaml.Node, lineOffset int) error {
	if node.Kind == yaml.AliasNode {
		if b.spent += b.sizeOf(node.Alias); b.spent > b.limit {
			return fmt.Errorf("line %d: aliases expand to more than the limit of %d bytes", lineOffset+node.Line, b.limit)
		}
	}
	for _, child := range node.Content {
		if err := b.spend(child, lineOffset); err != nil {
			return err
		}
	}
	return nil
}

// sizeOf returns the size of a value with its aliases expanded, or anything over the limit.
func (b *aliasBudget) sizeOf(node *yaml.Node) int {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if size, known := b.sizes[node]; known {
		return size
	}
	remember := func(size int) int {
		if node.Anchor == "" {
			return size
		}
		if b.sizes == nil {
			b.sizes = map[*yaml.Node]int{}
		}
		b.sizes[node] = size
		return size
	}
	// A value that holds itself will find this.
	remember(b.limit + 1)
	size := bytesPerValue + len(node.Value)
	for _, child := range node.Content {
		size = min(size+b.sizeOf(child), b.limit+1)
	}
	return remember(size)
}
