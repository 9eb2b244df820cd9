// Package argobridge is the root of a library for people who run Helm charts
// under Argo CD. It holds no code; start with one of these packages:
//
//   - [github.com/argobridge/argobridge/mapping/bridge] turns Flux HelmReleases
//     into Argo CD Applications with the ignore rules that their charts need.
//   - [github.com/argobridge/argobridge/ignoregen] finds those rules for any
//     chart or rendered manifests.
//   - [github.com/argobridge/argobridge/mapping/fluxrepo] reads Flux objects
//     from files, or from a repository as Flux builds it.
//   - [github.com/argobridge/argobridge/mapping/cutover] writes the result to a
//     directory, and [github.com/argobridge/argobridge/mapping/live] moves the running releases over.
//   - [github.com/argobridge/argobridge/mapping/appcheck] checks and fixes the
//     rules of Applications that exist.
//   - [github.com/argobridge/argobridge/health] and [github.com/argobridge/argobridge/tracking]
//     say how healthy an object is, and whose it is.
//   - [github.com/argobridge/argobridge/mapping/harness] checks an import into Harness GitOps.
//
// A finding is a result: something the user should know or fix. An error means
// that the call could not run. Neither holds a value that was read from a Secret.
package argobridge
