package manifest

import (
	"crypto/sha256"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// roomForCopy is what the annotation in which client-side apply records an object leaves beside the tracking marks.
const roomForCopy = validation.TotalAnnotationSizeLimitB - 2048

// NeedsServerSideApply reports whether a copy of the object would not fit that annotation.
func (o *Object) NeedsServerSideApply() bool {
	if o.TooLarge || o.Digest != nil {
		return o.TooLarge
	}
	return o.exceedsRoom(jsontree.Canonical(o.Content))
}

func (o *Object) exceedsRoom(asJSON string) bool {
	annotations := jsontree.Get[any](o.Content, "metadata", "annotations")
	return len(asJSON)+len(jsontree.Canonical(annotations)) > roomForCopy
}

// Summary returns a copy of the object that knows its digest and whether it is too large, and is cheap to keep.
// Unless keepSchemas is set, that of a CRD lacks its versions.
func (o *Object) Summary(keepSchemas bool) *Object {
	asJSON := jsontree.Canonical(o.Content)
	digest := sha256.Sum256([]byte(asJSON))
	summary := *o
	summary.Digest, summary.TooLarge = &digest, o.TooLarge || o.exceedsRoom(asJSON)
	if o.Is("apiextensions.k8s.io", "CustomResourceDefinition") && !keepSchemas {
		summary.Content = jsontree.Merge(o.Content, map[string]any{"spec": map[string]any{"versions": nil}})
	}
	return &summary
}

// RestoreSchemas parses the hashed schemas that matter after all: those of the kinds that are among the objects, those
// that the API server may store in another form, and those whose size is close to the limit. It marks each other CRD that is too large.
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
		annotations := len(jsontree.Canonical(jsontree.Get[any](o.Content, "metadata", "annotations")))
		least, most := sizeAsJSON(chunk.Text)
		o.TooLarge = least > roomForCopy
		if isDecided := o.TooLarge || most < roomForCopy-annotations; isDecided && !kinds[o.definedKind()] && !mayLoseFields(chunk.Text) {
			continue
		}
		content, err := decode(chunk)
		if err != nil {
			return err
		}
		o.Content, o.TooLarge = content, false
	}
	return nil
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
	// JSON has no dash, and no mark before a block of text. It adds quotes, commas and brackets.
	const dropped, added, longestEscape = 3, 9, 5
	for line := range strings.Lines(document) {
		content := strings.TrimSpace(line)
		// A block of text keeps that part of a line's indentation which is its own.
		most += len(content) + added + (len(line)-len(content))/16
		if !strings.Contains(content, "#") {
			least += max(len(content)-dropped, 0)
		}
	}
	for _, escaped := range []string{`"`, `\`, "<", ">", "&", "\t"} {
		most += longestEscape * strings.Count(document, escaped)
	}
	return least, most
}
