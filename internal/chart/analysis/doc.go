// Package analysis compares renders of one chart, and works out which fields Argo CD
// must ignore and what no rule can fix. Package ignoregen is its public face.
//
// These terms are used throughout:
//
//   - A sample is one render. The first is the base, against which the others are held.
//   - A steered sample comes from package render, and differs from the base in one known
//     way, such as its random values or its clock. Why an unsteered one differs is unknown.
//   - The forms of an object are what it looks like in each of the samples.
//   - A difference is a place at which the forms disagree, in a value, an order, a shape or
//     a name. An object that only some samples have is a difference too.
//
// [Chart] and [Manifests] collect the samples, and then take the same steps:
//
//  1. Pair the objects of the samples (match.go), and diff their forms (diff.go).
//  2. Report the differences that no rule can hide (unfixable.go). Only a value can be hidden.
//  3. Withhold the rules that would do harm (withhold.go), and say what the others cost (costs.go).
//  4. Choose how Argo CD is to compare, and with that the form of the rules (mode.go).
//  5. Apply the rules as Argo CD would, to prove that they hide just what they should (prove.go).
//  6. Add the fields that the cluster will change (cluster.go), and write the rules (rules.go).
//
// For an Application that exists, [Result.AsUpgradeOf] then finds the generated fields that are new (upgrade.go),
// and the passwords that are no longer kept (lost.go).
//
// Which fields vary is observed. What a varying text holds is guessed from its words and
// from the hashes that the render took (configuration.go); that guess decides findings only.
// Whether two fields share a value is a guess too, and can withhold a rule. What the API server
// changes comes from Kubernetes' types (types.go) and from the chart's CRDs (schemas.go). What other
// controllers change comes from a list of known cases (controllers.go).
package analysis
