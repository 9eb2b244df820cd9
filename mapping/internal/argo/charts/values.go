package charts

import (
	"cmp"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/strvals"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// File is a file that a render reads beside the chart.
type File struct {
	// Name is as in fetch.Source.Files, unless the file is Given. Then it is only for messages.
	Name string
	// Given is set for a file from another source, which comes with its Content.
	Given   bool
	Content []byte
}

func (f File) contentIn(fetched map[string][]byte) ([]byte, bool) {
	if f.Given {
		return f.Content, true
	}
	content, found := fetched[f.Name]
	return content, found
}

// ParameterKind is one of Helm's flags. Helm applies them in the order of the constants.
type ParameterKind int

// The flags --set, --set-string and --set-file.
const (
	Set ParameterKind = iota
	SetString
	SetFile
)

// Parameter is one use of such a flag. It has a File if its kind is [SetFile], and otherwise a Value.
type Parameter struct {
	Kind        ParameterKind
	Name, Value string
	File        File
}

// filesToFetch returns the names of the files that have to come with the chart.
func (r Request) filesToFetch() []string {
	files := slices.Clone(r.ValuesFiles)
	for _, parameter := range r.Parameters {
		if parameter.Kind == SetFile {
			files = append(files, parameter.File)
		}
	}
	var names []string
	for _, file := range files {
		if !file.Given {
			names = append(names, file.Name)
		}
	}
	return names
}

// OwnValues returns the values that the Application sets, without the values files of the chart's own source.
func (r Request) OwnValues() (map[string]any, error) {
	r.ValuesFiles = slices.DeleteFunc(slices.Clone(r.ValuesFiles), func(file File) bool { return !file.Given })
	return r.mergedValues(nil)
}

// mergedValues merges as Argo CD's call of Helm does: the files in order, then the values, then the parameters.
// Its errors quote no value.
func (r Request) mergedValues(fetched map[string][]byte) (map[string]any, error) {
	var merged map[string]any
	for _, file := range r.ValuesFiles {
		data, found := file.contentIn(fetched)
		if !found && !r.IgnoreMissingValuesFiles {
			return nil, fmt.Errorf("the values file %s does not exist", file.Name)
		}
		values, err := r.Helm.ReadValues(data)
		if err != nil {
			return nil, fmt.Errorf("the values file %s is not a YAML map, or its aliases expand to too much", file.Name)
		}
		merged = jsontree.Merge(merged, values)
	}
	merged = jsontree.Merge(merged, r.Values)
	if len(r.Parameters) == 0 {
		return merged, nil
	}
	// A parameter changes lists and maps in place, and those of Values are the caller's.
	merged = jsontree.Clone(merged)
	byKind := func(a, b Parameter) int { return cmp.Compare(a.Kind, b.Kind) }
	for _, parameter := range slices.SortedStableFunc(slices.Values(r.Parameters), byKind) {
		if err := parameter.applyTo(merged, fetched); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

func (p Parameter) applyTo(values map[string]any, fetched map[string][]byte) error {
	var err error
	switch p.Kind {
	case Set:
		err = strvals.ParseInto(p.Name+"="+p.Value, values)
	case SetString:
		err = strvals.ParseIntoString(p.Name+"="+p.Value, values)
	case SetFile:
		content, found := p.File.contentIn(fetched)
		if !found {
			return fmt.Errorf("the file %s of the parameter %s does not exist", p.File.Name, p.Name)
		}
		err = strvals.ParseIntoFile(p.Name+"=file", values, func([]rune) (any, error) { return string(content), nil })
	}
	if err != nil {
		return fmt.Errorf("the parameter %s cannot be set", p.Name)
	}
	return nil
}
