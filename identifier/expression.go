package identifier

import (
	"cmp"
	"errors"
	"regexp"
)

// SecretExpression is one <+secrets.getValue("ref")> in a string.
type SecretExpression struct {
	// Start and End are byte offsets in the text. A malformed expression ends where it stops making sense.
	Start, End int
	// Ref is the secret. It is the zero Ref if the expression is malformed or its reference is invalid.
	Ref Ref
	// Err says why the expression will not resolve. It never quotes the text, which may be a Secret's.
	Err error
}

// These are the reasons for which a [SecretExpression] will not resolve.
var (
	ErrMalformed     = errors.New(`the expression is not of the form <+secrets.getValue("ref")>`)
	ErrInvalidRef    = errors.New("the expression's reference is not a valid secret identifier")
	ErrOutsideSecret = errors.New("the expression is outside a Secret, where Harness does not resolve it")
)

var (
	// expressionOpening also finds the usual slips, such as <+secret.getvalue.
	expressionOpening = regexp.MustCompile(`(?i)<\s*\+\s*secrets?\s*\.`)
	// wholeExpression captures the reference: first for double quotes, then for single ones.
	wholeExpression = regexp.MustCompile(`^<\+secrets\.getValue\((?:"([^"\n]*)"|'([^'\n]*)')\)>`)
)

// FindSecretExpressions returns the secret expressions in a string that stands in
// a Kubernetes object of the given kind, the malformed ones too.
func FindSecretExpressions(kind, text string) []SecretExpression {
	var found []SecretExpression
	for _, opening := range expressionOpening.FindAllStringIndex(text, -1) {
		start := opening[0]
		match := wholeExpression.FindStringSubmatch(text[start:])
		if match == nil {
			found = append(found, SecretExpression{Start: start, End: opening[1], Err: ErrMalformed})
			continue
		}
		doubleQuoted, singleQuoted := match[1], match[2]
		// Unlike other identifiers, that of a secret may hold a dash.
		ref, err := parseRef(cmp.Or(doubleQuoted, singleQuoted), "-")
		expression := SecretExpression{Start: start, End: start + len(match[0]), Ref: ref}
		switch {
		case err != nil:
			expression.Err = ErrInvalidRef
		case kind != "Secret":
			expression.Err = ErrOutsideSecret
		}
		found = append(found, expression)
	}
	return found
}
