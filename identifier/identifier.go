// Package identifier checks and makes Harness identifiers, and the label values,
// scoped references and secret expressions that hold them. It uses only the standard library.
//
// The rules come from Harness's documentation and validator, not from a live
// Harness; docs/identifiers.md says which are inferred.
package identifier

import (
	"fmt"
	"slices"
	"strings"
)

const (
	maxIdentifier = 128
	maxLabelValue = 63
)

// Rule is a rule that a value can break.
type Rule string

// The rules. The last three apply only to label values.
const (
	RuleEmpty          Rule = "empty"
	RuleFirstCharacter Rule = "first-character"
	RuleCharacter      Rule = "character"
	RuleLength         Rule = "length"
	RuleReserved       Rule = "reserved"
	RuleLabelCharacter Rule = "label-character"
	RuleLabelEnds      Rule = "label-ends"
	RuleLabelLength    Rule = "label-length"
)

// Error says which rule a value breaks, and where.
type Error struct {
	Value string
	Rule  Rule
	// Position is a byte offset in Value, from 0.
	Position int
}

// Error explains the rule.
func (e *Error) Error() string {
	explanation := map[Rule]string{
		RuleEmpty:          "an identifier cannot be empty",
		RuleFirstCharacter: "an identifier starts with a letter or _",
		RuleCharacter:      "an identifier has only ASCII letters, digits, _ and $",
		RuleLength:         "an identifier has at most 128 characters",
		RuleReserved:       "this word is reserved",
		RuleLabelCharacter: "a label value cannot hold $",
		RuleLabelEnds:      "a label value starts and ends with a letter or a digit",
		RuleLabelLength:    "a label value has at most 63 characters",
	}[e.Rule]
	return fmt.Sprintf("%q, at position %d: %s", e.Value, e.Position, explanation)
}

// isReserved refuses the words of all of Harness's lists, which disagree on four.
func isReserved(word string) bool {
	const reserved = "or and eq ne lt gt le ge div mod not null true false new var return step parallel stepGroup org account " +
		"class shellScriptProvisioner status liteEngineTask"
	return slices.Contains(strings.Fields(reserved), word)
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }

// Validate returns an *[Error] unless value is a Harness identifier.
func Validate(value string) error {
	return validate(value, 0, "")
}

// validate checks value from start on, and allows the extra characters after the first.
func validate(value string, start int, extra string) error {
	if start == len(value) {
		return &Error{value, RuleEmpty, start}
	}
	for i := start; i < len(value); i++ {
		switch c := value[i]; {
		case i-start == maxIdentifier:
			return &Error{value, RuleLength, i}
		case isLetter(c) || c == '_':
		case i == start:
			return &Error{value, RuleFirstCharacter, i}
		case !isDigit(c) && c != '$' && strings.IndexByte(extra, c) < 0:
			return &Error{value, RuleCharacter, i}
		}
	}
	if isReserved(value[start:]) {
		return &Error{value, RuleReserved, start}
	}
	return nil
}

// ValidateLabelValue returns an *[Error] unless value is both a Harness identifier and a Kubernetes label value.
func ValidateLabelValue(value string) error {
	if err := Validate(value); err != nil {
		return err
	}
	return fitsLabel(value)
}

// fitsLabel checks what a label asks beyond an identifier or a reference.
func fitsLabel(value string) error {
	switch dollar := strings.IndexByte(value, '$'); {
	case value[0] == '_':
		return &Error{value, RuleLabelEnds, 0}
	case dollar >= 0:
		return &Error{value, RuleLabelCharacter, dollar}
	case len(value) > maxLabelValue:
		return &Error{value, RuleLabelLength, maxLabelValue}
	case value[len(value)-1] == '_':
		return &Error{value, RuleLabelEnds, len(value) - 1}
	}
	return nil
}
