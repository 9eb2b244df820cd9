package diff

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/mapping/appdiff"
)

const red, green, yellow, cyan, bold = "31", "32", "33", "36", "1"

func (r review) writeText(w io.Writer, hasColor bool) {
	line := func(color, text string) {
		if text = cli.Printable(text); hasColor && color != "" {
			text = "\x1b[" + color + "m" + text + "\x1b[0m"
		}
		fmt.Fprintln(w, text)
	}
	line(bold, r.headline)
	if len(r.findings) > 0 {
		fmt.Fprintln(w)
		cli.WriteFindings(w, r.findings, true)
	}
	colors := map[string]string{
		appdiff.Unknown: red, appdiff.Refused: red, appdiff.Deleted: red, appdiff.Orphaned: yellow, appdiff.Ignored: yellow, appdiff.Added: green,
		"-": red, "+": green, "@": cyan,
	}
	for i, e := range slices.Concat(r.changes, r.notes) {
		if i == 0 {
			fmt.Fprintln(w)
		}
		line(colors[e.change], fmt.Sprintf("%-9s%s", e.change, e))
	}
	for _, e := range r.changes {
		if e.diff == "" {
			continue
		}
		fmt.Fprintln(w)
		line(bold, "=== "+e.change+" "+e.String())
		for text := range strings.Lines(e.diff) {
			// A CI runner takes a line that starts with two colons for a command, also after spaces.
			if strings.HasPrefix(strings.TrimSpace(text), "::") {
				text = "|" + text[1:]
			}
			line(colors[text[:1]], strings.TrimSuffix(text, "\n"))
		}
	}
}
