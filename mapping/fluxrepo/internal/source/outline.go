package source

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// Outline lists the objects that a file declares, without their content.
type Outline struct {
	Declarations []Declaration
	// Documents has the fingerprint of each document that declares something.
	Documents []Fingerprint
}

// Fingerprint is the same for two documents that have the same text.
type Fingerprint [sha256.Size]byte

// FingerprintOf returns that of a document.
func FingerprintOf(chunk yamlstream.Chunk) Fingerprint {
	return sha256.Sum256([]byte(strings.TrimSpace(chunk.Text)))
}

// Declaration is one object as a file has it, before kustomize has changed its name or namespace.
type Declaration struct {
	APIVersion, Kind, Namespace, Name string
	Lines                             yamlstream.Lines
	// Text is the document. It is empty if that is a list of several objects.
	Text string
}

// outline returns an error if kustomize would refuse the file as a resource.
func outline(read func() (string, error)) (*Outline, error) {
	text, err := read()
	if err != nil {
		return nil, errors.New("it cannot be read, or is a link that leads out of the repository")
	}
	var o Outline
	for _, chunk := range yamlstream.Split(text) {
		documents, err := chunk.Decode()
		if err != nil {
			return nil, err
		}
		before := len(o.Declarations)
		for _, document := range documents {
			if !o.add(document) {
				return nil, fmt.Errorf("line %d: the document has no kind or no name", chunk.Line)
			}
		}
		if len(o.Declarations) == before+1 {
			o.Declarations[before].Text = chunk.Text
		}
		if len(o.Declarations) > before {
			o.Documents = append(o.Documents, FingerprintOf(chunk))
		}
	}
	return &o, nil
}

// add reports whether kustomize accepts the document.
func (o *Outline) add(document yamlstream.Document) bool {
	content, isMap := document.Value.(map[string]any)
	kind, name := jsontree.Get[string](content, "kind"), jsontree.Get[any](content, "metadata", "name")
	switch {
	case document.Value == nil || isMap && len(content) == 0:
		return true
	case strings.HasSuffix(kind, "List") && (name == nil || content["items"] != nil):
		for _, item := range document.Field("items").Items() {
			o.add(item)
		}
		return true
	case kind == "" || name == nil:
		return false
	}
	o.Declarations = append(o.Declarations, Declaration{
		APIVersion: jsontree.Get[string](content, "apiVersion"),
		Kind:       kind,
		Namespace:  jsontree.Get[string](content, "metadata", "namespace"),
		Name:       fmt.Sprint(name),
		Lines:      document.Lines,
	})
	return true
}

// Find returns the declaration from which a build made an object, or nil if that is not certain.
// A build may have set the namespace, and put a prefix or a suffix on the name.
func (o *Outline) Find(kind, namespace, name string) *Declaration {
	for _, fits := range []func(Declaration) bool{
		func(d Declaration) bool { return d.Name == name && d.Namespace == namespace },
		func(d Declaration) bool { return d.Name == name },
		func(d Declaration) bool { return strings.Contains(name, d.Name) },
		func(Declaration) bool { return true },
	} {
		matches := func(d Declaration) bool { return d.Kind == kind && fits(d) }
		i := slices.IndexFunc(o.Declarations, matches)
		if i < 0 {
			continue
		}
		if slices.ContainsFunc(o.Declarations[i+1:], matches) {
			return nil
		}
		return &o.Declarations[i]
	}
	return nil
}
