package diff

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/mapping/appdiff"
	"github.com/argobridge/argobridge/mapping/finding"
)

// review is a report as a person reads it: the dangers first, and each change once.
type review struct {
	headline string
	findings []finding.Finding
	// notes are about Applications as a whole, and about their hooks.
	notes   []*entry
	changes []*entry
}

// entry is one line, with its diff, for all the Applications that have it.
type entry struct {
	change, text, diff string
	applications       []string
}

func (e *entry) String() string {
	names := slices.Compact(slices.Clone(e.applications))
	const shown = 3
	if len(names) > shown+1 {
		names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
	}
	return e.text + "  [" + strings.Join(names, ", ") + "]"
}

// entries keeps the first entry for each key.
type entries struct {
	all   []*entry
	byKey map[string]*entry
}

func (es *entries) add(key, application string, e entry) {
	if es.byKey[key] == nil {
		es.all, es.byKey[key] = append(es.all, &e), &e
	}
	es.byKey[key].applications = append(es.byKey[key].applications, application)
}

// byDanger has the changes in the order in which they are shown.
func byDanger() []string {
	return []string{appdiff.Unknown, appdiff.Refused, appdiff.Deleted, appdiff.Orphaned, appdiff.Ignored, appdiff.Changed, appdiff.Added}
}

func reviewOf(report *appdiff.Report) review {
	r := review{headline: headlineOf(report), findings: report.AllFindings()}
	notes, changes := entries{byKey: map[string]*entry{}}, entries{byKey: map[string]*entry{}}
	for _, application := range report.Applications {
		if application.Change != appdiff.Changed || len(application.Objects)+len(application.Pending)+len(application.Ignored) == 0 {
			text := "Application" + suffix(", since ", application.Reason)
			notes.add(application.Change+text, application.Name, entry{change: application.Change, text: text})
		}
		for _, hook := range application.Hooks {
			text := hook.String() + suffix(", after ", application.WaitsFor)
			notes.add(neutral(text, application.Name, hook.Namespace), application.Name, entry{change: "runs", text: "hook " + text})
		}
		for _, o := range slices.Concat(application.Objects, application.Pending, application.Ignored) {
			// Such a hook has its note.
			if o.Hook && o.Change == appdiff.Changed && len(o.Fields) == 0 {
				continue
			}
			details := detailsOf(o, application.WaitsFor)
			key := fmt.Sprint(o.Change, o.Kind, o.Fields, details, neutral(editsIn(o.Diff), o.Name, application.Name, o.Namespace))
			if o.Diff == "" {
				key += neutral(o.Name, application.Name)
			}
			// Two objects of one Application are two changes.
			for changes.byKey[key] != nil && slices.Contains(changes.byKey[key].applications, application.Name) {
				key += "+"
			}
			name := finding.Object{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
			changes.add(key, application.Name, entry{change: o.Change, text: name.String() + details, diff: o.Diff})
		}
	}
	r.notes, r.changes = notes.all, changes.all
	slices.SortStableFunc(r.changes, func(a, b *entry) int { return slices.Index(byDanger(), a.change) - slices.Index(byDanger(), b.change) })
	return r
}

func suffix(joint, text string) string {
	if text == "" {
		return ""
	}
	return joint + text
}

func detailsOf(o appdiff.Object, waitsFor string) (details string) {
	if o.Restarts {
		details = ", and its Pods restart"
	}
	if o.Change == appdiff.Ignored {
		return ", since a rule keeps it"
	}
	return details + suffix(", since ", o.Reason) + suffix(", after ", waitsFor)
}

// editsIn leaves out the context, in which two overlays of one base differ.
func editsIn(diff string) string {
	isContext := func(line string) bool { return line == "" || line[0] == ' ' || line[0] == '@' }
	return strings.Join(slices.DeleteFunc(strings.Split(diff, "\n"), isContext), "\n")
}

// neutral takes some names out of a string, where they stand as whole words.
func neutral(text string, names ...string) string {
	return word.ReplaceAllStringFunc(text, func(found string) string {
		if slices.Contains(names, found) {
			return "*"
		}
		return found
	})
}

var word = regexp.MustCompile(`[\w.-]+`)

func headlineOf(report *appdiff.Report) string {
	if len(report.Applications) == 0 && !finding.HasError(report.Findings) {
		if finding.Has(report.Findings, finding.NotChecked) {
			return "Nothing changes in what could be rendered."
		}
		return "Nothing changes in any cluster."
	}
	counts, restarts, pending := map[string]int{}, 0, 0
	for _, application := range report.Applications {
		pending += len(application.Pending)
		for _, o := range slices.Concat(application.Objects, application.Ignored) {
			if counts[o.Change]++; o.Restarts {
				restarts++
			}
		}
	}
	var parts []string
	for _, change := range byDanger() {
		if counts[change] > 0 {
			parts = append(parts, fmt.Sprint(counts[change], " ", change))
		}
	}
	if pending > 0 {
		parts = append(parts, fmt.Sprint(pending, " pending"))
	}
	return fmt.Sprintf("Applications: %d. Objects: %s. Restarts: %d.", len(report.Applications),
		cmp.Or(strings.Join(parts, ", "), "none"), restarts)
}
