// Package health answers "is this healthy?" as Argo CD would, without a running
// Argo CD: for one object, for an Application and for a fleet. It also turns an
// Application's state into the conditions of a HelmRelease.
//
// Start with [NewChecker]. [Checker.Check] gives an object's [Status], and says which
// [Check] decided on it. The first that applies wins: a Lua script from argocd-cm, a script
// that ships with Argo CD, and then one of Argo CD's checks in Go. An object that none of them
// covers is Unknown with [CheckNone], never Healthy. With the zero [Options] there are no
// scripts of your own, a script gets one second, and kstatus is not asked.
//
// [Checker.Aggregate] gives an Application's health from its objects. For a fleet,
// [Checker.Describe] makes an [Item] of each object, a [Filter] picks among them, and
// [Summarize] counts them.
//
// The other half of the package speaks for Argo CD in Flux's terms. [StateOf] reduces an
// Application to a [State], whose [Phase] says whether the release is ready, still working,
// waiting or stalled. [State.Status] writes that as a HelmRelease's conditions, and [Gate]
// says which of a release's dependencies are not ready.
//
// The scripts and the Go checks are Argo CD's own, from the version in go.mod, and the tests
// run Argo CD's cases against them. The phases are this package's reading of an Application.
// An Application has no observedGeneration, so whether its status is about its current spec
// is inferred from what Argo CD says it last compared.
//
// A script can reach no file, process or environment variable, but its memory is
// not bounded. Treat argocd-cm as trusted.
package health
