// Package plugin runs a Flux repository on Argo CD unchanged, as a config management plugin.
//
// A plain Application is a snapshot of what Flux works out at each reconciliation. The plugin does that work at each render.
// The Application of a Kustomization gets what Flux would apply, and an Application for each HelmRelease and Kustomization
// in it. The Application of a HelmRelease gets its chart, rendered against the cluster, with each generated value kept.
//
// Make a [Plugin] with [New], from the [Config] that package cutover writes. [Plugin.Generate] answers one request of
// argocd-cmp-server. [Offline] gives the same renders without a cluster, for packages appcheck and appdiff.
//
// The plugin fails closed. Argo CD prunes what a render lacks, so whatever cannot be read is an error and never an empty
// result, and a child that cannot be projected stays in its parent's render. The plugin can read Secrets, and anyone who can
// create an Application can name it. So it renders only what its configured entry reaches, for that project and destination.
package plugin
