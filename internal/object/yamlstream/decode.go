package yamlstream

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

const maxDepth = 200

// Document is one decoded document.
type Document struct {
	// Value holds maps, lists, strings, booleans, int64, float64 and nil.
	Value any
	// Ambiguous lists the unquoted scalars that may not mean what they say.
	Ambiguous []Scalar
	// Lines is empty for JSON of more than 256 KiB, and for a document that was not read from text.
	Lines Lines
}

// Scalar is an unquoted scalar that loses its spelling (1.10, 0123) or that
// YAML versions read differently (yes, 2024-01-01).
type Scalar struct {
	Pointer string
	Text    string
	// Line and Column count from 1; Column counts characters.
	Line, Column int
	// Time is set for a date. Kustomize passes that on in this spelling, not in that of Text.
	Time string
}

// Decode returns the documents of a chunk: one, unless it holds several JSON
// values in a row. Scalars get the types that kustomize, and so Flux, gives them.
func (c Chunk) Decode() ([]Document, error) {
	if documents, ok := decodeJSON(c.Text); ok {
		if len(documents) == 1 && len(c.Text) < largeListBytes {
			documents[0].Lines = c.linesOfJSON()
		}
		return documents, nil
	}
	if strings.HasPrefix(strings.TrimSpace(c.Text), "%YAML") {
		return nil, nil // the directive before a marker
	}
	if len(c.Text) >= largeListBytes {
		if list, ok := c.decodeList(); ok {
			return []Document{list}, nil
		}
	}
	var documents []Document
	shared := converter{
		lineOffset:  c.Line - 1,
		lastKeyWins: c.LastKeyWins,
		oldBooleans: c.OldBooleans,
		aliases:     newAliasBudget(len(c.Text)),
	}
	for decoder := yaml.NewDecoder(strings.NewReader(c.Text)); ; {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, c.Explain(err)
		}
		document, err := shared.document(&node)
		if err != nil {
			return nil, err
		}
		document.Lines = linesOf(&node, c.Line-1)
		documents = append(documents, document)
	}
}

// linesOfJSON asks the YAML parser, since the JSON parser knows no lines.
func (c Chunk) linesOfJSON() Lines {
	node, isYAML := c.parse()
	if !isYAML {
		return Lines{{line: int32(c.Line), size: 1}} //nolint:gosec // Files have a size limit.
	}
	return linesOf(node, c.Line-1)
}

// decodeJSON exists because YAML parsers refuse some JSON, such as surrogate pairs.
func decodeJSON(text string) ([]Document, bool) {
	if trimmed := strings.TrimSpace(text); trimmed == "" || trimmed[0] != '{' && trimmed[0] != '[' {
		return nil, false
	}
	// A decoder would hold two more copies of the text, and most texts are one value.
	var only any
	if utiljson.Unmarshal([]byte(text), &only) == nil {
		return []Document{{Value: only}}, !isDeeperThan(only, maxDepth)
	}
	var documents []Document
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		var raw json.RawMessage
		var value any
		if err := decoder.Decode(&raw); err != nil {
			return documents, errors.Is(err, io.EOF)
		}
		if utiljson.Unmarshal(raw, &value) != nil || isDeeperThan(value, maxDepth) {
			return nil, false // the YAML parser says where
		}
		documents = append(documents, Document{Value: value})
	}
}

func isDeeperThan(value any, levels int) bool {
	isDeeper := func(child any) bool { return levels == 0 || isDeeperThan(child, levels-1) }
	if fields, isMap := value.(map[string]any); isMap {
		for _, child := range fields {
			if isDeeper(child) {
				return true
			}
		}
	}
	items, _ := value.([]any)
	return slices.ContainsFunc(items, isDeeper)
}

// FromNode converts a parsed document.
func FromNode(node *yaml.Node) (Document, error) {
	return (&converter{aliases: &aliasBudget{limit: maxAliasedBytes}}).document(node)
}

// FromNodeAsKubectl is FromNode with [Chunk].OldBooleans.
func FromNodeAsKubectl(node *yaml.Node) (Document, error) {
	return (&converter{oldBooleans: true, aliases: &aliasBudget{limit: maxAliasedBytes}}).document(node)
}

func (c *converter) document(node *yaml.Node) (Document, error) {
	if err := c.aliases.spend(node, c.lineOffset); err != nil {
		return Document{}, err
	}
	c.ambiguous = nil
	value, err := c.value(node)
	return Document{Value: value, Ambiguous: c.ambiguous}, err
}

type converter struct {
	lineOffset  int
	lastKeyWins bool
	oldBooleans bool
	path        []string
	openAliases int
	aliases     *aliasBudget
	ambiguous   []Scalar
	// texts is nil unless texts are to be shared.
	texts map[string]any
}

func (c *converter) errorf(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", c.lineOffset+node.Line, fmt.Sprintf(format, args...))
}

