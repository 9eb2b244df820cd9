package yamlstream

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// Field returns the value of one key of a map as a document of its own.
func (d Document) Field(key string) Document {
	field := Document{Value: jsontree.Get[any](d.Value, key), Lines: d.Lines.Child(key)}
	prefix := jsontree.Child("", key)
	for _, scalar := range d.Ambiguous {
		if jsontree.Within(scalar.Pointer, prefix) {
			scalar.Pointer = scalar.Pointer[len(prefix):]
			field.Ambiguous = append(field.Ambiguous, scalar)
		}
	}
	return field
}

// Items returns each item of a list as a document of its own.
func (d Document) Items() []Document {
	values, _ := d.Value.([]any)
	items := make([]Document, len(values))
	for i, value := range values {
		items[i].Value = value
	}
	// A list that is an alias has no lines of its own.
	if lines := d.Lines.Children(); len(lines) == len(items) {
		for i := range items {
			items[i].Lines = lines[i]
		}
	}
	for _, scalar := range d.Ambiguous {
		index, _, _ := strings.Cut(strings.TrimPrefix(scalar.Pointer, "/"), "/")
		if i, err := strconv.Atoi(index); err == nil && i >= 0 && i < len(items) {
			scalar.Pointer = scalar.Pointer[len("/"+index):]
			items[i].Ambiguous = append(items[i].Ambiguous, scalar)
		}
	}
	return items
}

var leadingLine = regexp.MustCompile(`^line (\d+):`)

// LineOf returns the line that an error of this package names, or 0.
func LineOf(err error) int {
	match := leadingLine.FindStringSubmatch(err.Error())
	if match == nil {
		return 0
	}
	line, _ := strconv.Atoi(match[1]) // It is digits.
	return line
}
