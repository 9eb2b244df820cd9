package appset

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	setutils "github.com/argoproj/argo-cd/v3/applicationset/utils"
	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/bmatcuk/doublestar/v4"
	"github.com/gobwas/glob"

	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// matcher reports whether a pattern selects a path.
type matcher func(pattern, name string) bool

// oci differs from the Git generator only in how a pattern matches files.
func (e *expander) oci(g *argov1.OciGenerator) ([]parameters, error) {
	var alike argov1.GitGenerator
	if err := convert(g, &alike); err != nil {
		return nil, err
	}
	return e.paths(&alike, func(pattern, name string) bool { return pattern == "." || doublestar.MatchUnvalidated(pattern, name) })
}

func (e *expander) paths(g *argov1.GitGenerator, matchesFile matcher) ([]parameters, error) {
	if len(g.Directories)+len(g.Files) == 0 {
		return nil, errors.New("the generator needs directories or files")
	}
	files, err := e.open(Repository{g.RepoURL, g.Revision})
	if err != nil {
		return nil, lacks("its repository cannot be read: %w", err)
	}
	var sets []parameters
	if len(g.Directories) > 0 {
		sets, err = e.directories(files, g)
	} else {
		sets, err = e.files(files, g, matchesFile)
	}
	return sets, cmp.Or(err, e.addValues(sets, g.Values))
}

// isSelected reports whether an entry includes a path, and none excludes it.
func isSelected[Entry argov1.GitDirectoryGeneratorItem | argov1.GitFileGeneratorItem](entries []Entry, name string, matches matcher) bool {
	has := func(excludes bool) bool {
		return slices.ContainsFunc(entries, func(entry Entry) bool {
			item := argov1.GitFileGeneratorItem(entry)
			return item.Exclude == excludes && matches(item.Path, name)
		})
	}
	return has(false) && !has(true)
}

// mayHoldMatch compares a directory with the plain start of each pattern, so that no set has to walk the whole repository.
func mayHoldMatch[Entry argov1.GitDirectoryGeneratorItem | argov1.GitFileGeneratorItem](entries []Entry, dir string) bool {
	return slices.ContainsFunc(entries, func(entry Entry) bool {
		start := path.Clean(argov1.GitFileGeneratorItem(entry).Path)
		if i := strings.IndexAny(start, `*?[{\`); i >= 0 {
			start = start[:i]
		}
		return start == "." || strings.HasPrefix(dir, start) || strings.HasPrefix(start, dir+"/")
	})
}

func (e *expander) directories(files fs.FS, g *argov1.GitGenerator) ([]parameters, error) {
	matches := func(pattern, name string) bool {
		isMatch, _ := path.Match(pattern, name) // Argo CD too skips a malformed pattern.
		return isMatch
	}
	var sets []parameters
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir() || name == ".":
			return err
		case strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case isSelected(g.Directories, name, matches):
			set := parameters{}
			e.addPath(set, g.PathParamPrefix, name, "")
			sets = append(sets, set)
		}
		hasRoomBelow := func(item argov1.GitDirectoryGeneratorItem) bool {
			return strings.Count(item.Path, "/") > strings.Count(name, "/")
		}
		if !mayHoldMatch(g.Directories, name) || !slices.ContainsFunc(g.Directories, hasRoomBelow) {
			return fs.SkipDir
		}
		return nil
	})
	return sets, err
}

// pathspecMatcher matches as `git ls-files` does, to which Argo CD hands the pattern: a star crosses slashes.
func pathspecMatcher() matcher {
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

func (e *expander) files(files fs.FS, g *argov1.GitGenerator, matches matcher) ([]parameters, error) {
	var sets []parameters
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == ".git" || !mayHoldMatch(g.Files, name)):
			return fs.SkipDir
		case entry.IsDir() || !isSelected(g.Files, name, matches):
			return nil
		}
		inFile, err := e.parametersIn(files, name)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		for _, set := range inFile {
			e.addPath(set, g.PathParamPrefix, path.Dir(name), path.Base(name))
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
	if err := readYAML(text, &content); err != nil {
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
		if e.spec.GoTemplate {
			maps.Copy(sets[i], fields)
			continue
		}
		for key, value := range flatten(fields) {
			sets[i][key] = value
		}
	}
	return sets, nil
}

// addPath adds the parameters about a directory, and about a file in it unless that is "".
func (e *expander) addPath(set parameters, prefix, dir, file string) {
	about := parameters{"basename": path.Base(dir), "basenameNormalized": setutils.SanitizeName(path.Base(dir))}
	if file != "" {
		about["filename"], about["filenameNormalized"] = file, setutils.SanitizeName(file)
	}
	segments := strings.Split(dir, "/")
	if e.spec.GoTemplate {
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
