package source

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/argobridge/argobridge/internal/object/yamlstream"
)

// TextFields are the fields of Flux's objects that hold text, but are often written as numbers.
var TextFields = []string{
	"/metadata/name", "/metadata/namespace", "/spec/releaseName", "/spec/targetNamespace",
	"/spec/chart/spec/version", "/spec/chart/spec/ref/tag", "/spec/chart/spec/ref/semver", "/spec/version",
	"/spec/ref/tag", "/spec/ref/semver", "/spec/ref/branch", "/spec/ref/commit",
}

var unquotedVersion = regexp.MustCompile(`(?:version|tag|semver|branch|commit):[ \t]+\d+\.?\d*(?:e\d+)?[\s,}]`)

// quoteVersions quotes a version such as 1.10 in a file's Flux objects, before a JSON patch can make it 1.1.
func quoteVersions(text string) string {
	if !strings.Contains(text, "toolkit.fluxcd.io/") || !unquotedVersion.MatchString(text+"\n") {
		return text
	}
	lines := strings.Split(text, "\n")
	for _, chunk := range yamlstream.Split(text) {
		documents, _ := chunk.Decode() // A broken one is reported when it is built.
		for _, document := range documents {
			for _, scalar := range slices.Backward(document.Ambiguous) {
				if !slices.Contains(TextFields, scalar.Pointer) || scalar.Line > len(lines) {
					continue
				}
				line := []rune(lines[scalar.Line-1])
				at := min(scalar.Column-1, len(line))
				if rest, found := strings.CutPrefix(string(line[at:]), scalar.Text); found {
					lines[scalar.Line-1] = string(line[:at]) + strconv.Quote(scalar.Text) + rest
				}
			}
		}
	}
	return strings.Join(lines, "\n")
}
