package naming

import (
	"crypto/sha256"
	"regexp"
	"strings"
)

const (
	suffixLetters = 8
	maxStem       = 128 - 1 - suffixLetters
)

var (
	scheme      = regexp.MustCompile(`^[a-z][a-z0-9+.-]*://`)
	defaultPort = regexp.MustCompile(`:(22|80|443)$`)
	portAndPath = regexp.MustCompile(`^\d+(/|$)`)
	notInStem   = regexp.MustCompile(`[^a-z0-9_]+`)
	nameSuffix  = regexp.MustCompile(`_[a-z]{8}$`)
)

// CanonicalURL returns "host/path" in lower case, which is the same for the HTTPS,
// SSH, scp-style, Helm and OCI spellings of one repository. It has no credentials, query or .git ending.
func CanonicalURL(url string) string {
	url = strings.ToLower(strings.TrimSpace(url))
	rest := scheme.ReplaceAllString(url, "")
	hasScheme := rest != url
	rest, _, _ = strings.Cut(rest, "@sha256:")
	// People paste passwords with / ? or # in them, so what looks like user:password runs to the last @.
	authority := rest[:strings.IndexAny(rest+"/", "/?#")]
	_, afterColon, hasColon := strings.Cut(authority, ":")
	if at := strings.LastIndex(authority, "@"); at >= 0 {
		rest = rest[at+1:]
	} else if hasScheme && hasColon && !portAndPath.MatchString(afterColon) {
		rest = rest[strings.LastIndex(rest, "@")+1:]
	}
	rest = rest[:strings.IndexAny(rest+"?", "?#")]
	if repository, _, hasRef := strings.Cut(rest, ".git@"); hasRef {
		rest = repository
	}
	if host, path, found := strings.Cut(rest, ":"); found && !hasScheme && !strings.Contains(host, "/") &&
		(strings.Contains(url, "@") || !portAndPath.MatchString(path)) {
		rest = host + "/" + path // scp style
	}
	host, path, _ := strings.Cut(rest, "/")
	path = strings.Join(strings.FieldsFunc(path, func(r rune) bool { return r == '/' }), "/")
	return strings.TrimSuffix(defaultPort.ReplaceAllString(host, "")+"/"+strings.TrimSuffix(path, ".git"), "/")
}

// RepositoryStem returns the part of a repository's name in Harness that can be
// predicted: the URL's last segment without dashes, so "gitopsengine" for gitops-engine.git.
func RepositoryStem(url string) string {
	canonical := CanonicalURL(url)
	stem := notInStem.ReplaceAllString(canonical[strings.LastIndex(canonical, "/")+1:], "")
	if stem == "" || stem[0] <= '9' {
		stem = "repo" + stem
	}
	return stem[:min(len(stem), maxStem)]
}

// Repository returns a name in Harness's form: the stem, "_" and eight lower-case
// letters. It is a valid identifier. The letters are a hash of the [CanonicalURL];
// those that Harness itself picks cannot be predicted.
func Repository(url string) string {
	sum := sha256.Sum256([]byte(CanonicalURL(url)))
	suffix := sum[:suffixLetters]
	for i, b := range suffix {
		suffix[i] = 'a' + b%26
	}
	return RepositoryStem(url) + "_" + string(suffix)
}

// MatchesRepository reports whether name, Harness's or ours, can be that of the
// repository at url. Only the stem can be compared, so repositories with one last segment all match.
func MatchesRepository(name, url string) bool {
	return nameSuffix.MatchString(name) && strings.EqualFold(nameSuffix.ReplaceAllString(name, ""), RepositoryStem(url))
}

// Project returns the name for an Argo CD project that stands for a Harness project.
// It is a valid object name and label value, and has a hash unless it can be read back.
func Project(org, project string) string {
	if name := org + "-" + project; !notInName.MatchString(org+project) && Application(name) == name {
		return name
	}
	return UniqueApplication(org, project)
}
