package appset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

func (e *expander) git(ctx context.Context, spec map[string]any) ([]parameters, error) {
	if e.Repository == nil {
		return nil, notExpanded("its Git repository is not read here")
	}
	files, err := e.Repository(ctx, jsontree.Get[string](spec, "repoURL"), jsontree.Get[string](spec, "revision"))
	if err != nil {
		return nil, notExpanded("its Git repository cannot be read: %w", err)
	}
	var sets []parameters
	switch {
	case len(jsontree.Get[[]any](spec, "directories")) > 0:
		sets, err = e.directories(files, spec)
	case len(jsontree.Get[[]any](spec, "files")) > 0:
		sets, err = e.files(files, spec)
	default:
		err = errors.New("a Git generator needs directories or files")
	}
	for _, set := range sets {
		if err := e.addValues(set, spec); err != nil {
			return nil, err
		}
	}
	return sets, err
}

// isSelected reports whether an entry includes a path, and none excludes it.
func isSelected(entries []any, name string, matches func(pattern, name string) bool) bool {
	has := func(excludes bool) bool {
		return slices.ContainsFunc(entries, func(entry any) bool {
			return jsontree.Get[bool](entry, "exclude") == excludes && matches(jsontree.Get[string](entry, "path"), name)
		})
	}
	return has(false) && !has(true)
}

func (e *expander) directories(files fs.FS, spec map[string]any) ([]parameters, error) {
	matches := func(pattern, name string) bool {
		isMatch, _ := path.Match(pattern, name) // Argo CD too passes over a malformed pattern.
		return isMatch
	}
	var sets []parameters
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir() || name == ".":
			return err
		case strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case isSelected(jsontree.Get[[]any](spec, "directories"), name, matches):
			set := parameters{}
			e.addPath(set, spec, name, "")
			sets = append(sets, set)
		}
		return nil
	})
	return sets, err
}

// pathspecMatcher matches as `git ls-files` does, to which Argo CD hands the pattern: a star crosses slashes.
func pathspecMatcher() func(pattern, name string) bool {
	compiled := map[string]*glob.Pattern{}
	literalBraces := strings.NewReplacer("{", `\{`, "}", `\}`)
	return func(pattern, name string) bool {
		pattern = path.Clean(pattern)
		if _, isKnown := compiled[pattern]; !isKnown {
			compiled[pattern], _ = glob.Compile(literalBraces.Replace(pattern)) // A malformed one matches nothing.
		}
		return compiled[pattern] != nil && compiled[pattern].Match(name) || strings.HasPrefix(name, pattern+"/")
	}
}

func (e *expander) files(files fs.FS, spec map[string]any) ([]parameters, error) {
	matches := pathspecMatcher()
	var sets []parameters
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case entry.IsDir() || !isSelected(jsontree.Get[[]any](spec, "files"), name, matches):
			return nil
		}
		inFile, err := e.parametersIn(files, name)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		for _, set := range inFile {
			e.addPath(set, spec, path.Dir(name), path.Base(name))
		}
		sets = append(sets, inFile...)
		return nil
	})
	return sets, err
}

// parametersIn reads a file that has one map, or a list of them.
func (e *expander) parametersIn(files fs.FS, name string) ([]parameters, error) {
	data, err := fs.ReadFile(files, name)
	if err != nil {
		return nil, err
	}
	text, err := yamlstream.Text(data)
	if err != nil {
		return nil, err
	}
	var content any
	if err := decode(text, &content); err != nil {
		return nil, err
	}
	items, isList := content.([]any)
	if !isList {
		items = []any{content}
	}
	sets := make([]parameters, len(items))
	for i, item := range items {
		fields, isMap := item.(map[string]any)
		if !isMap && item != nil {
			return nil, errors.New("it is neither a map nor a list of maps")
		}
		sets[i] = parameters{}
		if e.isGo() {
			maps.Copy(sets[i], fields)
			continue
		}
		for key, value := range flatten(fields) {
			sets[i][key] = value
		}
	}
	return sets, nil
}

// addPath adds the parameters about a folder, and about a file in it unless that is "".
func (e *expander) addPath(set parameters, spec map[string]any, dir, file string) {
	about := parameters{"basename": path.Base(dir), "basenameNormalized": normalize(path.Base(dir))}
	if file != "" {
		about["filename"], about["filenameNormalized"] = file, normalize(file)
	}
	prefix, segments := jsontree.Get[string](spec, "pathParamPrefix"), strings.Split(dir, "/")
	if e.isGo() {
		about["path"], about["segments"] = dir, segments
		if prefix == "" {
			set["path"] = about
		} else {
			set[prefix] = parameters{"path": about}
		}
		return
	}
	name := strings.TrimPrefix(prefix+".path", ".")
	set[name] = dir
	for key, value := range about {
		set[name+"."+key] = value
	}
	for i, segment := range segments {
		set[fmt.Sprintf("%s[%d]", name, i)] = segment
	}
}
