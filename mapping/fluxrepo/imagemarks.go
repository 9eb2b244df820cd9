package fluxrepo

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

// imageMark captures the value before the comment by which Flux's image automation finds what to update.
var imageMark = regexp.MustCompile(`([^\s"']+)["']?[ \t]+#[ \t]*\{[ \t]*"\$imagepolicy"`)

// imageMarksIn returns the values in YAML strings that image automation keeps fresh.
func imageMarksIn(texts ...string) []string {
	var values []string
	for _, text := range texts {
		if !strings.Contains(text, "$imagepolicy") {
			continue
		}
		for _, match := range imageMark.FindAllStringSubmatch(text, -1) {
			values = append(values, match[1])
		}
	}
	return values
}

// reportImageMarks warns of each field that has a marked value. It goes by the value,
// since that may have come a long way: through a patch, a generator, an image transformer or a variable.
func (e *entry) reportImageMarks() {
	if len(e.imageMarks) == 0 {
		return
	}
	for _, section := range []string{"spec", "data", "stringData"} {
		jsontree.Walk(e.object.Object[section], "/"+section, func(pointer string, value any) {
			switch value.(type) {
			case map[string]any, []any:
				return
			}
			if slices.ContainsFunc(e.imageMarks, func(marked string) bool { return hasWord(fmt.Sprint(value), marked) }) {
				e.findings.Warn(finding.ImageMarker, e.at(pointer).See(finding.SetValuesFiles),
					"Flux's image automation updates this value in Git, and the Application has a copy of it, so the updates stop. "+
						"Write values files, which keep the markers that stand in the values, and put them under the automation's "+
						"update.path. Or hand the job to Argo CD Image Updater or Renovate.")
			}
		})
	}
}

// hasWord reports whether a string has a name or a version, other than as part of a longer one.
func hasWord(text, word string) bool {
	return strings.Contains(text, word) &&
		regexp.MustCompile(`(?:^|[^\w.-])`+regexp.QuoteMeta(word)+`(?:$|[^\w.-])`).MatchString(text)
}
