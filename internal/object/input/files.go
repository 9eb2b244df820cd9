// Package input reads Kubernetes objects from the files that a user names.
// It is the one reader behind every program; package objects is its public face.
//
// It takes files as people save them: YAML or JSON, with any line endings and
// byte-order mark, as a stream, a List or an array. A document that does not
// parse is a finding, and its neighbours are still read. A path that cannot be read is an error.
package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/argobridge/argobridge/internal/folder"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
	"github.com/argobridge/argobridge/internal/worktree"
)

// StandardInput is the name of the file that the path "-" reads.
const StandardInput = "standard input"

// File is the text of one input.
type File struct {
	Name, Text string
	// Named is set if the user named the file itself, and not a directory that holds it.
	Named bool
	// Unreadable is set for a link in a directory that leads nowhere.
	Unreadable bool
	// InChart is set for a file under the directory templates of a Helm chart.
	InChart bool
}

// Filter says which of the files under a directory are wanted. Each function may be nil.
type Filter struct {
	// Skip gets the name of a file or a directory before it is read.
	Skip func(name string) bool
	// Keep gets a file's text. One that it turns down is not held in memory.
	Keep func(name string, text []byte) bool
}

// ReadFiles reads files, standard input for "-", and the YAML and JSON files under directories.
// In a directory it follows links, and skips the directories whose name starts with a dot.
func ReadFiles(paths []string, stdin io.Reader, filter Filter) ([]File, error) {
	var files []File
	for _, name := range paths {
		if info, err := os.Stat(name); name != "-" && err == nil && info.IsDir() {
			found, err := filter.readDir(name)
			if err != nil {
				return nil, fmt.Errorf("reading %s: %w", name, err)
			}
			files = append(files, found...)
			continue
		}
		file, err := ReadFile(name, stdin)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// MayBeObjects is a Keep for any Kubernetes object.
func MayBeObjects(_ string, text []byte) bool {
	return bytes.Contains(text, []byte("kind")) || bytes.Contains(text, []byte("apiVersion"))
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
	return File{Name: name, Text: text, Named: true, InChart: ChartOf(name) != ""}, nil
}

// ChartOf returns the directory of the outermost chart under whose templates a file is, or "".
func ChartOf(name string) (chart string) {
	name, _ = filepath.Abs(name) // Without it, no directory is found.
	for dir := filepath.Dir(name); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if base := filepath.Base(dir); base != "templates" && (base != "charts" || chart == "") {
			continue
		}
		if _, err := os.Stat(filepath.Join(filepath.Dir(dir), "Chart.yaml")); err == nil {
			chart = filepath.Dir(dir)
		}
	}
	return chart
}

func (f Filter) readDir(root string) ([]File, error) {
	var files []File
	// Links can lead to one place by several ways. resolved has the path without links of each directory.
	seen, resolved := map[string]bool{}, map[string]string{".": worktree.RealPath(root)}
	var buffer bytes.Buffer
	err := folder.Walk(os.DirFS(root), ".", func(name string, info fs.FileInfo, isLink bool) error {
		isDir, onDisk := info != nil && info.IsDir(), filepath.Join(root, name)
		target := filepath.Join(resolved[path.Dir(name)], path.Base(name))
		if isLink {
			target = worktree.RealPath(target)
		}
		isWanted := isDir && !strings.HasPrefix(path.Base(name), ".") ||
			!isDir && (yamlstream.HasExtension(name) || path.Base(name) == "Kustomization")
		switch {
		case !isWanted || seen[target] || f.Skip != nil && f.Skip(onDisk):
			return folder.Skip(isDir)
		case isDir:
			resolved[name] = target
		case info == nil:
			files = append(files, File{Name: onDisk, Unreadable: true})
		default:
			text, err := readInto(&buffer, onDisk, info.Size())
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			if f.Keep == nil || f.Keep(onDisk, text) {
				files = append(files, File{Name: onDisk, Text: string(text), InChart: ChartOf(onDisk) != ""})
			}
		}
		seen[target] = true
		return nil
	})
	return files, err
}

// readInto returns a file as UTF-8, which is valid until the buffer is used again.
func readInto(buffer *bytes.Buffer, name string, size int64) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	buffer.Reset()
	buffer.Grow(int(min(size, yamlstream.MaxFileBytes)) + bytes.MinRead)
	if _, err := buffer.ReadFrom(io.LimitReader(file, yamlstream.MaxFileBytes+1)); err != nil {
		return nil, err
	}
	if data := buffer.Bytes(); len(data) <= yamlstream.MaxFileBytes && (len(data) == 0 || data[0] < utf8.RuneSelf) {
		return data, nil
	}
	// It is too large, or may start with a byte-order mark.
	text, err := yamlstream.ReadText(buffer)
	return []byte(text), err
}
