package fluxrepo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/parallel"
	"github.com/argobridge/argobridge/internal/yamlstream"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Read reads files, folders and, for "-", standard input, each object as it
// stands. It unpacks Lists and passes over YAML that is no Kubernetes object.
// A document that does not parse is a finding; a path that cannot be read is an error.
func Read(ctx context.Context, paths []string, opts Options) (*Set, error) {
	if err := checkVariableNames(opts.Variables); err != nil {
		return nil, err
	}
	r := fileReader{opts: opts}
	if err := r.readPaths(ctx, paths); err != nil {
		return nil, err
	}
	set := newSet(opts)
	for _, e := range r.entries {
		set.add(e)
	}
	set.Findings = finding.Sorted(append(set.Findings, r.findings...))
	return set, nil
}

type fileReader struct {
	opts     Options
	entries  []*entry
	findings []Finding
}

func (r *fileReader) readPaths(ctx context.Context, paths []string) error {
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case path == "-" && r.opts.Stdin == nil:
			err = errors.New("there is no standard input to read")
		case path == "-":
			err = r.readStream(ctx, "standard input", r.opts.Stdin, true)
		case err != nil:
		case info.IsDir():
			err = r.readFolder(ctx, path)
		default:
			err = r.readFile(ctx, path, true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *fileReader) readFolder(ctx context.Context, root string) error {
	return fs.WalkDir(os.DirFS(root), ".", func(name string, file fs.DirEntry, err error) error {
		path := filepath.Join(root, name)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", root, err)
		case file.IsDir() && name != "." && strings.HasPrefix(file.Name(), "."):
			return fs.SkipDir
		case !yamlstream.HasExtension(name):
			return nil
		}
		if info, err := os.Stat(path); err != nil {
			r.findings = append(r.findings, fileFinding(finding.Warning, path, "The file cannot be read, so it is passed over."))
		} else if info.Mode().IsRegular() {
			return r.readFile(ctx, path, false)
		}
		return nil
	})
}

func (r *fileReader) readFile(ctx context.Context, path string, named bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return r.readStream(ctx, path, file, named)
}

func readText(stream io.Reader) (string, error) {
	data, err := yamlstream.ReadAll(stream)
	if err != nil {
		return "", err
	}
	return yamlstream.Text(data)
}

var mentionsFlux = regexp.MustCompile(`toolkit\.fluxcd\.io|kind"?:\s*"?(?:HelmRelease|ConfigMap|Secret|Application)\b`)

// readStream takes a broken document for an error if the user named the file,
// or if it looks like ours. Folders also hold Helm templates and other tools' files.
func (r *fileReader) readStream(ctx context.Context, name string, stream io.Reader, named bool) error {
	text, err := readText(stream)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	isTemplate := slices.Contains(strings.Split(filepath.ToSlash(name), "/"), "templates") && strings.Contains(text, "{{")
	type decoded struct {
		documents []yamlstream.Document
		err       error
	}
	chunks := yamlstream.Split(text)
	results, err := parallel.Map(ctx, chunks, func(chunk yamlstream.Chunk) (decoded, error) {
		documents, err := chunk.Decode()
		return decoded{documents, err}, nil
	})
	if err != nil {
		return err
	}
	for i, chunk := range chunks {
		if err := results[i].err; err != nil {
			severity := finding.Info
			if named || !isTemplate && mentionsFlux.MatchString(chunk.Text) {
				severity = finding.Error
			}
			r.findings = append(r.findings, fileFinding(severity, name, "A document is not valid YAML, so it is passed over: %v.", err))
		}
		for _, document := range results[i].documents {
			r.addDocument(name, chunk.Line, document, "")
		}
	}
	return nil
}

// addDocument adds the object at pointer in the document, or the objects of a list there.
func (r *fileReader) addDocument(file string, line int, document yamlstream.Document, pointer string) {
	value, _ := jsontree.Lookup(document.Value, jsontree.Split(pointer)...)
	kind, apiVersion := jsontree.Get[string](value, "kind"), jsontree.Get[string](value, "apiVersion")
	items, isList := value.([]any)
	if strings.HasSuffix(kind, "List") {
		if items, isList = jsontree.Get[any](value, "items").([]any); isList {
			pointer += "/items"
		}
	}
	for i := range items {
		r.addDocument(file, line, document, jsontree.Index(pointer, i))
	}
	content, _ := value.(map[string]any)
	switch isFlux := strings.HasPrefix(apiVersion, helmGroup+"/"); {
	case isList:
	case (kind == "HelmRelease") != isFlux:
		r.findings = append(r.findings, fileFinding(finding.Error, file,
			"The document at line %d is passed over: a HelmRelease needs kind HelmRelease and apiVersion %s/v2.", line, helmGroup))
	case kind != "" && apiVersion != "" && content["metadata"] != nil || isFlux:
		e := newEntry(content, file, within(document.Ambiguous, pointer))
		if keyOf(e.object).matters() {
			e.substituteGiven(r.opts.Variables)
		}
		r.entries = append(r.entries, e)
	}
}

func within(scalars []yamlstream.Scalar, root string) []yamlstream.Scalar {
	var inside []yamlstream.Scalar
	for _, scalar := range scalars {
		if jsontree.Within(scalar.Pointer, root) {
			scalar.Pointer = scalar.Pointer[len(root):]
			inside = append(inside, scalar)
		}
	}
	return inside
}

func fileFinding(severity finding.Severity, file, format string, args ...any) Finding {
	return Finding{
		Code: finding.InvalidInput, Severity: severity, Object: finding.Object{Kind: "File", Name: file}, Message: fmt.Sprintf(format, args...),
	}
}
