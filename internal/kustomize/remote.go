package kustomize

import (
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
)

var (
	remote        = regexp.MustCompile(`(?i)^(?:[a-z+]+://|git::|[^/]+@|github\.com[:/])`)
	loginOrQuery  = regexp.MustCompile(`(//)[^/]*@|\?.*`)
	builtinPlugin = regexp.MustCompile(`apiVersion"?:\s*["']?builtin\b`)
	remotePlugin  = regexp.MustCompile(
		`(?m)(?:(?:path|paths|files|envs|targetFilePath)"?:[\s\["']*|^\s*-[\s"']*(?:[\w.-]+=)?)https?://`,
	)
)

// IsRemote reports whether kustomize would download or clone an entry of a kustomization.
// That also depends on whether there is a file of that name.
func IsRemote(entry string, isFile bool) bool {
	isInline := strings.Contains(entry, "\n")
	return !isInline && remote.MatchString(entry) && (!isFile || strings.Contains(entry, "://"))
}

// WithoutTokens returns a remote entry without its login and its query, either of which may hold a token.
func WithoutTokens(entry string) string { return loginOrQuery.ReplaceAllString(entry, "$1") }

// LoadsURL reports whether a text configures a built-in plugin to load a URL.
func LoadsURL(config string) bool {
	return strings.Contains(config, "builtin") && builtinPlugin.MatchString(config) && remotePlugin.MatchString(config)
}

// entriesOf returns each path, URL and inline text that a modernized kustomization has kustomize load.
func entriesOf(k *types.Kustomization) []string {
	entries := slices.Concat(k.Resources, k.Components, k.Crds, k.Configurations, k.Generators, k.Transformers, k.Validators)
	entries = append(entries, k.OpenAPI["path"])
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // Users still write it.
		entries = append(entries, patch.Path)
	}
	for _, replacement := range k.Replacements {
		entries = append(entries, replacement.Path)
	}
	var sources []string
	for _, generator := range k.ConfigMapGenerator {
		sources = slices.Concat(sources, generator.FileSources, generator.EnvSources)
	}
	for _, generator := range k.SecretGenerator {
		sources = slices.Concat(sources, generator.FileSources, generator.EnvSources)
	}
	for _, source := range sources {
		entries = append(entries, strings.SplitN(source, "=", 2)...)
	}
	return entries
}
