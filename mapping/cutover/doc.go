// Package cutover writes converted releases to an output directory, with a plan for taking them over from Flux.
//
// The directory is meant to be committed. It has one file for each Application and
// repository Secret, the Kustomize wrappers, a kustomization, and PLAN.md for a
// person to read. Package live carries the plan out, and keeps the directory up to date.
//
// Start with [Convert], and then call [Migration.Write]. Both can be run again
// into the same directory, and the same input gives the same bytes. A rerun is
// careful, because a renamed or dropped Application deletes its workloads:
//
//   - Each Application keeps its name.
//   - Nothing is deleted, and a file that a person has edited is not overwritten.
//   - A run without a render does not replace rules that an earlier run found.
//   - A release that has finished its cut-over is left as it is.
//
// Whatever is kept back is a finding. So is each file that gets a password or a Secret's value.
package cutover
