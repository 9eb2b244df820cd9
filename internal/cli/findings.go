package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/argobridge/argobridge/mapping/finding"
)

const (
	lineWidth = 100
	indent    = "         "
)

// WriteFindings writes findings as a table. Those that say the same thing share
// one message, under a row for each place. Info findings are only counted unless verbose.
func WriteFindings(w io.Writer, findings []finding.Finding, verbose bool) {
	type group struct {
		severity      finding.Severity
		code, message string
	}
	var groups []group
	places, hidden, codeWidth := map[group][]string{}, 0, 0
	for _, f := range finding.Sorted(findings) {
		if f.Severity == finding.Info && !verbose {
			hidden++
			continue
		}
		g := group{f.Severity, f.Code, f.Message}
		if places[g] == nil {
			groups = append(groups, g)
		}
		places[g] = append(places[g], place(f))
		codeWidth = max(codeWidth, len(f.Code))
	}
	for _, g := range groups {
		for _, at := range slices.Compact(places[g]) {
			fmt.Fprintf(w, "%-*s%-*s  %s\n", len(indent), strings.ToUpper(string(g.severity)), codeWidth, g.code,
				Printable(at))
		}
		writeWrapped(w, Printable(g.message))
	}
	if hidden > 0 {
		fmt.Fprintf(w, "Info findings: %d; --verbose shows them.\n", hidden)
	}
}

// ForRelease makes a finding about another object show the release that it bears on. It is for the table only.
func ForRelease(f finding.Finding, namespace, name string) finding.Finding {
	if f.Object != (finding.Object{Kind: "HelmRelease", Namespace: namespace, Name: name}) {
		f.File, f.Line = strings.TrimPrefix(fmt.Sprintf("%s, for %s/%s", f.Location(), namespace, name), ", "), 0
	}
	return f
}

func place(f finding.Finding) string {
	parts := []string{f.Object.String(), f.Field}
	if location := f.Location(); location != "" {
		parts = append(parts, "("+location+")")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "  ")
}

func writeWrapped(w io.Writer, message string) {
	line := ""
	for word := range strings.FieldsSeq(message) {
		if line != "" && len(indent)+len(line)+len(word) >= lineWidth {
			fmt.Fprintln(w, indent+line[1:])
			line = ""
		}
		line += " " + word
	}
	fmt.Fprintln(w, indent+strings.TrimSpace(line))
}

// Printable keeps names from the input from steering the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
