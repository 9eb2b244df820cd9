// Package report collects findings. It is the one way in which the library makes
// them, so the method that a check calls shows at a glance what its finding does:
//
//	Method  Severity  Effect
//	Inform  info      informs
//	Warn    warning   informs
//	Hold    warning   holds
//	Fail    error     holds
//	Block   error     blocks
package report

import (
	"fmt"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/mapping/finding"
)

// Place is what a finding is about: an object, and perhaps one of its fields.
type Place struct {
	Object finding.Object
	// Field is a JSON pointer into the object.
	Field string
	File  string
	// LineOf returns the line of a field in the file. It is nil if no lines are known.
	LineOf func(field string) int
	// Setting goes into the finding.
	Setting finding.Setting
}

// See returns the place for a finding that a setting of the call can resolve.
func (p Place) See(setting finding.Setting) Place {
	p.Setting = setting
	return p
}

// File returns the place for a finding about a whole file. The line may be 0.
func File(name string, line int) Place {
	return Place{Object: finding.Object{Kind: "File", Name: name}, LineOf: func(string) int { return line }}
}

// At returns the place of a field in the same object.
func (p Place) At(field string) Place {
	p.Field = field
	return p
}

// Under returns the place of a key below the field.
func (p Place) Under(key string) Place { return p.At(jsontree.Child(p.Field, key)) }

// Line returns the line of the place, or 0 if it is not known.
func (p Place) Line() int {
	if p.LineOf == nil {
		return 0
	}
	return p.LineOf(p.Field)
}

// List is the findings so far. Its zero value is ready for use.
type List []finding.Finding

// Inform adds something that needs no action.
func (l *List) Inform(code string, at Place, format string, args ...any) {
	l.Add(code, finding.Info, at, format, args...)
}

// Warn adds something that the user should look at, but that leaves automated sync on.
func (l *List) Warn(code string, at Place, format string, args ...any) {
	l.Add(code, finding.Warning, at, format, args...)
}

// Hold adds a warning that keeps the Application from syncing by itself.
func (l *List) Hold(code string, at Place, format string, args ...any) {
	l.Add(code, finding.Warning, at, format, args...)
	l.last().Effect = finding.Holds
}

// HoldQuietly holds for a reason that the user has chosen, and so needs no warning about.
func (l *List) HoldQuietly(code string, at Place, format string, args ...any) {
	l.Inform(code, at, format, args...)
	l.last().Effect = finding.Holds
}

// Fail adds an error. The Application is still made, but does not sync by itself.
func (l *List) Fail(code string, at Place, format string, args ...any) {
	l.Add(code, finding.Error, at, format, args...)
}

// Block adds an error after which there must be no Application, or a step must not be taken.
func (l *List) Block(code string, at Place, format string, args ...any) {
	l.Add(code, finding.Error, at, format, args...)
	l.last().Effect = finding.Blocks
}

// Add is Inform, Warn or Fail, for a check that works its severity out.
func (l *List) Add(code string, severity finding.Severity, at Place, format string, args ...any) {
	effect := finding.Informs
	if severity == finding.Error {
		effect = finding.Holds
	}
	*l = append(*l, finding.Finding{
		Code:     code,
		Severity: severity,
		Effect:   effect,
		Object:   at.Object,
		Field:    at.Field,
		File:     at.File,
		Line:     at.Line(),
		Setting:  at.Setting,
		Message:  fmt.Sprintf(format, args...),
	})
}

func (l *List) last() *finding.Finding { return &(*l)[len(*l)-1] }

// StaleDigest is the finding for a chart archive that does not have the digest in its repository's index.
func StaleDigest(at Place) List {
	var findings List
	findings.Warn(finding.StaleDigest, at,
		"The chart's archive does not have the digest that the repository's index gives. It may have been published "+
			"again under the same version, so what runs may differ from it. Ask its maintainers, or compare before you sync.")
	return findings
}

// StringData reports a generated key of a Secret's stringData. It is an error for an Argo CD that is known to have the fault.
func StringData(findings *List, at Place, hasFault bool) {
	severity := finding.Warning
	if hasFault {
		severity = finding.Error
	}
	findings.Add(finding.StringData, severity, at.See(finding.SetArgoVersion),
		"The key is in stringData, so the rule names it there and under data. "+
			"From 3.3.13, 3.4.5 and 3.5 on, Argo CD can drop the Secret's data on a sync under such a rule "+
			"(its issue 29644). On those, set the value or use an existing Secret; if yours is older, give its full version.")
}
