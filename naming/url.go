package naming

import (
	"regexp"
	"strings"
)

var (
	scheme      = regexp.MustCompile(`^[a-z][a-z0-9+.-]*://`)
	defaultPort = regexp.MustCompile(`:(22|80|443)$`)
	// startsWithPort matches what follows a host's colon if that is a port, and not a password or a path.
	startsWithPort = regexp.MustCompile(`^\d+(/|$)`)
)

// CanonicalURL returns "host/path" in lower case, which is the same for the HTTPS,
// SSH, scp-style, Helm and OCI spellings of one repository. It has no credentials, query or .git ending.
func CanonicalURL(url string) string {
	url = strings.ToLower(strings.TrimSpace(url))
	rest := scheme.ReplaceAllString(url, "")
	hasScheme := rest != url

	rest, _, _ = strings.Cut(rest, "@sha256:")
	rest = withoutLogin(rest, hasScheme)
	rest = beforeAny(rest, "?#")
	rest, _, _ = strings.Cut(rest, ".git@") // What follows is a branch or a tag.
	if !hasScheme {
		rest = fromSCPStyle(rest, strings.Contains(url, "@"))
	}

	host, path, _ := strings.Cut(rest, "/")
	host = defaultPort.ReplaceAllString(host, "")
	segments := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	path = strings.TrimSuffix(strings.Join(segments, "/"), ".git")
	return strings.TrimSuffix(host+"/"+path, "/")
}

// withoutLogin removes "user@" or "user:password@" from the start of a URL that has lost its scheme.
func withoutLogin(rest string, hadScheme bool) string {
	authority := beforeAny(rest, "/?#")
	if at := strings.LastIndex(authority, "@"); at >= 0 {
		return rest[at+1:]
	}
	// People paste passwords with / ? or # in them, so what looks like user:password runs to the last @.
	_, afterColon, hasColon := strings.Cut(authority, ":")
	looksLikeLogin := hadScheme && hasColon && !startsWithPort.MatchString(afterColon)
	if looksLikeLogin {
		return rest[strings.LastIndex(rest, "@")+1:]
	}
	return rest
}

// fromSCPStyle turns "host:path" into "host/path". Digits after the colon
// are a port, unless the URL had an @, as git@host:42/repo does.
func fromSCPStyle(rest string, hadAt bool) string {
	host, path, hasColon := strings.Cut(rest, ":")
	colonEndsHost := hasColon && !strings.Contains(host, "/")
	isPort := !hadAt && startsWithPort.MatchString(path)
	if !colonEndsHost || isPort {
		return rest
	}
	return host + "/" + path
}

// beforeAny returns the text up to the first of the characters, or all of it if it has none.
func beforeAny(text, characters string) string {
	if i := strings.IndexAny(text, characters); i >= 0 {
		return text[:i]
	}
	return text
}
