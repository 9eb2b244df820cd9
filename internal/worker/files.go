package worker

import (
	"context"
	"io/fs"
	"path"
	"testing/fstest"
)

// FileQuestion asks the host for a file or a directory of the tree that a key names.
type FileQuestion[Key any] struct {
	Tree Key
	Name string
	// WithContent asks for a file's data, or for a directory's entries.
	WithContent bool
}

// FileAnswer has the file, or the directory and its entries. It is empty if there is no such thing.
type FileAnswer = fstest.MapFS

// AnswerFiles is the host's side of [Files].
func AnswerFiles[Key any](open func(context.Context, Key) (fs.FS, error)) Ask[FileQuestion[Key], FileAnswer] {
	return func(ctx context.Context, q FileQuestion[Key]) (FileAnswer, error) {
		tree, err := open(ctx, q.Tree)
		if err != nil {
			return nil, err
		}
		info, err := fs.Stat(tree, q.Name)
		if err != nil {
			return nil, nil //nolint:nilerr // A link that leads nowhere, or outside, is no file.
		}
		file := &fstest.MapFile{Mode: info.Mode()}
		answer := FileAnswer{q.Name: file}
		var entries []fs.DirEntry
		switch {
		case q.WithContent && info.IsDir():
			entries, err = fs.ReadDir(tree, q.Name)
		case q.WithContent && info.Mode().IsRegular():
			file.Data, err = fs.ReadFile(tree, q.Name)
		}
		for _, entry := range entries {
			answer[path.Join(q.Name, entry.Name())] = &fstest.MapFile{Mode: entry.Type()}
		}
		return answer, err
	}
}

// Files returns one of the host's trees, or the reason why the host cannot open it. It asks for each file once.
func Files[Key any](ctx context.Context, ask Ask[FileQuestion[Key], FileAnswer], tree Key) (fs.FS, error) {
	files := hostFiles{known: map[string]FileAnswer{}, ask: func(name string, withContent bool) (FileAnswer, error) {
		return ask(ctx, FileQuestion[Key]{tree, name, withContent})
	}}
	_, err := files.Stat(".")
	return files, err
}

type hostFiles struct {
	ask   func(name string, withContent bool) (FileAnswer, error)
	known map[string]FileAnswer
}

func (f hostFiles) Open(name string) (_ fs.File, err error) {
	if f.known[name] == nil {
		if f.known[name], err = f.ask(name, true); err != nil {
			delete(f.known, name)
			return nil, err
		}
	}
	return f.known[name].Open(name)
}

func (f hostFiles) Stat(name string) (_ fs.FileInfo, err error) {
	answer := f.known[name]
	if answer == nil {
		if answer, err = f.ask(name, false); err != nil {
			return nil, err
		}
	}
	return answer.Stat(name)
}
