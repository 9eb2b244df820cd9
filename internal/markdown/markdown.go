// Package markdown keeps users' text from being read as markup.
package markdown

import (
	"regexp"
	"strings"
)

var (
	special    = regexp.MustCompile("[\\\\`*\\[\\]<>|$]")
	lineBreaks = strings.NewReplacer("\n", " ", "\r", " ")
)

// Text returns a text on one line. A zero-width space after each @ keeps it from notifying anyone.
func Text(text string) string {
	return strings.ReplaceAll(special.ReplaceAllString(lineBreaks.Replace(text), `\$0`), " @", " @\u200b")
}

// Span returns a text as code within a line.
func Span(text string) string {
	fence := fenceFor(text, "`")
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + lineBreaks.Replace(text) + fence
}

// Block returns a text as a block of code.
func Block(language, text string) string {
	fence := fenceFor(text, "```")
	return fence + language + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}

// fenceFor returns more backticks than a text has in a row, so that nothing in it can end the code.
func fenceFor(text, fence string) string {
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence
}
