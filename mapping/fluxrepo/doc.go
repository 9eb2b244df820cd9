// Package fluxrepo finds out what Flux would apply, from files or from a whole repository.
//
// [Read] takes each object as it stands. That suits an export from a cluster,
// or a few self-contained files.
//
// In a real repository the files are not what Flux applies: Kustomizations set
// namespaces, patch, and substitute variables, and one Kustomization applies
// the next. [Walk] follows all of that from an entry, which is the directory that
// one cluster is bootstrapped from. It gives each HelmRelease as Flux sees it,
// and a [Build] for each Kustomization.
//
// Both return a [Set]. Its Input goes to package mapping or bridge, and it knows
// the [mapping.Origin] of each object: the file, and any doubt about how it was read.
//
// What is not known is never guessed quietly. A variable from an encrypted or
// absent Secret, a remote base or a foreign source gives a finding, and holds or
// blocks only the releases that depend on it. Options.Variables, Sources, Extra
// and Cluster supply what the repository lacks.
//
// The package never uses the network, other than through Options.Cluster.
package fluxrepo
