package check

import (
	"fmt"
	"strings"

	"github.com/argobridge/argobridge/mapping/appcheck"
	"github.com/argobridge/argobridge/mapping/finding"
)

// cause is the first of the findings that one edit resolves, however many Applications have them.
type cause struct {
	finding.Finding
	// owner is the first one's Application, or "". others are the further findings, each with its Application in its File.
	owner   string
	others  []finding.Finding
	isKnown bool
}

func causesOf(report *appcheck.Report, withKnown bool) []*cause {
	var causes []*cause
	type key struct {
		code, message, kind, field, place string
		isKnown                           bool
	}
	byKey := map[key]*cause{}
	add := func(owner string, findings []finding.Finding, isKnown bool) {
		for _, f := range findings {
			k := key{f.Code, f.Message, f.Object.Kind, f.Field, f.Location() + " " + f.Template, isKnown}
			if f.Setting == finding.SetSources || f.Code == finding.LoadRestrictor || f.Code == finding.EnableHelm {
				// These are resolved in one place for all: by a flag, or in argocd-cm.
				k.field, k.place = "", ""
			}
			if first := byKey[k]; first != nil && first.owner != owner {
				first.others = append(first.others, withOwner(f, owner))
			} else if withKnown || !isKnown {
				byKey[k] = &cause{Finding: f, owner: owner, isKnown: isKnown}
				causes = append(causes, byKey[k])
			}
		}
	}
	add("", report.Findings, false)
	add("", report.Known, true)
	for _, application := range report.Applications {
		add(application.Name, application.Findings, false)
		add(application.Name, application.Known, true)
	}
	return causes
}

// withOwner makes a finding about a rendered object show its Application in the table.
func withOwner(f finding.Finding, owner string) finding.Finding {
	if owner != "" && (f.Object.Name != owner || !strings.HasPrefix(f.Object.Kind, "Application")) {
		f.File, f.Line = f.Location()+", for "+owner, 0
	}
	return f
}

// rowsOf returns the findings for the table. Unless verbose, that has one for each cause.
func rowsOf(causes []*cause, verbose bool) []finding.Finding {
	var rows []finding.Finding
	for _, c := range causes {
		first := len(rows)
		rows = append(rows, withOwner(c.Finding, c.owner))
		if verbose {
			rows = append(rows, c.others...)
		} else if len(c.others) > 0 {
			rows[first].File, rows[first].Line = fmt.Sprintf("%s, and %d more", rows[first].Location(), len(c.others)), 0
		}
		for i := first; i < len(rows) && c.isKnown; i++ {
			rows[i].Message = "Known from the base: " + rows[i].Message
		}
	}
	return rows
}
