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

// cause is the findings that say the same thing.
type cause struct {
	severity      finding.Severity
	code, message string
	// needsAction is set if one of them is an error, or holds an Application.
	needsAction bool
	places      []string
}

// WriteFindings writes findings as a table. Those that say the same thing share
// one message, under a row for each place. Info findings are only counted unless verbose.
func WriteFindings(w io.Writer, findings []finding.Finding, verbose bool) {
	causes, infos := causesOf(findings, verbose)
	width := codeWidth(causes)
	for _, c := range causes {
		c.write(w, width, len(c.places))
	}
	writeInfoCount(w, infos)
}

// causesOf groups the findings, the most serious first, and counts the info findings that it leaves out.
func causesOf(findings []finding.Finding, withInfos bool) (causes []*cause, infos int) {
	known := map[[3]string]*cause{}
	for _, f := range finding.Sorted(findings) {
		if f.Severity == finding.Info && !withInfos {
			infos++
			continue
		}
		key := [3]string{string(f.Severity), f.Code, f.Text()}
		if known[key] == nil {
			known[key] = &cause{severity: f.Severity, code: f.Code, message: f.Text()}
			causes = append(causes, known[key])
		}
		c := known[key]
		c.needsAction = c.needsAction || f.Severity == finding.Error || f.Effect != finding.Informs
		c.places = append(c.places, place(f))
	}
	for _, c := range causes {
		c.places = slices.Compact(c.places)
	}
	return causes, infos
}

func codeWidth(causes []*cause) int {
	width := 0
	for _, c := range causes {
		width = max(width, len(c.code))
	}
	return width
}

func (c *cause) write(w io.Writer, codeWidth, mostPlaces int) {
	rows := c.places
	// A row that stands for a single place would save nothing.
	if more := len(rows) - mostPlaces; more > 1 {
		rows = append(slices.Clone(rows[:mostPlaces]), fmt.Sprintf("and %d more; --verbose shows them", more))
	}
	for _, row := range rows {
		fmt.Fprintf(w, "%-*s%-*s  %s\n", len(indent), strings.ToUpper(string(c.severity)), codeWidth, c.code, Printable(row))
	}
	writeWrapped(w, Printable(c.message))
}

func writeInfoCount(w io.Writer, count int) {
	if count > 0 {
		fmt.Fprintf(w, "Info findings: %d; --verbose shows them.\n", count)
	}
}

// ForRelease makes a finding about another object show the release or the Kustomization that it bears on. It is for the table only.
func ForRelease(f finding.Finding, namespace, name string) finding.Finding {
	isFluxKind := f.Object.Kind == "HelmRelease" || f.Object.Kind == "Kustomization"
	if !isFluxKind || f.Object.Namespace != namespace || f.Object.Name != name {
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
		// A CI runner takes a line that starts with two colons for a command.
		if line != "" && len(indent)+len(line)+len(word) >= lineWidth && !strings.HasPrefix(word, "::") {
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
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			return ' '
		}
		return r
	}, text)
}
