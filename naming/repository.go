package naming

import (
	"crypto/sha256"
	"regexp"
	"strings"
	"unicode"
)

const (
	suffixLetters = 8
	// maxRepositoryStem leaves room for the suffix in a Harness identifier, which has 128 characters.
	maxRepositoryStem = 128 - len("_") - suffixLetters
)

var (
	notInStem  = regexp.MustCompile(`[^a-z0-9_]+`)
	nameSuffix = regexp.MustCompile(`_[a-z]{8}$`)
)

// RepositoryStem returns the part of a repository's name in Harness that can be
// predicted: the URL's last segment without dashes, so "gitopsengine" for gitops-engine.git.
func RepositoryStem(url string) string {
	canonical := CanonicalURL(url)
	lastSegment := canonical[strings.LastIndex(canonical, "/")+1:]
	stem := notInStem.ReplaceAllString(lastSegment, "")
	// An identifier can neither be empty nor start with a digit.
	if stem == "" || unicode.IsDigit(rune(stem[0])) {
		stem = "repo" + stem
	}
	return stem[:min(len(stem), maxRepositoryStem)]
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
	stem := nameSuffix.ReplaceAllString(name, "")
	hasSuffix := stem != name
	return hasSuffix && strings.EqualFold(stem, RepositoryStem(url))
}
