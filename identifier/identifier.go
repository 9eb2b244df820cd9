package identifier

import (
	"fmt"
	"slices"
	"strings"
)

const (
	maxIdentifierLength = 128
	maxLabelValueLength = 63
)

// Rule is a rule that a value can break.
type Rule string

// The rules. The last three apply only to label values.
const (
	// RuleEmpty is broken by an empty identifier.
	RuleEmpty Rule = "empty"
	// RuleFirstCharacter asks for a letter or _ at the start.
	RuleFirstCharacter Rule = "first-character"
	// RuleCharacter allows only ASCII letters, digits, _ and $.
	RuleCharacter Rule = "character"
	// RuleLength allows 128 characters.
	RuleLength Rule = "length"
	// RuleReserved refuses the words that Harness keeps for itself.
	RuleReserved Rule = "reserved"
	// RuleLabelCharacter refuses $.
	RuleLabelCharacter Rule = "label-character"
	// RuleLabelEnds refuses _ at the start and at the end.
	RuleLabelEnds Rule = "label-ends"
	// RuleLabelLength allows 63 characters.
	RuleLabelLength Rule = "label-length"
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

// reservedWords has the words of all of Harness's lists.
var reservedWords = []string{
	"or", "and", "eq", "ne", "lt", "gt", "le", "ge", "div", "mod", "not",
	"null", "true", "false", "new", "var", "return",
	"step", "parallel", "stepGroup", "org", "account",
	// These are on only some of the lists.
	"class", "shellScriptProvisioner", "status", "liteEngineTask",
}

func isReserved(word string) bool { return slices.Contains(reservedWords, word) }

func isLetter(c byte) bool { return ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z') }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }

func isIdentifierByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' || c == '$' }

// Validate returns an *[Error] unless value is a Harness identifier.
func Validate(value string) error {
	return validate(value, 0, "")
}

// validate checks the identifier that begins at start in value. After its first character, those in alsoAllowed pass.
func validate(value string, start int, alsoAllowed string) error {
	if start == len(value) {
		return &Error{Value: value, Rule: RuleEmpty, Position: start}
	}
	if first := value[start]; !isLetter(first) && first != '_' {
		return &Error{Value: value, Rule: RuleFirstCharacter, Position: start}
	}
	for i := start + 1; i < len(value); i++ {
		if i-start == maxIdentifierLength {
			return &Error{Value: value, Rule: RuleLength, Position: i}
		}
		if !isIdentifierByte(value[i]) && strings.IndexByte(alsoAllowed, value[i]) < 0 {
			return &Error{Value: value, Rule: RuleCharacter, Position: i}
		}
	}
	if isReserved(value[start:]) {
		return &Error{Value: value, Rule: RuleReserved, Position: start}
	}
	return nil
}

// ValidateLabelValue returns an *[Error] unless value is both a Harness identifier and a Kubernetes label value.
func ValidateLabelValue(value string) error {
	if err := Validate(value); err != nil {
		return err
	}
	return validateAsLabel(value)
}

// validateAsLabel checks what a label asks of a value that is a valid identifier or reference.
func validateAsLabel(value string) error {
	dollar := strings.IndexByte(value, '$')
	switch {
	case value[0] == '_':
		return &Error{Value: value, Rule: RuleLabelEnds, Position: 0}
	case dollar >= 0:
		return &Error{Value: value, Rule: RuleLabelCharacter, Position: dollar}
	case len(value) > maxLabelValueLength:
		return &Error{Value: value, Rule: RuleLabelLength, Position: maxLabelValueLength}
	case value[len(value)-1] == '_':
		return &Error{Value: value, Rule: RuleLabelEnds, Position: len(value) - 1}
	}
	return nil
}
