package diff

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/internal/markdown"
	"github.com/argobridge/argobridge/mapping/finding"
)

// page is Markdown that leaves out the parts which do not fit.
type page struct {
	strings.Builder
	room, leftOut int
}

func (p *page) add(format string, args ...any) {
	if part := fmt.Sprintf(format, args...); p.Len()+len(part) <= p.room {
		fmt.Fprint(p, part)
	} else {
		p.leftOut++
	}
}

// markdown has the dangers first, so those are the last to be left out.
func (r review) markdown(maxBytes int) string {
	const roomForNote = 200
	p := page{room: maxBytes - roomForNote}
	p.add("### What this change will do\n\n%s\n\n", r.headline)
	saysTheSame := func(a, b finding.Finding) bool {
		return a.Object == b.Object && a.Field == b.Field && a.Message == b.Message
	}
	for _, f := range slices.CompactFunc(slices.Clone(r.findings), saysTheSame) {
		p.add("- **%s** %s: %s\n", f.Severity, markdown.Span(f.Code+" "+f.Object.String()+suffix(" ", f.Field)), markdown.Text(f.Message))
	}
	if len(r.findings) > 0 {
		p.add("\n---\n\n")
	}
	for _, e := range slices.Concat(r.changes, r.notes) {
		p.add("- %s %s\n", e.change, markdown.Span(e.String()))
	}
	for _, e := range r.changes {
		if e.diff != "" {
			summary := html.EscapeString(cli.Printable(e.change + " " + e.String()))
			p.add("\n<details><summary><code>%s</code></summary>\n\n%s\n\n</details>\n", summary, markdown.Block("diff", e.diff))
		}
	}
	if p.leftOut > 0 {
		fmt.Fprintf(&p, "\n**%d lines or diffs are left out** to stay within %d bytes. `argobridge diff` shows them all as text.\n",
			p.leftOut, maxBytes)
	}
	return p.String()
}
