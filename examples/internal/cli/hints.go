package cli

import (
	"slices"
	"strings"

	"github.com/argobridge/argobridge/mapping/finding"
)

// Hint names the flag that does what a finding advises. The library's messages
// cannot, since they are also read by people who use it from Go or through the controller.
type Hint struct {
	Code string
	// If is a part of the message, for a code that has several causes. It may be empty.
	If   string
	Text string
}

// WithHints returns the findings with the hints that fit them at the end of their messages.
func WithHints(findings []finding.Finding, hints []Hint) []finding.Finding {
	hinted := slices.Clone(findings)
	for i, f := range hinted {
		for _, hint := range hints {
			if hint.Code == f.Code && strings.Contains(f.Message, hint.If) {
				hinted[i].Message += " " + hint.Text
			}
		}
	}
	return hinted
}
