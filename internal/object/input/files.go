// Package input reads Kubernetes objects from the files that a user names.
// It is the one reader behind every program; package objects is its public face.
//
// It takes files as people save them: YAML or JSON, with any line endings and
// byte-order mark, as a stream, a List or an array. A document that does not
// parse is a finding, and its neighbours are still read. A path that cannot be read is an error.
package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/argobridge/argobridge/internal/folder"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// StandardInput is the name of the file that the path "-" reads.
const StandardInput = "standard input"

// File is the text of one input.
type File struct {
	Name, Text string
	// Named is set if the user named the file itself, and not a folder that holds it.
	Named bool
	// Unreadable is set for a link in a folder that leads nowhere.
	Unreadable bool
	// InChart is set for a file under the folder templates of a Helm chart.
	InChart bool
}

// ReadFiles reads files, standard input for "-", and the YAML and JSON files under folders.
// In a folder it follows links, and passes over the folders whose name starts with a dot.
func ReadFiles(paths []string, stdin io.Reader) ([]File, error) {
	var files []File
	for _, name := range paths {
		found, err := readPath(name, stdin)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

func readPath(name string, stdin io.Reader) ([]File, error) {
	if info, err := os.Stat(name); name != "-" && err == nil && info.IsDir() {
		return readFolder(name)
	}
	file, err := ReadFile(name, stdin)
	return []File{file}, err
}

// ReadFile reads one file, or standard input for "-".
func ReadFile(name string, stdin io.Reader) (File, error) {
	stream := stdin
	switch {
	case name != "-":
		opened, err := os.Open(name)
		if err != nil {
			return File{}, err
		}
		defer opened.Close()
		stream = opened
	case stdin == nil:
		return File{}, errors.New("there is no standard input to read")
	default:
		name = StandardInput
	}
	text, err := yamlstream.ReadText(stream)
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", name, err)
	}
	return File{Name: name, Text: text, Named: true, InChart: isInChart(name)}, nil
}

func isInChart(name string) bool {
	name, _ = filepath.Abs(name) // Without it, no folder is found.
	for dir := filepath.Dir(name); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if filepath.Base(dir) != "templates" {
			continue
		}
		if _, err := os.Stat(filepath.Join(filepath.Dir(dir), "Chart.yaml")); err == nil {
			return true
		}
	}
	return false
}

func readFolder(root string) ([]File, error) {
	var files []File
	seen := map[string]bool{}
	err := folder.Walk(os.DirFS(root), ".", func(name string, info fs.FileInfo) error {
		isFolder := info != nil && info.IsDir()
		if isFolder && strings.HasPrefix(path.Base(name), ".") {
			return fs.SkipDir
		}
		if isFolder || !yamlstream.HasExtension(name) {
			return nil
		}
		name = filepath.Join(root, name)
		target, err := filepath.EvalSymlinks(name)
		switch {
		case err != nil:
			files = append(files, File{Name: name, Unreadable: true})
			return nil //nolint:nilerr // It becomes a finding.
		case seen[target]:
			// Links can lead to one file by several ways.
			return nil
		}
		seen[target] = true
		file, err := ReadFile(name, nil)
		file.Named = false
		files = append(files, file)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", root, err)
	}
	return files, nil
}
