// Package finding defines the one finding type that every public package aliases.
package finding

import (
	"cmp"
	"fmt"
	"slices"
)

// Severity says how much a finding matters.
type Severity string

// The severities, from least to most serious.
const (
	Info    Severity = "info"
	Warning Severity = "warning"
	Error   Severity = "error"
)

// Object names the Kubernetes object that a finding is about.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// ObjectOf names an unstructured object.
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

// Finding is something that the user should know or fix. It never holds a Secret value.
type Finding struct {
	// Code is stable across releases; docs/findings.md lists them all.
	Code     string   `json:"code"`
	Severity Severity `json:"severity"`
	Object   Object   `json:"object"`
	// Field is a JSON pointer into Object; empty means the whole object.
	Field string `json:"field"`
	// File is the chart template or the input file that Object came from.
	File string `json:"file,omitempty"`
	// Message says what will happen and what to do.
	Message string `json:"message"`
}

// String returns the finding on one line.
func (f Finding) String() string {
	place := f.Object.String()
	if f.Field != "" {
		place += " " + f.Field
	}
	if f.File != "" {
		place += " (" + f.File + ")"
	}
	return fmt.Sprintf("%s %s: %s: %s", f.Severity, f.Code, place, f.Message)
}

// HasError reports whether any finding is an error.
func HasError(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == Error })
}

// Has reports whether any finding has the code.
func Has(findings []Finding, code string) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Code == code })
}

// Sorted returns the distinct findings, most serious first. The result is never
// nil, so that it encodes as a JSON list.
func Sorted(findings []Finding) []Finding {
	sorted := append([]Finding{}, findings...)
	slices.SortFunc(sorted, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(b.Severity.rank(), a.Severity.rank()),
			cmp.Compare(a.Code, b.Code),
			cmp.Compare(a.Object.Kind, b.Object.Kind),
			cmp.Compare(a.Object.Namespace, b.Object.Namespace),
			cmp.Compare(a.Object.Name, b.Object.Name),
			cmp.Compare(a.Field, b.Field),
			cmp.Compare(a.File, b.File),
			cmp.Compare(a.Message, b.Message),
		)
	})
	return slices.Compact(sorted)
}

func (s Severity) rank() int {
	return slices.Index([]Severity{Info, Warning, Error}, s)
}
