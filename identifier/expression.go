package identifier

import (
	"errors"
	"regexp"
)

// SecretExpression is one <+secrets.getValue("ref")> in a text.
type SecretExpression struct {
	// Start and End are byte offsets in the text. A malformed expression ends where it stops making sense.
	Start, End int
	Ref        Ref
	// Err says why the expression will not resolve. It never quotes the text, which may be a Secret's.
	Err error
}

// Why a SecretExpression will not resolve.
var (
	ErrMalformed     = errors.New(`the expression is not of the form <+secrets.getValue("ref")>`)
	ErrInvalidRef    = errors.New("the expression's reference is not a valid secret identifier")
	ErrOutsideSecret = errors.New("the expression is outside a Secret, where Harness does not resolve it")
)

var (
	// expressionStart also finds the usual slips, such as <+secret.getvalue.
	expressionStart = regexp.MustCompile(`(?i)<\s*\+\s*secrets?\s*\.`)
	expression      = regexp.MustCompile(`^<\+secrets\.getValue\((?:"([^"\n]*)"|'([^'\n]*)')\)>`)
)

// FindSecretExpressions returns the secret expressions in a text that stands in
// a Kubernetes object of the given kind, the malformed ones too.
func FindSecretExpressions(kind, text string) []SecretExpression {
	var found []SecretExpression
	for _, start := range expressionStart.FindAllStringIndex(text, -1) {
		e := SecretExpression{Start: start[0], End: start[1], Err: ErrMalformed}
		if match := expression.FindStringSubmatch(text[e.Start:]); match != nil {
			e.End = e.Start + len(match[0])
			// Only the identifiers of secrets may hold a dash.
			if e.Ref, e.Err = parseRef(match[1]+match[2], "-"); e.Err != nil {
				e.Err = ErrInvalidRef
			} else if kind != "Secret" {
				e.Err = ErrOutsideSecret
			}
		}
		found = append(found, e)
	}
	return found
}
