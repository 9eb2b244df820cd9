package fluxrepo

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
	"github.com/argobridge/argobridge/mapping/fluxrepo/internal/source"
)

// A cluster can reach a directory in ways that a walk does not follow. Before a file is deleted, those count as uses too.

var (
	// remoteFolder finds the directory in the URL of a remote base, which may be this very repository's.
	remoteFolder = regexp.MustCompile(`[^:/\s]//([^?\s"',\]]+)`)
	// templatedPath finds the paths in the templates of a ResourceSet, be they YAML or JSON.
	templatedPath = regexp.MustCompile(`\bpath"?:\s*["']?((?:<<.*?>>|[^\s"',}\\])+)`)
	// placeholder matches a variable, or an action of a ResourceSet's template.
	placeholder = regexp.MustCompile(`\$\{.*?\}|<<.*?>>`)
)

// filesBeyondTheWalk returns the files under the directories that a walk has seen named and has not built.
func (w *walker) filesBeyondTheWalk(overlays source.Overlays) []string {
	var folders []string
	for _, k := range w.set.walked {
		if k.build == nil {
			continue
		}
		for file := range k.build.Kustomizations {
			if found, isOwn := w.sources.own("").Files[file]; isOwn {
				text, _ := found.Read() // The build has read it.
				folders = append(folders, submatches(remoteFolder, text)...)
			}
		}
		for _, e := range k.applied {
			// A second Kustomization of one name is another cluster's, as under a kubeConfig, and is not walked.
			if counted := w.set.entries[e.key()]; e.key().isKustomization() && counted != nil && counted != e && !counted.standsIn &&
				finding.Has(counted.findings, finding.DuplicateObject) {
				folders = append(folders, jsontree.Get[string](e.object.Object, "spec", "path"))
			}
		}
	}
	return w.filesUnder(overlays, folders)
}

// filesOfGuessedPaths returns the files under the directories that another cluster's objects may lead to once it runs.
func (w *walker) filesOfGuessedPaths(overlays source.Overlays) []string {
	var patterns []string
	for _, e := range slices.AppendSeq(slices.Collect(maps.Values(w.set.entries)), maps.Values(w.set.rest)) {
		k := e.key()
		spec := jsontree.Get[any](e.object.Object, "spec")
		switch {
		case k.Kind == "GitRepository":
			for _, include := range jsontree.Get[[]any](spec, "include") {
				patterns = append(patterns, jsontree.Get[string](include, "fromPath"))
			}
		case k.Kind == "ResourceSet" && jsontree.Get[any](spec, "inputsFrom") != nil:
			jsontree.Walk(spec, "", func(pointer string, value any) {
				text, _ := value.(string)
				if strings.HasSuffix(pointer, "/spec/path") {
					patterns = append(patterns, text)
				}
				patterns = append(patterns, submatches(templatedPath, text)...)
			})
		case k.isKustomization() && e.built != nil && finding.Has(e.findings, finding.UnresolvedVariable):
			if declared := jsontree.Get[string](e.built.Value, "spec", "path"); placeholder.MatchString(declared) {
				patterns = append(patterns, declared)
			}
		}
	}
	for _, k := range w.set.walked {
		// An artifact is often pushed from a directory of the repository, and its paths then start there.
		if dir := source.Clean(k.spec.Path); k.build == nil && k.sourceKey().Kind != "GitRepository" && dir != "." {
			patterns = append(patterns, path.Join("*", dir), path.Join("*", "*", dir))
		}
	}
	return w.filesUnder(overlays, patterns)
}

// filesUnder returns what Flux would build from each directory of this repository that fits a path with placeholders.
func (w *walker) filesUnder(overlays source.Overlays, patterns []string) []string {
	var files []string
	for _, pattern := range slices.Compact(slices.Sorted(slices.Values(patterns))) {
		glob := source.Clean(placeholder.ReplaceAllString(pattern, "*"))
		for dir := range w.sources.own("").Folders {
			if fits, _ := path.Match(glob, dir); fits {
				files = append(files, overlays.Files(dir)...)
			}
		}
	}
	return files
}

func submatches(pattern *regexp.Regexp, text string) []string {
	var found []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}
