package finding

import "slices"

// Effect is what a finding does to the Application that it is about.
type Effect string

// The effects, from weakest to strongest.
const (
	// Informs changes nothing.
	Informs Effect = "informs"
	// Holds keeps the Application from syncing by itself. A person can still sync it.
	Holds Effect = "holds"
	// Blocks means that there is no Application, or that a step of the cut-over is refused.
	Blocks Effect = "blocks"
)

// effect makes sure that an error is never harmless, and that a misspelled effect errs on the safe side.
func (f Finding) effect() Effect {
	switch {
	case f.Effect == Blocks:
		return Blocks
	case f.Severity == Error:
		return Holds
	case f.Effect == Informs || f.Effect == "":
		return Informs
	}
	return Holds
}

// Blocked reports whether any finding blocks.
func Blocked(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.effect() == Blocks })
}

// AllowAutomation reports whether an Application with these findings may sync by
// itself, which it may only if all of them merely inform.
func AllowAutomation(findings []Finding) bool {
	return !slices.ContainsFunc(findings, func(f Finding) bool { return f.effect() != Informs })
}
