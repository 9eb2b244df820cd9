package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argobridge/argobridge/internal/jsontree"
	"github.com/argobridge/argobridge/internal/yamlstream"
	"github.com/argobridge/argobridge/mapping/finding"
)

// File is the text of an input.
type File struct {
	Name, Text string
}

// ReadFiles reads files, the YAML and JSON files under folders, and standard input for "-".
func (s Streams) ReadFiles(paths []string) ([]File, error) {
	var files []File
	for _, path := range paths {
		names, err := filesAt(path)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			data, err := s.ReadFile(name)
			if err != nil {
				return nil, err
			}
			text, err := yamlstream.Text(data)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			files = append(files, File{Name: name, Text: text})
		}
	}
	return files, nil
}

func filesAt(path string) ([]string, error) {
	if info, err := os.Stat(path); path == "-" || err == nil && !info.IsDir() {
		return []string{path}, nil
	}
	var names []string
	err := filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != path && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !entry.IsDir() && yamlstream.HasExtension(name):
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

// Objects returns the Kubernetes objects in the files, in order. It unpacks Lists
// and convert's JSON. A document that does not parse is a finding.
func Objects(files []File) (objects []*unstructured.Unstructured, findings []finding.Finding) {
	var add func(value any)
	add = func(value any) {
		content, _ := value.(map[string]any)
		kind := jsontree.Get[string](content, "kind")
		items, _ := value.([]any)
		switch _, hasItems := content["items"]; {
		case hasItems && strings.HasSuffix(kind, "List"):
			items = jsontree.Get[[]any](content, "items")
		case kind != "" && content["apiVersion"] != nil:
			objects = append(objects, &unstructured.Unstructured{Object: content})
		case content != nil:
			items = []any{content["objects"], content["releases"], content["application"]}
		}
		for _, item := range items {
			add(item)
		}
	}
	for _, file := range files {
		for _, chunk := range yamlstream.Split(file.Text) {
			documents, err := chunk.Decode()
			if err != nil {
				f := finding.Finding{
					Code: finding.InvalidInput, Severity: finding.Error, Object: finding.Object{Kind: "File", Name: file.Name},
					Message: fmt.Sprintf("A document is not valid YAML, so it is passed over: %v.", err),
				}
				chunk.LastKeyWins = true
				if documents, _ = chunk.Decode(); documents != nil {
					f.Severity, f.Message = finding.Warning, fmt.Sprintf("As in kubectl, the last key counts: %v.", err)
				}
				findings = append(findings, f)
			}
			for _, document := range documents {
				add(document.Value)
			}
		}
	}
	return objects, findings
}
