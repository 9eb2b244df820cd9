package yamledit

import (
	"fmt"
	"regexp"
	"strings"
)

// Masked is a Go template as YAML: each action is replaced by a word or, if it stands alone, by a comment. The lines keep their numbers.
type Masked struct {
	Text string
	// actions has each replacement, and then the action that it stands for.
	actions [][2]string
}

var (
	action          = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	onlyActionsLeft = regexp.MustCompile(`^(?:[ \t]|\{\{[^\n]*\}\})*(?:\r?\n|$)`)
)

// Mask returns a template in a form that can be parsed and edited.
func Mask(template string) Masked {
	var m Masked
	var text strings.Builder
	done := 0
	for i, span := range action.FindAllStringIndex(template, -1) {
		start, end := span[0], span[1]
		word := fmt.Sprintf("argobridge-action-%d-", i) + strings.Repeat("\n#", strings.Count(template[start:end], "\n"))
		lineSoFar := template[strings.LastIndexByte(template[:start], '\n')+1 : start]
		if strings.TrimSpace(lineSoFar) == "" && onlyActionsLeft.MatchString(template[end:]) {
			word = "#" + word
		}
		text.WriteString(template[done:start] + word)
		m.actions, done = append(m.actions, [2]string{word, template[start:end]}), end
	}
	m.Text = text.String() + template[done:]
	return m
}

// Unmask puts the actions back into the edited text. It fails if an edit has removed or cut one.
func (m Masked) Unmask(edited string) (string, error) {
	var text strings.Builder
	for _, pair := range m.actions {
		before, after, found := strings.Cut(edited, pair[0])
		if !found {
			return "", ErrLayout
		}
		text.WriteString(before + pair[1])
		edited = after
	}
	return text.String() + edited, nil
}
