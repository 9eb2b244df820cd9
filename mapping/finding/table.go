package finding

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
)

// Description documents one code. Its strings are Markdown.
type Description struct {
	Code string
	// Grade says which severities and effects the code has, and when.
	Grade   string
	Meaning string
	Remedy  string
}

//go:embed codes.tsv
var table string

// Descriptions returns the table of all codes, in their alphabetical order.
func Descriptions() []Description {
	var all []Description
	for line := range strings.Lines(table) {
		cells := strings.Split(strings.TrimSpace(line), "\t")
		all = append(all, Description{Code: cells[0], Grade: cells[1], Meaning: cells[2], Remedy: cells[3]})
	}
	return all
}

// IsCode reports whether a string is one of this package's codes.
func IsCode(code string) bool {
	return slices.ContainsFunc(Descriptions(), func(d Description) bool { return d.Code == code })
}

// CheckCodes returns an error for a word that is neither a code nor "warning".
func CheckCodes(words []string) error {
	for _, word := range words {
		if word != string(Warning) && !IsCode(word) {
			return fmt.Errorf("no finding has the code %q", word)
		}
	}
	return nil
}

// FailOn returns the findings with those of some codes as errors. The word "warning" stands for every warning.
func FailOn(findings []Finding, codes []string) []Finding {
	graded := slices.Clone(findings)
	for i, f := range graded {
		if slices.Contains(codes, f.Code) || f.Severity == Warning && slices.Contains(codes, string(Warning)) {
			graded[i].Severity = Error
		}
	}
	return graded
}
