// Package shell spells the words of the commands that users are given to copy.
package shell

import (
	"regexp"
	"strings"
)

var (
	plainWord  = regexp.MustCompile(`^[\w./:=,@-]+$`)
	lineBreaks = strings.NewReplacer("\n", " ", "\r", " ")
)

// Word keeps a string from the input one word of a command, on one line.
func Word(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(lineBreaks.Replace(text), "'", `'\''`) + "'"
}