func (c *converter) value(node *yaml.Node) (any, error) {
	if len(c.path)+c.openAliases > maxDepth {
		return nil, c.errorf(node, "nested more than %d levels deep", maxDepth)
	}
	switch node.Kind {
	case yaml.DocumentNode:
		return c.value(node.Content[0])
	case yaml.AliasNode:
		c.openAliases++
		defer func() { c.openAliases-- }()
		return c.value(node.Alias)
	case yaml.MappingNode:
		return c.mapping(node)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			if items[i], err = c.child(strconv.Itoa(i), item); err != nil {
				return nil, err
			}
		}
		return items, nil
	default:
		return c.scalar(node)
	}
}

func (c *converter) child(key string, node *yaml.Node) (any, error) {
	c.path = append(c.path, key)
	defer func() { c.path = c.path[:len(c.path)-1] }()
	return c.value(node)
}

func (c *converter) mapping(node *yaml.Node) (any, error) {
	out := make(map[string]any, len(node.Content)/2)
	var merges []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode {
			return nil, c.errorf(key, "a map key is not text; quote a value that starts with {{")
		}
		if key.ShortTag() == "!!merge" {
			merges = append(merges, pair[1])
			continue
		}
		if truth, isBoolean := c.oldBoolean(key); isBoolean {
			key = &yaml.Node{Value: strconv.FormatBool(truth), Line: key.Line}
		}
		if c.texts != nil {
			c.share(key)
		}
		if _, twice := out[key.Value]; twice && !c.lastKeyWins {
			return nil, c.errorf(key,
				"key %q stands twice in one map; remove one, or put --- between two objects", key.Value)
		}
		var err error
		if out[key.Value], err = c.child(key.Value, pair[1]); err != nil {
			return nil, err
		}
	}
	for _, merge := range merges {
		if err := c.mergeInto(out, merge); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// mergeInto adds the keys that out lacks from the value of a << key.
func (c *converter) mergeInto(out map[string]any, node *yaml.Node) error {
	sources := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		sources = node.Content
	}
	for _, source := range sources {
		known := len(c.ambiguous)
		value, err := c.value(source)
		if err != nil {
			return err
		}
		merged, ok := value.(map[string]any)
		if !ok {
			return c.errorf(source, "<< needs a map or a list of maps")
		}
		kept := slices.DeleteFunc(c.ambiguous[known:], func(s Scalar) bool {
			_, overridden := out[jsontree.Split(s.Pointer)[len(c.path)]]
			return overridden
		})
		c.ambiguous = c.ambiguous[:known+len(kept)]
		for key, value := range merged {
			if _, set := out[key]; !set {
				out[key] = value
			}
		}
	}
	return nil
}

func (c *converter) scalar(node *yaml.Node) (any, error) {
	switch node.ShortTag() {
	case "!!null":
		return nil, nil
	case "!!bool":
		return strings.EqualFold(node.Value, "true"), nil
	case "!!int", "!!float":
		return c.number(node)
	case "!!timestamp":
		c.noteAmbiguous(node)
		var date time.Time
		if node.Decode(&date) == nil {
			c.ambiguous[len(c.ambiguous)-1].Time = date.Format(time.RFC3339Nano)
		}
	default:
		if truth, isBoolean := c.oldBoolean(node); isBoolean {
			return truth, nil
		}
		if node.Style == 0 && IsOldBoolean(node.Value) {
			c.noteAmbiguous(node)
		}
	}
	return c.share(node), nil
}

func (c *converter) oldBoolean(node *yaml.Node) (truth, isBoolean bool) {
	if !c.oldBooleans || node.Style != 0 || !IsOldBoolean(node.Value) {
		return false, false
	}
	// Asked for a boolean, the library reads these words as YAML 1.1 does.
	err := node.Decode(&truth)
	return truth, err == nil
}

// IsOldBoolean reports whether an unquoted word is a boolean in YAML 1.1, and text in 1.2.
func IsOldBoolean(word string) bool {
	return len(word) <= len("yes") &&
		slices.Contains([]string{"y", "n", "yes", "no", "on", "off"}, strings.ToLower(word))
}

func (c *converter) number(node *yaml.Node) (any, error) {
	var integer int64
	if node.ShortTag() == "!!int" && node.Decode(&integer) == nil {
		if strconv.FormatInt(integer, 10) != node.Value {
			c.noteAmbiguous(node)
		}
		return integer, nil
	}
	var float float64
	if node.Decode(&float) != nil || math.IsNaN(float) || math.IsInf(float, 0) {
		return nil, c.errorf(node, "JSON has no such number; quote it")
	}
	if strconv.FormatFloat(float, 'f', -1, 64) != node.Value {
		c.noteAmbiguous(node)
	}
	return float, nil
}

func (c *converter) noteAmbiguous(node *yaml.Node) {
	pointer := ""
	for _, key := range c.path {
		pointer = jsontree.Child(pointer, key)
	}
	scalar := Scalar{Pointer: pointer, Text: node.Value, Line: c.lineOffset + node.Line, Column: node.Column}
	c.ambiguous = append(c.ambiguous, scalar)
}
