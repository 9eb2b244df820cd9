package reposerver

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/gobwas/glob"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// skipMark, anywhere in a file, makes Argo CD pass it over.
const skipMark = "+argocd:skip-file-rendering"

// directory reads a folder of plain manifests. Like Argo CD, it follows links to files and not to folders.
func (s sourceReader) directory(files fs.FS) (Part, error) {
	options, dir := cmp.Or(s.source.Directory, &argov1.ApplicationSourceDirectory{}), folderOf(s.source)
	var part Part
	err := fs.WalkDir(files, dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != dir && (!options.Recurse || entry.Name() == ".git"):
			return fs.SkipDir
		case !isSelected(options, strings.TrimPrefix(name, dir+"/")):
			return nil
		}
		objects, err := readManifests(files, name)
		part.Objects = append(part.Objects, objects...)
		return err
	})
	return part, err
}

func isSelected(options *argov1.ApplicationSourceDirectory, name string) bool {
	matches := func(pattern string) bool {
		compiled, err := glob.Compile(pattern)
		return err == nil && compiled.Match(name)
	}
	isManifest := slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, path.Ext(name))
	isIncluded := options.Include == "" || matches(options.Include)
	isExcluded := options.Exclude != "" && matches(options.Exclude)
	return isManifest && isIncluded && !isExcluded
}

// objectKey matches the keys by which Argo CD tells a broken manifest from a file of another tool.
var objectKey = regexp.MustCompile(`(apiVersion|kind|metadata)"?:`)

func readManifests(files fs.FS, name string) ([]map[string]any, error) {
	if info, err := fs.Stat(files, name); err != nil || !info.Mode().IsRegular() {
		return nil, nil // Argo CD passes over a link that leads nowhere.
	}
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := yamlstream.ReadText(file)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case strings.Contains(text, skipMark):
		return nil, nil
	case path.Ext(name) == ".jsonnet":
		return nil, unsupported("%s is Jsonnet", name)
	}
	objects, err := manifest.NewParser("").Parse(name, text)
	lacksKind := slices.ContainsFunc(objects, func(o *manifest.Object) bool { return o.Kind == "" })
	switch {
	case (err != nil || lacksKind) && !looksLikeManifest(text):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	contents := make([]map[string]any, len(objects))
	for i, object := range objects {
		contents[i] = object.Content
	}
	return contents, nil
}

func looksLikeManifest(text string) bool {
	keys := map[string]bool{}
	for _, match := range objectKey.FindAllStringSubmatch(text, -1) {
		keys[match[1]] = true
	}
	return len(keys) == 3
}
