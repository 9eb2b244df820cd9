package analysis

import (
	"regexp"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/object/manifest"
	"github.com/argobridge/argobridge/internal/report"
	"github.com/argobridge/argobridge/mapping/finding"
)

// This file reports what was noticed while the chart was rendered, rather than by comparing renders.

// reportLookups reports each object that a template looked for in the cluster.
func (r *reporter) reportLookups() {
	for _, s := range r.samples {
		for _, call := range s.trace.Lookups {
			sought := finding.Object{Kind: call.Kind, Namespace: call.Namespace, Name: call.Name}
			r.findings.Warn(finding.Lookup, report.Place{Object: sought, File: call.Template},
				"The template looks this up in the cluster, and under Argo CD finds nothing. Rules keep only what "+
					"it generates instead. Anything else that it read from there is lost: set that in the values.")
		}
	}
}

// apiPattern matches "group/version/Kind", in which the group and the kind are optional.
var apiPattern = regexp.MustCompile(`^(?:[a-z0-9.-]+/)?v\d\w*(?:/\w+)?$`)

// absentAPIs returns the APIs that the chart asked for in vain.
func (e *evidence) absentAPIs() []string {
	var asked []string
	for _, api := range e.base().trace.AbsentAPIs {
		// A template can ask for any text, even a secret value, so only what looks like an API is quoted.
		if apiPattern.MatchString(api) {
			asked = append(asked, api)
		}
	}
	slices.Sort(asked)
	return slices.Compact(asked)
}

func (r *reporter) reportAbsentAPIs(wholeChart report.Place) {
	asked := r.absentAPIs()
	if len(asked) == 0 {
		return
	}
	r.findings.Inform(finding.AbsentAPI, wholeChart,
		"The chart asks for %s, and was told no. Add those that the cluster has to the API versions, "+
			"or what the chart renders for them has no rules.", strings.Join(asked, ", "))
}

// reportRetyped reports the unquoted words that are text under Flux and booleans under Argo CD.
func (r *reporter) reportRetyped(severity finding.Severity) {
	for _, word := range r.base().retyped {
		if word.Object.Role() != manifest.Resource {
			continue
		}
		at := report.Place{Object: word.Object.Ref(), Field: word.Pointer, File: word.Object.Template}
		r.findings.Add(finding.AmbiguousValue, severity, at,
			"The template prints y, n, yes, no, on or off without quotes. Flux deploys that as text, "+
				"but Argo CD as true or false. Quote it in the template, or put quotes into the value itself.")
	}
}
