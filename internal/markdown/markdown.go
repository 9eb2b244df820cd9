// Package markdown keeps users' text from being read as markup.
package markdown

import (
	"regexp"
	"strings"
)

var (
	// special matches what Markdown acts on. An underscore within a word is plain.
	special = regexp.MustCompile("[\\\\`*\\[\\]<>|$~&]|\\b_+|_+\\b")
	// mention matches an @ that does not follow a letter or a digit.
	mention    = regexp.MustCompile(`(^|[^\pL\pN])@`)
	lineBreaks = strings.NewReplacer("\n", " ", "\r", " ")
)

// Text returns a string on one line. A zero-width space after an @ keeps it from notifying anyone.
func Text(text string) string {
	escaped := special.ReplaceAllStringFunc(lineBreaks.Replace(text), func(marks string) string {
		return strings.Repeat(`\`+marks[:1], len(marks))
	})
	return mention.ReplaceAllString(escaped, "$0\u200b")
}

// Span returns a string as code within a line.
func Span(text string) string {
	fence := fenceFor(text, "`")
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + lineBreaks.Replace(text) + fence
}

// Block returns a string as a block of code.
func Block(language, text string) string {
	fence := fenceFor(text, "```")
	return fence + language + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}

// fenceFor returns more backticks than a string has in a row, so that nothing in it can end the code.
func fenceFor(text, fence string) string {
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence
}
