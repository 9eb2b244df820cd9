package analysis

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// needsJQ reports whether a rule cannot use a JSON pointer for the path. A pointer
// can test neither an element nor a value, and json-patch misreads an empty key.
func (p path) needsJQ() bool {
	return slices.ContainsFunc(p, func(s step) bool { return s.element != nil || s.onlyWhile != "" || s.key == "" })
}

// jq returns the path as an expression that Argo CD can run inside del().
func (p path) jq() string {
	var expression strings.Builder
	for i, s := range p {
		part := s.jq()
		if s.notLive {
			expression.WriteString("select(.metadata.uid == null) | ")
		}
		// At the start and after a filter, a new term begins, and a term begins with a dot.
		switch {
		case i == 0:
			part = "." + strings.TrimPrefix(part, ".")
		case p[i-1].isFilter():
			part = " | ." + strings.TrimPrefix(part, ".")
		}
		expression.WriteString(part)
		if s.onlyWhile != "" {
			expression.WriteString(" | select(" + s.onlyWhile + ")")
		}
	}
	return expression.String()
}

// liveOnlyJQ returns an expression that matches the live object and the server's dry run, but not the chart's
// output, which has no UID. A sync then keeps the field if the live object has it, and writes it if not.
func (p path) liveOnlyJQ() string { return "select(.metadata.uid != null) | " + p.jq() }

// isFilter reports whether the step picks a list element by a condition.
func (s step) isFilter() bool { return s.element != nil && s.element.condition != "" }

var jqIdentifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// jq spells one step as the continuation of a term.
func (s step) jq() string {
	switch {
	case s.isFilter():
		// The question mark keeps the expression from failing on a live object that lacks the list.
		return "[]? | select(" + s.element.condition + ")"
	case s.element != nil:
		return "[" + strconv.Itoa(s.element.index) + "]"
	case jqIdentifier.MatchString(s.key):
		return "." + s.key
	}
	return "[" + jqLiteral(s.key) + "]"
}

// jqLiteral spells a scalar. JSON doubles each backslash, so no text can start one of jq's interpolations.
func jqLiteral(scalar any) string {
	literal, _ := json.Marshal(scalar) // This cannot fail for a scalar that was decoded from JSON.
	return string(literal)
}
