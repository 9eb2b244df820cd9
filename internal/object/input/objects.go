package input

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/parallel"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Object is a map that has a kind or an apiVersion, with where it was found.
type Object struct {
	*unstructured.Unstructured
	File  string
	Lines yamlstream.Lines
	// Text is the document as the file has it. It is empty for an item of a list.
	Text string
	// Ambiguous has its pointers from the object, not from the document.
	Ambiguous []yamlstream.Scalar
}

// IsComplete reports whether the object has both its kind and its apiVersion.
func (o Object) IsComplete() bool { return o.GetKind() != "" && o.GetAPIVersion() != "" }

// Options say how strictly to read.
type Options struct {
	// LastKeyWins accepts a key that stands twice in a map, with a warning. That is what
	// kubectl and Argo CD do; kustomize, and so Flux, refuses the document.
	LastKeyWins bool
	// OldBooleans is as in package yamlstream.
	OldBooleans bool
	// SkipChartTemplates skips a chart's templates, also those that happen to parse or that the user names.
	SkipChartTemplates bool
	// Wanted matches the text of a document that the caller would miss. Directories also hold
	// other tools' files, and a broken one of those is only an info.
	Wanted *regexp.Regexp
}

// Parse returns the objects in the files, in order. It returns an error only if the context ends.
func Parse(ctx context.Context, files []File, opts Options) ([]Object, []finding.Finding, error) {
	var pieces []piece
	for i := range files {
		file := &files[i]
		if file.Unreadable {
			pieces = append(pieces, piece{file: file})
		}
		if opts.SkipChartTemplates && file.InChart && strings.Contains(file.Text, "{{") {
			pieces = append(pieces, piece{file: file, isSkipped: true})
			continue
		}
		isTemplate := file.isHelmTemplate()
		for _, chunk := range yamlstream.Split(file.Text) {
			chunk.OldBooleans = opts.OldBooleans
			pieces = append(pieces, piece{file: file, chunk: chunk, isTemplate: isTemplate})
		}
	}
	pieces, err := parallel.Map(ctx, pieces, func(p piece) (piece, error) {
		p.parse(opts)
		return p, nil
	})
	if err != nil {
		return nil, nil, err
	}
	var objects []Object
	var findings []finding.Finding
	for _, p := range pieces {
		objects = append(objects, p.objects...)
		findings = append(findings, p.findings...)
	}
	return objects, findings, nil
}

// isHelmTemplate recognises a file that is not meant to be YAML until Helm has rendered it.
func (f *File) isHelmTemplate() bool {
	folders := strings.Split(filepath.ToSlash(filepath.Dir(f.Name)), "/")
	return !f.Named && slices.Contains(folders, "templates") && strings.Contains(f.Text, "{{")
}

// piece is one document of a file, and what came of it.
type piece struct {
	file       *File
	chunk      yamlstream.Chunk
	isTemplate bool
	isSkipped  bool

	objects  []Object
	findings report.List
}

func (p *piece) parse(opts Options) {
	if p.file.Unreadable {
		p.findings.Warn(finding.InvalidInput, report.File(p.file.Name, 0),
			"The file cannot be read, so it is skipped.")
		return
	}
	if p.isSkipped {
		p.findings.Inform(finding.NotChecked, report.File(p.file.Name, 0), "This is a template of a chart, so it is skipped.")
		return
	}
	documents, err := p.chunk.Decode()
	if err != nil {
		documents = p.salvage(err, opts)
	}
	for _, document := range documents {
		p.add(document)
		if len(p.objects) == 1 && p.objects[0].GetKind() == jsontree.Get[string](document.Value, "kind") {
			p.objects[0].Text = p.chunk.Text
		}
	}
}

// salvage reports a document that does not parse, and returns what can be had of it.
func (p *piece) salvage(cause error, opts Options) []yamlstream.Document {
	at := report.File(p.file.Name, yamlstream.LineOf(cause))
	severity := finding.Info
	if p.file.Named || !p.isTemplate && opts.Wanted.MatchString(p.chunk.Text) {
		severity = finding.Error
	}
	if opts.LastKeyWins && !p.isTemplate {
		p.chunk.LastKeyWins = true
		if documents, err := p.chunk.Decode(); err == nil {
			p.findings.Warn(finding.InvalidInput, at, "As in kubectl, the last key counts: %v.", cause)
			return documents
		}
	}
	p.findings.Add(finding.InvalidInput, severity, at, "A document is not valid YAML, so it is skipped: %v.", cause)
	return nil
}

// add takes a document for an object, or unpacks the objects in it.
func (p *piece) add(document yamlstream.Document) {
	content, _ := document.Value.(map[string]any)
	kind := jsontree.Get[string](content, "kind")
	_, hasItems := content["items"]
	_, isArray := document.Value.([]any)
	switch {
	case isArray:
		for _, item := range document.Items() {
			p.add(item)
		}
	case hasItems && strings.HasSuffix(kind, "List"):
		p.add(document.Field("items"))
	case kind != "" || content["apiVersion"] != nil:
		p.checkSpelling(document)
		p.objects = append(p.objects, Object{
			Unstructured: &unstructured.Unstructured{Object: content},
			File:         p.file.Name,
			Lines:        document.Lines,
			Ambiguous:    document.Ambiguous,
		})
	case content["releases"] != nil:
		p.addConversion(document)
	}
}

// addConversion unpacks what `convert` prints as JSON.
func (p *piece) addConversion(document yamlstream.Document) {
	p.add(document.Field("objects"))
	for _, release := range document.Field("releases").Items() {
		p.add(release.Field("application"))
	}
}

// Locate gives each finding the file and the line of its object, where that is among the objects.
// Of several objects with one name it takes the first.
func Locate(findings []finding.Finding, objects []Object) {
	byName := make(map[finding.Object]Object, len(objects))
	for _, object := range slices.Backward(objects) {
		byName[finding.ObjectOf(object)] = object
	}
	for i, f := range findings {
		if object, found := byName[f.Object]; found && f.File == "" {
			findings[i].File, findings[i].Line = object.File, object.Lines.Line(f.Field)
		}
	}
}

// Unstructured returns the complete objects, without where they were found.
func Unstructured(objects []Object) []*unstructured.Unstructured {
	var plain []*unstructured.Unstructured
	for _, object := range objects {
		if object.IsComplete() {
			plain = append(plain, object.Unstructured)
		}
	}
	return plain
}

// AsKubectl reads as kubectl and Argo CD do, and misses any document that looks like an object.
func AsKubectl() Options {
	return Options{LastKeyWins: true, SkipChartTemplates: true, Wanted: looksLikeObject}
}

var looksLikeObject = regexp.MustCompile(`(?m)\bapiVersion"?\s*:|^kind:`)
