package manifest

import (
	"crypto/sha256"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// roomForCopy is what the annotation in which client-side apply records an object leaves beside the tracking marks.
const roomForCopy = validation.TotalAnnotationSizeLimitB - 2048

// NeedsServerSideApply reports whether a copy of the object would not fit that annotation.
func (o *Object) NeedsServerSideApply() bool {
	if o.TooLarge || o.Digest != nil {
		return o.TooLarge
	}
	return len(jsontree.Canonical(o.Content)) > o.room()
}

// room is what the object's own annotations leave for its copy.
func (o *Object) room() int {
	return roomForCopy - len(jsontree.Canonical(jsontree.Get[any](o.Content, "metadata", "annotations")))
}

// Summary returns a copy of the object that knows its digest and whether it is too large, and is cheap to keep.
// Unless keepSchemas is set, that of a CRD lacks its versions.
func (o *Object) Summary(keepSchemas bool) *Object {
	asJSON := jsontree.Canonical(o.Content)
	digest := sha256.Sum256([]byte(asJSON))
	summary := *o
	summary.Digest, summary.TooLarge = &digest, o.TooLarge || len(asJSON) > o.room()
	if o.Is("apiextensions.k8s.io", "CustomResourceDefinition") && !keepSchemas {
		summary.Content = jsontree.Merge(o.Content, map[string]any{"spec": map[string]any{"versions": nil}})
	}
	return &summary
}

// RestoreSchemas parses the hashed schemas that matter after all: those of the kinds that are among the objects,
// and those that the API server may store in another form. It marks each other CRD that is too large.
func (p *Parser) RestoreSchemas(objects []*Object) error {
	kinds := map[Key]bool{}
	for _, o := range objects {
		kinds[Key{Group: o.Group, Kind: o.Kind}] = true
	}
	for _, o := range objects {
		chunk, isHashed := p.hashed[o]
		if !isHashed {
			continue
		}
		delete(p.hashed, o)
		var err error
		if kinds[o.definedKind()] || mayLoseFields(chunk.Text) {
			o.Content, err = decode(chunk)
		} else {
			o.TooLarge, err = isLongerAsJSON(chunk, o.room())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isLongerAsJSON parses a document only if its size is close to the limit.
func isLongerAsJSON(chunk yamlstream.Chunk, limit int) (bool, error) {
	if least, most := sizeAsJSON(chunk.Text); least > limit || most <= limit {
		return least > limit, nil
	}
	asJSON, err := toJSON(chunk)
	return len(asJSON) > limit, err
}

// mayLoseFields reports whether a CRD is short enough to be written by hand, or has a blank that a generator leaves out.
func mayLoseFields(document string) bool {
	const short = 4 << 10
	blanks := []string{"nullable: false", "fields: false", "uniqueItems: false", `description: ""`, "required: []", "properties: {}"}
	return len(document) < short || slices.ContainsFunc(blanks, func(blank string) bool { return strings.Contains(document, blank) })
}

// definedKind returns the group and the kind that a CRD defines.
func (o *Object) definedKind() Key {
	return Key{
		Group: jsontree.Get[string](o.Content, "spec", "group"),
		Kind:  jsontree.Get[string](o.Content, "spec", "names", "kind"),
	}
}

// sizeAsJSON bounds the size of a YAML document as JSON, without parsing it.
func sizeAsJSON(document string) (least, most int) {
	if strings.Contains(document, ": *") || strings.Contains(document, "- *") {
		return 0, math.MaxInt // An alias can stand for anything.
	}
	// A line that is indented more than the key of a scalar goes on with that scalar.
	scalarKey := math.MaxInt
	for line := range strings.Lines(document) {
		content := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " "))
		// Each case gives the punctuation that JSON adds to the line, less that which it may drop.
		var addsLeast, addsMost int
		entry := strings.TrimLeft(content, "- ")
		switch dashes := len(content) - len(entry); {
		case indent > scalarKey || content == "":
			addsMost = len(`\n`) + len(line) - len(content) - min(indent, scalarKey)
		case strings.HasSuffix(entry, ":"):
			addsLeast, addsMost, scalarKey = len(`"",`)-dashes, len(`""null,`), math.MaxInt
		case strings.Contains(entry, ": "):
			addsLeast, addsMost, scalarKey = len(`"",`)-len(` |-`)-dashes, len(`"""",`), indent+dashes
		default:
			addsLeast, addsMost, scalarKey = -len(`|-`)-dashes, len(`null,`), indent
		}
		if most += len(content) + addsMost; !strings.Contains(content, "#") {
			least += len(content) + addsLeast
		}
	}
	// An escape can grow or shrink, and each item between brackets can get quotes.
	for _, escaped := range []string{`"`, `\`, "<", ">", "&", "\t", ",", "[", "{"} {
		most += len(`u003c`) * strings.Count(document, escaped)
	}
	return least - strings.Count(document, "'") - len(`u003c`)*strings.Count(document, `\`), most
}
