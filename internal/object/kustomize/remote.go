package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/argobridge/argobridge/internal/object/yamlstream"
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

// WithoutTokens returns a remote entry without its credentials and its query, either of which may hold a token.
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

// RemoteFile is the name of the one file that a [Remote] without a Dir has.
const RemoteFile = "file"

// Remote is a directory in another Git repository or, if Dir is empty, a file behind a URL.
type Remote struct{ URL, Revision, Dir string }

var (
	// repositoryEnds match, in the order in which kustomize tries them, the ways to mark where a repository's URL ends.
	repositoryEnds = []*regexp.Regexp{
		regexp.MustCompile(`^(.*?/_git/[^/]+)(.*)`),
		regexp.MustCompile(`^((?:\w+://)?[^/].*?[^:/])//(.*)`),
		regexp.MustCompile(`^(.*?\.git)(/.*|$)`),
	}
	hostAndTwoNames = regexp.MustCompile(`^((?:\w+://[^/]+/|[^/:]+[:/])[^/]+/[^/]+)(.*)`)
)

// ParseRemote reads an entry for which [IsRemote] holds. Kustomize first tries to download an HTTP URL, and clones it if
// that gives no objects. Here the URL's form decides.
func ParseRemote(entry string, mayBeDirectory bool) Remote {
	address, query, _ := strings.Cut(strings.TrimPrefix(entry, "git::"), "?")
	parameters, _ := url.ParseQuery(query) // Kustomize too skips what does not parse.
	revision := cmp.Or(parameters.Get("ref"), parameters.Get("version"))
	isMarked := slices.ContainsFunc(repositoryEnds, func(end *regexp.Regexp) bool { return end.MatchString(address) })
	isOnGitHub := strings.HasPrefix(address, "https://github.com/") && !strings.Contains(address, "/releases/")
	mayBeGit := !strings.HasPrefix(address, "http") || !yamlstream.HasExtension(address) && (isMarked || isOnGitHub || revision != "")
	if strings.HasPrefix(strings.ToLower(address), "github.com") {
		address = "https://github.com/" + address[min(len(address), len("github.com/")):]
	}
	for _, end := range append(slices.Clone(repositoryEnds), hostAndTwoNames) {
		if match := end.FindStringSubmatch(address); match != nil && mayBeDirectory && mayBeGit {
			return Remote{URL: match[1], Revision: revision, Dir: path.Clean("./" + match[2])}
		}
	}
	return Remote{URL: entry}
}

// fetchRemotes replaces each remote entry of a kustomization in a directory by a path to what it stands for.
func (s *sandbox) fetchRemotes(dir string, k *types.Kustomization) (err error) {
	replace := func(entry *string, mayBeDirectory, mayBeSkipped bool) {
		info := s.stat(path.Join(dir, *entry))
		if err != nil || !IsRemote(*entry, info != nil && !info.IsDir()) {
			err = cmp.Or(err, yamlstream.CheckAliases(*entry))
			return
		}
		shown := WithoutTokens(*entry)
		if *entry, err = s.fetch(dir, ParseRemote(*entry, mayBeDirectory)); err != nil && (!mayBeSkipped || !s.SkipRemote) {
			err = fmt.Errorf("%w: %s is remote, and %w", ErrNeedsMore, shown, err)
		} else {
			err = nil
		}
	}
	for i, list := range []*[]string{&k.Resources, &k.Components, &k.Generators, &k.Transformers, &k.Validators, &k.Crds, &k.Configurations} {
		for j := range *list {
			replace(&(*list)[j], i < 5, i < 2)
		}
		*list = slices.DeleteFunc(*list, func(entry string) bool { return entry == "" })
	}
	for _, patches := range [][]types.Patch{k.Patches, k.PatchesJson6902} { //nolint:staticcheck // Users still write it.
		for i := range patches {
			replace(&patches[i].Path, false, false)
		}
	}
	return err
}

// fetch returns the path from a directory to a remote entry.
func (s *sandbox) fetch(dir string, from Remote) (string, error) {
	switch {
	case s.Fetch == nil:
		return "", errors.New("nothing is fetched here")
	case len(s.trees) > maxRemotes:
		return "", fmt.Errorf("the build has more than %d remote bases", maxRemotes)
	}
	files, err := s.Fetch(from)
	if err != nil {
		return "", err
	}
	if from.Dir == "" {
		data, err := fs.ReadFile(files, RemoteFile)
		if err != nil {
			return "", err
		}
		return s.addFile(dir, data), nil
	}
	top := fmt.Sprint("remote-", len(s.trees))
	s.trees["/"+top] = tree{files, from}
	return strings.Repeat("../", strings.Count(dir, "/")) + path.Join(top, from.Dir), nil
}
