// Package naming makes the names that a move from Flux to Argo CD needs, each
// valid where it will be used. It uses only the standard library.
//
// Application names end up in clusters and in Git, and a renamed Application deletes
// its workloads. So a given input yields the same name in every release of this package.
//
// An Application's name has to be both an object name and a label value, because label tracking
// writes it into a label. That means at most 63 lower-case letters, digits, dashes and dots. Start
// with [Application], which leaves such a name alone. Any other text is fitted: a readable start
// of it is kept, and a hash of the whole is added. [QualifiedApplication], [UniqueApplication] and
// [ManagedApplication] are for names that would otherwise collide, and [Project] names an Argo CD
// project. None of them can fail.
//
// [Release] is the name under which Flux installs a chart. The Application has to use the same
// one, or the chart renders other objects.
//
// [CanonicalURL] gives one spelling for all URLs of a repository, and [Repository] makes a name
// in Harness's form from it. That form is partly a guess: Harness documents one example, and not how
// it makes the suffix. To recognise one of Harness's own names, use [MatchesRepository].
package naming
