package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/argobridge/argobridge/mapping/finding"
)

// How much of a long run a digest shows.
const (
	placesOfACause = 3
	// causesOfACode applies only to findings that change nothing about an Application.
	causesOfACode = 2
)

// WriteDigest is [WriteFindings] for a run over a whole repository. It puts what needs action first, shows
// a few places of each cause, and counts the rest. If verbose, it leaves nothing out.
func WriteDigest(w io.Writer, findings []finding.Finding, verbose bool) {
	causes, infos := causesOf(findings, verbose)
	slices.SortStableFunc(causes, func(a, b *cause) int { return a.urgency() - b.urgency() })
	width, seen, leftOut := codeWidth(causes), map[string]int{}, map[string]int{}
	var shortened []string
	for _, c := range causes {
		seen[c.code]++
		switch {
		case verbose:
			c.write(w, width, len(c.places))
		case c.needsAction || seen[c.code] <= causesOfACode:
			c.write(w, width, placesOfACause)
		default:
			if leftOut[c.code] == 0 {
				shortened = append(shortened, c.code)
			}
			leftOut[c.code] += len(c.places)
		}
	}
	for _, code := range shortened {
		fmt.Fprintf(w, "More warnings of %s: %d; --verbose shows them.\n", code, leftOut[code])
	}
	writeInfoCount(w, infos)
}

func (c *cause) urgency() int {
	switch {
	case c.severity == finding.Error:
		return 0
	case c.needsAction:
		return 1
	}
	return 2
}
