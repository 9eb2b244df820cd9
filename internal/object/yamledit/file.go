// Package yamledit changes single fields of a YAML or JSON file, and leaves every other byte as it is.
//
// A YAML library that reads and writes a document also reflows it. This package only asks the parser where
// things start, and edits the text. After each edit it parses the text again, and refuses the edit unless
// exactly the intended field has changed. That also catches a field that an alias shares with another place.
package yamledit

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// ErrLayout is the error for an edit that cannot be made without changing something else.
var ErrLayout = errors.New("the field comes from an alias or is shared through one, or is written in an unusual way")

// File is a file that is being edited.
type File struct {
	encoding encoding.Encoding
	// pieces are the documents, and the text between them.
	pieces []*piece
	// places has the objects by their content before any edit, once [File.Find] has been called.
	places map[string][]*Object
}

type piece struct {
	text string
	// line is where the piece started before any edit. It is 0 for text between documents.
	line int
	// newline is the file's line ending.
	newline string
	// addsFirst puts a new key first in its map. That is for a template, whose last lines may stand under a condition.
	addsFirst bool
}

// Open takes a file's content.
func Open(data []byte) (*File, error) {
	text, err := yamlstream.Text(data)
	if err != nil {
		return nil, err
	}
	f := &File{encoding: encodingOf(data)}
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	rest := text
	for _, chunk := range yamlstream.Split(text) {
		between, after, _ := strings.Cut(rest, chunk.Text)
		f.pieces = append(f.pieces, &piece{text: between}, &piece{text: chunk.Text, line: chunk.Line, newline: newline})
		rest = after
	}
	f.pieces = append(f.pieces, &piece{text: rest})
	return f, nil
}

// encodingOf returns the encoding that writes the same byte-order mark again.
func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return encoding.Nop
}

// Bytes returns the content, in the encoding that it came in.
func (f *File) Bytes() ([]byte, error) {
	var text bytes.Buffer
	for _, p := range f.pieces {
		text.WriteString(p.text)
	}
	return f.encoding.NewEncoder().Bytes(text.Bytes())
}

// Object is a map in a file: a document, or an item of a List.
type Object struct {
	*piece
	// keys lead to it from the top of its document.
	keys []string
}

// Find returns the object that had this content before any edit. Of several, it takes the last that starts at the line or above it.
func (f *File) Find(line int, content map[string]any) (*Object, error) {
	if f.places == nil {
		f.places = map[string][]*Object{}
		var pieces []*piece
		for _, p := range f.pieces {
			pieces = append(pieces, p.cutIntoItems()...)
		}
		f.pieces = pieces
		for _, p := range pieces {
			if _, value, err := parse(p.text); err == nil && p.line > 0 {
				f.addPlaces(p, nil, value)
			}
		}
	}
	for _, object := range slices.Backward(f.places[jsontree.Canonical(content)]) {
		if object.line <= line {
			return object, nil
		}
	}
	return nil, errors.New("the file has changed since it was read, or has a key twice")
}

func (f *File) addPlaces(p *piece, keys []string, value any) {
	items, isList := value.([]any)
	if !isList {
		if items, isList = jsontree.Get[any](value, "items").([]any); !isList {
			text := jsontree.Canonical(value)
			f.places[text] = append(f.places[text], &Object{piece: p, keys: keys})
		}
		keys = slices.Concat(keys, []string{"items"})
	}
	for i, item := range items {
		f.addPlaces(p, slices.Concat(keys, []string{strconv.Itoa(i)}), item)
	}
}

// cutIntoItems makes each item of a List a piece of its own, since every edit parses its whole piece.
// It returns the piece as it is unless each item then still has its value.
func (p *piece) cutIntoItems() []*piece {
	d, err := p.document()
	if err != nil || p.line == 0 {
		return []*piece{p}
	}
	list, values := d.root, jsontree.Get[[]any](d.value)
	if steps := d.follow([]string{"items"}); len(steps) == 1 {
		list, values = steps[0].value, jsontree.Get[[]any](d.value, "items")
	}
	if list.Kind != yaml.SequenceNode || len(values) < 2 {
		return []*piece{p}
	}
	var pieces []*piece
	done := 0
	for i, entry := range entriesOf(list) {
		start, end, wanted := d.offsetOf(entry.value), 0, values[i]
		if isFlow(list) {
			end, _ = d.endInFlow(entry)
		} else {
			start, end, wanted = d.lineStart(d.startOf(entry)), d.endOf(entry), []any{values[i]}
		}
		if start < done || end < start {
			return []*piece{p}
		}
		item := &piece{text: p.text[start:end], line: p.line + entry.value.Line - 1, newline: p.newline}
		if _, got, err := parse(item.text); err != nil || !reflect.DeepEqual(got, wanted) {
			return []*piece{p}
		}
		pieces, done = append(pieces, &piece{text: p.text[done:start]}, item), end
	}
	return append(pieces, &piece{text: p.text[done:]})
}

func parse(text string) (*yaml.Node, any, error) {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) != 1 {
		return nil, nil, ErrLayout
	}
	decoded, err := yamlstream.FromNodeAsKubectl(&document)
	if err != nil {
		return nil, nil, ErrLayout
	}
	return document.Content[0], decoded.Value, nil
}

// AddKeysFirst has each key that is added to the object, at any depth, go before the others of its map.
func (o *Object) AddKeysFirst() { o.addsFirst = true }

// Atomically makes all the edits of a function or, if that fails, none.
func (o *Object) Atomically(edit func() error) error {
	before := o.text
	err := edit()
	if err != nil {
		o.text = before
	}
	return err
}
