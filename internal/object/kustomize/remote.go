package kustomize

import (
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
)

var (
	remote       = regexp.MustCompile(`(?i)^(?:[a-z+]+://|git::|[^/]+@|github\.com[:/])`)
	loginOrQuery = regexp.MustCompile(`(//)[^/]*@|\?.*`)
)

// IsRemote reports whether kustomize would download or clone an entry of a kustomization.
// That also depends on whether there is a file of that name.
func IsRemote(entry string, isFile bool) bool {
	isInline := strings.Contains(entry, "\n")
	return !isInline && remote.MatchString(entry) && (!isFile || strings.Contains(entry, "://"))
}

// WithoutTokens returns a remote entry without its login and its query, either of which may hold a token.
func WithoutTokens(entry string) string { return loginOrQuery.ReplaceAllString(entry, "$1") }

// entriesOf returns each path, URL and inline text that a modernized kustomization has kustomize load.
func entriesOf(k *types.Kustomization) []string {
	return slices.Concat(k.Resources, k.Components, k.Generators, k.Transformers, k.Validators, filesOf(k))
}

// filesOf returns the entries of a modernized kustomization that can only be files.
func filesOf(k *types.Kustomization) []string {
	files := slices.Concat(k.Crds, k.Configurations, []string{k.OpenAPI["path"]})
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // Users still write it.
		files = append(files, patch.Path)
	}
	for _, replacement := range k.Replacements {
		files = append(files, replacement.Path)
	}
	for _, generator := range k.ConfigMapGenerator {
		files = append(files, sourcesOf(generator.KvPairSources)...)
	}
	for _, generator := range k.SecretGenerator {
		files = append(files, sourcesOf(generator.KvPairSources)...)
	}
	return files
}

// sourcesOf returns the files of a generator, and the keys that stand before them.
func sourcesOf(sources types.KvPairSources) []string {
	files := append(slices.Clone(sources.EnvSources), sources.EnvSource)
	for _, source := range sources.FileSources {
		files = append(files, strings.SplitN(source, "=", 2)...)
	}
	return files
}
