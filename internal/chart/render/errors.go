package render

import (
	"regexp"
	"strings"
)

// TemplateError is the failure of a template. Its text can quote the values.
type TemplateError struct {
	Text string
	// Lookups are the calls of `lookup` before the failure.
	Lookups []Lookup
}

// Error cuts the middle out of a long text. A template that includes itself
// gives one of a thousand calls, which starts with the place and ends with the cause.
func (e *TemplateError) Error() string {
	const kept = 240
	if len(e.Text) <= 4*kept {
		return e.Text
	}
	return strings.ToValidUTF8(e.Text[:kept]+" ... "+e.Text[len(e.Text)-kept:], "")
}

// templatePlace matches the file and the line that Helm puts at the start of its errors.
var templatePlace = regexp.MustCompile(`^(?:template: |(?:execution|parse) error at \(|output of )([\w./-]+(?::\d+)?)`)

// PlaceOf returns the file and the line at which a render has failed, or "". Unlike the rest of the error, it holds no value.
func PlaceOf(err error) string {
	if match := templatePlace.FindStringSubmatch(err.Error()); match != nil {
		return match[1]
	}
	return ""
}
