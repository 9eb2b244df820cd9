package convert

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/internal/shell"
	"github.com/argobridge/argobridge/mapping/cutover"
	"github.com/argobridge/argobridge/mapping/finding"
)

// writeNextSteps ends a run with what would convert more, so that nobody has to gather it from the findings.
func (c *config) writeNextSteps(w io.Writer, m cutover.Migration, findings []finding.Finding) {
	next := func(format string, args ...any) {
		fmt.Fprintln(w, "Next: "+cli.Printable(fmt.Sprintf(format, args...)))
	}
	if finding.Has(findings, finding.NoEntry) || finding.Has(findings, finding.WrongRoot) {
		next("run a command that the finding about the directory gives, since the other findings may follow from that one.")
		return
	}
	lacksVariable := func(f finding.Finding) bool {
		return slices.Contains([]string{finding.UnresolvedVariable, finding.EmptyVariable, finding.VariableLeft}, f.Code)
	}
	if names := m.Source.MissingVariables(); len(names) > 0 && slices.ContainsFunc(findings, lacksVariable) {
		next("give the missing variables: %s", flagsFor("--var", names, "VALUE"))
	}
	if names := missingSources(m, findings); len(names) > 0 {
		next("give a local copy of each other source: %s", flagsFor("--source", names, "DIR"))
	}
	if c.convert.Dir != "" {
		next("read %s.", filepath.Join(c.convert.Dir, "PLAN.md"))
	}
}

// missingSources returns the sources for want of which a Kustomization was not built.
func missingSources(m cutover.Migration, findings []finding.Finding) []string {
	foreign := map[finding.Object]bool{}
	for _, f := range findings {
		foreign[f.Object] = foreign[f.Object] || f.Code == finding.ForeignSource
	}
	var names []string
	for _, build := range m.Source.Builds() {
		if build.Failed && build.Kustomization != nil && foreign[finding.ObjectOf(build.Kustomization)] {
			names = append(names, build.Source.Namespace+"/"+build.Source.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func flagsFor(flag string, names []string, placeholder string) string {
	flags := make([]string, len(names))
	for i, name := range names {
		flags[i] = flag + " " + shell.Word(name) + "=" + placeholder
	}
	return strings.Join(flags, " ")
}
