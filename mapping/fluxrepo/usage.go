package fluxrepo

import (
	"maps"
	"slices"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/redact"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// option is one entry of Options.Variables or of Options.Sources.
type option struct{ kind, name string }

const (
	variableOption = "Variable"
	sourceOption   = "Source"
)

func (s *Set) noteUse(kind, name string) { s.used.Store(option{kind, name}, true) }

// folderFor returns the local copy that the options give for a source, or "".
func (s *Set) folderFor(source key, url string) string {
	qualified := source.namespace + "/" + source.name
	for _, name := range []string{source.Kind + "/" + qualified, qualified, source.name, url} {
		if folder := s.opts.Sources[name]; folder != "" {
			s.noteUse(sourceOption, name)
			return folder
		}
	}
	return ""
}

// Unused returns a warning for each of [Options].Variables and Sources that nothing has asked for, as it may be misspelt.
// Call it after the conversion, since a source that only the cluster has is looked up then.
func (s *Set) Unused() []finding.Finding {
	var findings report.List
	check := func(kind string, given map[string]string, message string) {
		for _, name := range jsontree.Keys(given) {
			if _, used := s.used.Load(option{kind, name}); !used {
				// A source may be named by a URL with credentials in it.
				object := finding.Object{Kind: kind, Name: redact.URLs(name)}
				findings.Warn(finding.UnusedOption, report.Place{Object: object}, "%s", message)
			}
		}
	}
	check(variableOption, s.opts.Variables,
		"Nothing uses this variable. Check its spelling, and that the Kustomization has postBuild.")
	check(sourceOption, s.opts.Sources,
		"No Flux source has this name or URL, so the local copy is not used. Check its spelling.")
	return findings
}

// MissingVariables returns, in order, the names of the variables that an object needs and has no value for.
// It leaves out those that only a Secret names.
func (s *Set) MissingVariables() []string {
	missing := map[string]bool{}
	for _, entries := range []map[key]*entry{s.entries, s.rest} {
		for _, e := range entries {
			for _, name := range e.missingVariables {
				missing[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(missing))
}

func (e *entry) noteMissing(variable string) {
	if e.key().Kind != "Secret" {
		e.missingVariables = append(e.missingVariables, variable)
	}
}
