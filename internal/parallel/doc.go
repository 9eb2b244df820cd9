// Package parallel spreads work that needs only the CPU over all cores.
//
// [Map] gives the results, and the error, that a plain loop would give, so
// the output of its callers does not depend on how the work was scheduled.
package parallel
