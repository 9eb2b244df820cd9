// Package giturl compares the URLs of Git repositories.
package giturl

import (
	"regexp"
	"strings"
)

// parts captures the host and the path of a URL, or of an scp-style address.
var parts = regexp.MustCompile(`^(?:[a-z+]+://(?:[^/]*@)?([^/]+?)(?::22|:443)?/|(?:[^/@]*@)?([^/:]+):)(.*?)(?:\.git)?/*$`)

// Same reports whether two URLs name one repository, whatever their protocol, user and .git ending.
func Same(a, b string) bool {
	return canonical(a) == canonical(b)
}

func canonical(url string) string {
	return parts.ReplaceAllString(strings.ToLower(url), "$1$2/$3")
}
