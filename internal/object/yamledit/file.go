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
}

type piece struct {
	text string
	// line is where the piece started before any edit. It is 0 for text between documents.
	line int
	// newline is the file's line ending.
	newline string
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

// Find returns the object that has this content, in the document that held the line before any edit.
func (f *File) Find(line int, content map[string]any) (*Object, error) {
	for _, p := range slices.Backward(f.pieces) {
		if p.line == 0 || p.line > line {
			continue
		}
		if _, value, err := parse(p.text); err == nil {
			if keys, found := keysOf(content, value); found {
				return &Object{piece: p, keys: keys}, nil
			}
		}
		break
	}
	return nil, errors.New("the file has changed since it was read, or has a key twice")
}

func keysOf(content map[string]any, within any) ([]string, bool) {
	if reflect.DeepEqual(within, any(content)) {
		return nil, true
	}
	var keys []string
	items, isList := within.([]any)
	if !isList {
		keys, items = []string{"items"}, jsontree.Get[[]any](within, "items")
	}
	for i, item := range items {
		if inner, found := keysOf(content, item); found {
			return slices.Concat(keys, []string{strconv.Itoa(i)}, inner), true
		}
	}
	return nil, false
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

// Atomically makes all the edits of a function or, if that fails, none.
func (o *Object) Atomically(edit func() error) error {
	before := o.text
	err := edit()
	if err != nil {
		o.text = before
	}
	return err
}
