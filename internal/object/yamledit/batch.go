package yamledit

import (
	"errors"

	"go.yaml.in/yaml/v3"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// Document is a whole document of a file, for changes to many of its fields.
type Document struct {
	// Value is what the document had before any change.
	Value any
	piece *piece
}

// Documents returns the file's documents. It fails if one is no YAML, and skips one that is no Kubernetes data.
func (f *File) Documents() ([]Document, error) {
	var documents []Document
	for _, p := range f.pieces {
		if p.line == 0 {
			continue
		}
		var node yaml.Node
		if err := yaml.Unmarshal([]byte(p.text), &node); err != nil {
			return nil, yamlstream.Chunk{Line: p.line}.Explain(err)
		}
		if decoded, err := yamlstream.FromNodeAsKubectl(&node); err == nil {
			documents = append(documents, Document{Value: decoded.Value, piece: p})
		}
	}
	return documents, nil
}

// Set gives values to fields that are scalars, empty or missing, by their JSON pointers.
// It leaves out those that cannot be set without changing something else.
func (d Document) Set(values map[string]any) {
	if len(values) == 0 {
		return
	}
	// A kubectl List is one document with thousands of objects, so it is not parsed once for each.
	err := d.piece.set(values)
	if !errors.Is(err, ErrLayout) || len(values) == 1 {
		return
	}
	// Halving finds the few fields that cannot be set.
	pointers := jsontree.Keys(values)
	halves := [2]map[string]any{{}, {}}
	for i, pointer := range pointers {
		halves[2*i/len(pointers)][pointer] = values[pointer]
	}
	d.Set(halves[0])
	d.Set(halves[1])
}

func (p *piece) set(values map[string]any) error {
	d, err := p.document()
	if err != nil {
		return err
	}
	var splices []splice
	wanted := d.value
	for _, pointer := range jsontree.Keys(values) {
		keys, value := jsontree.Split(pointer), values[pointer]
		wanted = withValue(wanted, keys, plain(value))
		steps := d.follow(keys)
		if len(steps) == len(keys) && len(keys) > 0 && isSpelledScalar(last(steps).value) {
			splices = append(splices, d.replaceScalar(last(steps).value, value))
		} else {
			splices = append(splices, d.addField(keys, value))
		}
	}
	return p.apply(splices, wanted)
}

func isSpelledScalar(node *yaml.Node) bool {
	return node.Kind == yaml.AliasNode || node.Kind == yaml.ScalarNode && node.Tag != "!!null"
}
