// Package finding defines what every argobridge package reports: a [Finding],
// which is something that the user should know or fix.
//
// A finding is a result and not a Go error. A call returns an error only if it
// could not run. A release with a missing source, or a chart that does not
// render, gives findings, so that one bad release never stops the others.
//
// Each finding has three grades:
//
//   - Its Code says what kind of thing was found. Codes never change, so compare
//     them with the constants of this package and never match a message's text.
//   - Its [Severity] says how much attention it needs. The programs exit with
//     status 1 if any finding is an [Error].
//   - Its [Effect] says what it does to the Application: it [Blocks] it, [Holds]
//     its automated sync, or only [Informs].
//
// [AllowAutomation] is the one place that decides whether an Application may
// sync by itself, and it looks at nothing but the findings. To hold an
// Application for a reason of your own, add a finding to its release.
//
// No finding holds the value of a Secret. The package imports only the standard library.
package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// Severity says how much attention a finding needs.
type Severity string

// The severities, from least to most serious.
const (
	Info    Severity = "info"
	Warning Severity = "warning"
	Error   Severity = "error"
)

// Object names the Kubernetes object, or the file, that a finding is about.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// ObjectOf names an object, such as an *unstructured.Unstructured.
func ObjectOf(object interface {
	GetKind() string
	GetNamespace() string
	GetName() string
}) Object {
	return Object{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

// String returns "Kind namespace/name", without the parts that are empty.
func (o Object) String() string {
	switch {
	case o.Name == "":
		return o.Kind
	case o.Namespace == "":
		return o.Kind + " " + o.Name
	}
	return o.Kind + " " + o.Namespace + "/" + o.Name
}

// Finding is something that the user should know or fix. It never holds a Secret's value.
type Finding struct {
	// Code is one of this package's constants, unless the finding is a caller's own.
	Code     string   `json:"code"`
	Severity Severity `json:"severity"`
	// Effect may be left empty in a finding of your own. An error then holds, and anything else informs.
	Effect Effect `json:"effect"`
	Object Object `json:"object"`
	// Field is a JSON pointer into Object. It is empty if the finding is about the whole object.
	Field string `json:"field"`
	// File is the chart template or the input file that Object came from.
	File string `json:"file,omitempty"`
	// Line is the line of Field in the file, or of the nearest field above it that the file has.
	// It counts from 1, and is 0 if it is not known.
	Line int `json:"line,omitempty"`
	// Template is the chart template that Object came from, in a finding whose File is that of an Application.
	Template string `json:"template,omitempty"`
	// Message says what will happen and what to do.
	Message string `json:"message"`
	// Setting is the option of the call that the message advises, if there is one.
	Setting Setting `json:"setting,omitempty"`
}

// Location returns "file:line", or as much of it as is known.
func (f Finding) Location() string {
	switch {
	case f.Line == 0:
		return f.File
	case f.File == "":
		return "line " + strconv.Itoa(f.Line)
	}
	return f.File + ":" + strconv.Itoa(f.Line)
}

// String returns the finding on one line.
func (f Finding) String() string {
	place := f.Object.String()
	if f.Field != "" {
		place += " " + f.Field
	}
	if location := f.Location(); location != "" {
		place += " (" + location + ")"
	}
	return fmt.Sprintf("%s %s: %s: %s", f.Severity, f.Code, place, f.Text())
}

// HasError reports whether any finding has the severity [Error].
func HasError(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == Error })
}

// Has reports whether any finding has the code.
func Has(findings []Finding, code string) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Code == code })
}

// Sorted returns a copy of the findings without repeats, the most serious first,
// and each with its Effect filled in. The result is never nil, so it encodes as a JSON list.
func Sorted(findings []Finding) []Finding {
	sorted := make([]Finding, len(findings))
	for i, f := range findings {
		f.Effect = f.effect()
		sorted[i] = f
	}
	slices.SortFunc(sorted, compare)
	return slices.Compact(sorted)
}

func compare(a, b Finding) int {
	bySeverity := []Severity{Error, Warning, Info}
	return cmp.Or(
		cmp.Compare(rank(bySeverity, a.Severity), rank(bySeverity, b.Severity)),
		cmp.Compare(a.Code, b.Code),
		cmp.Compare(a.Object.Kind, b.Object.Kind),
		cmp.Compare(a.Object.Namespace, b.Object.Namespace),
		cmp.Compare(a.Object.Name, b.Object.Name),
		cmp.Compare(a.Field, b.Field),
		cmp.Compare(a.File, b.File),
		cmp.Compare(a.Line, b.Line),
		cmp.Compare(a.Template, b.Template),
		cmp.Compare(a.Message, b.Message),
		cmp.Compare(a.Effect, b.Effect),
		cmp.Compare(a.Setting, b.Setting),
	)
}

// rank puts a severity that is not in the order last.
func rank(order []Severity, severity Severity) int {
	if i := slices.Index(order, severity); i >= 0 {
		return i
	}
	return len(order)
}

// Text is the message, and for a warning that holds, the note that automated sync is off.
func (f Finding) Text() string {
	if f.Severity == Warning && f.Effect == Holds {
		return f.Message + " Automated sync is off."
	}
	return f.Message
}
