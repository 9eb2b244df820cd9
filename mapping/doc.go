// Package mapping projects Flux HelmReleases into Argo CD Applications.
//
// To project is to translate one object into the other, field by field. It
// needs the HelmRelease, and a [Getter] for what the HelmRelease refers to: its
// source, and the ConfigMaps and Secrets with its values. It neither fetches
// nor renders the chart, and it never uses the network.
//
// Start with [Project] for one release, or with [ProjectAll] for many, which
// also keeps their names apart and orders them. Each gives a [Release]:
//
//   - A blocked release has no Application, and an error finding that says why.
//   - A held release has an Application that does not sync by itself.
//   - Any other has an Application with automated sync.
//
// Which of the three it is follows from the release's findings alone; see package finding.
//
// Every release starts out held, because without ignore rules a sync replaces
// the passwords that its chart generates. [Release.Attach] adds the rules and
// lifts that hold. Package bridge projects, fetches, renders and attaches in one
// call, and is what most programs want.
//
// The zero [Options] suit a default install of Argo CD 3.4. To take over
// workloads that Flux is running, set [SyncAdopt] and see package live.
package mapping
