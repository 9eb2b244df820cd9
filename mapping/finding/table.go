package finding

import (
	_ "embed"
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
