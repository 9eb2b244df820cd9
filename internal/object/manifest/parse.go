package manifest

import (
	"fmt"
	"regexp"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// Parser parses the renders of one chart. It parses each distinct document
// once, so renders that agree on a document share its objects.
type Parser struct {
	// HashSchemas puts a hash in the place of each CRD's schema, which is most of what many charts render.
	HashSchemas bool
	// ReadsAsFlux keeps an unquoted word such as off a string, as kustomize does, through which Flux passes every render.
	ReadsAsFlux bool

	namespace string
	// parsed has the objects of each document that was seen.
	parsed map[document][]*Object
	// hashed has the whole text of each CRD whose schemas were hashed.
	hashed map[*Object]yamlstream.Chunk
}

type document struct{ template, text string }

// NewParser returns a parser for an Application with the given destination namespace.
func NewParser(namespace string) *Parser {
	return &Parser{namespace: namespace, parsed: map[document][]*Object{}, hashed: map[*Object]yamlstream.Chunk{}}
}

// sourceComment matches the comment in which `helm template` names the file that a document came from.
var sourceComment = regexp.MustCompile(`(?m)^# Source: (.*\S)`)

// Parse returns the objects in a stream, with Lists flattened. If template is
// empty, it is taken from the comments that `helm template` writes.
func (p *Parser) Parse(template, stream string) ([]*Object, error) {
	var objects []*Object
	for _, chunk := range yamlstream.Split(stream) {
		doc := document{template: template, text: chunk.Text}
		if template == "" {
			if match := sourceComment.FindStringSubmatch(chunk.Text); match != nil {
				doc.template = match[1]
			}
		}
		found, done := p.parsed[doc]
		if !done {
			content, isHashed, err := p.decode(chunk)
			if err != nil {
				return nil, err
			}
			for _, item := range Flatten(content) {
				found = append(found, New(item, doc.template, p.namespace))
			}
			p.parsed[doc] = found
			if isHashed && len(found) == 1 {
				p.hashed[found[0]] = chunk
			}
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

// decode decodes one document, without its schemas if it is a CRD and the parser hashes them.
func (p *Parser) decode(chunk yamlstream.Chunk) (content map[string]any, isHashed bool, err error) {
	if p.HashSchemas {
		if short, isCRD := hashSchemas(chunk.Text); isCRD {
			// This fails if a schema has an anchor that is used outside it. Then the whole text is decoded.
			if content, err := decode(yamlstream.Chunk{Text: short}); err == nil {
				return content, true, nil
			}
		}
	}
	if content, err = decode(chunk); err == nil && p.ReadsAsFlux && mayHoldOldBoolean(chunk.Text) {
		if asText := readAsKustomize(chunk); len(retypedUnder("", asText, content)) > 0 {
			content = asText
		}
	}
	return content, false, err
}

// decode reads one document as Kubernetes does.
func decode(chunk yamlstream.Chunk) (map[string]any, error) {
	data, err := toJSON(chunk)
	if err != nil {
		return nil, err
	}
	var content map[string]any
	if err := utiljson.Unmarshal(data, &content); err != nil {
		// The cause is left out, because it may quote a Secret.
		return nil, fmt.Errorf("line %d: the document is not a Kubernetes object", trimmed(chunk).Line)
	}
	return content, nil
}

func toJSON(chunk yamlstream.Chunk) ([]byte, error) {
	chunk = trimmed(chunk)
	if err := yamlstream.CheckAliases(chunk.Text); err != nil {
		return nil, fmt.Errorf("the document at line %d: %w", chunk.Line, err)
	}
	data, err := yaml.YAMLToJSON([]byte(chunk.Text + "\n"))
	if err != nil {
		return nil, chunk.Explain(err)
	}
	return data, nil
}

// trimmed does what Helm does to each document, which decides how its first line is indented.
func trimmed(chunk yamlstream.Chunk) yamlstream.Chunk {
	text := strings.TrimSpace(chunk.Text)
	chunk.Line += strings.Count(chunk.Text[:strings.Index(chunk.Text, text)], "\n")
	chunk.Text = text
	return chunk
}

// Flatten returns the object that a document holds, or the items of a List.
func Flatten(content map[string]any) []map[string]any {
	if len(content) == 0 {
		return nil
	}

	items, hasItems := content["items"]
	list, isList := items.([]any)
	isEmptyList := hasItems && items == nil && content["spec"] == nil && content["status"] == nil
	if !isList && !isEmptyList {
		return []map[string]any{content}
	}

	var contents []map[string]any
	for _, item := range list {
		contents = append(contents, Flatten(jsontree.Get[map[string]any](item))...)
	}
	return contents
}

// Distinct returns the objects that take part in a sync. Of two with one key
// the last wins, as in Argo CD.
func Distinct(objects []*Object) []*Object {
	type slot struct {
		Key
		role Role
	}
	var distinct []*Object
	index := map[slot]int{}
	for _, object := range objects {
		at := slot{object.Key, object.Role()}
		if at.role == IdleHook {
			continue
		}
		// Objects without a name, such as hooks with a generateName, do not replace each other.
		if i, seen := index[at]; seen && object.Name != "" {
			distinct[i] = object
			continue
		}
		index[at] = len(distinct)
		distinct = append(distinct, object)
	}
	return distinct
}
