package yamlstream

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// Original is a document from which a value has come, wholly or in part.
type Original struct {
	Text string
	// Pointer is where the value stands in the document.
	Pointer string
}

// MarshalLike is [Marshal] with the order of keys and the comments that the originals have. A comment
// stays only where its value is unchanged, and of two for one place the later original's wins.
func MarshalLike(value any, originals []Original) ([]byte, error) {
	plain, err := Marshal(value)
	if err != nil {
		return nil, err
	}
	root, err := toNode(value)
	if err != nil {
		return nil, err
	}
	document := &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{root}}
	var models []field
	for _, original := range originals {
		if model, found := original.find(document); found {
			models = append(models, model)
		}
	}
	imitate(field{value: root}, models)
	text, err := encode(document)
	// The library puts a few comments where they break the document. The values matter more than they do.
	if err != nil || !meanTheSame(text, plain) {
		return plain, nil //nolint:nilerr // The plain text is a whole result.
	}
	return text, nil
}

// field is a value with its key. An item of a list, and a document's top, have no key.
type field struct{ key, value *yaml.Node }

// find returns the original's value, and gives the output the comments that stand around it.
func (o Original) find(output *yaml.Node) (field, bool) {
	var document yaml.Node
	if CheckAliases(o.Text) != nil || yaml.Unmarshal([]byte(o.Text), &document) != nil || len(document.Content) == 0 {
		return field{}, false
	}
	at := field{value: document.Content[0]}
	for _, key := range jsontree.Split(o.Pointer) {
		fields := fieldsOf(at.value)
		i := slices.IndexFunc(fields, func(f field) bool { return f.key.Value == key })
		if i < 0 {
			return field{}, false
		}
		at = fields[i]
	}
	head, foot := document.HeadComment, document.FootComment
	if at.key != nil {
		head, foot = strings.TrimSpace(at.key.HeadComment+"\n"+at.key.LineComment), at.key.FootComment
	}
	output.HeadComment = strings.TrimSpace(output.HeadComment + "\n" + head)
	output.FootComment = strings.TrimSpace(output.FootComment + "\n" + foot)
	return field{value: at.value}, true
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// fieldsOf returns the fields of a map, and then those that it takes from others by a merge key.
func fieldsOf(node *yaml.Node) []field {
	if node = resolved(node); node.Kind != yaml.MappingNode {
		return nil
	}
	var own, merged []field
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Tag == "!!merge" {
			merged = append(merged, fieldsOf(pair[1])...)
		} else {
			own = append(own, field{pair[0], pair[1]})
		}
	}
	return append(own, merged...)
}

// imitate gives a field the comments and the order of the fields that stood in its place.
func imitate(target field, models []field) {
	models = slices.DeleteFunc(models, func(model field) bool { return !isUnchanged(target.value, resolved(model.value)) })
	for _, model := range models {
		target.takeComments(model)
	}
	switch target.value.Kind { //nolint:exhaustive // The others hold no fields.
	case yaml.MappingNode:
		imitateMap(target.value, models)
	case yaml.SequenceNode:
		for i, item := range target.value.Content {
			var items []field
			// A list is replaced whole, so only the last one can be where this came from.
			if len(models) > 0 {
				items = []field{{value: resolved(models[len(models)-1].value).Content[i]}}
			}
			imitate(field{value: item}, items)
		}
	}
}

func isUnchanged(now, was *yaml.Node) bool {
	switch {
	case now.Kind != was.Kind:
		return false
	case now.Kind == yaml.ScalarNode:
		isFilledIn := strings.Contains(was.Value, "${")
		return strings.EqualFold(now.Value, was.Value) || isFilledIn || now.Value == "null" && was.Tag == "!!null"
	}
	return now.Kind == yaml.MappingNode || len(now.Content) == len(was.Content)
}

func imitateMap(target *yaml.Node, models []field) {
	rank, modelsOf := map[string]int{}, map[string][]field{}
	for _, model := range models {
		for _, f := range fieldsOf(model.value) {
			rank[f.key.Value] = cmp.Or(rank[f.key.Value], len(rank)+1)
			modelsOf[f.key.Value] = append(modelsOf[f.key.Value], f)
		}
	}
	fields, last := fieldsOf(target), len(rank)+1
	slices.SortStableFunc(fields, func(a, b field) int {
		return cmp.Or(rank[a.key.Value], last) - cmp.Or(rank[b.key.Value], last)
	})
	target.Content = nil
	for _, f := range fields {
		imitate(f, modelsOf[f.key.Value])
		target.Content = append(target.Content, f.key, f.value)
	}
}

func (f field) takeComments(model field) {
	first, modelFirst := cmp.Or(f.key, f.value), cmp.Or(model.key, model.value)
	first.HeadComment = cmp.Or(modelFirst.HeadComment, first.HeadComment)
	first.FootComment = cmp.Or(modelFirst.FootComment, first.FootComment)
	// An alias is written out, so it needs the comment of its anchor too: that may mark an image to update.
	line := cmp.Or(model.value.LineComment, modelFirst.LineComment, resolved(model.value).LineComment)
	switch {
	case line == "":
	case len(f.value.Content) == 0:
		f.value.LineComment = line
	case f.key != nil:
		f.key.LineComment = line
	default:
		f.value.HeadComment = strings.TrimSpace(f.value.HeadComment + "\n" + line)
	}
}

func meanTheSame(a, b []byte) bool {
	meaning := func(text []byte) []byte {
		documents, err := Chunk{Text: string(text)}.Decode()
		if err != nil || len(documents) != 1 {
			return nil
		}
		return []byte(jsontree.Canonical(documents[0].Value))
	}
	meant := meaning(a)
	return meant != nil && bytes.Equal(meant, meaning(b))
}
